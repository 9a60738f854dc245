"""Refuses the secrets that a change adds. A finding gives the file and line, and nothing of the secret."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from forge_hooks.change import Change, GitSnapshot, Mode
from forge_hooks.codes.scope import SECRET_FOUND, SECRET_NOT_SEARCHED
from forge_hooks.findings import Finding, Fix
from forge_hooks.policy.model import ScopePolicy
from forge_hooks.scope.explain import history_fix, undo_fix
from forge_hooks.scope.history import WrittenFile, files_written_by
from forge_hooks.secrets.model import Secret
from forge_hooks.secrets.names import is_credential_file
from forge_hooks.secrets.search import MAX_SEARCHED_BYTES, new_values, secrets_in, text_of
from forge_hooks.util.globs import Globs
from forge_hooks.util.snapshot import Snapshot
from forge_hooks.util.text import allow_path_command

_MAX_FINDINGS_IN_FILE = 20


class _Found(NamedTuple):
    secret: Secret
    path: str
    line: int
    commit: str | None


class _Search:
    """Collects the secrets of many files, and the files that are too large to search."""

    def __init__(self, policy: ScopePolicy) -> None:
        self._excused = [(each.code, Globs([str(each.path)])) for each in policy.exceptions if not each.has_expired]
        self._found: dict[tuple[str, str], _Found] = {}
        self._too_large: dict[str, None] = {}

    def should_read(self, path: str, size: int) -> bool:
        if self._is_excused(path, SECRET_FOUND):
            return False
        if size > MAX_SEARCHED_BYTES and not self._is_excused(path, SECRET_NOT_SEARCHED):
            self._too_large[path] = None
        return size <= MAX_SEARCHED_BYTES

    def add(self, path: str, content: bytes, commit: str | None = None) -> None:
        text, line, position = text_of(content), 1, 0
        for secret in secrets_in(path, text):
            line += text.count("\n", position, secret.start)
            position = secret.start
            self._found.setdefault((path, secret.value), _Found(secret, path, line, commit))

    def new_secrets(self, bases: Sequence[Snapshot], changed_paths: Iterable[str]) -> list[_Found]:
        if not self._found:
            return []
        found = self._found.values()
        new = new_values((each.secret for each in found), bases, [*(each.path for each in found), *changed_paths])
        return [each for each in found if each.secret.value in new]

    def findings(self, secrets: list[_Found], way_out: str) -> Iterator[Finding]:
        shown: dict[str, int] = {}
        for found in secrets:
            shown[found.path] = shown.get(found.path, 0) + 1
            if shown[found.path] <= _MAX_FINDINGS_IN_FILE:
                yield _secret_finding(found, way_out)
        yield from map(_too_large_finding, self._too_large)

    def _is_excused(self, path: str, code: str) -> bool:
        return any(excused == code and globs.matches(path) for excused, globs in self._excused)


def check_change(
    change: Change, history: Sequence[WrittenFile], earlier: Sequence[Snapshot], policy: ScopePolicy
) -> list[Finding]:
    """Search what the change's commits write, and what it ends with."""
    repo, search = change.repo, _Search(policy)
    bases = [change.before, *earlier]
    if change.initial and change.base and change.push.ref and change.push.new_commits is None:
        # A first push starts from the commit that added the policy, but it publishes all the earlier ones too.
        publishes_all = change.mode is Mode.PUSH and change.target == change.push.default_branch
        published = [] if publishes_all else list(repo.commit(change.base).parents)
        history = [*files_written_by(repo, repo.commits(change.base, published)), *history]
        bases = [GitSnapshot(repo, commit) for commit in published]
    at_end = [WrittenFile(file.path, file.new, None) for file in change.files if file.new]
    searched = set()
    for path, entry, commit in (*history, *at_end):
        if entry.is_file and (path, entry.id) not in searched and search.should_read(path, repo.size(entry.id)):
            search.add(path, repo.read(entry.id), commit)
        searched.add((path, entry.id))
    secrets = search.new_secrets(bases, (file.path for file in change.files))
    return list(search.findings(secrets, _way_out(change, secrets)))


def check_files(
    files: Snapshot, paths: Sequence[str], policy: ScopePolicy, bases: Sequence[Snapshot] = ()
) -> list[Finding]:
    """Search these files. With no `bases`, as in an audit, every secret is reported."""
    search = _Search(policy)
    for path in paths:
        if files.kind(path) == "file" and search.should_read(path, files.size(path)):
            search.add(path, files.read(path))
    way_out = "take it out of the file, and revoke it if it was ever pushed"
    return list(search.findings(search.new_secrets(bases, paths), way_out))


def _way_out(change: Change, secrets: list[_Found]) -> str:
    if commits := [found.commit for found in secrets if found.commit]:
        return str(history_fix(change, commits[0]))
    if secrets and all(is_credential_file(found.path) and not change.before.kind(found.path) for found in secrets):
        return f"list the file in .gitignore: {undo_fix(change, sorted({found.path for found in secrets}))}"
    return "take it out of the file, and read it from a variable or an ignored file"


def _secret_finding(found: _Found, way_out: str) -> Finding:
    where = f" (commit {found.commit[:12]} adds it)" if found.commit else ""
    exception = allow_path_command(found.path, SECRET_FOUND, "made for tests")
    return Finding(
        code=SECRET_FOUND,
        path=found.path,
        line=found.line,
        message=f"{found.path} has {found.secret.name}{where}",
        remedy=Fix(f"{way_out}; or, if it protects nothing: {exception}"),
    )


def _too_large_finding(path: str) -> Finding:
    return Finding(
        code=SECRET_NOT_SEARCHED,
        severity="warning",
        path=path,
        message=f"{path} was not searched for secrets, since it is larger than {MAX_SEARCHED_BYTES >> 20} MiB",
        remedy=Fix(f"if it holds none: {allow_path_command(path, SECRET_NOT_SEARCHED, 'no secrets')}"),
        cause="too large to search",
    )
