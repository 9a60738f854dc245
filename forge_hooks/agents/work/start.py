"""Decides whether a call is the first of its turn. The code that saves work is imported only then."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from forge_hooks.agents.adapters.protocol import Adapter, Call
from forge_hooks.agents.work.record import RecordFile
from forge_hooks.agents.work_trees import watched_work_trees
from forge_hooks.errors import ForgeError
from forge_hooks.git.locate import WorkTreeLocation

if TYPE_CHECKING:
    from forge_hooks.git.status import PendingStatus


@contextmanager
def saving_work(event: Adapter, call: Call) -> Iterator[dict[WorkTreeLocation, "PendingStatus"]]:
    """Git lists the work while the block runs, and it is saved afterwards."""
    due = []
    for location in watched_work_trees(event.all_folders):
        file = RecordFile(location, event.session)
        record = file.load()
        record = record if record and event.is_in_turn(record.turn) else None
        if not (record and record.is_fresh):
            from forge_hooks.git.status import PendingStatus

            with suppress(OSError, ForgeError):
                due.append((file, PendingStatus(location), record))
    try:
        yield {file.location: pending for file, pending, _ in due}
    finally:
        for file, pending, record in due:
            from forge_hooks.agents.work.saving import save_at_start

            save_at_start(file, pending, record, event.turn, summary(call))


def summary(call: Call) -> str:
    from forge_hooks.agents.work.saving import summary_of

    return summary_of(call.script, call.folder) if call.script else "an edit"
