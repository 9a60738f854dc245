"""A CI job's checkout, which fetches what it lacks from the remote."""

from collections.abc import Iterable
from contextlib import suppress

from forge_hooks.errors import CannotCheckError
from forge_hooks.events.ci.job import Job
from forge_hooks.git.branches import Branches, default_remote, local_branches, tracked_branches
from forge_hooks.git.history import shallow_ends
from forge_hooks.git.remote import fetch, is_fetched, remote_branches, remote_ref
from forge_hooks.git.repository import Repository


class Checkout:
    """Fetches on demand. Branches are listed from the remote, since a reused runner's tracking refs may be stale."""

    def __init__(self, repo: Repository, job: Job) -> None:
        self.repo = repo
        self._job = job
        self._remote = default_remote(repo)
        self.address, branches = self._connect()
        self.branches = branches._replace(head_names=(job.default_branch, *branches.head_names), remote=self._remote)
        self.service_default_branch = job.default_branch
        self.deep_enough: set[str] = set()
        """Objects whose history is here as far as the job needs it."""

    @property
    def is_offline(self) -> bool:
        return self.address is None

    def _connect(self) -> tuple[str | None, Branches]:
        """The first address that answers, and its branches. If none does, None and the branches of a full checkout."""
        job, failures = self._job, []
        for address in [job.upstream] if job.upstream else filter(None, (self._remote, job.fallback_url)):
            try:
                return address, remote_branches(self.repo, address)
            except CannotCheckError as error:
                failures.append(error.message)
        # A runner that makes a full checkout has just fetched every branch.
        if not job.upstream and not self.repo.is_shallow:
            known = self._local_branches()
            if (job.default_branch or known.find_default()) in known.tips:
                return None, known
        cause = failures[0] if failures else "the checkout has no remote"
        raise CannotCheckError(f"cannot fetch the branches that the change is checked against: {cause}", job.access_fix)

    def _local_branches(self) -> Branches:
        if self._remote:
            return tracked_branches(self.repo, self._remote)
        # HEAD is only what happens to be checked out, and names no default.
        return local_branches(self.repo)._replace(head_names=())

    def branch_named(self, given: str) -> str:
        """The branch that a user means by `main`, `origin/main` or `refs/heads/main`."""
        if given in self.branches.tips:
            return given
        return given.removeprefix("refs/heads/").removeprefix(f"{self._remote}/")

    def fetch_branches(self, names: Iterable[str]) -> None:
        """Fetch these branches with their whole history. This also deepens what is checked out."""
        tips = {name: self.branches.tips[name] for name in names if name in self.branches.tips}
        tips = {name: tip for name, tip in tips.items() if tip not in self.deep_enough}
        wanted = [
            f"refs/heads/{name}" for name, tip in tips.items() if self.repo.is_shallow or not self.has_object(tip)
        ]
        if wanted and self.address:
            try:
                fetch(self.repo, self.address, wanted, extent="--unshallow")
            except CannotCheckError as error:
                raise CannotCheckError(error.message, self._job.access_fix) from error
        for name, tip in tips.items():
            self.require(tip, f"the tip of {name}")

    def fetch_store(self) -> None:
        """Fetch the review store, even if the policy has no reviewers: one given by `--policy` may have some."""
        if self.branches.store and self.address:
            from forge_hooks.review.store.sync import fetch_store

            fetch_store(self.repo, self.address, self.branches.store)

    def ensure_fetched(self, object_id: str, ref: str | None = None) -> bool:
        """Fetch an object and its history, by id or else through `ref`. Returns whether they are now here."""
        for name in filter(None, (object_id, ref)):
            if self._has_full_history(object_id):
                return True
            self._try_fetch(name)
        return self._has_full_history(object_id)

    def require(self, object_id: str, description: str, ref: str | None = None) -> None:
        """Like `ensure_fetched`, but a failure is an error."""
        if not self.ensure_fetched(object_id, ref):
            raise CannotCheckError(
                f"{description}, {object_id[:12]}, or part of its history is not in the checkout and cannot be fetched",
                f"if a later push replaced it, see that push's job; otherwise {self._job.access_fix}",
            )

    def tip_of(self, ref: str) -> str | None:
        """The current value on the remote of a ref that is not a branch."""
        return remote_ref(self.repo, self.address, ref) if self.address else None

    def _try_fetch(self, refspec: str) -> None:
        if self.address:
            with suppress(CannotCheckError):
                fetch(self.repo, self.address, [refspec], extent="--unshallow")

    def has_object(self, object_id: str) -> bool:
        # Offline, an unfinished fetch cannot be completed anyway, and git may not be on PATH.
        return is_fetched(self.repo, object_id) if self.address else self.repo.kind(object_id) is not None

    def _has_full_history(self, object_id: str) -> bool:
        repo = self.repo
        if object_id in self.deep_enough:
            return True
        if not self.has_object(object_id):
            return False
        tip = repo.peel(object_id)
        if not repo.is_shallow or repo.kind(tip) != "commit":
            return True
        # A shallow boundary that the remote no longer has survives `--unshallow`, and a walk would silently stop there.
        return not shallow_ends(repo, tip)
