"""The files of the disk, the index or HEAD, kept by folder.

As with git's trees, two folders with the same id are equal, so a folder in which nothing has changed is never read.
"""

import json
from collections import defaultdict
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, MutableMapping, ValuesView
from functools import cached_property

from forge_hooks.git.objects import TreeEntry, as_entry

Files = dict[str, TreeEntry]
"""By path from the root."""


class LazyFolder:
    """The files directly in a folder, read when first needed. None of them has a salted id."""

    def __init__(self, listing_id: str, read: Callable[[], Files]) -> None:
        self.id = listing_id
        """The blob id of `encode_folder(self.files)`."""
        self._read = read

    @cached_property
    def files(self) -> Files:
        return self._read()


def encode_folder(files: Files) -> bytes:
    return json.dumps(files, sort_keys=True).encode()


def decode_folder(data: bytes) -> Files:
    entries = json.loads(data)
    return dict(zip(entries, map(as_entry, entries.values()), strict=True))


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


class Listing(MutableMapping[str, TreeEntry]):
    def __init__(self, files: Iterable[tuple[str, TreeEntry]] = ()) -> None:
        by_folder: defaultdict[str, Files] = defaultdict(dict)
        for path, entry in files:
            by_folder[folder_of(path)][path] = entry
        self.folders: dict[str, Files | LazyFolder] = dict(by_folder)
        """Only those that have files."""

    def files_in(self, folder: str) -> Files:
        """Not to be edited, since other listings may share it."""
        found = self.folders.get(folder, {})
        return found.files if isinstance(found, LazyFolder) else found

    def id_of(self, folder: str) -> str | None:
        """None if it is not known without encoding the folder."""
        found = self.folders.get(folder)
        return found.id if isinstance(found, LazyFolder) else None

    def has_same(self, folder: str, other: "Listing") -> bool:
        if folder not in self.folders or folder not in other.folders:
            return (folder in self.folders) == (folder in other.folders)
        ours, theirs = self.id_of(folder), other.id_of(folder)
        return ours == theirs if ours and theirs else self.files_in(folder) == other.files_in(folder)

    def salted(self) -> Files:
        in_memory = (files for files in self.folders.values() if isinstance(files, dict))
        # No id of git's has a dash.
        return {path: entry for files in in_memory for path, entry in files.items() if "-" in entry.id}

    def copy(self) -> "Listing":
        copy = Listing()
        copy.folders = {name: each.copy() if isinstance(each, dict) else each for name, each in self.folders.items()}
        return copy

    def with_edits(self, edits: Mapping[str, TreeEntry | None]) -> "Listing":
        edited = self.copy()
        for path, entry in edits.items():
            edited.put(path, entry)
        return edited

    def put(self, path: str, entry: TreeEntry | None) -> None:
        """None removes the path, if it is there."""
        found = self.folders.get(folder := folder_of(path), {})
        self.folders[folder] = files = found.files.copy() if isinstance(found, LazyFolder) else found
        if entry:
            files[path] = entry
        else:
            files.pop(path, None)
        if not files:
            del self.folders[folder]

    def items(self) -> ItemsView[str, TreeEntry]:
        return self._all_files().items()

    def values(self) -> ValuesView[TreeEntry]:
        return self._all_files().values()

    def _all_files(self) -> Files:
        files: Files = {}
        for folder in self.folders:
            files |= self.files_in(folder)
        return files

    def __getitem__(self, path: str) -> TreeEntry:
        return self.files_in(folder_of(path))[path]

    def __setitem__(self, path: str, entry: TreeEntry) -> None:
        self.put(path, entry)

    def __delitem__(self, path: str) -> None:
        self.put(path, None)

    def __iter__(self) -> Iterator[str]:
        return iter(self._all_files())

    def __len__(self) -> int:
        return len(self._all_files())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Listing) and not differing_paths(self, other)


def differing_paths(before: Listing, after: Listing) -> set[str]:
    changed = (folder for folder in before.folders.keys() | after.folders.keys() if not before.has_same(folder, after))
    return {path for folder in changed for path, _ in before.files_in(folder).items() ^ after.files_in(folder).items()}
