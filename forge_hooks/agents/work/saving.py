"""Saves a work tree's uncommitted work: at a turn's first call, and before a command that visibly discards some."""

import os
import re
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from forge_hooks.agents.work.record import RecordFile, TurnRecord
from forge_hooks.errors import CannotCheckError, ForgeError, as_forge_error
from forge_hooks.git.disk import stamp_of
from forge_hooks.git.locate import WorkTreeLocation
from forge_hooks.git.objects import on_disk
from forge_hooks.git.repository import Repository
from forge_hooks.git.status import PendingStatus, Status
from forge_hooks.policy.lookup import policy_of_head
from forge_hooks.tasks.undo.save import MAX_FILE_BYTES, files_to_save, save_work
from forge_hooks.tasks.undo.states import Work, opened
from forge_hooks.util.text import redact

_MAX_WORDS_SHOWN = 24
_OPERATORS = ("&&", "||", "|", ";", "&", ">", ">>", "--")
_PLAIN_WORD = r"[a-z][a-z0-9_.-]{0,15}"
_OPTION_OR_REVISION = r"-[a-zA-Z]{1,4}|--[a-z][a-z-]{0,24}|HEAD[~^0-9]{0,4}"


def save_at_start(
    file: RecordFile, pending: PendingStatus, earlier: TurnRecord | None, turn: str, command: str
) -> None:
    """`earlier` is this turn's record, if it has one. A failure blocks nothing: the next command may be the repair."""
    record = earlier or TurnRecord(turn, 0, None, [], {}, has_roles=False, discarded=[], in_scope=[], strays={})
    try:
        status, repo = pending.result(), Repository.at(file.location)
        paths = files_to_save(repo.root, status)
        stamps = stamps_of(file.location, [*paths, *status.changed])
        with opened(repo) as states:
            number, work = save_work(states, status, paths, "discard" if record.saved_at else "turn", command)
        if not record.saved_at:
            older = sorted({*work.files, *work.staged, *work.deleted, *work.not_saved})
            stamps = {name: stamps[name] for name in _files(file.location, older) if name in stamps}
            stamps |= _git_stamps(file.location, work) if number else {}
            record = record._replace(state=number, older=older, stamps=stamps, has_roles=_has_roles(repo))
        record = record._replace(saved_at=time.time(), failure="")
    except (OSError, ForgeError) as error:
        record = record if earlier else record._replace(failure=as_forge_error(error, "").message)
    with suppress(OSError):
        file.save(record)


def save_before_discard(
    repo: Repository,
    status: Status,
    paths: Sequence[str],
    at_risk: Collection[str],
    stash: Sequence[Sequence[str]],
    command: str,
) -> None:
    """A failure refuses the command, unless that only discards files which are too large to save anyway."""
    try:
        with opened(repo) as states:
            save_work(states, status, paths, "discard", command, stash=stash)
    except (OSError, ForgeError) as error:
        files = (on_disk(repo.root, path) for path in at_risk)
        if stash or any(not os.path.lexists(file) or file.lstat().st_size <= MAX_FILE_BYTES for file in files):
            cause = as_forge_error(error, "")
            message = f"this command discards uncommitted work, which could not be saved first: {cause.message}"
            raise CannotCheckError(message, cause.fix or "ask the user to run it") from error


def stamps_of(location: WorkTreeLocation, paths: Sequence[str]) -> dict[str, str]:
    return {file: stamp_of(file, follow_links=False) for file in _files(location, paths)}


def summary_of(script: str, folder: Path, removed: Collection[str] = ()) -> str:
    """The command as `undo --list` shows it. Any word may be a secret, so only those of a few plain kinds are kept."""
    words: list[str] = []
    program, position = "", 0
    for word in re.findall(
        r"&&|\|\||[;|&\n]|(?:\"[^\"]*\"|'[^']*'|[^\s;|&])+", script[:2000].partition("<<")[0].strip()
    ):
        word = ";" if word == "\n" else word
        program = program if position else word
        names_program = position == 0 or (position == 1 and program not in ("echo", "printf"))
        is_plain = re.fullmatch(_OPTION_OR_REVISION, word) or (names_program and re.fullmatch(_PLAIN_WORD, word))
        name = word.strip("'\"")
        is_path = name in removed or ("\0" not in name and os.path.lexists(os.path.join(folder, name)))
        shown = word if word in _OPERATORS or is_plain or is_path else "..."
        words += [shown] if shown != "..." or words[-1:] != [shown] else []
        position = 0 if word in _OPERATORS[:5] else position + 1
    return redact(" ".join(words[:_MAX_WORDS_SHOWN]))


def _files(location: WorkTreeLocation, paths: Sequence[str]) -> list[str]:
    return [str(on_disk(location.work_dir, path)) for path in paths]


def _git_stamps(location: WorkTreeLocation, work: Work) -> dict[str, str]:
    """Work that has gone into a commit, the stash or the index can be lost there, with no file changing."""
    files = [location.git_dir / "logs/HEAD", location.common_dir / "logs/refs/stash"]
    files += (folder / "reftable/tables.list" for folder in (location.git_dir, location.common_dir))
    only_staged = any(entry and entry.id != work.files.get(path, (0, ""))[1] for path, entry in work.staged.items())
    files += [location.git_dir / "index"] if only_staged else []
    return {str(file): stamp_of(file) for file in files}


def _has_roles(repo: Repository) -> bool:
    with suppress(ForgeError):  # The other checks report an invalid policy.
        return bool(policy_of_head(repo).policy.scope.roles)
    return False
