"""A valid policy, as the gates read it. Each key's default is written here, and nowhere else."""

import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from forge_hooks.policy.guards import POLICY_FILE as POLICY_FILE
from forge_hooks.util.globs import Globs

if TYPE_CHECKING:
    from datetime import date
else:
    date = object  # Importing datetime, or quoting the annotation, would add a millisecond to every hook.

POLICY_VERSION = 1

ALL_PATHS = ("**",)

_Reader = Callable[..., object]
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 24 * 3600, "w": 7 * 24 * 3600}


class ExceptEntry(NamedTuple):
    """An entry of `lockfiles.except` or `scope.except`. It excuses the findings that match every field it gives."""

    code: str | None = None
    package: str | None = None
    path: str | None = None
    reason: str | None = None
    version: str | None = None
    until: date | None = None
    """The last day, in UTC, on which the entry applies."""

    @property
    def has_expired(self) -> bool:
        return self.until is not None and self.until.timetuple()[:3] < time.gmtime()[:3]


class Age(NamedTuple):
    """A length of time, such as `3d`."""

    text: str

    @property
    def seconds(self) -> int:
        return int(self.text[:-1]) * _SECONDS[self.text[-1]]


class VerifyPolicy(NamedTuple):
    """`lockfiles.verify`: what to ask the registries."""

    min_age: Age | None = None
    min_package_age: Age | None = None
    malware: bool = False
    osv: str | None = None
    """The address of the OSV API; None means the public one."""
    internal: tuple[str, ...] = ()
    """Globs of packages that are exempt from both ages, and never named to OSV or a public registry."""
    mirrors: tuple[str, ...] = ()
    """URL prefixes of sources that serve the public registry's packages, so that the public OSV may hear of those."""


class DenyEntry(NamedTuple):
    """An entry of `lockfiles.deny`."""

    package: str
    versions: tuple[str, ...] = ()
    """With none, every version."""
    ecosystem: str | None = None
    reason: str | None = None


class LockfilePolicy(NamedTuple):
    allow: tuple[str, ...] | None = None
    """None if the policy has no list; a lockfile's file host is then assumed. An empty list assumes nothing."""
    public: bool = True
    ignore: tuple[str, ...] = ()
    pin: tuple[tuple[str, str], ...] = ()
    """Pairs of a package glob and the URL prefix that those packages must come from."""
    require_hashes: tuple[str, ...] = ()
    """The ecosystems in which every new or changed reference needs a commit or digest."""
    exceptions: tuple[ExceptEntry, ...] = ()
    extra_allow: tuple[str, ...] = ()
    """Sources from `--allow`. They are trusted like `allow`, but do not make a list where the policy has none."""
    verify: VerifyPolicy | None = None
    """None if the policy does not ask the registries."""
    warn: tuple[str, ...] = ()
    """As in `Policy`. A package whose source is only warned of gets installed, so its registry is asked about it."""
    deny: tuple[DenyEntry, ...] = ()


class Role(NamedTuple):
    """Limits the paths that may change on the branches that it names."""

    name: str
    branches: tuple[str, ...] = ()
    paths: tuple[str, ...] = ALL_PATHS
    spec: str | None = None


class ScopePolicy(NamedTuple):
    forbidden: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()
    reserved: tuple[str, ...] = ()
    roles: tuple[Role, ...] = ()
    exceptions: tuple[ExceptEntry, ...] = ()


class Check(NamedTuple):
    """A command that has to pass before a task's work is done."""

    name: str
    run: tuple[str, ...]
    paths: tuple[str, ...] | None = None
    """It runs only if one of these changed. None means always."""
    timeout: Age = Age("10m")


class Reviewer(NamedTuple):
    name: str
    kind: str = "human"
    keys: tuple[str, ...] = ()
    emails: tuple[str, ...] = ()
    handles: tuple[str, ...] = ()
    """The reviewer's user and team names, as CODEOWNERS spells them."""
    paths: tuple[str, ...] | None = None
    """The only paths that the reviewer's records count for. None means all."""
    upgrades: bool = False
    """The reviewer's approval counts only for a file in which nothing changes but dependencies' versions."""

    @property
    def is_human(self) -> bool:
        return self.kind == "human"

    @property
    def is_host(self) -> bool:
        """Whether it only signs what other reviewers decided on the hosting service."""
        return self.kind == "host"

    def has_login(self, login: str) -> bool:
        return f"@{login.casefold()}" in map(str.casefold, self.handles)


class Rule(NamedTuple):
    """A `review.rules` entry: the approvals that the matching paths need."""

    paths: tuple[str, ...] = ALL_PATHS
    reviewers: tuple[str, ...] | None = None
    """None means any reviewer."""
    approvals: int = 1
    humans: int = 0
    when: str | None = None
    """Limits the rule to files that bring a `new-package`, or that leave the `tests-weakened`."""
    reason: str = ""
    """Why the rule applies to one file, for messages. It is not a key of the policy."""
    yields_to_upgrades: bool = False
    """Whether the approval of a reviewer with `upgrades` meets it too. Nor is this a key of the policy."""


