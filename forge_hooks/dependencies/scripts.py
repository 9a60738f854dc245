"""Finds the Python scripts that name their own dependencies, in a PEP 723 block. Only their content tells."""

from forge_hooks.dependencies.ecosystems import SCRIPT, Format, format_of
from forge_hooks.util.snapshot import Snapshot

_MAX_BYTES = 16 << 20
_FIRST_LINE = b"# /// script"


def is_script(snapshot: Snapshot, path: str) -> bool:
    if not path.endswith(".py") or snapshot.kind(path) != "file" or snapshot.size(path) > _MAX_BYTES:
        return False
    data = snapshot.read(path)
    return _FIRST_LINE in data and _FIRST_LINE in map(bytes.rstrip, data.removeprefix(b"\xef\xbb\xbf").splitlines())


def format_in(snapshot: Snapshot, path: str) -> Format | None:
    return format_of(path) or (SCRIPT if is_script(snapshot, path) else None)
