"""Recognising the hook managers husky, lefthook and pre-commit, and whether they are set up to run forge-hooks."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from forge_hooks.git.hooks_folder import configured_commands
from forge_hooks.git.repository import Repository
from forge_hooks.policy.guards import LEFTHOOK_FILES
from forge_hooks.setup.shim import read_script
from forge_hooks.util.text import quote

_COMMIT_HOOK_IDS = rb"forge-(?:hooks|lockfiles|scope|review)"
_HUSKY_SCRIPT = (
    rb'"(?:prepare|_?postinstall)"\s*:\s*"(?:[^"\\]|\\.)*?'
    rb"\bhusky\b(?: install)?(?: (?P<folder>[A-Za-z.][\w./-]*))?"
)
# Git lists the pushed refs once, on standard input. These lines go first, and hand the list on to the rest of the
# script: without it forge-hooks would check nothing, or Git LFS would upload nothing.
_FIRST_LINES_OF_PRE_PUSH = (
    "refs=$(cat)",
    'printf %s "$refs" | forge-hooks hook pre-push "$@" || exit',
    '[ -z "$refs" ] || exec <<END',
    "$refs",
    "END",
)


def manager_of(repo: Repository, folder: Path) -> str | None:
    """The manager, "husky" or "lefthook", that will overwrite the hooks in `folder` when it next installs its own."""
    if _is_husky_folder(folder):
        return "husky"
    return "lefthook" if _lefthook_files(repo) else None


def pending_husky_hook(repo: Repository, hook: Path) -> Path | None:
    """In a clone where husky has not run yet, the hook that git will run in place of this one once it has."""
    if repo.work_dir is None or _is_husky_folder(hook.parent):
        return None
    for manifest in (repo.work_dir / "package.json", *sorted(repo.work_dir.glob("*/package.json"))):
        if script := re.search(_HUSKY_SCRIPT, read_script(manifest)):
            folder = os.fsdecode(script["folder"] or b".husky")
            return repo.work_dir / folder / "_" / hook.name
    return None


def hooks_that_husky_will_drop(repo: Repository, folder: Path, names: Iterable[str]) -> list[Path]:
    """The pending hooks that will not call forge-hooks."""
    pending = filter(None, (pending_husky_hook(repo, folder / name) for name in names))
    return [hook for hook in pending if not calls_forge_hooks(_husky_script(hook), hook.name)]


def how_to_call_from(manager: str, hook: Path) -> str:
    """Advice on making that manager run forge-hooks itself, so that no shim is needed."""
    call = f'forge-hooks hook {hook.name} "$@"'
    if manager == "lefthook":
        option = ", with `use_stdin: true`," if hook.name == "pre-push" else ""
        return f"give lefthook's {hook.name} a script{option} that runs `{call}`, then: lefthook install"
    script = _husky_script(hook)
    if calls_forge_hooks(script, hook.name):
        return "have husky write its hooks again, as the project's `prepare` script does: npm run prepare"
    file = quote(os.path.relpath(script))
    start = "have husky call it: " + (
        "" if script.parent.is_dir() else f"mkdir -p {quote(os.path.relpath(script.parent))} && "
    )
    if hook.name == "pre-push":
        lines = " ".join(f"'{line}'" for line in _FIRST_LINES_OF_PRE_PUSH)
        return f"{start}touch {file} && printf '%s\\n' {lines} \"$(cat {file})\" > {file}"
    # The leading newline matters if the script does not end in one.
    return f"{start}printf '\\n%s\\n' '{call}' >> {file}"


def hook_reaches_forge_hooks(repo: Repository, hook: Path) -> bool:
    """Whether `hook` calls forge-hooks, either itself or through husky's or lefthook's scripts."""
    if not hook.is_file():
        return False
    scripts = [hook]
    if hook.parent.name == "_":
        scripts.append(_husky_script(hook))
    if repo.work_dir and is_lefthook_hook(hook):
        scripts += [*_lefthook_files(repo), *repo.work_dir.glob(f".lefthook/{hook.name}/*")]
    return any(calls_forge_hooks(script, hook.name) for script in scripts)


def calls_forge_hooks(script: Path, name: str) -> bool:
    """Whether `script` has the command `forge-hooks hook NAME` outside a comment."""
    return _has_call(_without_comments(script), name)


def git_settings_run_forge_hooks(repo: Repository, name: str) -> bool:
    """Whether a `hook.NAME.command` setting has git call forge-hooks as the hook `name`."""
    return any(_has_call(os.fsencode(command), name) for command in configured_commands(repo, name))


def _has_call(code: bytes, name: str) -> bool:
    # The two commit hooks run the same check, so either name will do.
    name_pattern = b"pre-(?:merge-)?commit" if name.endswith("commit") else name.encode()
    return bool(re.search(rb"""forge[-_]hooks(?:\.exe|@\S+)?["']? hook %s""" % name_pattern, code))


def is_lefthook_hook(hook: Path) -> bool:
    return b"lefthook" in read_script(hook)


def lefthook_passes_stdin(repo: Repository) -> bool:
    """Whether lefthook is set to hand over standard input, which is where git lists the refs of a push."""
    settings = b"".join(map(_without_comments, _lefthook_files(repo)))
    return bool(re.search(rb"""use_stdin["']?\s*[:=]\s*true""", settings))


def framework_runs_forge_hooks(repo: Repository, name: str) -> bool:
    """Whether the settings of pre-commit or prek list one of our hook ids for the git hook `name`."""
    if repo.work_dir is None:
        return False
    settings = b"\n".join(_without_comments(repo.work_dir / file) for file in (".pre-commit-config.yaml", "prek.toml"))
    ids = b"forge-hooks-push" if name == "pre-push" else _COMMIT_HOOK_IDS
    return bool(re.search(rb"""\bid["']?\s*[:=]\s*["']?%s(?![\w-])""" % ids, settings))


def _is_husky_folder(folder: Path) -> bool:
    # husky points git at `_` inside its own folder, which can be anywhere and have any name. `h` is its runner.
    return folder.name == "_" and (folder.parent.name == ".husky" or (folder / "h").is_file())


def _husky_script(hook: Path) -> Path:
    """The project's script that husky's generated `hook` runs."""
    return hook.parent.parent / hook.name


def _lefthook_files(repo: Repository) -> list[Path]:
    return [file for name in LEFTHOOK_FILES if repo.work_dir and (file := repo.work_dir / name).exists()]


def _without_comments(file: Path) -> bytes:
    return re.sub(rb"(?m)(?:^|\s)#.*", b"", read_script(file))
