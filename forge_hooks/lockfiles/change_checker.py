"""The steps of the gate that compare a file with its base. An audit needs none of them."""

from functools import cached_property

from forge_hooks.dependencies.model import Lockfile, LockfileProblem
from forge_hooks.findings import Finding
from forge_hooks.lockfiles.base import FileBase
from forge_hooks.lockfiles.change_rules import KnownProblems, problems_since
from forge_hooks.lockfiles.checker import LockfileChecker, unchecked_content
from forge_hooks.lockfiles.comparison import Comparison
from forge_hooks.lockfiles.hash_rules import with_dropped_hashes
from forge_hooks.lockfiles.pinning import lost_and_missing_pins
from forge_hooks.registry.verification import Verified


class ChangeChecker(LockfileChecker):
    def introduced(self, lock: Lockfile, base: FileBase, verified: Verified) -> list[LockfileProblem]:
        """What is wrong with this file that was not wrong before. A change that cannot be read is always reported."""
        if lock.unreadable:
            return unchecked_content(lock, "error")
        problems = self._problems_in(lock)
        problems = self._known.leave_out(lock, problems, base)
        problems = self._no_list.apply(lock, problems, base)
        problems = with_dropped_hashes(lock, problems, base)
        problems += problems_since(lock, base, self.trust, verified.confirmed_origins.get(lock.path, ()))
        was_checked = any(not (old.unsupported or old.unreadable) for old in base.versions.locks)
        return [*unchecked_content(lock, "error" if was_checked else "warning"), *problems]

    def pin_findings(self, files: Comparison) -> list[Finding]:
        return self.findings(lost_and_missing_pins(files, self._policy.require_hashes), files.after)

    @cached_property
    def _known(self) -> KnownProblems:
        return KnownProblems(self._problems_in)
