"""A listing behaves as a dictionary of its files, whichever of its folders have been read."""

import hashlib

from hypothesis import given
from hypothesis import strategies as st

from forge_hooks.git.objects import EXECUTABLE, FILE, TreeEntry
from forge_hooks.tasks.snapshot.listing import LazyFolder, Listing, differing_paths, encode_folder

PATHS = st.sampled_from(["a", "b", "a b", "d/a", "d/b", "d/e/a", "f/g/a"])
ENTRIES = st.builds(TreeEntry, st.sampled_from([FILE, EXECUTABLE]), st.sampled_from("12"))
FILES = st.dictionaries(PATHS, ENTRIES)
LAZY = st.sets(st.sampled_from(["", "d", "d/e", "f/g"]))


def listing_of(files, lazy):
    listing = Listing(files.items())
    for name in lazy & listing.folders.keys():
        inside = listing.files_in(name)
        listing.folders[name] = LazyFolder(hashlib.sha256(encode_folder(inside)).hexdigest(), inside.copy)
    return listing


@given(FILES, LAZY, st.dictionaries(PATHS, st.none() | ENTRIES), LAZY)
def test_edits_and_comparisons_agree_with_a_dictionary(old, lazy_before, edits, lazy_after):
    new = {path: entry for path, entry in (old | edits).items() if entry}
    before = listing_of(old, lazy_before)
    for after in (before.with_edits(edits), listing_of(new, lazy_after)):
        assert differing_paths(before, after) == {path for path, _ in old.items() ^ new.items()}
        assert (before == after) == (old == new)
        assert (dict(after.items()), sorted(after), len(after)) == (new, sorted(new), len(new))
        assert {path: after.get(path) for path in edits} == edits
    assert dict(before.items()) == old


def test_folders_with_one_id_are_not_read():
    before, after = Listing(), Listing([("new", TreeEntry(FILE, "1"))])
    before.folders["d"], after.folders["d"] = LazyFolder("same", None), LazyFolder("same", None)
    assert differing_paths(before, after) == {"new"}
