"""Hook managers that write git's hooks again by themselves, which removes a shim."""

from pathlib import Path

from forge_hooks.git.repository import Repository

LEFTHOOK_FILES = ("lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml", "lefthook.toml")


def rewriting_manager(repo: Repository, folder: Path) -> str | None:
    """The one that owns the hooks' folder."""
    if (folder.parent.name, folder.name) == (".husky", "_"):
        return "husky"
    return "lefthook" if repo.work_dir and any((repo.work_dir / name).exists() for name in LEFTHOOK_FILES) else None


def lasting_setup(manager: str, hook: str) -> str:
    call = f'forge-hooks hook {hook} "$@"'
    if manager == "husky":
        return f"have husky call it: echo '{call}' >> .husky/{hook}"
    needs = ", with `use_stdin: true`," if hook == "pre-push" else ""
    return f"give lefthook's {hook} a script{needs} that runs `{call}`, then: lefthook install"
