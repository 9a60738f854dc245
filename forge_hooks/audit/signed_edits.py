"""Locates in a branch's history the commits that made the edits which a record lists."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice, product
from typing import NamedTuple

from forge_hooks.audit.branch import LandedBranch, Run
from forge_hooks.policy.reviewers import reviewers_by_key
from forge_hooks.review.approval.landing import MAX_GUESSES, find_landings
from forge_hooks.review.approval.status import ChangeReview
from forge_hooks.review.approval.target_history import TargetHistory
from forge_hooks.review.change_review import unmasked
from forge_hooks.review.records.envelope import Envelope
from forge_hooks.review.records.record import Edit

_MAX_EDITS = 1000
"""How many later edits of a file are searched for a signed one. Many approvals never land."""


class _Commits(NamedTuple):
    """Where the signed edit of one file is in the history."""

    starts: list[int]
    """The commits with which it can have begun."""
    ends: list[int]
    """The commits at which it can be complete."""


class SignedEdits:
    """Suggests where to look. The gate then decides whether a record counts, so `spans` checks no signature."""

    def __init__(self, branch: LandedBranch, review: ChangeReview) -> None:
        """`review` is that of any change on the branch, and lends its access to the store."""
        self._branch = branch
        self._store, self._contents = review.records.store, review.pending.contents
        self._landings: dict[tuple[str, str], _Commits | None] = {}
        self._deletes_edited_file: dict[str, bool] = {}
        self._lists_commit: dict[tuple[str, int], bool] = {}
        self._records_by_commit = cache(self._index_records)
        self._keys_at = cache(self._find_keys)
        # A history keeps the renames that it has found, and is asked for again for every file of a commit.
        self._history_up_to = lru_cache(maxsize=8)(self._new_history)

    def spans(self, path: str, number: int) -> Iterator[tuple[int, int]]:
        """The first and last commit of each stretch that may have made a signed edit of the file at `number`."""
        former_paths = self._history_up_to(number - 1).former_paths(path)
        for listed in (path, *former_paths):
            for envelope in self._records_by_commit(listed).get(number, ()):
                yield from self._spans_of(envelope, number)

    def has_base_in(self, path: str, numbers: range) -> bool:
        """Whether a reviewer has signed an edit of the file in the next commit, with one of these as its base."""
        branch, records = self._branch, self._records_by_commit(path)
        return any(
            branch.numbers[str(envelope.record.base)] in numbers and self._store.has_valid_signature(envelope)
            for envelope in records.get(numbers.stop, ())
            if envelope.record.target == branch.target
        )

    def _index_records(self, path: str) -> dict[int, list[Envelope]]:
        """The file's records, by each commit that may be a part of their edit."""
        by_commit: dict[int, list[Envelope]] = {}
        for envelope in self._read_records(path):
            if (landing := self._landing(envelope, path)) and self._was_listed(envelope, landing.starts[0]):
                for number in range(landing.starts[0], landing.ends[-1] + 1):
                    by_commit.setdefault(number, []).append(envelope)
        return by_commit

    def _was_listed(self, envelope: Envelope, landed_at: int) -> bool:
        """Whether the signer was a reviewer. Anyone can sign, and strangers' records must not fill the memory."""
        first = self._branch.numbers[str(envelope.record.base)] + 1
        return any(envelope.record.signer in self._keys_at(number) for number in (first, landed_at))

    def _find_keys(self, number: int) -> set[str]:
        policies = (self._branch.policy_at(each.policy_commit) for each in self._branch.changes(Run(number, number)))
        keys = {key for policy, _ in policies for key in reviewers_by_key(policy)}
        self._store.add_reviewers(keys)
        return keys

    def _spans_of(self, envelope: Envelope, number: int) -> list[tuple[int, int]]:
        landings = [*filter(None, (self._landing(envelope, each) for each in envelope.record.files))]
        if len(landings) < len(envelope.record.files):
            return []
        # A record counts for all its files or none, so the run may have to begin where another of them does.
        starts = {start for landing in landings for start in landing.starts if start <= number}
        earliest_end = max(number, *(landing.ends[0] for landing in landings))
        ends = {end for landing in landings for end in landing.ends if end >= earliest_end}
        return list(product(starts, ends))

    def _read_records(self, path: str) -> Iterator[Envelope]:
        signed = (envelope for prefix in ("approve-", "override-") for envelope in self._store.about(path, prefix))
        return (self._unmasked(envelope) for envelope in signed if envelope.record.base in self._branch.numbers)

    def _unmasked(self, envelope: Envelope) -> Envelope:
        first = self._branch.numbers[str(envelope.record.base)] + 1

        def edits_of(path: str) -> Iterator[Edit]:
            return (edit for _, edit in islice(self._edits_of(path, first), MAX_GUESSES))

        return envelope._replace(record=unmasked(envelope.record, self._contents, edits_of))

    def _landing(self, envelope: Envelope, path: str) -> _Commits | None:
        if (envelope.id, path) not in self._landings:
            landing = self._locate(envelope, path) or self._guess_landing_of_rename(envelope, path)
            self._landings[envelope.id, path] = landing
        return self._landings[envelope.id, path]

    def _locate(self, envelope: Envelope, path: str) -> _Commits | None:
        record, signed = envelope.record, envelope.record.files[path]
        numbers: list[int] = []
        if signed.new:
            self._contents.rebuild(path, signed.new, [signed.old], None)

        def later_edits() -> Iterator[Edit]:
            for number, edit in islice(self._edits_of(path, self._branch.numbers[str(record.base)] + 1), _MAX_EDITS):
                numbers.append(number)
                yield edit

        def is_own(position: int) -> bool:
            """Whether the commits from this edit up to the next have only the record's files."""
            return all(self._lists_files(envelope, each) for each in range(numbers[position], numbers[position + 1]))

        for landing in find_landings(self._contents, path, signed, later_edits()):
            if starts := landing.starts(record.via.get(path, ()), is_own):
                return _Commits([numbers[start] for start in starts], [numbers[landing.end]])
        return None

    def _lists_files(self, envelope: Envelope, number: int) -> bool:
        key = envelope.id, number
        if key not in self._lists_commit:
            self._lists_commit[key] = self._branch.files(number).keys() <= envelope.record.files.keys()
        return self._lists_commit[key]

    def _guess_landing_of_rename(self, envelope: Envelope, path: str) -> _Commits | None:
        """A renamed file can land with other people's edits of its old path. Only the gate knows when that counts."""
        record = envelope.record
        if record.files[path].old:
            return None
        if envelope.id not in self._deletes_edited_file:
            deletions = (self._locate(envelope, each) for each, edit in record.files.items() if not edit.new)
            self._deletes_edited_file[envelope.id] = any(each and len(each.starts) > 1 for each in deletions)
        if not self._deletes_edited_file[envelope.id]:
            return None
        edits = self._edits_of(path, self._branch.numbers[str(record.base)] + 1)
        numbers = [number for number, _ in islice(edits, MAX_GUESSES)]
        return _Commits(numbers[:1], numbers) if numbers else None

    def _edits_of(self, path: str, first: int) -> Iterator[tuple[int, Edit]]:
        """Each commit from `first` on that changes the file, with its edit. A rename is followed."""
        branch = self._branch
        for number in range(first, len(branch.commits)):
            if file := branch.files(number).get(path):
                yield number, self._contents.edit_of(file)
                if file.new is None:
                    path = self._history_up_to(number).follow_renames(path, branch.commits[number].first_parent).path

    def _new_history(self, number: int) -> TargetHistory:
        return TargetHistory(self._branch.history, self._branch.commits[number].id, self._contents)
