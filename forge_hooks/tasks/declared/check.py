"""Compares the files that an agent says it changed with those that did change."""

import os
import posixpath
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

from forge_hooks.codes.scope import DECLARED_UNTOUCHED, UNDECLARED_CHANGE
from forge_hooks.findings import Finding, Fix, Report
from forge_hooks.tasks.declared import limits
from forge_hooks.tasks.declared.parse import declared_items
from forge_hooks.tasks.declared.path_text import MAX_PATH_LENGTH
from forge_hooks.util.globs import Globs
from forge_hooks.util.paths import from_root, prefixes
from forge_hooks.util.text import pathspec


class DeclaredPathsCheck:
    """Reports declared paths that did not change, and changed paths that were not declared."""

    def __init__(self, report: Report, existing: Iterable[str], root: Path, cwd: Path, ignore_case: bool) -> None:
        self._report, self._root, self._ignore_case = report, root, ignore_case
        self._cwd = from_root(root, str(cwd))
        self._changed: dict[str, list[str]] = {}
        """Maps each changed path to itself, and each folder to the changed paths below it."""
        for path in report.paths:
            for name in (path, *(prefix[:-1] or "." for prefix in prefixes(path))):
                self._changed.setdefault(self._normalize(name), []).append(path)
        self._names = {*map(self._normalize, existing), *self._changed} - {"."}

    def findings(self, texts: Sequence[str]) -> Iterator[Finding]:
        accounted_for = set(self._report.scope["environment"])
        for item in self._distinct_items(texts):
            paths = self._changed_paths_matching(item)
            accounted_for.update(paths)
            if not paths:
                yield _untouched(self._candidate_paths(item)[-1 if "\\" in item else 0])
        for path in sorted(set(self._report.paths) - accounted_for):
            yield _undeclared(path)

    def _distinct_items(self, texts: Sequence[str]) -> list[str]:
        exists = lru_cache(self._exists)
        items = list(islice((item for text in texts for item in declared_items(text, exists)), limits.MAX_PATHS + 1))
        if len(items) > limits.MAX_PATHS:
            raise limits.over_limit(f"{limits.MAX_PATHS:,} paths")
        items = list(dict.fromkeys(items))
        if sum(_is_glob(item) and not exists(item) for item in items) > limits.MAX_GLOBS:
            raise limits.over_limit(f"{limits.MAX_GLOBS:,} globs")
        return items

    def _exists(self, text: str) -> bool:
        return 0 < len(text) <= MAX_PATH_LENGTH and any(
            self._normalize(path) in self._names for path in self._candidate_paths(text)
        )

    def _changed_paths_matching(self, item: str) -> list[str]:
        for candidate in self._candidate_paths(item):
            if paths := self._changed.get(self._normalize(candidate)):
                return paths
            if self._normalize(candidate) in self._names:
                break
            if _is_glob(candidate) and not candidate.startswith("/"):
                globs = Globs([f"./{candidate}"], ignore_case=self._ignore_case)
                if paths := [path for path in self._changed.get(".", ()) if globs.matches(path)]:
                    return paths
        return []

    def _candidate_paths(self, item: str) -> list[str]:
        """The paths from the root that a declared item could mean, the likeliest first."""
        candidates: list[str] = []
        for spelling in dict.fromkeys((item, item.replace("\\", "/"))):
            if os.path.isabs(spelling):
                candidates.append(from_root(self._root, spelling))
            else:
                candidates.append(posixpath.normpath(spelling))
                candidates += [posixpath.normpath(f"{self._cwd}/{spelling}")] if self._cwd != "." else []
        return candidates

    def _normalize(self, path: str) -> str:
        return unicodedata.normalize("NFC", path.casefold() if self._ignore_case else path)


def _is_glob(text: str) -> bool:
    return any(char in text for char in "*?{")


def _untouched(path: str) -> Finding:
    return Finding(
        code=DECLARED_UNTOUCHED,
        path=path,
        message=f"{path} is declared as changed, and the task did not change it",
        remedy=Fix("make the change in another pass, or leave it out of --declared"),
        cause="declared and not changed",
    )


def _undeclared(path: str) -> Finding:
    return Finding(
        code=UNDECLARED_CHANGE,
        severity="warning",
        path=path,
        message=f"{path} changed, and is not declared",
        remedy=Fix(f"look at it: git diff HEAD -- {pathspec(path)}"),
        cause="changed and not declared",
    )