class ReviewPolicy(NamedTuple):
    branches: tuple[str, ...] = ()
    maintainers: tuple[str, ...] = ()
    max_rounds: int = 3
    exempt: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()
    self_approval: bool | None = None
    """None leaves it to the reviewers' `emails`: see `refuses_self_approval`."""
    codeowners: bool | None = None
    """None means: if the file names a reviewer."""
    override: tuple[str, ...] = ()
    """The reviewers who may let a change land with its rules unmet."""
    tags: tuple[str, ...] = ()
    """Globs of the tags that must start on a protected branch, and never move."""


class SharedPolicy(NamedTuple):
    """`[shared]`, and the copy by itself: which of the joined rules the repository cannot excuse."""

    url: str
    keys: tuple[str, ...]
    id: str | None
    serial: int
    text: str
    lockfiles: LockfilePolicy
    forbidden: tuple[str, ...]
    reviewers: frozenset[str]
    asks_for_review: bool
    warn: tuple[str, ...]


class Policy(NamedTuple):
    id: str | None = None
    lockfiles: LockfilePolicy = LockfilePolicy()
    scope: ScopePolicy = ScopePolicy()
    reviewers: tuple[Reviewer, ...] = ()
    review: ReviewPolicy = ReviewPolicy()
    warn: tuple[str, ...] = ()
    """Gates and codes whose errors are only warnings."""
    version: int = POLICY_VERSION
    checks: tuple[Check, ...] = ()
    shared: SharedPolicy | None = None

    def is_protected(self, branch: str | None) -> bool:
        """Whether changes to the branch need review."""
        return branch is not None and Globs(self.review.branches, ignore_case=True).matches(branch)

    def is_protected_tag(self, ref: str) -> bool:
        """Whether `review.tags` names this full ref name."""
        tag = ref.removeprefix("refs/tags/")
        return tag != ref and Globs(self.review.tags, ignore_case=True).matches(tag)

    def with_warn(self, warn: tuple[str, ...]) -> "Policy":
        """The lockfile gate has a copy of the list, which must not differ."""
        return self._replace(warn=warn, lockfiles=self.lockfiles._replace(warn=warn))

    def allowing(self, urls: tuple[str, ...]) -> "Policy":
        """This policy, also trusting the URLs that were given with `--allow`."""
        if not urls:
            return self
        return self._replace(lockfiles=self.lockfiles._replace(extra_allow=(*self.lockfiles.extra_allow, *urls)))


def policy_from_document(document: Mapping[str, Any]) -> Policy:
    """Build the model from a document that has passed the schema. A key that is left out keeps its field's default."""
    policy = Policy(
        **_fields(
            document, lockfiles=_lockfiles, scope=_scope, reviewers=_named(Reviewer), review=_review, checks=_checks
        )
    )
    return policy.with_warn(policy.warn)


def _lockfiles(table: Mapping[str, Any]) -> LockfilePolicy:
    lists = {"exceptions": _listed(ExceptEntry), "deny": _listed(DenyEntry)}
    return LockfilePolicy(**_fields(table, pin=lambda pins: tuple(pins.items()), verify=_verify, **lists))


def _verify(table: Mapping[str, Any]) -> VerifyPolicy:
    return VerifyPolicy(**_fields(table, min_age=Age, min_package_age=Age))


def _scope(table: Mapping[str, Any]) -> ScopePolicy:
    return ScopePolicy(**_fields(table, roles=_named(Role), exceptions=_listed(ExceptEntry)))


def _checks(tables: Mapping[str, Any]) -> tuple[Check, ...]:
    return tuple(Check(name=name, **_fields(table, timeout=Age)) for name, table in tables.items())


def _review(table: Mapping[str, Any]) -> ReviewPolicy:
    return ReviewPolicy(**_fields(table, rules=_listed(Rule)))


def _named(model: _Reader) -> _Reader:
    return lambda tables: tuple(model(name=name, **_fields(table)) for name, table in tables.items())


def _listed(model: _Reader) -> _Reader:
    return lambda tables: tuple(model(**_fields(table)) for table in tables)


def _fields(table: Mapping[str, Any], **readers: _Reader) -> dict[str, Any]:
    """Each key is the field of the same name. A value that is more than a list or a scalar has a reader."""
    fields = {"exceptions" if key == "except" else key: value for key, value in table.items()}
    return {name: readers.get(name, _frozen)(value) for name, value in fields.items()}


def _frozen(value: object) -> object:
    return tuple(value) if isinstance(value, list) else value
