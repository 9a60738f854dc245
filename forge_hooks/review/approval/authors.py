"""Who wrote each file of a change, as its commits and `.mailmap` say. Anyone can put any author in a commit."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from forge_hooks.change import Change, GitSnapshot
from forge_hooks.git import trees
from forge_hooks.git.history import commit_details
from forge_hooks.git.objects import Commit, decode_name
from forge_hooks.git.repository import Repository, ShallowCloneError
from forge_hooks.git.trees import renames_between, staged_renames
from forge_hooks.policy.model import Reviewer
from forge_hooks.review.approval.contents import CONFLICT, Contents
from forge_hooks.review.records.record import Version

_MAILMAP = ".mailmap"
_MAX_MAILMAP_BYTES = 16 << 20
_MAILMAP_ENTRY = re.compile(r"[^<]*<([^<>]+)>([^<]*)<([^<>]+)>")

_CO_AUTHOR = re.compile(r"(?im)^[ \t*>-]*co[- ]?authored[- ]?by\b(.*)")
_SQUASH = re.compile(r"(?m)^Squashed commit of the following:")
# A merge commit is listed with a `Merge:` line between these two, and so does not match.
_SQUASHED_AUTHOR = re.compile(r"(?m)^commit [0-9a-f]{7}.*\nAuthor:(.*)")
_WORD = re.compile(r"[^\s<>(),;:\"]+")

UNCOMMITTED = ""
"""Takes the place of a commit's id for the index or the work tree."""


class Mailmap:
    """`git check-mailmap` would also read the work tree and the user's settings, and so differ between clones."""

    def __init__(self, files: GitSnapshot) -> None:
        self._entries: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        is_readable = files.kind(_MAILMAP) == "file" and files.size(_MAILMAP) <= _MAX_MAILMAP_BYTES
        text = files.read(_MAILMAP).decode("utf-8-sig", "replace") if is_readable else ""
        for line in text.casefold().splitlines():
            if not line.lstrip().startswith("#") and (entry := _MAILMAP_ENTRY.match(line)):
                proper, name, address = map(str.strip, entry.groups())
                self._entries[address].append((name, proper))

    def with_proper(self, addresses: Iterable[str], names: str = "") -> set[str]:
        """The addresses and their proper forms, in lower case. An entry for one name applies if `names` has it."""
        given, names = set(map(str.casefold, addresses)), names.casefold()
        return given | {proper for each in given for name, proper in self._entries.get(each, ()) if name in names}


class _Byline(NamedTuple):
    email: str
    name: str
    message: str


