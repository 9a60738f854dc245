"""Deciding where a repository's shims go, and installing and removing them there."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from forge_hooks.errors import UsageError
from forge_hooks.git.hooks_folder import hooks_folder, hooks_path_setting, receiving_hooks_folder
from forge_hooks.git.repository import Repository
from forge_hooks.git.worktree import index_entry
from forge_hooks.policy.guards import CLIENT_HOOKS, SERVER_HOOKS
from forge_hooks.setup import servers
from forge_hooks.setup.managers import hooks_that_husky_will_drop, manager_of
from forge_hooks.setup.shim import (
    install_shim,
    installed_shim,
    is_shared_folder,
    is_shared_shim,
    is_shim,
    register_repository,
    remove_shim,
    repository_shim,
    unregister_repository,
    write_shim,
)
from forge_hooks.util.locks import locked_folder
from forge_hooks.util.text import quote

_ALL_HOOKS = (*CLIENT_HOOKS, *SERVER_HOOKS)


def install_client_hooks(repo: Repository) -> list[str]:
    """Install the commit and push hooks in a clone. Returns what was done, as lines for the user."""
    folder = hooks_folder(repo)
    return [*_install_in(repo, folder, CLIENT_HOOKS), *_client_warnings(repo, folder)]


def install_server_hook(repo: Repository) -> list[str]:
    """Install the pre-receive hook where this repository's server runs it. Returns lines for the user."""
    folder = receiving_hooks_folder(repo)
    if host := servers.detect_host(repo):
        return [f"Installed pre-receive as {_install_for_host(repo, host)}, where {host.name} runs it"]
    lines = _install_in(repo, folder, SERVER_HOOKS)
    for host in servers.hosts_to_install_for(repo):
        lines.append(f"Also wrote {_install_for_host(repo, host)}, in case {host.name} serves this repository.")
    if repo.work_dir:
        lines.append("This repository is not bare. The hook checks what is pushed to it, not what is pushed from it.")
    return lines


def uninstall_hooks(repo: Repository) -> list[str]:
    """Remove every shim of this repository, and put the earlier hooks back. Returns lines for the user."""
    # The default folder is included because core.hooksPath may have been set after the install.
    folders = dict.fromkeys((hooks_folder(repo), receiving_hooks_folder(repo), repo.common_dir / "hooks"))
    lines = [line for folder in folders for line in _uninstall_from(repo, folder, _ALL_HOOKS)]
    for name in _ALL_HOOKS:
        if repository_shim(repo, name).exists():
            repository_shim(repo, name).unlink()
            lines.append(f"This repository no longer runs forge-hooks at {name}.")
    for host in servers.HOSTS:
        if is_shim(shim := host.shim(repo)):
            shim.unlink()
            lines.append(f"Removed {shim}.")
            with suppress(OSError):
                shim.parent.rmdir()
    return lines


def require_usable_folder(repo: Repository, folder: Path) -> None:
    """Raise if git could never run a hook from `folder`, as when `core.hooksPath` is /dev/null."""
    setting = hooks_path_setting(repo)
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if nearest.is_dir() and not (setting and setting.value == ""):
        return
    if setting is None:
        raise UsageError(
            f"{folder} is not a folder, so git runs no hooks", f"mv {quote(str(folder))} {quote(f'{folder}.old')}"
        )
    scope = f" --{setting.scope}" if setting.scope in ("system", "global", "worktree") else ""
    raise UsageError(
        f"core.hooksPath is {quote(setting.value)}, which is not a folder, so git runs no hooks",
        f"git config{scope} --unset core.hooksPath",
    )


def _install_in(repo: Repository, folder: Path, names: Sequence[str]) -> list[str]:
    require_usable_folder(repo, folder)
    _create_folder(repo, folder)
    lines = [f"Installed {', '.join(names)} in {folder}"]
    with locked_folder(folder):
        existing = [shim for name in names if (shim := installed_shim(folder, name))]
        shared = any(map(is_shared_shim, existing))
        if not shared and is_shared_folder(repo, folder):
            # Other repositories may rely on ordinary shims that are already there, so those stay ordinary.
            shared = not existing
            if existing:
                lines.append(
                    "These hooks check every repository that shares that folder. To limit them, run "
                    "`forge-hooks uninstall`, then install again in each repository that should be checked."
                )
        if shared:
            _prepare_shared_folder(repo, folder, names)
            lines.append("Other repositories may share that folder. Only those that install forge-hooks are checked.")
        return lines + [note for name in names for note in install_shim(folder, name, shared=shared)]


def _prepare_shared_folder(repo: Repository, folder: Path, names: Sequence[str]) -> None:
    if not os.access(folder, os.W_OK):
        raise UsageError(
            f"git takes its hooks from {folder} (core.hooksPath), and you cannot write there",
            "ask its owner for access, or stop using its hooks in this repository and install again: "
            f"git config core.hooksPath {quote(str(repo.common_dir / 'hooks'))}",
        )
    for name in names:
        _create_folder(repo, repository_shim(repo, name).parent)
        write_shim(repository_shim(repo, name), name)
    register_repository(folder, repo)


def _install_for_host(repo: Repository, host: servers.Host) -> Path:
    shim = host.shim(repo)
    if os.path.lexists(shim) and not is_shim(shim):
        raise UsageError(f"{shim} exists, and forge-hooks did not write it", "rename it, and run this again")
    _create_folder(repo, shim.parent)
    write_shim(shim, "pre-receive")
    return shim


def _create_folder(repo: Repository, folder: Path) -> None:
    for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
        missing.mkdir(exist_ok=True)
        # With a strict umask, git would otherwise skip the hooks for every other account that uses the repository.
        if missing.is_relative_to(repo.common_dir):
            shutil.copymode(repo.common_dir, missing)


def _uninstall_from(repo: Repository, folder: Path, names: Sequence[str]) -> list[str]:
    if not folder.is_dir():
        return []
    with locked_folder(folder):
        others_need_shared_shims = unregister_repository(folder, repo)
        lines = []
        for name in names:
            shim = installed_shim(folder, name)
            if shim and not (others_need_shared_shims and is_shared_shim(shim)):
                lines += remove_shim(folder, name)
        return lines


def _client_warnings(repo: Repository, folder: Path) -> Iterator[str]:
    if manager := manager_of(repo, folder):
        yield f"{manager} removes these hooks when it next installs its own. For a fix, run: forge-hooks doctor"
    if hooks_that_husky_will_drop(repo, folder, CLIENT_HOOKS):
        yield "husky switches these hooks off when the packages are next installed. For a fix, run: forge-hooks doctor"
    if folder.is_relative_to(repo.common_dir) or is_shared_folder(repo, folder) or not folder.is_relative_to(repo.root):
        return
    yield "That folder is in the work tree, so each linked work tree needs its own `forge-hooks install`."
    if any(index_entry(repo, (folder / name).relative_to(repo.root).as_posix()) for name in CLIENT_HOOKS):
        yield "A tracked hook was replaced by one with this machine's paths: do not commit it. To share the hooks, "
        yield 'run `forge-hooks uninstall`, and have each tracked one call: forge-hooks hook NAME "$@"'
