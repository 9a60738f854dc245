"""Reads the PEP 723 block of a Python script: its dependencies, and uv's indexes and sources."""

from forge_hooks.codes.lockfiles import LOCKFILE_UNSUPPORTED
from forge_hooks.dependencies.model import InvalidSyntaxError, Lockfile, Table, table_at
from forge_hooks.dependencies.references.command_lines import add_command
from forge_hooks.dependencies.references.common import strings
from forge_hooks.dependencies.settings.python import read_uv_settings
from forge_hooks.dependencies.syntax import toml_file


def read(lock: Lockfile) -> None:
    try:
        root = _load_block(lock)
    except InvalidSyntaxError as error:
        # No tool runs such a script, and it may be only an example in a string.
        text = f"the script block of {lock.path} is not checked, since {error.cause}"
        lock.report(LOCKFILE_UNSUPPORTED, text, error.at, "correct it", address=lock.path, severity="warning")
        return
    read_uv_settings(lock, table_at(table_at(root, "tool"), "uv"))
    settings = [each._replace(purl_type="pypi", in_manifest=True) for each in lock.artifacts]
    lock.artifacts = []
    requirements = [text for text, _ in strings(root, "dependencies")]
    add_command(lock, ["pip", "install", "--", *requirements], (root, "dependencies"), is_list=True)
    with_source = {each.name for each in settings if each.kind != "index"}
    indexes = {each.name: each.address for each in settings if each.kind == "index"}
    packages = (each for each in lock.artifacts if each.kind != "configured" or each.name not in with_source)
    lock.artifacts = [
        *(each for each in settings if each.kind != "index" or not each.name),
        *(
            each._replace(kind="index", address=indexes[each.name])
            if each.kind == "configured" and each.name in indexes
            else each
            for each in packages
        ),
    ]


def _load_block(lock: Lockfile) -> Table:
    """Empty lines stand in for those before the block, so that line numbers are the script's."""
    lines = [line.rstrip() for line in lock.text.split("\n")]
    start = end = 0
    for number, line in enumerate(lines, 1):
        if line == "# /// script" and not start:
            start = number
        elif line == "# ///" and start:
            end = number - 1
        elif not (line == "#" or line.startswith("# ")):
            if end:
                break
            start = 0  # A block that is never closed is only a comment.
    block = Lockfile(lock.path, lock.format, lock.snapshot)
    block.text = "\n" * start + "\n".join(line[2:] for line in lines[start:end])
    root = toml_file.load(block)
    lock.find_line = block.find_line
    return root