class Authors:
    """The authors and co-authors of a change's commits, by the files that those commits edit."""

    def __init__(self, change: Change, tip: str | None) -> None:
        self._change, self._tip = change, tip

    def commit_by(self, reviewer: Reviewer, path: str) -> str | None:
        """A commit in which the reviewer edited the file, or UNCOMMITTED. None if there is none."""
        if not reviewer.emails:
            return None
        emails = self._mailmap.with_proper(reviewer.emails)
        return next((commit for email, commit in self._commits.get(path, {}).items() if email in emails), None)

    @cached_property
    def _mailmap(self) -> Mailmap:
        return Mailmap(GitSnapshot(self._change.repo, self._tip))

    @cached_property
    def _commits(self) -> dict[str, dict[str, str]]:
        """For each path, each author's newest commit. An edit also counts under the names that its file got later."""
        by_path: defaultdict[str, dict[str, str]] = defaultdict(dict)
        later_names: defaultdict[str, set[str]] = defaultdict(set)
        for commit, (author, name, message), paths, renames in self._edits():
            emails = self._mailmap.with_proper(authors_named(author, message), f"{name}\n{message}")
            for path in (each for edited in paths for each in (edited, *later_names.get(edited, ()))):
                for email in emails:
                    by_path[path].setdefault(email, commit)
            for old, new in renames.items():
                later_names[old] |= {new, *later_names[new]}
        return by_path

    def _edits(self) -> Iterator[tuple[str, _Byline, Iterable[str], dict[str, str]]]:
        """Each commit with who wrote it, the paths that it edits and those that it renames, newest first."""
        change, repo = self._change, self._change.repo
        heads = [*filter(None, [change.head] if change.head else [change.policy_commit, *change.merge.other_parents])]
        commits = repo.commits(heads, [*filter(None, (change.base, self._tip))])
        if change.head is None:
            files = () if change.merge.other_parents else change.since(change.policy_commit).files
            renames = {old: new for head in heads if commits for old, new in staged_renames(repo, head).items()}
            yield UNCOMMITTED, _next_byline(repo), (file.path for file in files), renames
        for commit in map(repo.commit, commits):
            if repo.is_shallow and not all(map(repo.kind, commit.parents)):
                raise ShallowCloneError("this shallow clone lacks commits that say who wrote the change")
            diffs = {parent: list(trees.diff(repo, parent, commit.tree)) for parent in commit.parents or [None]}
            paths = set.intersection(*({file.path for file in diff} for diff in diffs.values()))
            renames = {}
            for parent, diff in diffs.items():
                if parent and not all(file.old for file in diff) and not all(file.new for file in diff):
                    renames |= renames_between(repo, parent, commit.id)
            if len(commit.parents) > 1:
                paths = _edited_in_merge(repo, commit, paths, renames)
            yield commit.id, _byline(repo, commit.id), paths, renames


def _edited_in_merge(repo: Repository, merge: Commit, unlike_parents: set[str], renames: dict[str, str]) -> set[str]:
    """The files that would have merged cleanly, and came out otherwise. Resolving a conflict makes nobody an author."""
    if not unlike_parents:
        return set()
    contents, old_names = Contents(repo), {new: old for old, new in renames.items()}
    base = repo.merge_base(*merge.parents[:2])

    def version(commit: str | None, path: str) -> Version | None:
        entry = trees.entry_at(repo, commit, path) or trees.entry_at(repo, commit, old_names.get(path, path))
        return contents.version(entry)

    def is_edited(path: str) -> bool:
        merged = version(merge.parents[0], path)
        for parent in merge.parents[1:]:
            merged = contents.merge(path, version(base, path), version(parent, path), merged)
            if merged == CONFLICT:
                return False
        return merged != version(merge.id, path)

    return set(filter(is_edited, unlike_parents))


def authors_named(author: str, message: str) -> set[str]:
    """The addresses of those who wrote a commit that has this author and message, in lower case.

    `git merge --squash` makes whoever merges the author, and lists the real ones in the message that it offers.
    """
    squashed = _SQUASHED_AUTHOR.findall(message) if _SQUASH.search(message) else []
    text = " ".join([*(squashed or [author]), *_CO_AUTHOR.findall(message)])
    return {word.strip(".'").casefold() for word in _WORD.findall(text) if "@" in word}


def _byline(repo: Repository, commit: str) -> _Byline:
    details = commit_details(repo, commit)
    return _Byline(details.author.email, details.author.name, details.message)


def _next_byline(repo: Repository) -> _Byline:
    """Whom `git commit` would record now. The message is not written yet, unless git has prepared one."""
    if (repo.git_dir / "CHERRY_PICK_HEAD").exists() and (picked := repo.find_commit("CHERRY_PICK_HEAD")):
        return _byline(repo, picked)
    configured = repo.config("author.email") or repo.config("user.email") or os.environ.get("EMAIL", "")
    name = os.environ.get("GIT_AUTHOR_NAME") or repo.config("author.name") or repo.config("user.name") or ""
    squash_message = repo.git_dir / "SQUASH_MSG"
    message = decode_name(squash_message.read_bytes()) if squash_message.exists() else ""
    return _Byline(os.environ.get("GIT_AUTHOR_EMAIL") or configured, name, message)
