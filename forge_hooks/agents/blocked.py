"""Notes a blocked call for `task log`."""

import os
from collections.abc import Sequence
from contextlib import suppress

from forge_hooks.agents.adapters.protocol import Adapter
from forge_hooks.agents.work_trees import watched_work_trees
from forge_hooks.errors import ForgeError
from forge_hooks.findings import Finding
from forge_hooks.git.locate import STATE_FOLDER
from forge_hooks.secrets.hiding import hide_secrets
from forge_hooks.tasks import TASK_VARIABLE
from forge_hooks.tasks.records.blocked import BlockedCall, add_blocked_calls
from forge_hooks.tasks.records.store import PassStore, active_pass

_SUMMARY_LENGTH = 300


def log_blocked_call(event: Adapter, reasons: Sequence[Finding]) -> None:
    """Only the first reason is stored, and never the command itself, which may have a secret of any shape."""
    with suppress(OSError, ForgeError):  # The refusal matters more than its record.
        locations = watched_work_trees(event.all_folders)
        if not locations:
            return
        passes = {
            location: active_pass(PassStore(location.git_dir / STATE_FOLDER).open_passes()) for location in locations
        }
        location = next((location for location in locations if passes[location]), locations[0])
        current = passes[location]
        token = os.environ.get(TASK_VARIABLE, "")[:64] or (current.token if current else None)
        call = BlockedCall(token, reasons[0].code, hide_secrets(reasons[0].message)[:_SUMMARY_LENGTH])
        add_blocked_calls(location.common_dir / STATE_FOLDER, [call])
