"""The rules on what settings make tools do: protections stay on, and a new automatic command is shown."""

from collections.abc import Iterator, Sequence

from forge_hooks.codes.lockfiles import GUARD_WEAKENED, RUNS_AUTOMATICALLY
from forge_hooks.dependencies.behaviour.changes import BehaviourChange, NewCommand
from forge_hooks.dependencies.behaviour.documents import Document
from forge_hooks.dependencies.behaviour.protections import CHECKSUMS, Exemptions
from forge_hooks.dependencies.behaviour.weakening import Weakening
from forge_hooks.dependencies.display import displayable
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.findings import Finding, Fix
from forge_hooks.gate import Context
from forge_hooks.util.globs import Globs
from forge_hooks.util.snapshot import MemorySnapshot, Snapshot
from forge_hooks.util.text import allow_path_command, count


def check_change(before: Snapshot, after: Snapshot, changed: Sequence[str], context: Context) -> list[Finding]:
    """What a merge takes from one of its parents is not new."""
    return _findings([before, *context.earlier], after, changed, context, is_audit=False)


def check_files(files: Snapshot, settings: Sequence[str], context: Context) -> list[Finding]:
    """An audit cannot tell a setting that was lowered from one that a project always had, so it mostly warns."""
    return _findings([MemorySnapshot({})], files, settings, context, is_audit=True)


def _findings(
    parents: list[Snapshot], after: Snapshot, changed: Sequence[str], context: Context, *, is_audit: bool
) -> list[Finding]:
    is_ignored = Globs(context.policy.lockfiles.ignore, ignore_case=context.ignore_case).matches
    files = LockfileSet(after, is_ignored)
    change, *others = (BehaviourChange(LockfileSet(parent, is_ignored), files, changed) for parent in parents)
    findings: list[Finding] = []
    # A command that a project has long had gives its reader nothing to act on.
    if not is_audit:
        findings += [*map(_unreadable, change.unreadable()), *_command_findings(_new_to_all(change, others))]
    for each in change.weakenings:
        if not each.is_for_one_package and all(_has_too(other, each) for other in others):
            is_error = not is_audit or (each.rule.what == CHECKSUMS and each.is_off)
            findings.append(_weakened(each, is_error=is_error, in_sample=change.is_sample(each.path)))
    if not findings:
        return []
    from forge_hooks.lockfiles.trust import Exceptions

    exceptions = Exceptions(context.policy.lockfiles.exceptions, context.ignore_case)
    return [finding for finding in findings if not exceptions.excuses_setting(finding)]


def _has_too(change: BehaviourChange, weakening: Weakening) -> bool:
    return any((each.rule, each.path) == (weakening.rule, weakening.path) for each in change.weakenings)


def _new_to_all(change: BehaviourChange, others: list[BehaviourChange]) -> list[NewCommand]:
    commands = change.commands
    for other in others if commands else ():
        new = {(each.document.file.path, each.command.identity) for each in other.commands}
        commands = [each for each in commands if (each.document.file.path, each.command.identity) in new]
    return commands


def _weakened(weakening: Weakening, *, is_error: bool, in_sample: bool) -> Finding:
    from forge_hooks.lockfiles.messages import exception_end

    setting, old, new = weakening.setting, displayable(weakening.old), displayable(weakening.new)
    if isinstance(weakening.rule, Exemptions):
        cause, advice = f"{setting} covers every package", "name only the packages that need it"
    elif weakening.why_unread:
        cause, advice = (
            f"{setting} can no longer be read, since {displayable(weakening.why_unread)}",
            "correct the file",
        )
    elif weakening.line is None:
        cause, advice = f"{setting} is no longer set to {old}", "put the setting back"
    elif old:
        cause, advice = f"{setting} goes from {old} to {new}", f"set it back to {old}"
    else:
        cause, advice = f"{setting} is set to {new}", "remove the setting"
    command = allow_path_command(weakening.path, GUARD_WEAKENED, "why it is safe", exception_end())
    return Finding(
        code=GUARD_WEAKENED,
        severity="error" if is_error else "warning",
        message=f"{cause}, which {'turns off' if weakening.is_off else 'weakens'} {weakening.rule.what}",
        remedy=Fix(advice, exception=command),
        path=weakening.path,
        line=weakening.line,
        package=setting,
        in_sample=in_sample,
    )


def _command_findings(commands: list[NewCommand]) -> Iterator[Finding]:
    """A file that is all code gets one finding, with its first new line."""
    by_file: dict[object, list[NewCommand]] = {}
    for number, each in enumerate(commands):
        by_file.setdefault(each.document.file.path if each.document.kind.syntax == "text" else number, []).append(each)
    for first, *rest in by_file.values():
        file, name = first.document.file, displayable(first.command.name)
        more = f" (and {count(len(rest), 'more line')}, which `forge-hooks deps` lists)" if rest else ""
        yield Finding(
            code=RUNS_AUTOMATICALLY,
            severity="warning",
            message=f"{name} {'now ' if first.is_altered else ''}runs automatically: {first.shown}{more}",
            remedy=Fix("read it, and any file that it starts, before you open or install this version"),
            path=file.path,
            line=file.line_of(first.command.at),
        )


def _unreadable(document: Document) -> Finding:
    """Editors make the best of a broken file, so its commands may run all the same."""
    file, error = document.file, document.file.unreadable
    assert error
    return Finding(
        code=RUNS_AUTOMATICALLY,
        severity="warning",
        message=f"what {file.path} runs automatically is not known, since {displayable(error.cause)}",
        remedy=Fix("correct the file, or read it yourself"),
        path=file.path,
        line=file.line_of(error.at),
    )
