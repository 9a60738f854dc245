"""For `doctor`: whether git will really run forge-hooks, through a shim or through a hook manager."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path

from forge_hooks.codes.setup import HOOK_BROKEN, HOOK_MISSING, PUSH_HOOK_PARTIAL
from forge_hooks.errors import UsageError
from forge_hooks.findings import Finding
from forge_hooks.git.hooks_folder import hooks_folder, hooks_path_setting, receiving_hooks_folder
from forge_hooks.git.linked_trees import work_trees
from forge_hooks.git.repository import Repository
from forge_hooks.policy.guards import CLIENT_HOOKS, SERVER_HOOKS
from forge_hooks.setup import managers, servers
from forge_hooks.setup.finding import setup_finding
from forge_hooks.setup.install import require_usable_folder
from forge_hooks.setup.shim import (
    installed_shim,
    interpreter_of,
    is_framework_hook,
    is_shared_shim,
    is_shim,
    repository_shim,
)
from forge_hooks.util.text import quote

_INSTALL = "forge-hooks install"
_INSTALL_SERVER = "forge-hooks install --server"
_IMPORT_SECONDS = 30


def hook_problems(repo: Repository) -> Iterator[Finding]:
    """Problems with a clone's commit and push hooks, and with the pre-receive hook of a repository that is a server."""
    if host := servers.detect_host(repo):
        yield from _host_problems(repo, host)
        return
    folder, receiving_folder = hooks_folder(repo), receiving_hooks_folder(repo)
    try:
        require_usable_folder(repo, folder)
    except UsageError as error:
        needed = CLIENT_HOOKS if repo.work_dir else SERVER_HOOKS
        if not all(managers.git_settings_run_forge_hooks(repo, name) for name in needed):
            yield setup_finding(HOOK_MISSING, error.message, error.fix)
        return
    if repo.work_dir:
        for name in CLIENT_HOOKS:
            yield from _client_hook_problems(repo, folder / name)
    yield from _other_work_tree_problems(repo, folder)
    # A repository with a work tree counts as a server once `install --server` has been run in it.
    if repo.work_dir is None or any(_active_shim(repo, each / "pre-receive") for each in (folder, receiving_folder)):
        yield from _server_hook_problems(repo, receiving_folder / "pre-receive")
    for host in servers.likely_hosts(repo):
        yield from _host_problems(repo, host)


def _other_work_tree_problems(repo: Repository, own_folder: Path) -> Iterator[Finding]:
    """A relative `core.hooksPath`, or a work tree's own setting, gives each work tree other hooks."""
    for location in work_trees(repo):
        if location.work_dir == repo.work_dir or not os.path.lexists(location.work_dir / ".git"):
            continue
        with closing(Repository(location.work_dir)) as other:
            folder = hooks_folder(other)
            if folder == own_folder:
                continue
            problems = (each for name in CLIENT_HOOKS for each in _client_hook_problems(other, folder / name))
            if problem := next((each for each in problems if each.severity == "error"), None):
                message = f"the work tree {location.work_dir} is not checked: {problem.message}"
                fix = _INSTALL if problem.code == HOOK_MISSING else "forge-hooks doctor"
                yield setup_finding(HOOK_MISSING, message, f"cd {quote(str(location.work_dir))} && {fix}", "warning")


def _client_hook_problems(repo: Repository, hook: Path) -> Iterator[Finding]:
    name = hook.name
    if shim := _active_shim(repo, hook):
        yield from _shim_problems(shim, name, _INSTALL)
        if manager := managers.manager_of(repo, hook.parent):
            message = f"{manager} removes the {name} hook when it next installs its own"
            yield setup_finding(HOOK_BROKEN, message, managers.how_to_call_from(manager, hook), "warning")
        for pending in managers.hooks_that_husky_will_drop(repo, hook.parent, [name]):
            message = f"husky switches the {name} hook off when the project's packages are next installed"
            yield setup_finding(HOOK_BROKEN, message, managers.how_to_call_from("husky", pending), "warning")
    elif is_framework_hook(hook) and managers.framework_runs_forge_hooks(repo, name):
        if name == "pre-push":
            message = (
                "the pre-commit framework tells its push hook only about the first ref, and never about a deletion"
            )
            fix = f"add the native hook, which sees every ref: {_INSTALL}"
            yield setup_finding(PUSH_HOOK_PARTIAL, message, fix, "warning")
    elif not managers.hook_reaches_forge_hooks(repo, hook):
        if not managers.git_settings_run_forge_hooks(repo, name):
            yield _missing_client_hook(repo, hook)
        return
    elif name == "pre-push" and managers.is_lefthook_hook(hook) and not managers.lefthook_passes_stdin(repo):
        message = "lefthook does not pass the pushed refs to the push hook"
        yield setup_finding(HOOK_BROKEN, message, managers.how_to_call_from("lefthook", hook))
    yield from _permission_problems(hook, installed_shim(hook.parent, name), shim)


