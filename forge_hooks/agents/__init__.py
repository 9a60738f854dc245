"""The verdicts of the coding agents' hooks: before a tool call, and at the stop."""
