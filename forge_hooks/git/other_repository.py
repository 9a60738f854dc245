"""Asks another repository whether its branches or tags contain a commit. It fetches commits, and never files.

Fetching the commit itself would prove nothing: a forge serves the commits of every fork under the parent's name.
"""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from forge_hooks.git.process import REPOSITORY_VARIABLES
from forge_hooks.util.processes import kill_process_tree, start_process_tree
from forge_hooks.util.programs import on_path

SILENCE_SECONDS = 10.0
_LOOKUP_SECONDS = 60.0
_MAX_BYTES = 256 << 20
_RECENT_COMMITS = 200

Failure = Literal[
    "no-git", "protocol", "redirect", "no-filter", "too-large", "no-login", "login", "hidden", "slow", "busy", "other"
]
_FAILURE_BY_MESSAGE: dict[bytes, Failure] = {
    rb"transport '\w+' not allowed": "protocol",
    rb"returned error: 30\d": "redirect",
    rb"returned error: (?:429|5\d\d)": "busy",
    # A CI job seldom has a key or token for other repositories. Nor does it know their hosts' keys.
    rb"could not read (?:Username|Password)|Permission denied \(|Host key verification failed": "no-login",
    rb"(?i)not found|error: 404": "hidden",
    rb"(?i)authentication|permission denied|error: 40[13]": "login",
}


class RemoteError(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure


@contextmanager
def remote_history(url: str, give_up_at: float | None, *, follows_redirects: bool) -> Iterator["RemoteHistory"]:
    """It works in an empty folder, so the user's own settings and credentials apply, and no repository's."""
    with tempfile.TemporaryDirectory(prefix="forge-hooks-", ignore_cleanup_errors=True) as folder:
        limit = time.monotonic() + _LOOKUP_SECONDS
        yield RemoteHistory(url, Path(folder), min(limit, give_up_at or limit), follows_redirects)


class RemoteHistory:
    """It starts by listing the refs, and fetches only what an answer needs. Either can raise RemoteError."""

    def __init__(self, url: str, folder: Path, give_up_at: float, follows_redirects: bool) -> None:
        self._url, self._folder, self._give_up_at = url, folder, give_up_at
        self._settings = {
            "http.followRedirects": "initial" if follows_redirects else "false",
            "core.hooksPath": str(folder / "no-hooks"),
            "transfer.bundleURI": "false",
        }
        self._can_filter = False
        self._clones: set[str] = set()
        self._commits: dict[tuple[str, str], set[bytes]] = {}
        self._refs = self._list_refs()

    def is_on_branch(self, commit: str) -> bool:
        return self._is_reachable(commit, "refs/heads/", "--branches")

    def is_on_tag(self, commit: str) -> bool:
        return self._is_reachable(commit, "refs/tags/", "--tags")

    def is_tip(self, commit: str) -> bool:
        return commit in self._refs.values()

    def _is_reachable(self, commit: str, prefix: str, selection: str) -> bool:
        # An annotated tag's own id is sometimes pinned in place of its commit's.
        commit = next((self._refs.get(f"{ref}^{{}}", tip) for ref, tip in self._refs.items() if tip == commit), commit)
        if any(tip == commit and ref.startswith(prefix) for ref, tip in self._refs.items()):
            return True
        if not self._can_filter:
            raise RemoteError("no-filter")
        return any(commit.encode() in self._commits_in(clone, selection) for clone in ("recent", "whole"))

    def _list_refs(self) -> dict[str, str]:
        # Only the trace shows whether the server can leave files out. One that cannot would send them all.
        output, trace = self._git("ls-remote", "--heads", "--tags", "--", self._url, GIT_TRACE_PACKET="2")
        self._can_filter = re.search(rb"(?m)< (?:fetch=|[^\n]*?\\0)(?:\S+ )*filter\b", trace) is not None
        rows = (row.partition("\t") for row in output.decode(errors="replace").splitlines())
        return {ref: tip for tip, _, ref in rows}

    def _commits_in(self, clone: str, selection: str) -> set[bytes]:
        if clone not in self._clones:
            depth = [f"--depth={_RECENT_COMMITS}", "--no-single-branch"] if clone == "recent" else []
            options = ["--bare", "--no-local", "--template=", "--progress", "--filter=tree:0", *depth]
            self._git("clone", *options, "--", self._url, clone)
            self._clones.add(clone)
        if (clone, selection) not in self._commits:
            self._commits[clone, selection] = set(self._git(f"--git-dir={clone}", "rev-list", selection)[0].split())
        return self._commits[clone, selection]

    def _git(self, *arguments: str, **variables: str) -> tuple[bytes, bytes]:
        settings = (word for key, value in self._settings.items() for word in ("-c", f"{key}={value}"))
        output, errors = self._folder / "output", self._folder / "errors"
        with output.open("wb") as stdout, errors.open("wb") as stderr:
            try:
                # In a session of its own, ssh has no terminal on which to ask for a password.
                process = start_process_tree(
                    ["git", *settings, *arguments],
                    on_path("git"),
                    cwd=self._folder,
                    env=self._environment() | variables,
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
            except FileNotFoundError:
                raise RemoteError("no-git") from None
        try:
            self._wait(process, is_listing="ls-remote" in arguments)
        finally:
            if process.poll() is None:
                kill_process_tree(process)
        text = errors.read_bytes()
        if process.returncode:
            messages = re.sub(rb"(?m)^.* packet: .*$", b"", text)
            failures = (failure for pattern, failure in _FAILURE_BY_MESSAGE.items() if re.search(pattern, messages))
            raise RemoteError(next(failures, "other"))
        return output.read_bytes(), text

    def _wait(self, process: "subprocess.Popen[bytes]", *, is_listing: bool) -> None:
        """Git writes its progress to the folder, so a folder that stops growing means silence."""
        size, grew_at = 0, time.monotonic()
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
                return
            now, last_size, size = time.monotonic(), size, self._bytes_used()
            grew_at = now if size != last_size else grew_at
            if size > _MAX_BYTES:
                raise RemoteError("too-large")
            if now > grew_at + SILENCE_SECONDS or now > self._give_up_at:
                is_still_sending = not is_listing and now < grew_at + 2
                raise RemoteError("too-large" if is_still_sending else "slow")

    def _bytes_used(self) -> int:
        size = 0
        for file in self._folder.rglob("*"):
            with suppress(OSError):
                size += file.stat().st_size
        return size

    def _environment(self) -> dict[str, str]:
        environment = {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}
        quiet = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"}
        return environment | quiet | {"LC_ALL": "C", "GIT_CEILING_DIRECTORIES": str(self._folder.parent)}
