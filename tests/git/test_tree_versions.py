from hypothesis import given
from hypothesis import strategies as st

from forge_hooks.git.objects import FILE, TreeEntry
from forge_hooks.git.tree_versions import FolderHistory

# Ids with NUL bytes and with the text of a row, which a search from the wrong place would take for one.
IDS = st.sampled_from([b"\0" * 20, b"a" * 20, b"a" * 19 + b"\0", b"100644 a\0" + b"a" * 11])
TREES = st.dictionaries(
    st.sampled_from([b"a", b"aa", b"b", b"c d"]), st.tuples(st.sampled_from([b"100644", b"40000"]), IDS)
)


def raw(tree):
    return b"".join(mode + b" " + name + b"\0" + binary_id for name, (mode, binary_id) in sorted(tree.items()))


@given(TREES, TREES)
def test_every_file_that_a_change_replaced_is_found(old, edits):
    old_id, new_id = "1" * 40, "2" * 40
    for new in (edits, old | edits):
        history = FolderHistory({old_id: raw(old), new_id: raw(new)}.get, [(old_id, new_id)])
        gone = old.items() - new.items()
        files = {(name, TreeEntry(FILE, binary_id.hex())) for name, (mode, binary_id) in gone if mode == b"100644"}
        assert history.replaced_files == files
        assert history.subfolder_changes.keys() == {name for name, (mode, _) in gone if mode == b"40000"}
