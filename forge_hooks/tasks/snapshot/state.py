"""The state of a work tree at one moment, and how it is stored as a snapshot."""

import json
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from forge_hooks.git.ignore import IgnoreRules
from forge_hooks.git.objects import TreeEntry
from forge_hooks.tasks.snapshot.blobs import BlobStore
from forge_hooks.tasks.snapshot.listing import (
    Files,
    LazyFolder,
    Listing,
    decode_folder,
    differing_paths,
    encode_folder,
    folder_of,
)
from forge_hooks.util.paths import folders_of

SNAPSHOT_VERSION = 2

_LISTINGS = ("files", "staged", "committed")


@dataclass(kw_only=True)
class TreeState:
    """HEAD, the branches, the index, the ignore rules and the files on disk, at one moment."""

    head: str | None
    branches: dict[str, str]
    committed: Listing
    staged: Listing
    rules: IgnoreRules
    files: Listing = field(default_factory=Listing)
    """What is on disk. A file has all its permission bits, and the id of its raw bytes."""
    ignored: set[str] = field(default_factory=set)
    """The files and folders that existed but were skipped."""
    empty_folders: set[str] = field(default_factory=set)
    folder_modes: dict[str, int] = field(default_factory=dict)
    """The permissions of the folders that are closed to other users."""
    new_caches: set[str] = field(default_factory=set)
    """Folders that a tool made since the baseline, and that git ignores only since then."""
    taken_ns: int = 0
    """When the scan started, by the file system's clock."""
    ignored_inodes: dict[str, int] = field(default_factory=dict)
    """By these, an ignored file or folder is recognized after it has been renamed."""
    conflicts: dict[str, list[str]] = field(default_factory=dict)
    """The index entries of each path that has an unresolved conflict."""
    merging: list[str] = field(default_factory=list)
    """The commits of a merge in progress."""
    made_here: set[str] = field(default_factory=set)
    """The commits that had been made in this work tree."""

    # `carry_forward` sets these, and they are not stored.
    is_carried: bool = False
    landed_commits: set[str] = field(default_factory=set)
    """The commits that HEAD has gained from the target since, other than the task's own."""
    landed_tip: str | None = None
    clashes: dict[str, TreeEntry | None] = field(default_factory=dict)
    """The paths where the landed work conflicts with the snapshot's, each with the file as it was in the snapshot."""

    def listing_of(self, commit: str | None) -> Listing | None:
        """The commit's files, if this state has them."""
        return self.committed if commit == self.head and not self.is_carried else None

    def uncommitted_paths(self) -> set[str]:
        """Those whose content differs between the disk, the index and HEAD."""
        listings = self.files, self.staged, self.committed
        paths = differing_paths(self.files, self.staged) | differing_paths(self.staged, self.committed)
        return {path for path in paths if len({getattr(each.get(path), "id", None) for each in listings}) > 1}

    def ignores(self, path: str) -> bool:
        """Whether git ignores this file, though the scan may have recorded it."""
        return path not in self.staged and self.rules.ignores_file(path)

    def has_file(self, path: str) -> bool:
        """Whether the path is a regular file on disk."""
        return path in self.files and stat.S_ISREG(self.files[path].mode)

    def was_ignored(self, path: str) -> bool:
        """Whether the scan skipped the path or a folder above it, so that its content then is unknown."""
        return not self.ignored.isdisjoint((path, *folders_of(path)))


def save(state: TreeState, blobs: BlobStore, stored_ids: set[str]) -> str:
    """Store the state and return its id. Each folder's listing is one blob, which later snapshots can share."""
    document = {
        "version": SNAPSHOT_VERSION,
        "head": state.head,
        "branches": state.branches,
        "taken_ns": state.taken_ns,
        "rules": state.rules.texts,
        "nested": sorted(state.rules.nested),
        "ignore_case": state.rules.ignore_case,
        "ignored": sorted(state.ignored),
        "empty_folders": sorted(state.empty_folders),
        "folder_modes": state.folder_modes,
        "ignored_inodes": state.ignored_inodes,
        "conflicts": state.conflicts,
        "merging": state.merging,
        "made_here": sorted(state.made_here),
    }
    folder_names: dict[str, str] = {}
    previous = Listing()
    ids: dict[str, str] = {}
    for name in _LISTINGS:
        listing: Listing = getattr(state, name)
        for folder in listing.folders:
            if not listing.has_same(folder, previous):
                blob = listing.id_of(folder)
                if blob is None or blob not in stored_ids:
                    blob = blobs.add(encode_folder(listing.files_in(folder)), stored_ids)
                ids[folder] = blob
        with_salted = set(map(folder_of, listing.salted()))
        folder_names |= {ids[folder]: folder for folder in listing.folders.keys() - with_salted}
        document[name], previous = [ids[folder] for folder in sorted(listing.folders)], listing
    document["folders"] = dict(sorted(folder_names.items()))
    return blobs.add(json.dumps(document).encode(), stored_ids)


def load(blobs: BlobStore, snapshot: str) -> TreeState:
    """A folder that the snapshot names is read when it is needed. Any other may have salted ids, and is read now."""

    def read(blob: str) -> Files:
        return decode_folder(blobs.read(blob))

    def listing(ids: list[str]) -> Listing:
        joined = Listing(file for blob in ids if blob not in lazy for file in read(blob).items())
        joined.folders.update(lazy[blob] for blob in ids if blob in lazy)
        return joined

    try:
        document = json.loads(blobs.read(snapshot))
        names = dict(document.get("folders", {}))
        lazy = {blob: (name, LazyFolder(blob, partial(read, blob))) for blob, name in names.items()}
        files, staged, committed = (listing(document[name]) for name in _LISTINGS)
        return TreeState(
            head=document["head"],
            branches=document["branches"],
            files=files,
            staged=staged,
            committed=committed,
            rules=IgnoreRules(document["rules"], set(document["nested"]), document["ignore_case"]),
            ignored=set(document["ignored"]),
            empty_folders=set(document["empty_folders"]),
            folder_modes=document["folder_modes"],
            taken_ns=document["taken_ns"],
            ignored_inodes=document.get("ignored_inodes", {}),
            conflicts=document.get("conflicts", {}),
            merging=document.get("merging", []),
            made_here=set(document.get("made_here", ())),
        )
    except (ValueError, KeyError, TypeError) as error:
        raise blobs.unreadable(f"{snapshot} is not a snapshot") from error


def blobs_used_by(blobs: BlobStore, snapshots: Iterable[str]) -> set[str]:
    """The ids of these snapshots, of their folder listings, and of the content that those list."""
    used: set[str] = set()
    listings: set[str] = set()
    for snapshot in snapshots:
        try:
            document = json.loads(blobs.read(snapshot))
            for listing in {blob for name in _LISTINGS for blob in document[name]} - listings:
                listings.add(listing)
                used.update(blob for _, blob in json.loads(blobs.read(listing)).values())
        except (ValueError, KeyError, TypeError) as error:
            raise blobs.unreadable(f"{snapshot} is not a snapshot") from error
        used.add(snapshot)
    return used | listings
