"""Sorts paths into five classes: work, environment, reserved, out of scope and forbidden."""

import copy
from collections.abc import Callable, Container, Sequence
from functools import cache, cached_property

from forge_hooks.findings import PathClass
from forge_hooks.policy.agents import AGENT_FOLDERS
from forge_hooks.policy.guards import GUARD_FILES
from forge_hooks.policy.limits import PathLimit, TaskScope
from forge_hooks.policy.model import ScopePolicy
from forge_hooks.util.globs import Globs, IsFileName

# `.omc` and `.omx` hold the state of oh-my-claudecode and oh-my-codex, two add-ons for coding agents.
BUILT_IN_RESERVED = (*GUARD_FILES, *AGENT_FOLDERS, ".omc", ".omx", "**/node_modules{,/}")


class Classifier:
    """Classifies paths by the policy's lists and by the roles and task that apply.

    A path counts as work only if every limit allows it, so a task can narrow a role but never widen it.
    """

    def __init__(self, policy: ScopePolicy, limits: Sequence[PathLimit] = (), *, ignore_case: bool = False) -> None:
        self.limits = tuple(dict.fromkeys(limits))
        self.policy = policy
        self._forbidden = Globs(policy.forbidden, ignore_case=True)
        self._environment = Globs(policy.environment, ignore_case=ignore_case)
        self._allowed = [Globs(limit.paths, ignore_case=ignore_case) for limit in self.limits]
        self._links: Container[str] = ()
        self._is_file_name: IsFileName | None = None
        self._only_copies: Container[str] = ()

    @classmethod
    def on_branch(
        cls, policy: ScopePolicy, branch: str | None, task: TaskScope | None = None, *, ignore_case: bool = False
    ) -> "Classifier":
        """A classifier for every role whose `branches` match this branch, and for the open task."""
        roles = [role for role in policy.roles if branch and Globs(role.branches, ignore_case=True).matches(branch)]
        limits = [*map(PathLimit.of_role, roles), *(task.limits if task else ())]
        return cls(policy._replace(environment=task.environment) if task else policy, limits, ignore_case=ignore_case)

    def for_change(self, links: Container[str], base_has_file: Callable[[str], bool]) -> "Classifier":
        """A copy that knows which changed paths are symlinks or submodules, and which paths were files before.

        With that, a link cannot stand in for a restricted folder, nor a folder for a permitted file. See `Globs`.
        """
        classifier = copy.copy(self)
        classifier._links, classifier._is_file_name = links, cache(base_has_file)
        return classifier

    def protecting(self, only_copies: Container[str]) -> "Classifier":
        """A copy under which a task has to name these ignored credential files, since git cannot bring them back."""
        classifier = copy.copy(self)
        classifier._only_copies = only_copies
        return classifier

    @cached_property
    def _guards(self) -> Globs:
        return Globs(GUARD_FILES, ignore_case=True)

    @cached_property
    def _reserved(self) -> tuple[Globs, Globs]:
        # Two lists, so that a `!` in the policy cannot exclude a built-in path.
        return Globs(BUILT_IN_RESERVED, ignore_case=True), Globs(self.policy.reserved, ignore_case=True)

    def is_forbidden(self, path: str, *, is_link: bool = False) -> bool:
        return self._restricts(self._forbidden, path, is_link)

    def classify(self, path: str, *, deleted: bool = False, is_link: bool = False) -> PathClass:
        """The first class that fits. Deleting a forbidden file cleans the repository, so it counts as work."""
        if self.is_forbidden(path, is_link=is_link):
            return "work" if deleted else "forbidden"
        if self._permits(self._environment, path, is_link) and not self._restricts(self._guards, path, is_link):
            return "environment"
        if self.limits and any(self._restricts(globs, path, is_link) for globs in self._reserved):
            return "reserved"
        return "out_of_scope" if self.violated_limit(path, is_link=is_link) else "work"

    def violated_limit(self, path: str, *, is_link: bool = False) -> PathLimit | None:
        """The first limit that does not allow the path. A role may always write its own spec."""
        for limit, allowed in zip(self.limits, self._allowed, strict=True):
            if path != limit.spec_path and not self._permits(allowed, path, is_link):
                return limit
            if self.is_unnamed(path, limit):
                return limit
        return None

    def is_unnamed(self, path: str, limit: PathLimit) -> bool:
        """Whether the task would have to name this file to change it."""
        return path in self._only_copies and limit.kind == "task" and not limit.names(path)

    def _restricts(self, globs: Globs, path: str, is_link: bool) -> bool:
        return globs.restricts(path, is_link=is_link or path in self._links, is_file_name=self._is_file_name)

    def _permits(self, globs: Globs, path: str, is_link: bool) -> bool:
        return globs.permits(path, is_link=is_link or path in self._links, is_file_name=self._is_file_name)
