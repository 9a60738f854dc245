"""Goes through the installs of a script, each with what the commands before it have done."""

import os
import re
import time
from collections.abc import Iterable, Iterator

from forge_hooks.agents.actions import Action, Write
from forge_hooks.agents.adapters.protocol import Adapter
from forge_hooks.agents.installs import after
from forge_hooks.agents.installs.pending import PendingInstall
from forge_hooks.agents.installs.specs import NotKnownYetError
from forge_hooks.agents.installs.wanted import Earlier
from forge_hooks.agents.work_trees import uses_forge_hooks, work_trees_of
from forge_hooks.change import GitSnapshot
from forge_hooks.codes.registry import NOT_VERIFIED
from forge_hooks.dependencies.commands.model import InstallCommand
from forge_hooks.findings import Finding, Fix, Report
from forge_hooks.git.repository import Repository
from forge_hooks.policy.lookup import committed_policy

_SETS_A_SOURCE = r"(?i)registry\S*[ =]\S|index-url|ependencies|goproxy=|://"


def check_installs(event: Adapter, actions: Iterable[Action]) -> Iterator[Finding]:
    earlier = Earlier(set(), set(), set(), writes_script_block="# /// script" in event.call().script)
    started = time.monotonic()
    checked: set[tuple[InstallCommand, int, int]] = set()
    for action in actions:
        if isinstance(action, Write) and not (action.removes or action.restores or action.is_uncertain):
            earlier.written.add(os.path.realpath(action.file))
        elif isinstance(action, InstallCommand) and action.mode != "configure":
            # The same install fetches something else after a write or a new setting. Both sets only grow.
            situation = (action, len(earlier.written), len(earlier.configured))
            if situation not in checked:
                checked.add(situation)
                yield from _check(event, action, earlier, started)
        elif isinstance(action, InstallCommand) and re.search(_SETS_A_SOURCE, " ".join(action.operands)):
            earlier.configured.add(action.program)


def _check(event: Adapter, command: InstallCommand, earlier: Earlier, started: float) -> Iterator[Finding]:
    """Wherever a command runs, a policy applies: that of its own repository, or else that of the agent's."""
    around = work_trees_of([command.folder, *event.all_folders])
    if not (location := next(filter(uses_forge_hooks, around), None)):
        return
    repo = Repository.at(location)
    policy, pending = committed_policy(repo), PendingInstall(command, earlier)
    after.watch(event, pending.lockfiles)
    try:
        yield from pending.check(policy, GitSnapshot(repo, repo.head()), started)
    except NotKnownYetError as error:
        from forge_hooks.engine.files import verdict_on

        finding = Finding(NOT_VERIFIED, str(error), remedy=Fix(error.fix))
        yield from verdict_on(Report(findings=(finding,)), policy).errors
