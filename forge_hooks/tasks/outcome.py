"""Notes which content an ended pass left, and whether it was refused."""

from contextlib import suppress

from forge_hooks.codes.checks import CHECK_FAILED
from forge_hooks.codes.scope import SECRET_FOUND
from forge_hooks.errors import CannotCheckError
from forge_hooks.git.repository import Repository
from forge_hooks.tasks.records.outcomes import Outcome, Outcomes
from forge_hooks.tasks.records.record import Pass
from forge_hooks.tasks.snapshot.salted import is_salted
from forge_hooks.tasks.snapshot.state import TreeState


def record_outcome(repo: Repository, ended: Pass, now: TreeState) -> None:
    """`now` has been saved, so a file with a secret has a salted id."""
    assert ended.result
    report, outcomes = ended.result.report, Outcomes(repo.shared_state_dir)
    with_secrets = {finding.path for finding in report.findings if finding.code == SECRET_FOUND}
    changed = set(report.paths) - set(report.scope["environment"]) - with_secrets
    files = {path: _blob_id(repo, now, path) for path in sorted(changed)}
    refused = {finding.path for finding in report.errors}
    checks = {result.name: result.status for result in ended.result.checks}
    if "passed" in checks.values() and not refused:
        files = _now_passing(repo, outcomes, checks, now) | files
    if files:
        codes = sorted({str(finding.code) for finding in report.errors})
        paths = [path for path in files if path in refused or None in refused]
        outcomes.add(Outcome(ended.name, ended.brief, ended.outcome, codes, checks, files, paths), ended.token)


def _now_passing(repo: Repository, outcomes: Outcomes, checks: dict[str, str], now: TreeState) -> dict[str, str]:
    """The content of earlier tasks that is still here, and was refused only for checks that now pass."""
    passing: dict[str, str] = {}
    with suppress(CannotCheckError):
        for earlier in outcomes.newest_first("refused"):
            failed = (name for name, status in earlier.checks.items() if status == "failed")
            if earlier.codes == [CHECK_FAILED] and all(checks.get(name) == "passed" for name in failed):
                passing |= {path: blob for path, blob in earlier.files.items() if _blob_id(repo, now, path) == blob}
    return passing


def _blob_id(repo: Repository, now: TreeState, path: str) -> str:
    """The id that git gives the file, which differs from that of its bytes where line ends are converted."""
    entry = now.files.get(path)
    if entry and now.has_file(path) and not is_salted(entry.id) and entry.id != getattr(now.staged.get(path), "id", ""):
        with suppress(CannotCheckError, OSError):
            return repo.filtered_id(path)
    return entry.id if entry else ""