def _missing_client_hook(repo: Repository, hook: Path) -> Finding:
    message = f"no {hook.name} hook in {hook.parent} runs forge-hooks"
    fix = _INSTALL
    if manager := managers.manager_of(repo, hook.parent):
        fix = managers.how_to_call_from(manager, hook)
    elif pending := managers.pending_husky_hook(repo, hook):
        fix = managers.how_to_call_from("husky", pending)
    elif managers.framework_runs_forge_hooks(repo, hook.name):
        if hooks_path_setting(repo) is None:  # Otherwise pre-commit refuses to install.
            fix = f"pre-commit install --hook-type {hook.name}"
    elif hook.name == "pre-push" and managers.framework_runs_forge_hooks(repo, "pre-commit"):
        message += ": the pre-commit framework installs none by default, so rebases and cherry-picks are not checked"
    return setup_finding(HOOK_MISSING, message, fix)


def _server_hook_problems(repo: Repository, hook: Path) -> Iterator[Finding]:
    if shim := _active_shim(repo, hook):
        yield from _server_shim_problems(repo, shim)
    elif not managers.calls_forge_hooks(hook, hook.name):
        if not managers.git_settings_run_forge_hooks(repo, hook.name):
            yield setup_finding(HOOK_MISSING, f"no {hook.name} hook in {hook.parent} runs forge-hooks", _INSTALL_SERVER)
        return
    yield from _permission_problems(hook, shim)


def _host_problems(repo: Repository, host: servers.Host) -> Iterator[Finding]:
    """Problems with the pre-receive hook on Gitea, Forgejo or GitLab."""
    folder = host.shim(repo).parent
    scripts = sorted(folder.glob("*"))
    if host == servers.GITLAB:
        scripts = [script for script in (folder.with_suffix(""), *scripts) if not script.name.endswith("~")]
    script = next((each for each in scripts if is_shim(each) or managers.calls_forge_hooks(each, "pre-receive")), None)
    if script:
        if is_shim(script):
            yield from _server_shim_problems(repo, script)
        yield from _permission_problems(script, servers.gitea_script(repo))
    else:
        message = f"{host.name} runs the hooks in {folder}, and none of them runs forge-hooks"
        yield setup_finding(HOOK_MISSING, message, _INSTALL_SERVER)


def _active_shim(repo: Repository, hook: Path) -> Path | None:
    """The shim that starts Python for this repository when git runs `hook`, if there is one."""
    shim = installed_shim(hook.parent, hook.name)
    if shim and is_shared_shim(shim):
        shim = repository_shim(repo, hook.name)
    return shim if shim and is_shim(shim) else None


def _shim_problems(shim: Path, name: str, fix: str) -> Iterator[Finding]:
    python = interpreter_of(shim)
    if python is None or not _can_import_forge_hooks(python):
        yield setup_finding(HOOK_BROKEN, f"the {name} hook's Python, {python}, cannot run forge-hooks", fix)


def _server_shim_problems(repo: Repository, shim: Path) -> Iterator[Finding]:
    """Also tries the Python as the repository's owner, since root can run one that the server's account cannot."""
    problems = list(_shim_problems(shim, "pre-receive", _INSTALL_SERVER))
    yield from problems
    python, owner = interpreter_of(shim), repo.common_dir.stat()
    is_root = sys.platform != "win32" and os.geteuid() == 0
    if problems or not (python and is_root and owner.st_uid):
        return
    if not _can_import_forge_hooks(python, owner.st_uid, owner.st_gid):
        message = f"the repository's owner cannot run the pre-receive hook's Python, {python}"
        fix = f"install forge-hooks where that account can run it, then as that account run: {_INSTALL_SERVER}"
        yield setup_finding(HOOK_BROKEN, message, fix, "warning")


def _permission_problems(*scripts: Path | None) -> Iterator[Finding]:
    for script in dict.fromkeys(scripts):
        if script and not os.access(script, os.X_OK):
            message = f"{script.name} is not executable, so it does not run"
            yield setup_finding(HOOK_BROKEN, message, f"chmod +x {quote(str(script))}")


@cache
def _can_import_forge_hooks(python: Path, user: int | None = None, group: int | None = None) -> bool:
    # That Python may have another release of forge-hooks, so import only modules that every release has.
    # pygit2 is only looked for, because importing it directly fails on a machine that has no CA certificates.
    program = "import forge_hooks.cli.main, importlib.util; raise SystemExit(not importlib.util.find_spec('pygit2'))"
    command = [str(python), "-P", "-c", program]
    try:
        done = subprocess.run(command, input=b"", capture_output=True, timeout=_IMPORT_SECONDS, user=user, group=group)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
