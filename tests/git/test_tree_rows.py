from hypothesis import given
from hypothesis import strategies as st

from forge_hooks.git.objects import parse_tree
from forge_hooks.git.tree_rows import differing_rows

# Ids with NUL bytes and with the text of a row, which a search from the wrong place would take for one.
IDS = st.sampled_from([b"\0" * 20, b"a" * 20, b"a" * 19 + b"\0", b"100644 a\0" + b"a" * 11])
TREES = st.dictionaries(
    st.sampled_from([b"a", b"aa", b"b", b"c d"]), st.tuples(st.sampled_from([b"100644", b"40000"]), IDS)
)


def raw(tree):
    return b"".join(mode + b" " + name + b"\0" + binary_id for name, (mode, binary_id) in sorted(tree.items()))


@given(TREES, TREES)
def test_no_row_that_differs_is_cut_off(old, edits):
    for new in (edits, old | edits):
        before, after = (parse_tree("0" * 40, rows) for rows in differing_rows(raw(old), raw(new), 20))
        assert before.items() - after.items() == old.items() - new.items()
        assert after.items() - before.items() == new.items() - old.items()
