"""Matches the paths in a reviewer's findings to the files under review."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from forge_hooks.autoreview.answer import UnusableAnswerError
from forge_hooks.autoreview.packet import PacketFile
from forge_hooks.review.records.record import FindingText
from forge_hooks.util.text import escape_surrogates


def resolve_finding_paths(
    findings: Iterable[FindingText], files: Sequence[PacketFile], copy: Path
) -> Iterator[FindingText]:
    """The findings with each path as git names it. Raises UnusableAnswerError for a path that is not in the copy.

    A record can list only changed files. So a finding about another file, such as a caller that the change breaks, is
    filed under the first file shown. Treating it as a broken answer would give the change a second chance to pass.
    """
    changed = {escape_surrogates(file.path): file.path for file in files}
    for finding in findings:
        name = finding.path.removeprefix(f"{copy.as_posix()}/").removeprefix("./")
        if name in changed:
            yield finding._replace(path=changed[name])
        elif os.path.isfile(copy / name) and (copy / name).resolve().is_relative_to(copy):
            first = next(file.path for file in files if not file.withheld)
            yield FindingText(first, None, f"{name}{f':{finding.line}' if finding.line else ''}: {finding.text}")
        elif name.startswith(("a/", "b/")) and name[2:] in changed:
            yield finding._replace(path=changed[name[2:]])
        else:
            raise UnusableAnswerError(
                f"has a finding about {finding.path[:200]}, which is not a file that it was given"
            )
