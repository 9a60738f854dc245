"""An open repository: its objects, refs and settings, whichever backend reads them."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.git.backends.interface import Backend, UnsupportedError
from forge_hooks.git.locate import STATE_FOLDER, WorkTreeLocation, named_work_tree
from forge_hooks.git.objects import Commit, FileChange, RawTree, on_disk, parse_commit, parse_tree

if TYPE_CHECKING:
    from forge_hooks.git.process import Git

_Result = TypeVar("_Result")

_WRITE_RETRIES = 3
_LARGE_BLOB_BYTES = 16 << 20
_CHUNK_BYTES = 1 << 20

UNSHALLOW_FIX = "git fetch --unshallow"


class ShallowCloneError(CannotCheckError):
    """The check needs more history than the clone has."""

    def __init__(self, message: str) -> None:
        super().__init__(message, UNSHALLOW_FIX)


class Repository:
    """With no path, opens the repository that git would use here; with one, GIT_* variables are ignored."""

    def __init__(self, path: Path | None = None, *, plumbing: bool = False) -> None:
        self._from_env = path is None
        self._start = (path or Path.cwd()).resolve()
        if not self._start.is_dir():
            raise UsageError(f"there is no folder {self._start}")
        self._plumbing_only = plumbing
        self._backends = [self._open()]
        self.git_dir = self._backends[0].git_dir
        self.common_dir = self._backends[0].common_dir
        self.work_dir = self._backends[0].work_dir
        self.hash_name = self._backends[0].hash_name
        self.raw_tree = lru_cache(maxsize=512)(self._raw_tree)
        self.commit = lru_cache(maxsize=4096)(self._commit)
        self.first_parent_changes: dict[str, dict[str, FileChange]] = {}
        """The commits' diffs that `FirstParentHistory` has made. Many branches share most of their history."""
        self.tree_of = lru_cache(maxsize=64)(self._tree_of)
        self._stored_size = lru_cache(maxsize=64)(self._read_size)
        self.unstored: dict[str, str] = {}
        """Blob id to path, for work-tree files that were hashed but not written to the object database."""

    @classmethod
    def at(cls, location: WorkTreeLocation) -> "Repository":
        """The repository of a work tree that `locate` found."""
        return cls(None if location == named_work_tree() else location.work_dir)

    def _open(self) -> Backend:
        if not self._plumbing_only:
            from forge_hooks.git.backends.libgit2 import LibgitBackend

            try:
                return LibgitBackend(self._start, self._from_env)
            except UnsupportedError:
                pass
        return self._open_plumbing()

    def _open_plumbing(self) -> Backend:
        from forge_hooks.git.backends.plumbing import PlumbingBackend

        return PlumbingBackend(self._start, self._from_env)

    def call_backend(self, operation: Callable[[Backend], _Result]) -> _Result:
        """Run an operation on libgit2, or on the plumbing if libgit2 does not support it. Only for use in `git/`."""
        try:
            return operation(self._backends[0])
        except UnsupportedError:
            if len(self._backends) == 1:
                self._backends.append(self._open_plumbing())
            return operation(self._backends[1])

    def close(self) -> None:
        for backend in self._backends:
            backend.close()

    def reopened(self) -> "Repository":
        """A new instance, after another program may have changed git's settings or removed the current folder."""
        self.close()
        if self._from_env:
            os.chdir(self._start if self._start.is_dir() else self.root)
        return Repository(None if self._from_env else self.root)

    def refresh(self) -> None:
        """Forget what was read before a fetch, such as the shallow boundary."""
        self.close()
        self._backends = [self._open()]

    @cached_property
    def git(self) -> "Git":
        """Runs git commands in this repository. For use inside `git/` only."""
        from forge_hooks.git.process import Git

        return Git(self.work_dir or self.git_dir, self._from_env)

    @property
    def state_dir(self) -> Path:
        """The folder for this work tree's state. It may not exist yet."""
        return self.git_dir / STATE_FOLDER

    @property
    def shared_state_dir(self) -> Path:
        """The folder for state that all linked work trees share. It may not exist yet."""
        return self.common_dir / STATE_FOLDER

    @property
    def root(self) -> Path:
        """The work tree's root. In a bare repository this is an error."""
        return self.require_work_tree()

    def require_work_tree(self) -> Path:
        if self.work_dir is None:
            raise UsageError("this command needs a work tree, and the repository has none", "run it in a clone")
        return self.work_dir

    @property
    def is_shallow(self) -> bool:
        return (self.common_dir / "shallow").exists()

    def config(self, key: str) -> str | None:
        return self.call_backend(lambda backend: backend.config(key))

    def config_flag(self, key: str, default: bool = False) -> bool:
        value = self.config(key)
        return default if value is None else value.lower() not in ("false", "no", "off", "0", "")

    @cached_property
    def ignore_case(self) -> bool:
        return self.config_flag("core.ignorecase")

    def remotes(self) -> list[str]:
        return self.call_backend(lambda backend: backend.remotes())

    def kind(self, object_id: str) -> str | None:
        """The object's type: commit, tree, blob or tag. None if the repository lacks it."""
        header = self._backends[0].header(object_id)
        return header[0] if header else None

    def size(self, object_id: str) -> int:
        """An object's size in bytes, without reading its content."""
        if object_id in self.unstored:
            return on_disk(self.root, self.unstored[object_id]).lstat().st_size
        return self._stored_size(object_id)

    def _read_size(self, object_id: str) -> int:
        header = self._backends[0].header(object_id)
        if header is None:
            raise self._missing(object_id)
        return header[1]

    def read(self, object_id: str) -> bytes:
        """An object's content. A blob listed in `unstored` is read from the work tree."""
        if path := self.unstored.get(object_id):
            file = on_disk(self.root, path)
            raw = os.fsencode(os.readlink(file)) if file.is_symlink() else file.read_bytes()
            if self.blob_id(raw) == object_id:
                return raw
            self.filtered_id(path, store=True)
        data = self._backends[0].read(object_id)
        if data is None:
            raise self._missing(object_id)
        return data

    def read_unverified(self, object_id: str) -> bytes:
        """Like `read`, but several times faster: as in git, a packed object's hash is not checked."""
        return self._backends[0].read_packed(object_id) or self.read(object_id)

    def read_chunks(self, blob_id: str) -> Iterator[bytes]:
        """A blob's content in pieces, so that a large one is never in memory whole. The caller may stop early."""
        from shutil import which

        if self.size(blob_id) <= _LARGE_BLOB_BYTES or not which("git"):
            yield self.read(blob_id)
            return
        if path := self.unstored.get(blob_id):
            if self._raw_file_id(path) == blob_id:
                yield from self._file_chunks(path)
                return
            self.filtered_id(path, store=True)
        # libgit2 cannot stream a packed object, and pygit2 makes a second copy of what it reads.
        yield from self.git.stream("cat-file", "blob", blob_id, chunk_bytes=_CHUNK_BYTES)

    def _file_chunks(self, path: str) -> Iterator[bytes]:
        with on_disk(self.root, path).open("rb") as file:
            yield from iter(partial(file.read, _CHUNK_BYTES), b"")

    def start_digest(self, kind: str, size: int) -> Any:
        """The hash that gives an object's id, once its content has been added."""
        import hashlib  # It takes 3 ms, and most commits hash nothing.

        return hashlib.new(self.hash_name, b"%s %d\0" % (kind.encode(), size))

    def _raw_file_id(self, path: str) -> str:
        """The blob id of a work-tree file's bytes, with no filter applied."""
        digest = self.start_digest("blob", on_disk(self.root, path).stat().st_size)
        for chunk in self._file_chunks(path):
            digest.update(chunk)
        return str(digest.hexdigest())

    def _missing(self, object_id: str) -> CannotCheckError:
        if self.is_shallow:
            return ShallowCloneError(f"this shallow clone lacks object {object_id}")
        return CannotCheckError(f"object {object_id} is missing or damaged", "git fetch --all && git fsck")

    def write(self, kind: str, data: bytes) -> str:
        """Store an object, and return its id."""
        # A `git gc` in the background removes empty object folders, even one that was just made for this object.
        for _ in range(_WRITE_RETRIES):
            with suppress(OSError, CannotCheckError):
                return self._backends[0].write(kind, data)
        return self._backends[0].write(kind, data)

    def blob_id(self, data: bytes) -> str:
        """The id that this content would have as a blob. Nothing is stored."""
        return self.object_id("blob", data)

    def filtered_id(self, path: str, *, store: bool = False) -> str:
        """The id that `git add` would give a regular file, after clean filters and line-ending conversion."""
        return self.call_backend(lambda backend: backend.hash_file(path, store))

    def object_id(self, kind: str, data: bytes) -> str:
        digest = self.start_digest(kind, len(data))
        digest.update(data)
        return str(digest.hexdigest())

    def _commit(self, commit_id: str) -> Commit:
        return parse_commit(commit_id, self.read(commit_id))

    def _raw_tree(self, tree_id: str) -> RawTree:
        return parse_tree(tree_id, self.read(tree_id))

    def _tree_of(self, object_id: str | None) -> str | None:
        """A commit's tree; a tree's id is returned as it is. None means the empty tree."""
        if object_id is None:
            return None
        data = self.read(object_id)
        return parse_commit(object_id, data).tree if data.startswith(b"tree ") else object_id

    def peel(self, object_id: str) -> str:
        """Follow annotated tags to the object that they point at. Any other id is returned as it is."""
        while self.kind(object_id) == "tag":
            object_id = self.read(object_id).split(None, 2)[1].decode()
        return object_id

    def find_commit(self, revision: str) -> str | None:
        """The commit that a revision names, or None."""
        object_id = self.call_backend(lambda backend: backend.resolve(revision))
        object_id = object_id and self.peel(object_id)
        return object_id if object_id and self.kind(object_id) == "commit" else None

    def refs_named(self, name: str) -> dict[str, str]:
        """Each ref that a name such as `main` or `origin/main` can mean, with its id, in git's order of preference."""
        if name.startswith("refs/") and (object_id := self.ref(name)):
            return {name: object_id}
        candidates = [f"refs/{folder}{name}" for folder in ("", "tags/", "heads/", "remotes/")]
        return {ref: tip for ref in (*candidates, f"refs/remotes/{name}/HEAD") if (tip := self.ref(ref))}

    def ref(self, name: str) -> str | None:
        """The id at exactly this full ref name, or None."""
        return self.call_backend(lambda backend: backend.ref(name))

    def refs(self, prefix: str) -> dict[str, str]:
        """The refs below a prefix that ends in `/`, by their names without it."""
        by_full_name = self.call_backend(lambda backend: backend.refs(prefix))
        return {name.removeprefix(prefix): object_id for name, object_id in by_full_name.items()}

    def symbolic_ref(self, name: str) -> str | None:
        return self.call_backend(lambda backend: backend.symbolic_ref(name))

    def update_ref(self, name: str, new: str, old: str | None) -> bool:
        """Move a ref, unless it is no longer at `old` (None: absent). `refs.move_ref` also retries."""
        return self.call_backend(lambda backend: backend.update_ref(name, new, old))

    def head(self) -> str | None:
        """HEAD's commit. None before the first commit."""
        return self.ref("HEAD")

    def current_branch(self) -> str | None:
        """The checked-out branch. None when HEAD is detached."""
        target = self.symbolic_ref("HEAD")
        return target.removeprefix("refs/heads/") if target else None

    def merge_base(self, one: str, other: str) -> str | None:
        """The best common ancestor. None for unrelated histories."""
        base = one if one == other else self._backends[0].merge_base(one, other)
        if base is None and self.is_shallow:
            raise ShallowCloneError(f"this shallow clone lacks the history that joins {one} and {other}")
        return base

    def _is_only_parent(self, parent: str, commit: str) -> bool:
        return self.kind(commit) == "commit" and self.commit(commit).parents == (parent,)

    def commits(self, tips: str | Sequence[str], excluded: Sequence[str] = ()) -> list[str]:
        """The commits reachable from one of `tips` but not from any of `excluded`, children before parents."""
        # A walk reads all of history where commits share one time, and the audit asks this of every commit.
        if isinstance(tips, str) and len(set(excluded)) == 1 and self._is_only_parent(excluded[0], tips):
            return [tips]
        return self._backends[0].commits([tips] if isinstance(tips, str) else tips, excluded)
