"""Reading, comparing and writing trees. A tree is given by its id or its commit's; None is the empty tree.

A tree can list the same subtree many times, so a few small objects can describe billions of paths. Each distinct pair
of folders is therefore compared once, and the paths are counted before any is spelled out. Folders with equal ids are
skipped, which libgit2's diff does not do.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.objects import (
    FILE,
    FOLDER,
    FileChange,
    RawTree,
    TreeEntry,
    as_entry,
    decode_name,
    encode_name,
    entry_in,
    format_tree,
)
from forge_hooks.git.repository import Repository

MAX_CHANGED_PATHS = 1_000_000
_MAX_FILES_IN_TREE = 10 * MAX_CHANGED_PATHS
_MAX_AVERAGE_PATH_LENGTH = 256

_FolderPair = tuple[str | None, str | None]
"""The tree ids of a folder before and after. None means that it is absent."""

_RENAME_LIMIT = 7000  # The default for a merge.
_RENAME_OPTIONS = "-r", "-z", "--name-status", "--find-renames", f"-l{_RENAME_LIMIT}", "--diff-filter=R"


def _listing(repo: Repository, tree: str | None) -> RawTree:
    return repo.raw_tree(tree) if tree else {}


def _folder_id(entry: TreeEntry | None) -> str | None:
    return entry.id if entry and entry.mode == FOLDER else None


def _non_folder(entry: TreeEntry | None) -> TreeEntry | None:
    return None if entry and entry.mode == FOLDER else entry


def _lookup(repo: Repository, tree: str | None, path: str) -> TreeEntry | None:
    parent, slash, name = encode_name(path).rpartition(b"/")
    return entry_in(_listing(repo, _subtree(repo, tree, parent) if slash else repo.tree_of(tree)), name)


@lru_cache(maxsize=1024)
def _subtree(repo: Repository, tree: str | None, path: bytes) -> str | None:
    """Cached, since a large change looks up many files in one folder."""
    folder = repo.tree_of(tree)
    for name in path.split(b"/"):
        folder = _folder_id(entry_in(_listing(repo, folder), name))
    return folder


def entry_at(repo: Repository, tree: str | None, path: str) -> TreeEntry | None:
    """The file, symlink or submodule at a path. None if the path is absent or a folder."""
    return _non_folder(_lookup(repo, tree, path))


def folder_at(repo: Repository, tree: str | None, path: str) -> str | None:
    """The id of the tree at a path, if there is one."""
    return _folder_id(_lookup(repo, tree, path))


def walk(repo: Repository, tree: str | None) -> Iterator[tuple[str, TreeEntry]]:
    """Every file, symlink and submodule, in no set order."""
    for path, _, entry in changed_paths(repo, None, repo.tree_of(tree), _MAX_FILES_IN_TREE):
        if entry:
            yield path, entry


def diff(repo: Repository, old: str | None, new: str | None) -> list[FileChange]:
    """The changed paths, sorted. More than `MAX_CHANGED_PATHS` is an error."""
    changes = changed_paths(repo, repo.tree_of(old), repo.tree_of(new), MAX_CHANGED_PATHS)
    return sorted(changes, key=lambda change: change.path)


def write_tree(repo: Repository, tree: str | None, edits: Mapping[str, TreeEntry | None]) -> str:
    """Store a copy of `tree` with the given paths set (None removes one), and return its id."""
    from forge_hooks.git.packs import write_trees

    new_trees: dict[str, bytes] = {}
    root = _rewrite(repo, repo.tree_of(tree), edits, new_trees)
    write_trees(repo, new_trees.values())
    return root or repo.write("tree", b"")


def _rewrite(
    repo: Repository, tree: str | None, edits: Mapping[str, TreeEntry | None], new_trees: dict[str, bytes]
) -> str | None:
    """The id of the edited folder. None if that leaves it empty. The objects to store are added to `new_trees`."""
    original = _listing(repo, tree)
    file_edits: dict[bytes, TreeEntry | None] = {}
    folder_edits: dict[bytes, dict[str, TreeEntry | None]] = {}
    for path, entry in edits.items():
        name, _, rest = path.partition("/")
        if rest:
            folder_edits.setdefault(encode_name(name), {})[rest] = entry
        else:
            file_edits[encode_name(name)] = entry
    listing = dict(original)
    for key in file_edits.keys() | folder_edits.keys():
        old_entry = entry_in(original, key)
        subtree = _folder_id(old_entry)
        if key in folder_edits:
            subtree = _rewrite(repo, subtree, folder_edits[key], new_trees)
        new_entry = file_edits.get(key) or (
            TreeEntry(FOLDER, subtree) if subtree else file_edits.get(key, _non_folder(old_entry))
        )
        if new_entry:
            listing[key] = (b"%o" % new_entry.mode, bytes.fromhex(new_entry.id))
        else:
            listing.pop(key, None)
    if not listing:
        return None
    data = format_tree(listing)
    tree_id = repo.object_id("tree", data)
    new_trees[tree_id] = data
    return tree_id


def write_commit(repo: Repository, tree: str, parents: Sequence[str], message: str) -> str:
    """Store a commit authored by forge-hooks, and return its id. No ref is moved."""
    stamp = f"forge-hooks <forge-hooks@localhost> {int(time.time())} +0000"
    header = [f"tree {tree}", *(f"parent {parent}" for parent in parents), f"author {stamp}", f"committer {stamp}"]
    return repo.write("commit", encode_name("\n".join([*header, "", message, ""])))


class _FolderDiff(NamedTuple):
    """What differs directly inside one folder, by name."""

    files: list[tuple[str, TreeEntry | None, TreeEntry | None]]
    folders: list[tuple[str, _FolderPair]]


class _Size(NamedTuple):
    """What a folder's diff expands to, its subfolders included."""

    files: int
    folders: int
    characters: int
    """The total length of the paths of those files and folders."""


