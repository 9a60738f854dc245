"""The policy that `init` writes."""

from pathlib import Path

from forge_hooks.lockfiles.survey import Source
from forge_hooks.policy.edit import editing, extend, table
from forge_hooks.setup.trusted import worth_allowing

WRITTEN_BY_AGENTS = [
    ".claude/settings.local.json",
    ".claude/worktrees/",
    ".claude/agent-memory/",
    ".claude/scheduled_tasks.json",
    ".aider.chat.history.md",
    ".aider.input.history",
    ".aider.tags.cache.v*/",
    ".omc/project-memory.json",
]


def write_starter_policy(root: Path, sources: list[Source]) -> None:
    with editing(root) as document:
        document.item("id").comment("signatures count only in the repository with this id")
        # With no lockfile yet there is nothing to learn from, and an empty list would refuse the first one's file host.
        if sources:
            extend(table(document, "lockfiles"), "allow", worth_allowing(sources), one_a_line=True)
            document.item("lockfiles").comment(
                "public registries are allowed too; add more with: forge-hooks allow URL"
            )
        extend(table(document, "scope"), "environment", WRITTEN_BY_AGENTS, one_a_line=True)
        document.item("scope").comment("environment: written by tooling, so named but never blamed on a task")
