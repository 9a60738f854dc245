"""Adds and removes reviewers in the work tree's policy, and never leaves a file that nobody can approve."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, takewhile
from typing import NamedTuple

import tomlkit
from tomlkit import items

from forge_hooks.change import Change, Mode
from forge_hooks.errors import PolicyError, UsageError
from forge_hooks.git.branches import default_branch
from forge_hooks.git.repository import Repository
from forge_hooks.policy.edit import Table, editing, extend, new_id, table
from forge_hooks.policy.load import files_in, load_policy
from forge_hooks.policy.model import POLICY_FILE, Policy, Reviewer
from forge_hooks.review.approval.requirements import ReviewRules, missing_approvals
from forge_hooks.util.sshkeys import PublicKey, key_from_line, parse_public_key
from forge_hooks.util.text import quote


class Addition(NamedTuple):
    """A new reviewer, or what to add to an existing one."""

    name: str
    keys: Sequence[PublicKey]
    kind: str | None
    """None is a human, or whatever an existing reviewer is."""
    is_maintainer: bool
    emails: Sequence[str]
    handles: Sequence[str]
    paths: Sequence[str]
    upgrades: bool = False


def add_reviewer(repo: Repository, policy: Policy, addition: Addition) -> None:
    """Adding the first reviewer turns review on."""
    name = addition.name
    existing = next((reviewer for reviewer in policy.reviewers if reviewer.name == name), None)
    _validate(policy, addition, existing)
    known_keys = set(map(parse_public_key, existing.keys)) if existing else set()
    lists = {
        "keys": [key.line for key in addition.keys if key not in known_keys],
        "emails": [email.strip() for email in addition.emails],
        "handles": [handle if "@" in handle else f"@{handle}" for handle in map(str.strip, addition.handles)],
        "paths": list(addition.paths),
    }
    with _editing_reviewers(repo, policy, f"{name} cannot be added") as document:
        if "id" not in document:
            document["id"] = new_id()
        if "reviewers" not in document:
            document["reviewers"] = tomlkit.table(is_super_table=True)
        entry = table(table(document, "reviewers"), name)
        if existing is None:
            entry["kind"] = addition.kind or "human"
        if addition.upgrades:
            entry["upgrades"] = True
        for key, values in lists.items():
            if values:
                is_long = key == "keys" and len(values) > 1
                extend(entry, key, values, one_per_line=is_long and isinstance(entry, items.Table))
        if not policy.reviewers:
            _turn_review_on(table(document, "review"), name, default_branch(repo))
        elif existing is None and addition.kind != "host" and (rule := _rule_for_all_paths(document.get("review", {}))):
            extend(rule, "reviewers", [name])
        if addition.is_maintainer:
            extend(table(document, "review"), "maintainers", [name])
        if existing is None and isinstance(entry, items.Table) and _lacks_blank_line_after(document, entry):
            entry.add(tomlkit.nl())


def _validate(policy: Policy, addition: Addition, existing: Reviewer | None) -> None:
    name = addition.name
    if not name.strip() or not name.isprintable():
        raise UsageError("a reviewer's name must be printable text")
    if (addition.kind or not addition.keys) and not policy.reviewers:
        raise UsageError(
            "the first reviewer becomes the maintainer, and so must be human and have a key",
            "add yourself first: forge-hooks reviewer add NAME KEYS_FILE",
        )
    if existing and addition.kind not in (None, existing.kind):
        kind = f"{'an' if existing.kind == 'agent' else 'a'} {existing.kind}"
        raise UsageError(f"{name} is {kind} reviewer, so the key would count as {kind}'s", "use another name")
    if not (addition.keys or existing or (addition.handles and not addition.kind)):
        fix = "give a KEYS_FILE, or for a human who approves only in the browser: --handle @LOGIN"
        raise UsageError(f"{name} would have no way to approve", fix)
    if addition.upgrades and (addition.kind or (existing and existing.kind)) != "agent":
        raise UsageError("only an agent can be limited to upgrades", "add: --agent")
    if addition.kind == "host" and addition.is_maintainer:
        raise UsageError("a host approves nothing itself, so it cannot be a maintainer", "drop --maintainer")
    if policy.review.self_approval is False and not (existing or addition.kind or addition.emails):
        message = f"`self_approval` is false, so {name} needs an address by which to recognise their commits"
        raise UsageError(message, "add: --email ADDRESS")
    owners = {parse_public_key(line).identity: other.name for other in policy.reviewers for line in other.keys}
    for key in addition.keys:
        if (owner := owners.get(key.identity, name)) != name:
            raise UsageError(
                f"the key {key.fingerprint} belongs to {owner} already, and one signer may not count as two",
                f"make a new one: ssh-keygen -t ed25519 -f {quote(name)}",
            )


def _turn_review_on(review: Table, name: str, branch: str) -> None:
    """Make `name` a maintainer. Protect `branch` and add a rule for all paths, unless the policy has its own."""
    if not review.get("branches"):
        extend(review, "branches", [branch])
    extend(review, "maintainers", [name])
    if not review.get("rules"):
        rule = {"paths": ["**"], "reviewers": [name], "approvals": 1}
        if isinstance(review, items.Table) and not review.is_super_table():
            review["rules"] = [rule]
        else:
            # Below dotted keys, a [[table]] would swallow the top-level keys that follow.
            review["rules"] = tomlkit.array()
            review["rules"].append(rule)


def _lacks_blank_line_after(document: tomlkit.TOMLDocument, entry: items.Table) -> bool:
    """Whether the next table's header follows the entry with no blank line between."""
    return f"{entry.as_string()}[" in document.as_string()