def changed_paths(repo: Repository, old: str | None, new: str | None, limit: int) -> Iterator[FileChange]:
    """The changes between two tree ids, in no set order. More than `limit` is an error."""
    diffs = _compare_all(repo, (old, new), limit)
    pending = [("", (old, new))]
    while pending:
        prefix, pair = pending.pop()
        files, folders = diffs[pair]
        for name, old_entry, new_entry in files:
            yield FileChange(prefix + name, old_entry, new_entry)
        pending += [(f"{prefix}{name}/", subfolder) for name, subfolder in folders]


def too_many_paths(limit: int) -> CannotCheckError:
    return CannotCheckError(
        f"the change is over the limit of {limit:,} paths, or of {limit * _MAX_AVERAGE_PATH_LENGTH:,} characters "
        "in all its paths",
        "split it into smaller changes, and land them one at a time",
    )


def _compare_all(repo: Repository, root: _FolderPair, limit: int) -> dict[_FolderPair, _FolderDiff]:
    diffs: dict[_FolderPair, _FolderDiff] = {}
    sizes: dict[_FolderPair, _Size] = {}
    entries_seen = 0
    # A loop, not recursion, since folders can be nested deeper than Python's stack allows.
    pending = [root]
    while pending:
        pair = pending[-1]
        if pair not in diffs:
            diffs[pair] = diff = _compare(repo, *pair)
            entries_seen += len(diff.files) + len(diff.folders)
            if entries_seen > 2 * limit:
                raise too_many_paths(limit)
            pending += [subfolder for _, subfolder in diff.folders]
        elif pending.pop() not in sizes:
            sizes[pair] = size = _size_of(diffs[pair], sizes)
            if max(size.files, size.folders, size.characters // _MAX_AVERAGE_PATH_LENGTH) > limit:
                raise too_many_paths(limit)
    return diffs


def _compare(repo: Repository, old: str | None, new: str | None) -> _FolderDiff:
    before, after = _listing(repo, old), _listing(repo, new)
    diff = _FolderDiff([], [])
    for name in {name for name, _ in before.items() ^ after.items()} if before else after:
        if name not in before and after[name][0] == b"100644":  # Nearly all, when a whole tree is listed.
            diff.files.append((decode_name(name), None, as_entry((FILE, after[name][1].hex()))))
            continue
        was, now = entry_in(before, name), entry_in(after, name)
        old_folder, new_folder = _folder_id(was), _folder_id(now)
        old_file, new_file = _non_folder(was), _non_folder(now)
        if old_folder != new_folder:
            diff.folders.append((decode_name(name), (old_folder, new_folder)))
        if old_file != new_file:
            diff.files.append((decode_name(name), old_file, new_file))
    return diff


def _size_of(diff: _FolderDiff, sizes: dict[_FolderPair, _Size]) -> _Size:
    files, folders = len(diff.files), len(diff.folders)
    characters = sum(len(name) for name, _, _ in diff.files)
    for name, pair in diff.folders:
        inner = sizes[pair]
        files += inner.files
        folders += inner.folders
        characters += inner.characters + (len(name) + 1) * (1 + inner.files + inner.folders)
    return _Size(files, folders, characters)


@lru_cache(maxsize=256)
def renames_between(repo: Repository, old: str, new: str) -> Mapping[str, str]:
    """The new path of each file that was renamed between two commits, by its old path.

    This asks git itself, since its merge must agree, and libgit2 scores otherwise.
    """
    return _by_old_path(repo.git.run("diff-tree", *_RENAME_OPTIONS, old, new))


def staged_renames(repo: Repository, old: str) -> dict[str, str]:
    """The same, between a commit and the index."""
    return _by_old_path(repo.git.run("diff-index", "--cached", *_RENAME_OPTIONS, old, "--"))


def _by_old_path(output: bytes) -> dict[str, str]:
    fields = decode_name(output).split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=True))
