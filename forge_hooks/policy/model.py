"""A valid policy, as the gates read it. The defaults here are the policy of a repository that has none."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from forge_hooks.globs import Globs

POLICY_FILE = "forge-hooks.toml"
POLICY_VERSION = 1


class Exemption(NamedTuple):
    """A `lockfiles.except` entry. It excuses the findings that match every field it gives."""

    code: str | None = None
    package: str | None = None
    path: str | None = None
    reason: str | None = None


class LockfilePolicy(NamedTuple):
    allow: tuple[str, ...] | None = None
    """None is "no list", under which some hosts are assumed. An empty list assumes nothing."""
    public: bool = True
    ignore: tuple[str, ...] = ()
    pin: tuple[tuple[str, str], ...] = ()
    """Pairs of a package glob and the URL prefix that those packages must come from."""
    exemptions: tuple[Exemption, ...] = ()


class Role(NamedTuple):
    name: str
    branches: tuple[str, ...] = ()
    paths: tuple[str, ...] = ("**",)
    spec: str | None = None


class ScopePolicy(NamedTuple):
    forbidden: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()
    reserved: tuple[str, ...] = ()
    roles: tuple[Role, ...] = ()


class Reviewer(NamedTuple):
    name: str
    kind: str = "human"
    keys: tuple[str, ...] = ()

    @property
    def is_human(self) -> bool:
        return self.kind == "human"


class Rule(NamedTuple):
    paths: tuple[str, ...] = ("**",)
    reviewers: tuple[str, ...] | None = None
    """None means any reviewer."""
    approvals: int = 1
    humans: int = 0


class ReviewPolicy(NamedTuple):
    branches: tuple[str, ...] = ()
    maintainers: tuple[str, ...] = ()
    max_rounds: int = 3
    exempt: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()


class Policy(NamedTuple):
    id: str | None = None
    lockfiles: LockfilePolicy = LockfilePolicy()
    scope: ScopePolicy = ScopePolicy()
    reviewers: tuple[Reviewer, ...] = ()
    review: ReviewPolicy = ReviewPolicy()

    def is_protected(self, branch: str | None) -> bool:
        """Whether the review gate guards the branch."""
        return branch is not None and Globs(self.review.branches, ignore_case=True).matches(branch)

    def allowing(self, urls: tuple[str, ...]) -> "Policy":
        """This policy, as if the URLs stood in `lockfiles.allow`."""
        if not urls:
            return self
        return self._replace(lockfiles=self.lockfiles._replace(allow=(*(self.lockfiles.allow or ()), *urls)))


def policy_from_document(document: Mapping[str, Any]) -> Policy:
    """Build the model from a document that has passed the schema."""
    lockfiles, scope, review = (_frozen(document.get(name, {})) for name in ("lockfiles", "scope", "review"))
    lockfiles["pin"] = tuple(lockfiles.get("pin", {}).items())
    lockfiles["exemptions"] = tuple(Exemption(**entry) for entry in lockfiles.pop("except", ()))
    scope["roles"] = tuple(Role(name, **_frozen(role)) for name, role in scope.get("roles", {}).items())
    review["rules"] = tuple(Rule(**_frozen(rule)) for rule in review.get("rules", ()))
    return Policy(
        id=document.get("id"),
        lockfiles=LockfilePolicy(**lockfiles),
        scope=ScopePolicy(**scope),
        reviewers=tuple(Reviewer(name, **_frozen(entry)) for name, entry in document.get("reviewers", {}).items()),
        review=ReviewPolicy(**review),
    )


def _frozen(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}
