import json

from hypothesis import given
from hypothesis import strategies as st

from forge_hooks.dependencies.ecosystems import format_of
from forge_hooks.dependencies.model import Lockfile
from forge_hooks.dependencies.syntax import json_file
from forge_hooks.util.snapshot import MemorySnapshot

TEXT = st.text('{}"\\a', max_size=3)
VALUES = st.recursive(TEXT, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner), max_leaves=5)
DOCUMENTS = st.dictionaries(TEXT, VALUES, max_size=3)


def keys_in_order(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        if isinstance(node, dict):
            yield node, key
        yield from keys_in_order(node[key])


@given(DOCUMENTS)
def test_the_line_of_each_json_key_is_found_whatever_the_strings_hold(document):
    lock = Lockfile("package-lock.json", format_of("package-lock.json"), MemorySnapshot({}))
    lock.text = json.dumps(document, indent=1)
    expected = [number for number, line in enumerate(lock.text.split("\n"), 1) if '": ' in line]
    assert [lock.line_of(at) for at in keys_in_order(json_file.load(lock))] == expected
