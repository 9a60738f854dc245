"""Turns the owners of a path into review rules, and words the warnings about CODEOWNERS."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator

from forge_hooks.change import Change
from forge_hooks.codes.review import CODEOWNERS_UNSUPPORTED, OWNER_UNKNOWN
from forge_hooks.findings import Finding, Fix
from forge_hooks.policy.guards import CODEOWNERS_FILES
from forge_hooks.policy.model import POLICY_FILE, Policy, Reviewer, Rule
from forge_hooks.policy.reviewers import approving_maintainers, can_approve
from forge_hooks.review.owners.file import CodeOwners, find_codeowners
from forge_hooks.review.owners.syntax import Entry
from forge_hooks.util.text import join_with_count

ReviewerTest = Callable[[Reviewer, str], bool]

ADD_OWNER_FIX = f"add the owner to a reviewer's `handles` or `emails` in {POLICY_FILE}"

_MAX_PROBLEMS_SHOWN = 20
_MAX_OWNERS_SHOWN = 5


class OwnerRules:
    """The rules that a CODEOWNERS file adds to the policy's. `covers` says whether a reviewer counts for a path."""

    def __init__(self, file: CodeOwners, policy: Policy, covers: ReviewerTest, links: Container[str]) -> None:
        self.file, self._covers, self._links = file, covers, links
        self._maintainers = approving_maintainers(policy)
        self._reviewers = reviewers_by_owner(policy)

    def rules(self, path: str, is_author: Callable[[Reviewer], bool]) -> Iterator[Rule]:
        """Where too few owners could approve, the maintainers take their place. Otherwise nothing could land."""
        if self.file.unreadable:
            yield Rule(reviewers=_names(self._maintainers), reason=f"since {self.file.path} cannot be read")
        for entry in self.entries_for(path):
            owners, place = self.known_owners(entry, path), f"{self.file.path}:{entry.line}"
            if sum(not is_author(owner) for owner in owners) >= entry.approvals:
                yield Rule(reviewers=_names(owners), approvals=entry.approvals, reason=f"from its owners in {place}")
            else:
                reviewers = dict.fromkeys([*owners, *self._maintainers])
                available = sum(self._covers(each, path) and not is_author(each) for each in reviewers)
                reason = f"in place of its owners in {place}"
                if available or not any(map(is_author, reviewers)):
                    approvals = max(min(entry.approvals, available), 1)
                    yield Rule(reviewers=_names(reviewers), approvals=approvals, reason=reason)
                else:  # The maintainers wrote it too.
                    yield Rule(humans=1, reason=reason)

    def entries_for(self, path: str) -> list[Entry]:
        return self.file.entries_for(path, is_link=path in self._links)

    def known_owners(self, entry: Entry, path: str) -> list[Reviewer]:
        """The entry's owners who are reviewers, and whose `paths` cover the path."""
        named = (reviewer for owner in entry.owners for reviewer in self._reviewers.get(owner_key(owner), ()))
        return [reviewer for reviewer in dict.fromkeys(named) if self._covers(reviewer, path)]


def is_in_force(file: CodeOwners, policy: Policy) -> bool:
    """Left out, `review.codeowners` is true if the file names a reviewer."""
    if policy.review.codeowners is not None:
        return policy.review.codeowners
    known = reviewers_by_owner(policy)
    return any(owner_key(owner) in known for owner in file.owners)


def reviewers_by_owner(policy: Policy) -> dict[str, list[Reviewer]]:
    """The reviewers who can approve, by the `owner_key` of each of their handles and addresses."""
    by_owner = defaultdict(list)
    for reviewer in policy.reviewers:
        for name in (*reviewer.handles, *reviewer.emails) if can_approve(policy, reviewer) else ():
            by_owner[owner_key(name)].append(reviewer)
    return dict(by_owner)


def owner_key(owner: str) -> str:
    """Hosts ignore the case of a name, and GitLab takes a role such as `@@developer` in the plural too."""
    key = owner.strip().casefold()
    return key.removesuffix("s") if key.startswith("@@") else key


def _names(reviewers: Iterable[Reviewer]) -> tuple[str, ...]:
    return tuple(reviewer.name for reviewer in reviewers)


def warnings_for(change: Change, owners: OwnerRules | None, paths: Iterable[str]) -> Iterator[Finding]:
    """Only a change that edits the file hears of its lines, as it leaves them. `doctor` lists them at any time.

    No warning refuses a change, so the file's correction can always land.
    """
    if any(file.path in CODEOWNERS_FILES for file in change.files) and (file := find_codeowners(change.after)):
        yield from syntax_warnings(file)
    if owners:
        for path in paths:
            yield from _unknown_owner_warnings(owners, path)


def syntax_warnings(file: CodeOwners) -> Iterator[Finding]:
    """A warning for each line that is not read as its author meant it."""
    problems = file.problems
    shown, rest = problems[:_MAX_PROBLEMS_SHOWN], problems[_MAX_PROBLEMS_SHOWN:]
    messages = [(line, f"line {line} of {file.path} {text}" if line else f"{file.path} {text}") for line, text in shown]
    if rest:
        numbers = join_with_count([str(problem.line) for problem in rest], 10 * _MAX_PROBLEMS_SHOWN)
        messages.append((rest[0].line, f"{file.path} has more lines with problems: {numbers}"))
    for line, message in messages:
        yield Finding(
            code=CODEOWNERS_UNSUPPORTED,
            severity="warning",
            path=file.path,
            line=line,
            message=message,
            remedy=Fix(f"correct it, in {file.hosts[0]}'s syntax, and have a maintainer approve the edit"),
        )


def _unknown_owner_warnings(owners: OwnerRules, path: str) -> Iterator[Finding]:
    for entry in owners.entries_for(path):
        if (known := len(owners.known_owners(entry, path))) < entry.approvals:
            place, names = f"{owners.file.path}:{entry.line}", join_with_count(entry.owners, _MAX_OWNERS_SHOWN)
            yield Finding(
                code=OWNER_UNKNOWN,
                severity="warning",
                path=path,
                message=f"{path} falls to the maintainers: {'too few' if known else 'none'} of its owners in "
                f"{place} ({names}) are reviewers who can approve it",
                remedy=Fix(ADD_OWNER_FIX),
                cause=f"owned by {place}",
            )
