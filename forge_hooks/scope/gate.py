"""The scope gate: classifies the paths of a change, and reports those that are not allowed."""

from collections.abc import Callable, Iterator, Sequence

from forge_hooks.change import Change, GitSnapshot
from forge_hooks.codes.scope import SPEC_NOT_APPROVED
from forge_hooks.errors import CannotCheckError
from forge_hooks.findings import Finding, Fix, PathClass, Report, empty_split
from forge_hooks.gate import Context
from forge_hooks.git.branches import branch_tip, default_branch
from forge_hooks.git.merge import changes_from_other_merge_bases, is_clean_merge
from forge_hooks.git.revisions import suggest_fetching_all_branches
from forge_hooks.git.trees import entry_at
from forge_hooks.policy.limits import PathLimit
from forge_hooks.scope import secrets
from forge_hooks.scope.classifier import Classifier
from forge_hooks.scope.explain import finding_for, history_fix, undo_fix, untrack_fix
from forge_hooks.scope.history import WrittenFile, files_written
from forge_hooks.util.snapshot import Snapshot
from forge_hooks.util.text import quote


def check_change(change: Change, context: Context) -> Report:
    policy = context.policy.scope
    classifier = Classifier.on_branch(policy, change.branch, context.task, ignore_case=context.ignore_case)
    links = {file.path for file in change.files if (entry := file.new or file.old) and not entry.is_file}
    classifier = classifier.for_change(links, lambda path: change.before.kind(path) == "file")
    split = empty_split()
    findings: list[Finding] = []
    for file in change.files:
        if all(entry_at(change.repo, parent, file.path) != file.new for parent in change.merge.other_parents):
            split[classifier.classify(file.path, deleted=file.new is None)].append(file.path)
    path_class: PathClass
    for path_class in ("out_of_scope", "reserved"):
        split[path_class] = _without_cleanly_merged(change, split[path_class])
        if change.head is None and all(limit.kind == "role" for limit in classifier.limits):
            split[path_class] = _without_reverted(change, split[path_class])
    for path_class in ("out_of_scope", "reserved", "forbidden"):
        split[path_class] = _without_published(change, split[path_class])
    work = [path for path in split["work"] if not classifier.is_forbidden(path)]
    if split["reserved"] and all(limit.kind == "role" for limit in classifier.limits):
        approved = set(filter(context.approved_by_maintainer, split["reserved"]))
        split["reserved"] = [path for path in split["reserved"] if path not in approved]
        split["work"] = sorted([*split["work"], *approved])
    history = files_written(change)
    added_in = _forbidden_in(history, classifier)
    split["forbidden"] = sorted({*split["forbidden"], *added_in})
    for path_class, paths in split.items():
        is_in_history = path_class == "forbidden" and added_in
        fix = history_fix(change, next(iter(added_in.values()))) if is_in_history else undo_fix(change, paths)
        for path in paths:
            if finding := finding_for(classifier, path, path_class, fix):
                if path in added_in:
                    finding = finding._replace(message=f"{finding.message} (commit {added_in[path][:12]} adds it)")
                findings.append(finding)
    for limit in classifier.limits:
        findings.extend(spec_findings(change, limit, work, context.approved_by_human))
    findings.extend(secrets.check_change(change, history, context.earlier, classifier.policy))
    return Report(findings=tuple(findings), scope=split)


def check_files(files: Snapshot, paths: Sequence[str] | None, context: Context) -> Report:
    """Report which of the files are forbidden, and which have a secret."""
    classifier, split = Classifier(context.policy.scope), empty_split()
    paths = sorted(files.paths()) if paths is None else paths
    # Looking up a path's kind is slow, so do it only for those that would be forbidden as links.
    candidates = (path for path in paths if classifier.is_forbidden(path, is_link=True))
    split["forbidden"] = [path for path in candidates if classifier.is_forbidden(path) or files.kind(path) != "file"]
    fix = untrack_fix(split["forbidden"])
    forbidden = filter(None, (finding_for(classifier, path, "forbidden", fix) for path in split["forbidden"]))
    found = secrets.check_files(files, paths, classifier.policy, context.earlier)
    return Report(findings=(*forbidden, *found), scope=split)


