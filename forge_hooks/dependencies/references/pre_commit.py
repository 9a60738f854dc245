"""Reads the hook repositories in .pre-commit-config.yaml and prek.toml, and what their hooks install besides."""

import re

from forge_hooks.dependencies.manifests.common import tables
from forge_hooks.dependencies.model import Artifact, Lockfile, Table
from forge_hooks.dependencies.references.common import add_repository, documents, load_toml, reference_name, strings
from forge_hooks.dependencies.references.images import add_container

_NOT_ADDRESSES = ("local", "meta", "builtin")
_PROGRAMS = {"python": "pip", "node": "npm", "bun": "bun", "golang": "go", "rust": "cargo", "ruby": "gem"}
_SPELLINGS = {
    "golang": r"[\w-]++\.[\w.-]++/\S+@",
    "rust": r"cli:",
    "python": r"[\w.-]++\s*+(?:\[|[=<>~!]=|[<>]|@ )|types-|git\+\S+(?:#egg=|/[^/#]*@)|--(?:extra-)?index-url",
    "node": r"@[\w.-]++/|[\w.-]++@[^\s:]++$|--registry",
}
_WELL_KNOWN_HOOKS = {
    "node": r"eslint|prettier|stylelint|commitlint|markdownlint-cli|cspell|biome",
    "python": r"mypy|flake8|pylint|pyright|black|isort|ruff|bandit|codespell|mdformat|docformatter|pydoc|nbqa",
}


def read(lock: Lockfile) -> None:
    for repo in tables(documents(lock, load_toml if lock.path.lower().endswith(".toml") else None), "repos"):
        for url, at in strings(repo, "repo"):
            if url not in _NOT_ADDRESSES:
                rev, rev_at = next(strings(repo, "rev"), ("", at))
                add_repository(lock, reference_name(url), url, rev, at, rev_at)
        for hook in tables(repo, "hooks"):
            for entry, at in strings(hook, "entry") if hook.get("language") == "docker_image" else ():
                add_container(lock, entry.split(), at)
            if dependencies := [text for text, _ in strings(hook, "additional_dependencies")]:
                _read_dependencies(lock, hook, dependencies, _language(repo, hook, dependencies))


def _language(repo: Table, hook: Table, dependencies: list[str]) -> str:
    """Unless the hook says, it is written in the hook's own repository, which is not fetched."""
    if isinstance(language := hook.get("language"), str):
        return language.removesuffix("_venv")
    spelled = (name for name, form in _SPELLINGS.items() if any(re.match(form, each[:500]) for each in dependencies))
    names = " ".join(text for table, key in ((repo, "repo"), (hook, "id")) for text, _ in strings(table, key))
    return next(spelled, "") or next((name for name, known in _WELL_KNOWN_HOOKS.items() if re.search(known, names)), "")


def _read_dependencies(lock: Lockfile, hook: Table, dependencies: list[str], language: str) -> None:
    """pre-commit gives them to the language's installer as its arguments, so they can be options too."""
    from forge_hooks.dependencies.references.command_lines import add_command

    at = hook, "additional_dependencies"
    if language == "rust":
        dependencies = [each.removeprefix("cli:").replace(":", "@", 1) for each in dependencies]
    if program := _PROGRAMS.get(language):
        add_command(lock, [program, "install", *dependencies], at, is_list=True)
        return
    # An address is one in any language. For a name, no registry is known.
    names = [each for each in dependencies if "://" not in each and not each.startswith("-")]
    lock.artifacts += (Artifact(name, "", "configured", "", at, in_manifest=True) for name in names)
    add_command(lock, ["pip", "install", *(each for each in dependencies if "://" in each)], at, is_list=True)
