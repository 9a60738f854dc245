"""The policy, `forge-hooks.toml`: its model, schema, loading and editing."""
