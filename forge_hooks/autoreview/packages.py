"""Shows a lockfile's change to an automated reviewer as the packages that it adds and removes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from forge_hooks.dependencies.changes import ChangedLockfiles, by_risk
from forge_hooks.dependencies.diff import PackageDiff
from forge_hooks.dependencies.ecosystems import REQUIREMENTS
from forge_hooks.dependencies.model import Artifact
from forge_hooks.findings import DependencyChange
from forge_hooks.util.addresses import hide_url_tokens
from forge_hooks.util.text import printable


def package_lines(lockfiles: ChangedLockfiles, path: str) -> list[str]:
    """Each package's row of the dependency diff, risky ones first, with `+` and `-` lines that say where it is from.

    Empty if such lines could hide something, so the text diff must be shown.
    """
    locks = [lock for lock in lockfiles.pairs.get(path, ()) if lock]
    if not locks or locks[0].format == REQUIREMENTS or locks[0].format.has_references:
        return []
    if any(lock.unreadable or lock.unsupported or lock.problems for lock in locks):
        return []
    packages = list(lockfiles.packages_of(path))
    diffs = {row: diff for diff, row in packages if row}
    lines = [line for row in by_risk(diffs) for line in (_heading(row), *_lines(diffs[row]))]
    lines += (line for diff, row in packages if not row for line in _lines(diff))
    return [printable(hide_url_tokens(line)) for line in lines]


def _heading(row: DependencyChange) -> str:
    return f" {row.package}: {row.kind}" + (f" ({', '.join(row.marks)})" if row.marks else "")


def _lines(diff: PackageDiff) -> Iterator[str]:
    before, after = _sources_by_version(diff.old), _sources_by_version(diff.new)
    for version in sorted(before.keys() | after.keys()):
        old, new = before[version], after[version]
        package = " ".join(filter(None, (diff.name, version)))
        for sign, sources in (("-", old - new), ("+", new - old)):
            # If the version is on both sides, the address or hash is all that changed, so it is shown in full.
            for source in sorted({full if old and new else short for short, full in sources}):
                yield f"{sign}{package} from {source}"


def _sources_by_version(artifacts: Iterable[Artifact]) -> defaultdict[str, set[tuple[str, str]]]:
    """Each source is described twice: briefly, and with its whole address and hashes."""
    sources = defaultdict(set)
    for artifact in artifacts:
        hashes = (f"{algorithm}:{digest.hex()}" for algorithm, digest, _ in artifact.hashes or ())
        short = _short_source(artifact)
        full = " ".join(filter(None, (artifact.address, artifact.commit, *hashes)))
        sources[artifact.version].add((short, full or short))
    return sources


def _short_source(artifact: Artifact) -> str:
    if artifact.kind in ("configured", "public"):
        return f"the {artifact.kind} registry"
    if artifact.kind == "download":
        return "/".join(artifact.address.split("/")[:3])
    return " ".join(filter(None, (artifact.address, artifact.commit))) or "."