def _rule_for_all_paths(review: Table) -> Table | None:
    """The first rule for all paths, if it lists its reviewers. A rule with no list accepts every reviewer already."""
    unconditional = (rule for rule in review.get("rules", []) if "when" not in rule)
    rule = next((rule for rule in unconditional if rule.get("paths", ["**"]) == ["**"]), None)
    return rule if rule is not None and "reviewers" in rule else None


def remove_reviewer(repo: Repository, policy: Policy, name: str) -> None:
    """Remove a reviewer from the policy and from its lists, unless it cannot do without them."""
    _find(policy, name)
    fix = f"add a replacement first with `forge-hooks reviewer add`, or edit {POLICY_FILE}"
    with _editing_reviewers(repo, policy, f"{name} cannot be removed", fix) as document:
        _remove_table(table(document, "reviewers"), name)
        review = document.get("review", {})
        in_rules = (rule.get("reviewers", []) for rule in review.get("rules", []))
        for listed in (review.get("maintainers", []), review.get("override", []), *in_rules):
            while name in listed:
                del listed[list(listed).index(name)]


def remove_key(repo: Repository, policy: Policy, name: str, fingerprint: str) -> PublicKey:
    """Remove one key of a reviewer who has another, and return it."""
    keys = list(map(key_from_line, _find(policy, name).keys))
    wanted = "SHA256:" + fingerprint.strip().removeprefix("SHA256:").rstrip("=")
    key = next((key for key in keys if key.fingerprint == wanted), None)
    if key is None:
        raise UsageError(f"{name} has no key {fingerprint}", "copy its fingerprint from: forge-hooks reviewer list")
    if set(keys) == {key}:
        raise UsageError(
            f"that is the only key of {name}",
            f"add the new key first: forge-hooks reviewer add {quote(name)} KEYS_FILE; or drop --key to remove {name}",
        )
    with editing(repo.root) as document:
        lines = table(table(document, "reviewers"), name)["keys"]
        for index in reversed(range(len(keys))):
            if keys[index] == key:
                del lines[index]
    return key


def _find(policy: Policy, name: str) -> Reviewer:
    for reviewer in policy.reviewers:
        if reviewer.name == name:
            return reviewer
    raise UsageError(f"there is no reviewer {name}", "forge-hooks reviewer list")


def _remove_table(parent: Table, name: str) -> None:
    """Keep the comments after the table's last key. tomlkit counts them as its own, but they are about what follows."""
    entry = parent[name]
    body = entry.value.body if isinstance(entry, items.Table) else []
    trailing = [item.as_string() for _, item in takewhile(lambda pair: pair[0] is None, reversed(body))]
    if comments := "".join(reversed(trailing)).strip("\n "):
        # A super table gets no header as long as it holds only white space, so this leaves just the text.
        parent[name] = tomlkit.table(is_super_table=True).add(tomlkit.ws(f"{comments}\n"))
    else:
        del parent[name]


@contextmanager
def _editing_reviewers(
    repo: Repository, before: Policy, refusal: str, fix: str | None = None
) -> Iterator[tomlkit.TOMLDocument]:
    """Like `editing`, but nothing is saved either if a file could no longer get the approvals that it needs."""
    try:
        with editing(repo.root) as document:
            yield document
            after = load_policy(tomlkit.dumps(document).encode(), read=files_in(repo.root))
            if path := _newly_unapprovable(repo, before, after):
                raise PolicyError(f"too few reviewers could approve {path}", "give wider --paths, or none")
    except PolicyError as error:
        raise UsageError(f"{refusal}, since then {error.message}", fix or error.fix) from error


def _newly_unapprovable(repo: Repository, before: Policy, after: Policy) -> str | None:
    """A valid policy has enough reviewers for each rule, but their `paths` may leave too few for one of its files."""
    if all(reviewer.paths is None for reviewer in after.reviewers):
        return None
    head = repo.head()
    change = Change(repo=repo, mode=Mode.RANGE, base=head, head=head, files=(), policy_commit=head)
    could, can = (partial(_can_be_approved, ReviewRules(policy, change, head), policy) for policy in (before, after))
    return next((path for path in chain([POLICY_FILE], change.before.paths()) if not can(path) and could(path)), None)


def _can_be_approved(rules: ReviewRules, policy: Policy, path: str) -> bool:
    able = [reviewer for reviewer in policy.reviewers if rules.counts_for(reviewer, path)]
    return rules.is_exempt(path) or not any(missing_approvals(rule, able).total for rule in rules.rules(path))
