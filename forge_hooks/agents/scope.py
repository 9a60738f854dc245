"""Checks a write that an agent is about to make against the forbidden paths, the role and the open task."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from forge_hooks.agents.actions import UNKNOWN, Write
from forge_hooks.agents.effects.baseline import Baseline
from forge_hooks.engine.files import verdict_on
from forge_hooks.findings import Finding, Fix, Report
from forge_hooks.git.locate import WorkTreeLocation
from forge_hooks.git.repository import Repository
from forge_hooks.git.trees import entry_at, folder_at, walk
from forge_hooks.policy.limits import TaskScope
from forge_hooks.policy.lookup import committed_policy
from forge_hooks.policy.model import Policy
from forge_hooks.scope.classifier import Classifier
from forge_hooks.scope.explain import finding_for
from forge_hooks.tasks.current import open_task_scope
from forge_hooks.util.globs import Globs

_LEAVE_IT_FIX = Fix(
    "leave it as it is, and tell the user if the work needs it; `forge-hooks task status` shows the scope"
)
_NEW_FILE_FIX = Fix(
    "put it inside the scope, which `forge-hooks task status` shows, or tell the user that the work needs it; "
    "a scratch file goes in the temporary folder, or is named scratch-*"
)
_SCRATCH_NAME = (
    r"(?i)(^|/)[._]?(scratch(pad)?|tmp|temp|repro(duce)?)([-_./0-9]|$)|\.(tmp|scratch)$"
    r"|^(debug|test|check|verify)[-_.][^/]*$"
)


class WorkTreeScope:
    """What may be written in one work tree. `started_in` are the work trees that the agent was started in."""

    def __init__(self, location: WorkTreeLocation, started_in: Sequence[WorkTreeLocation]) -> None:
        self.repo = Repository.at(location)
        self._location = location
        self._started_in = started_in

    @cached_property
    def task(self) -> TaskScope | None:
        """An agent's task follows it into the repository's other work trees, unless they have their own."""
        here = self._location
        others = (one for one in self._started_in if one != here and one.common_dir == here.common_dir)
        inherited = (open_task_scope(Repository.at(other)) for other in others)
        return open_task_scope(self.repo) or next(filter(None, inherited), None)

    @cached_property
    def classifier(self) -> Classifier:
        repo = self.repo
        return Classifier.on_branch(self._policy.scope, repo.current_branch(), self.task, ignore_case=repo.ignore_case)

    @cached_property
    def configured_hooks_folder(self) -> Path | None:
        folder = self.repo.config("core.hooksPath")
        return self._location.work_dir / os.path.expanduser(folder) if folder else None

    @cached_property
    def _policy(self) -> Policy:
        return committed_policy(self.repo)

    def check(self, file: Path, write: Write) -> Sequence[Finding]:
        return self._enforced(*self._findings(file, write))

    def check_removal(self, removed: Path, baselines: Sequence[Baseline]) -> Sequence[Finding]:
        """Refuses to remove a forbidden file, or a credential file outside the scope, that git could not bring back."""
        for baseline in baselines:
            for name, watched in baseline.watched.files.items():
                file, is_only_copy = Path(name), watched.digest and not watched.matches_head
                is_kept = watched.kind in ("forbidden", "credentials")
                if is_kept and is_only_copy and file.is_relative_to(removed) and file.exists():
                    path = Path(os.path.relpath(file, self._location.work_dir)).as_posix()
                    classifier = self.classifier.protecting({path})
                    path_class = "forbidden" if watched.kind == "forbidden" else classifier.classify(path)
                    finding = finding_for(classifier, path, path_class, _LEAVE_IT_FIX)
                    if finding and finding.severity == "error":
                        return self._enforced(finding)
        return ()

    def _enforced(self, *findings: Finding) -> Sequence[Finding]:
        return verdict_on(Report(mode="agent", findings=findings), self._policy).findings if findings else ()

    def _findings(self, file: Path, write: Write) -> Iterator[Finding]:
        allowed = []
        for path in self._paths(file.relative_to(self._location.work_dir), write):
            classifier = self._classifier_for(path)
            path_class = classifier.classify(path, deleted=write.removes, is_link=write.is_link)
            is_new = not os.path.lexists(self.repo.root / path)
            if path_class == "out_of_scope" and (self._is_harmless_ignored_file(path, write) or self._is_scratch(path)):
                continue
            if path_class == "forbidden" and is_new and self._copies_template(path, write):
                continue
            fix = _NEW_FILE_FIX if path_class == "out_of_scope" and is_new and not write.removes else _LEAVE_IT_FIX
            if finding := finding_for(classifier, path.replace(UNKNOWN, "..."), path_class, fix):
                yield finding
            else:
                allowed.append(path)
        if allowed and any(limit.spec for limit in self.classifier.limits):
            yield from self._spec_findings(allowed)

    def _classifier_for(self, path: str) -> Classifier:
        if self.task and self._has_credentials(path):
            from forge_hooks.agents.ignored import is_ignored

            if is_ignored(self.repo, path) and not entry_at(self.repo, self.repo.head(), path):
                return self.classifier.protecting({path})
        return self.classifier

    def _is_harmless_ignored_file(self, path: str, write: Write) -> bool:
        """Making a credential file loses nothing. Replacing one does, since git has no copy."""
        from forge_hooks.agents.ignored import is_ignored
        from forge_hooks.tasks.snapshot.credentials import may_hold_credentials

        if may_hold_credentials(path):
            return not os.path.lexists(self.repo.root / path) and is_ignored(self.repo, path)
        return write.scope_applies in ("always", "unless-ignored") and is_ignored(self.repo, path)

    def _is_scratch(self, path: str) -> bool:
        """A file that git does not have, and whose name says that it will be removed. The stop checks that it is."""
        return bool(re.search(_SCRATCH_NAME, path)) and not entry_at(self.repo, self.repo.head(), path)

    def _copies_template(self, path: str, write: Write) -> bool:
        from forge_hooks.agents.ignored import is_ignored
        from forge_hooks.tasks.snapshot.credentials import is_template_of

        source, file = write.copy_of, self.repo.root / path
        is_beside = source and source.parent.resolve() == file.parent.resolve()
        return bool(source and is_beside and is_template_of(source, file) and is_ignored(self.repo, path))

    def _paths(self, relative: Path, write: Write) -> list[str]:
        """The paths that the scope applies to. Removing a folder removes each committed file in it."""
        path, head = relative.as_posix(), self.repo.head()
        if write.keeps_tracked_files:
            return []
        if write.removes and (folder := folder_at(self.repo, head, path)):
            return sorted(f"{path}/{name}" for name, _ in walk(self.repo, folder))
        if ".git" in relative.parts:
            return []
        if write.scope_applies == "if-committed" and not entry_at(self.repo, head, path):
            is_forbidden = self.classifier.classify(path, deleted=write.removes, is_link=write.is_link) == "forbidden"
            is_watched = (is_forbidden and not self._is_written_by_tools(path)) or self._has_credentials(path)
            return [path] if is_watched else []
        return [path]

    def _has_credentials(self, path: str) -> bool:
        from forge_hooks.tasks.snapshot.credentials import may_hold_credentials

        exists = may_hold_credentials(path) and os.path.lexists(self.repo.root / path)
        return exists and not self._is_written_by_tools(path)

    def _is_written_by_tools(self, path: str) -> bool:
        from forge_hooks.tasks.snapshot.credentials import is_generated

        return is_generated(path) or Globs(self._policy.scope.environment).matches(path)

    def _spec_findings(self, paths: list[str]) -> Iterator[Finding]:
        from forge_hooks.engine.pipeline import check_specs
        from forge_hooks.events.local import worktree

        return check_specs(worktree(self.repo), self._policy, self.classifier.limits, paths)
