"""Markdown for the dependency diff, as `deps` prints it and the CI summary shows it."""

import re
from collections.abc import Iterator

from forge_hooks.dependencies import table
from forge_hooks.findings import DependencyDiff
from forge_hooks.util.text import printable

_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$:]|(?<=www)\.")
_HEADER = "| Change | Package | Before | After | Notes | Lockfile |\n|---|---|---|---|---|---|\n"


def dependency_blocks(diff: DependencyDiff) -> Iterator[str]:
    """The heading, a warning for each unreadable lockfile, and each line of the table. Together they are the text."""
    yield f"#### Packages: {table.totals(diff)}\n"
    for file in diff.unreadable:
        yield f"\n**Not read:** {as_code(table.unreadable_text(file))}\n"
    if diff.changes:
        yield f"\n{_HEADER}"
    for change in diff.changes:
        cells = (change.package, ", ".join(change.old), ", ".join(change.new), table.notes(change), change.path)
        yield f"| {change.kind} | {' | '.join(map(as_code, cells))} |\n"


def as_code(text: str) -> str:
    """Inside `<code>` a name mentions no user and links to no issue, but Markdown's own marks would still apply."""
    return f"<code>{_MARKUP.sub(lambda match: f'&#{ord(match[0])};', printable(text))}</code>" if text else ""
