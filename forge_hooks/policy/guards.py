"""The guard files: those that decide whether and how the gates run."""

from forge_hooks.policy.model import POLICY_FILE

AGENT_SETTINGS = (".claude/settings.json", ".codex/hooks.json", ".codex/config.toml", ".cursor/hooks.json")
LOCAL_AGENT_SETTINGS = ".claude/settings.local.json"
"""No guard file, since Claude Code writes it by itself. But it can switch every hook off."""

CLIENT_HOOKS = ("pre-commit", "pre-merge-commit", "pre-push")
SERVER_HOOKS = ("pre-receive",)


GUARD_FILES = (
    POLICY_FILE,
    ".pre-commit-config.yaml",
    "prek.toml",
    "{,.}lefthook.{yml,yaml,toml,json}",
    ".lefthook",
    ".husky",
    ".github/workflows",
    ".github/actions",
    ".gitlab-ci.yml",
    "**/.gitattributes",
    ".gitmodules",
    *AGENT_SETTINGS,
)
"""Globs, to be matched without regard to letter case. A folder has no final slash, so a link in its place counts."""
