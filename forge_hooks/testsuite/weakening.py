"""Tells whether a change leaves the tests weaker. It sums over all files, so a moved test is not removed."""

from collections import Counter
from collections.abc import Iterable

from forge_hooks.codes.checks import TESTS_WEAKENED
from forge_hooks.findings import Finding, Fix
from forge_hooks.testsuite.counting import Counts, count_in, may_affect_tests
from forge_hooks.util.snapshot import Snapshot
from forge_hooks.util.text import count, decode_text_file, join_with_count

_MAX_BYTES = 4 << 20


def weakened_files(before: Snapshot, after: Snapshot, paths: Iterable[str]) -> dict[str, str]:
    """Each file that weakens the tests, with what it does: "removes 2 tests"."""
    counts = {path: (_counts(before, path), _counts(after, path)) for path in sorted(filter(may_affect_tests, paths))}
    loses_tests = sum(old.tests - new.tests for old, new in counts.values()) > 0
    loses_assertions = sum(old.assertions - new.assertions for old, new in counts.values()) > 0
    new_skips = Counter(skip for _, new in counts.values() for skip in new.skips)
    new_skips -= Counter(skip for old, _ in counts.values() for skip in old.skips)
    weakened = {}
    for path, (old, new) in counts.items():
        removed = [count(old.tests - new.tests, "test")] if loses_tests and old.tests > new.tests else []
        if loses_assertions and old.assertions > new.assertions:
            removed.append(count(old.assertions - new.assertions, "assertion"))
        actions = [f"removes {' and '.join(removed)}"] if removed else []
        skips = (Counter(new.skips) - Counter(old.skips)) & new_skips
        # A new test that runs only on some systems takes nothing away. A new `only` switches the others off.
        are_for_new_tests = new.tests - old.tests >= skips.total() and not any(map(_affects_other_tests, skips))
        if skips and not are_for_new_tests:
            actions.append(f"skips or deselects tests ({join_with_count([skip[:60] for skip in skips], 3)})")
        if actions:
            weakened[path] = ", and ".join(actions)
    return weakened


def weakening_findings(before: Snapshot, after: Snapshot, paths: Iterable[str]) -> list[Finding]:
    fix = Fix("put the tests back, or say in the commit message why they go")
    return [
        Finding(TESTS_WEAKENED, f"the change to {path} {action}", "warning", fix, path, cause="with weaker tests")
        for path, action in weakened_files(before, after, paths).items()
    ]


def _affects_other_tests(skip: str) -> bool:
    return skip.endswith("only") or skip.startswith(("fit", "fdescribe", "describe", "xdescribe"))


def _counts(files: Snapshot, path: str) -> Counts:
    if files.kind(path) != "file" or files.size(path) > _MAX_BYTES:
        return Counts()
    return count_in(path, decode_text_file(files.read(path), "replace"))
