"""Which file under review each of a reviewer's findings is about."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from forge_hooks.review.record import Remark
from forge_hooks.runner.answer import NoAnswerError
from forge_hooks.runner.packet import Exhibit
from forge_hooks.text import well_formed


def placed(remarks: Iterable[Remark], files: Sequence[Exhibit], copy: Path) -> Iterator[Remark]:
    """With git's spelling of each path.

    A record names changed files only, so a finding about another one, such as a caller that the change breaks, goes to
    the first file shown. Taking it for a broken answer would give the change a second chance to pass.
    """
    changed = {well_formed(file.path): file.path for file in files}
    for remark in remarks:
        name = remark.path.removeprefix(f"{copy.as_posix()}/").removeprefix("./")
        if name in changed:
            yield remark._replace(path=changed[name])
        elif os.path.isfile(copy / name) and (copy / name).resolve().is_relative_to(copy):
            first = next(file.path for file in files if not file.withheld)
            yield Remark(first, None, f"{name}{f':{remark.line}' if remark.line else ''}: {remark.text}")
        elif name.startswith(("a/", "b/")) and name[2:] in changed:
            yield remark._replace(path=changed[name[2:]])
        else:
            raise NoAnswerError(f"has a finding about {remark.path[:200]}, which is no file that it was given")
