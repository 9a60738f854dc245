"""Joins a repository's policy with the shared one that it follows. Both are documents that have passed the schema."""

from typing import Any

from forge_hooks.util.globs import NEXT_LIST

Document = dict[str, Any]

_ABOUT_THE_SHARED_FILE = ("id", "serial", "version")
# Joined field by field, the repository could add its own key to a shared reviewer, or arguments to a shared command.
_TAKEN_WHOLE = ("reviewers", "checks")
_RESTRICTING_GLOBS = ("forbidden", "reserved", "branches", "tags")


def join(own: Document, shared: Document) -> Document:
    """Lists and tables are joined, and for a single value the shared one wins."""
    shared = {key: value for key, value in shared.items() if key not in _ABOUT_THE_SHARED_FILE}
    if "review" in own:
        reviewers = {*own.get("reviewers", ()), *shared.get("reviewers", ())}
        review = _without_leavers(own["review"], reviewers)
        if asks_for_review(shared):
            review = {key: value for key, value in review.items() if not _excuses_review(key, value)}
        own = own | {"review": review}
    return _joined_table(own, shared)


def asks_for_review(document: Document) -> bool:
    return any(document.get("review", {}).get(key) for key in ("branches", "rules", "tags"))


def _excuses_review(key: str, value: object) -> bool:
    return key in ("exempt", "override") or (key == "self_approval" and value is True)


def _without_leavers(table: Document, reviewers: set[str]) -> Document:
    """A name that the shared policy has dropped must not make the repository's invalid, and so hold the update back."""
    table = dict(table)
    for key in table.keys() & {"maintainers", "override", "reviewers"}:
        table[key] = [name for name in table[key] if name in reviewers]
    if "rules" in table:
        table["rules"] = [_without_leavers(rule, reviewers) for rule in table["rules"]]
    return table


def _joined_table(own: Document, shared: Document, *, takes_whole: bool = False) -> Document:
    """The shared entries come last, since in a list of globs or pins the last match wins."""
    joined = {key: value for key, value in own.items() if key not in shared}
    for key, value in shared.items():
        if key not in own or takes_whole:
            joined[key] = value
        elif isinstance(value, dict):
            joined[key] = _joined_table(own[key], value, takes_whole=key in _TAKEN_WHOLE)
        elif isinstance(value, list) and key in _RESTRICTING_GLOBS and any(glob.startswith("!") for glob in value):
            joined[key] = [*own[key], NEXT_LIST, *value]
        elif isinstance(value, list):
            joined[key] = [*(item for item in own[key] if item not in value), *value]
        else:
            joined[key] = value
    return joined
