"""The checks that the schema cannot express: addresses and keys are usable, and review rules can be met."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from forge_hooks.policy.model import POLICY_FILE, LockfilePolicy, Policy, Rule
from forge_hooks.policy.reviewers import can_approve
from forge_hooks.util.globs import Globs
from forge_hooks.util.text import closest, count, toml_key
from forge_hooks.util.toml_offsets import KeyPath


class Problem(NamedTuple):
    """Why a policy is invalid. `where` is the key at fault."""

    where: KeyPath
    message: str
    fix: str


def inconsistencies(policy: Policy) -> Iterator[Problem]:
    yield from _lockfile_problems(policy.lockfiles)
    yield from _warn_problems(policy.warn)
    yield from _key_problems(policy)
    yield from _reviewer_problems(policy)
    yield from _full_ref_names(("review", "branches"), policy.review.branches)
    yield from _full_ref_names(("review", "tags"), policy.review.tags, "refs/tags/")
    for role in policy.scope.roles:
        yield from _full_ref_names(("scope", "roles", role.name, "branches"), role.branches)
    yield from _unknown_reviewers(policy, ("review", "maintainers"), policy.review.maintainers)
    yield from _unknown_reviewers(policy, ("review", "override"), policy.review.override)
    for number, rule in enumerate(policy.review.rules):
        yield from _unknown_reviewers(policy, ("review", "rules", number, "reviewers"), rule.reviewers or ())
        yield from _rule_problems(policy, ("review", "rules", number), rule)
    yield from _review_problems(policy)


def _lockfile_problems(lockfiles: LockfilePolicy) -> Iterator[Problem]:
    from forge_hooks.util.addresses import parse_prefix

    prefixes: list[tuple[KeyPath, str]] = [(("lockfiles", "pin", glob), url) for glob, url in lockfiles.pin]
    prefixes += [(("lockfiles", "allow", number), url) for number, url in enumerate(lockfiles.allow or ())]
    for where, url in prefixes:
        try:
            parse_prefix(url)
        except ValueError as error:
            yield Problem(
                where,
                f"an entry of `lockfiles.{where[1]}` is not a usable address: {error}",
                "write a URL prefix such as https://npm.corp.example/release/, or a bare host name",
            )
    for number, exception in enumerate(lockfiles.exceptions):
        if not (exception.package or exception.path or exception.code):
            yield Problem(
                ("lockfiles", "except", number),
                "an entry of `lockfiles.except` names nothing, so it would excuse everything",
                "give it a `package`, a `path` or a `code`",
            )
        if exception.version and not exception.package:
            message = "an entry of `lockfiles.except` has a `version` but no `package`"
            yield Problem(("lockfiles", "except", number, "version"), message, "name the package too")
    if lockfiles.verify and lockfiles.verify.osv:
        try:
            parse_prefix(lockfiles.verify.osv)
        except ValueError as error:
            message = f"`lockfiles.verify.osv` is not a usable address: {error}"
            yield Problem(("lockfiles", "verify", "osv"), message, "write a URL such as https://osv.corp.example")


def _warn_problems(names: tuple[str, ...]) -> Iterator[Problem]:
    if not names:
        return
    from forge_hooks.codes.table import CODES

    codes = [code for code in CODES.values() if code.may_be_warning]
    usable = [*dict.fromkeys(code.gate for code in codes), *codes]
    for number, name in enumerate(names):
        if name in CODES and name not in usable:
            message = f"`warn` cannot name {name}, which is not a gate's finding about a change"
            yield Problem(("warn", number), message, "remove it from the list")
        elif name not in usable:
            nearest = closest(name, usable)
            message = f"`warn` names {name}, which is neither a gate nor a code"
            yield Problem(("warn", number), message, f'did you mean "{nearest}"?')


def _reviewer_problems(policy: Policy) -> Iterator[Problem]:
    for reviewer in policy.reviewers:
        where = ("reviewers", reviewer.name)
        if reviewer.is_human and not reviewer.emails and policy.review.self_approval is False:
            yield Problem(
                where,
                f"`self_approval` is false, but reviewer {reviewer.name} has no `emails` to recognise their commits by",
                f'add emails = ["..."] under [reviewers.{toml_key(reviewer.name)}]',
            )
        for number, email in enumerate(reviewer.emails):
            if not re.fullmatch(r"[^\s<>]+@[^\s<>]+", email):
                message = f"{email} is not an email address"
                yield Problem((*where, "emails", number), message, "write the address alone, with no name or brackets")
        for number, handle in enumerate(reviewer.handles):
            if "@" not in handle:
                message = f"the handle {handle} would match no owner in CODEOWNERS"
                yield Problem((*where, "handles", number), message, f'write "@{handle}"')
        if not reviewer.is_human and reviewer.name in policy.review.override:
            kind = "a host" if reviewer.is_host else "an agent"
            message = f"{reviewer.name} is {kind}, and only a human can override review"
            yield Problem(("review", "override"), message, "name a human reviewer")
        if reviewer.upgrades and reviewer.kind != "agent":
            message = f"{reviewer.name} has `upgrades`, which only an agent can have"
            yield Problem((*where, "upgrades"), message, 'set kind = "agent", or remove `upgrades`')


def _key_problems(policy: Policy) -> Iterator[Problem]:
    owners: dict[bytes, str] = {}
    for reviewer in policy.reviewers:
        from forge_hooks.util.sshkeys import parse_public_key

        for number, key in enumerate(reviewer.keys):
            where = ("reviewers", reviewer.name, "keys", number)
            try:
                owner = owners.setdefault(parse_public_key(key).identity, reviewer.name)
            except ValueError as error:
                message = f"a key of reviewer {reviewer.name} is not usable: {error}"
                yield Problem(where, message, "paste the whole line of the key's .pub file")
                continue
            if owner != reviewer.name:
                message = f"reviewers {owner} and {reviewer.name} have the same key, so one signer would count as two"
                yield Problem(where, message, "give each reviewer a key of their own")


def _full_ref_names(where: KeyPath, globs: tuple[str, ...], prefix: str = "refs/heads/") -> Iterator[Problem]:
    for number, glob in enumerate(globs):
        if prefix in glob:
            short = glob.replace(prefix, "")
            yield Problem((*where, number), f"{glob} is a full ref name, and would match nothing", f'write "{short}"')


def _unknown_reviewers(policy: Policy, where: KeyPath, names: tuple[str, ...]) -> Iterator[Problem]:
    known = {reviewer.name for reviewer in policy.reviewers}
    for number, name in enumerate(names):
        if name not in known:
            yield Problem(
                (*where, number),
                f"{name} is not among the reviewers ({', '.join(sorted(known)) or 'there are none'})",
                f"correct or remove the name, or add a table [reviewers.{toml_key(name)}] with its keys",
            )


def _rule_problems(policy: Policy, where: KeyPath, rule: Rule) -> Iterator[Problem]:
    named = (r for r in policy.reviewers if rule.reviewers is None or r.name in rule.reviewers)
    eligible = [reviewer for reviewer in named if can_approve(policy, reviewer)]
    humans = sum(reviewer.is_human for reviewer in eligible)
    if rule.humans > rule.approvals:
        message = f"a rule asks for {count(rule.humans, 'human')} among only {count(rule.approvals, 'approval')}"
        yield Problem((*where, "humans"), message, f"set approvals = {rule.humans}")
    if rule.approvals > len(eligible):
        available = count(len(eligible), "reviewer")
        message = f"a rule needs {count(rule.approvals, 'approval')}, but has {available} with a key"
        yield Problem((*where, "approvals"), message, "add a reviewer to the rule, or lower `approvals`")
    if rule.humans > humans:
        message = f"a rule needs {count(rule.humans, 'human')}, but has {humans} with a key"
        yield Problem((*where, "humans"), message, "add a human reviewer to the rule, or lower `humans`")


def _review_problems(policy: Policy) -> Iterator[Problem]:
    review = policy.review
    if review.tags and not review.branches:
        message = "`review.tags` must start on a protected branch, but `review.branches` names none"
        yield Problem(("review", "tags"), message, 'add branches = ["main"] under [review]')
    if not (review.branches or review.maintainers):
        return
    if policy.id is None:
        yield Problem(
            ("review",),
            "review needs an `id`, which ties signatures to this repository",
            'put a line id = "..." with a long random string at the top of the policy',
        )
    maintainers = [r for r in policy.reviewers if r.is_human and r.keys and r.name in review.maintainers]
    if maintainers and all(r.paths is not None and not Globs(r.paths).matches(POLICY_FILE) for r in maintainers):
        yield Problem(
            ("reviewers", maintainers[0].name, "paths"),
            f"no maintainer's `paths` cover {POLICY_FILE}, so nobody could approve a change to this policy",
            "remove `paths` from a human maintainer",
        )
    if not maintainers:
        yield Problem(
            ("review", "maintainers"),
            "review needs a human maintainer with a key, or nobody could approve a change to this policy",
            "name a human reviewer in `review.maintainers`",
        )