def spec_findings(
    change: Change, limit: PathLimit, work: list[str], approved_by_human: Callable[[str], bool]
) -> Iterator[Finding]:
    """Refuse the paths in `work` if the role has a spec that has neither landed nor been approved by a human."""
    spec = limit.spec_path
    other_work = [path for path in work if path != spec]
    if spec is None or not other_work:
        return
    spec_entry = change.after.entry(spec)
    if spec_entry is None:
        state, fix = "does not exist yet", f"write {spec}, commit it alone, and have it landed or approved by a human"
    elif spec_entry == entry_at(change.repo, _destination_tip(change), spec) or approved_by_human(spec):
        return
    else:
        state = "is neither on the target branch nor approved by a human"
        fix = f"commit it alone, then land it or have a human reviewer run: forge-hooks review approve {quote(spec)}"
    for path in other_work:
        yield Finding(
            code=SPEC_NOT_APPROVED,
            path=path,
            message=f"{path} changed before the spec of {limit} was agreed: {spec} {state}",
            remedy=Fix(fix),
            cause=f"changed before {spec} was agreed",
        )


def _without_cleanly_merged(change: Change, paths: list[str]) -> list[str]:
    """Drop the files whose content, in the merge being committed, is just the clean merge of its two parents."""
    if not paths or len(change.merge.other_parents) != 1 or change.base is None:
        return paths
    repo, [other] = change.repo, change.merge.other_parents
    sides = repo.merge_base(change.base, other), change.base, other
    return [
        path
        for path in paths
        if not is_clean_merge(repo, change.after.entry(path), *(entry_at(repo, side, path) for side in sides))
    ]


def _without_reverted(change: Change, paths: list[str]) -> list[str]:
    """Drop the files that return to their content at the fork point: reverting a refused edit must be allowed."""
    if not paths:
        return []
    try:
        tip = _destination_tip(change)
        fork = change.repo.merge_base(tip, change.base) if tip and change.base else change.base
        shared = (
            changes_from_other_merge_bases(change.repo, fork, change.base, tip) if fork and tip and change.base else ()
        )
    except CannotCheckError:
        return paths
    start = GitSnapshot(change.repo, fork, shared)
    return [path for path in paths if change.after.entry(path) != start.entry(path)]


def _without_published(change: Change, paths: list[str]) -> list[str]:
    """Drop the files whose new content comes from commits that the remote already has on some branch."""
    repo, destination = change.repo, change.merge.destination
    for published in change.push.published_bases:
        if paths and destination:
            # The published commits must have made the edit. If they only predate the destination's version of the
            # file, a merge that keeps their version is reverting it.
            fork = repo.merge_base(destination, published)
            paths = [
                path
                for path in paths
                if not change.after.entry(path) == entry_at(repo, published, path) != entry_at(repo, fork, path)
            ]
    return paths


def _destination_tip(change: Change) -> str | None:
    """The tip of the branch that the change will be merged into: its target, or else the default branch."""
    if change.target_tip and change.target not in (None, change.branch):
        return change.target_tip
    if change.push.default_branch:
        return change.policy_commit
    with suggest_fetching_all_branches(change.repo):
        return branch_tip(change.repo, default_branch(change.repo))


def _forbidden_in(history: Sequence[WrittenFile], classifier: Classifier) -> dict[str, str]:
    """Maps each forbidden path that the commits write to the oldest such commit, oldest first."""
    added_in: dict[str, str] = {}
    for path, entry, commit in history if classifier.policy.forbidden else ():
        if commit and classifier.is_forbidden(path, is_link=not entry.is_file):
            added_in.setdefault(path, commit)
    return added_in
