"""The backend for what libgit2 cannot read: sparse and split indexes, SHA-256, reftable and partial clones."""

import contextlib
import os
import select
import subprocess
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import IO

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.backends.interface import Staged
from forge_hooks.git.locate import common_dir_of
from forge_hooks.git.objects import FileChange, TreeEntry, decode_name, entry_of, fields_of, pairs_of
from forge_hooks.git.process import Git, command_error, stall_error, stall_timeout

_RAW_DIFF = ("--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none")


class PlumbingBackend:
    """Reads and writes a repository by running git's plumbing commands."""

    def __init__(self, start: Path, from_env: bool) -> None:
        output = Git(start, from_env).run(
            "rev-parse", "--show-object-format", "--is-inside-work-tree", "--absolute-git-dir", "--show-cdup"
        )
        self.hash_name, inside, git_dir, *path_to_root = decode_name(output).split("\n")
        self.git_dir = Path(git_dir).resolve()
        self.common_dir = common_dir_of(self.git_dir)
        # From outside a work tree that GIT_WORK_TREE names, git prints its absolute path.
        has_work_tree = inside == "true" or (from_env and "GIT_WORK_TREE" in os.environ)
        self.work_dir = (start / path_to_root[0]).resolve() if has_work_tree else None
        self._git = Git(self.work_dir or start, from_env)
        self._batches: dict[str, subprocess.Popen[bytes]] = {}

    def _cat_file(self, batch: str, object_id: str) -> tuple[str, int, bytes] | None:
        """An object's type, size and (with `--batch`) content, from a `git cat-file` that stays running."""
        if batch not in self._batches:
            self._batches[batch] = self._git.start("cat-file", batch, errors=subprocess.DEVNULL)
        process = self._batches[batch]
        assert process.stdin and process.stdout
        process.stdin.write(object_id.encode() + b"\n")
        process.stdin.flush()
        if self._is_partial_clone and not self._wait_for_download(process.stdout):
            process.terminate()
            self._batches.pop(batch).communicate()
            raise stall_error("cat-file")
        header_fields = process.stdout.readline().split()
        if not header_fields:
            # In a partial clone, git exits when the remote cannot supply the object.
            self._batches.pop(batch).communicate()
        if len(header_fields) != 3:
            return None
        size = int(header_fields[2])
        content = process.stdout.read(size) if batch == "--batch" else b""
        if batch == "--batch" and process.stdout.read(1) != b"\n":
            raise CannotCheckError(f"object {object_id} is truncated", "git fsck")
        return header_fields[1].decode(), size, content

    @cached_property
    def _is_partial_clone(self) -> bool:
        return any(key.endswith((".promisor", ".partialclone")) for key in self._config)

    def _wait_for_download(self, reply: IO[bytes]) -> bool:
        """Wait for a reply while git may be fetching the object. False if the download has stalled."""
        if sys.platform != "win32":  # Windows cannot wait on a pipe.
            size = 0
            # Git prints no progress for this fetch, so watch the pack file that it writes.
            while not select.select([reply], [], [], stall_timeout())[0]:
                previous, size = size, 0
                for pack in (self.common_dir / "objects" / "pack").glob("tmp_pack_*"):
                    with contextlib.suppress(FileNotFoundError):
                        size += pack.stat().st_size
                if size == previous:
                    return False
        return True

    def header(self, object_id: str) -> tuple[str, int] | None:
        reply = self._cat_file("--batch-check", object_id)
        return reply[:2] if reply else None

    def read(self, object_id: str) -> bytes | None:
        reply = self._cat_file("--batch", object_id)
        return reply[2] if reply else None

    read_packed = read

    def write(self, kind: str, data: bytes) -> str:
        return self._git.run("hash-object", "-w", "-t", kind, "--stdin", stdin=data).decode().strip()

    def resolve(self, revision: str) -> str | None:
        result = self._git.try_run("rev-parse", "--verify", "--quiet", "--end-of-options", revision)
        object_id = result.stdout.decode().strip()
        return object_id if not result.returncode and object_id.isalnum() and self.header(object_id) else None

    def expand_id(self, prefix: str) -> str | None:
        matches = self._git.run("rev-parse", f"--disambiguate={prefix}").decode().split()
        return matches[0] if len(matches) == 1 else None

    def refs(self, prefix: str) -> dict[str, str]:
        rows = self._git.run("for-each-ref", "--format=%(refname) %(objectname)", prefix).splitlines()
        return {decode_name(name): object_id.decode() for name, object_id in map(bytes.split, rows)}

    def ref(self, name: str) -> str | None:
        if name.startswith("refs/"):
            return self.refs(name).get(name)
        return self._git.line("rev-parse", "--verify", "--quiet", name)

    def symbolic_ref(self, name: str) -> str | None:
        return self._git.line("symbolic-ref", "--quiet", name)

    def update_ref(self, name: str, new: str, old: str | None) -> bool:
        result = self._git.try_run("update-ref", "-m", "forge-hooks", name, new, old or "")
        if result.returncode and self.ref(name) == old:
            raise command_error(result)
        return not result.returncode

    @cached_property
    def _config(self) -> dict[str, str]:
        rows = (row.partition("\n") for row in decode_name(self._git.run("config", "--list", "-z")).split("\0"))
        return {key: value if has_value else "true" for key, has_value, value in rows}

    def config(self, key: str) -> str | None:
        section, *subsection, name = key.split(".")
        return self._config.get(".".join([section.lower(), *subsection, name.lower()]))

    def remotes(self) -> list[str]:
        keys = [key for key in self._config if key.startswith("remote.") and key.endswith(".url")]
        return sorted(key[len("remote.") : -len(".url")] for key in keys)

    def merge_base(self, one: str, other: str) -> str | None:
        return self._git.line("merge-base", one, other)

    def commits(self, tips: Sequence[str], excluded: Sequence[str]) -> list[str]:
        wanted = "".join([*(f"{tip}\n" for tip in tips), *(f"^{commit}\n" for commit in excluded)])
        return self._git.run("rev-list", "--topo-order", "--stdin", stdin=wanted.encode()).decode().split()

    def staged(self, tree: str | None) -> Staged:
        base = tree or self._git.run("hash-object", "-t", "tree", "--stdin").decode().strip()
        fields = self._git.run("diff-index", "--cached", *_RAW_DIFF, "--ita-invisible-in-index", base, "--")
        staged = Staged([], [])
        for summary, path in pairs_of(fields):
            old_mode, new_mode, old_id, new_id, status = summary.lstrip(":").split()
            if status == "U":
                staged.conflicts.append(path)
            else:
                old, new = entry_of(int(old_mode, 8), old_id), entry_of(int(new_mode, 8), new_id)
                staged.changes.append(FileChange(path, old, new))
        return staged

    def index_entry(self, path: str) -> TreeEntry | None:
        for row in fields_of(self._git.run("ls-files", "--stage", "-z", "--", f":(literal){path}")):
            summary, _, name = row.partition("\t")
            mode, object_id, stage = summary.split()
            if name == path and stage == "0":
                return entry_of(int(mode, 8), object_id)
        return None

    def unstaged(self, untracked: bool) -> list[str]:
        paths = [path for _, path in pairs_of(self._git.run("diff-files", *_RAW_DIFF))]
        if untracked:
            paths += fields_of(self._git.run("ls-files", "--others", "--exclude-standard", "-z"))
        return [path.rstrip("/") for path in paths]

    def hash_file(self, path: str, store: bool) -> str:
        return self._git.run("hash-object", *(["-w"] if store else []), "--", path).decode().strip()

    def close(self) -> None:
        while self._batches:
            with contextlib.suppress(OSError):
                self._batches.popitem()[1].communicate()
