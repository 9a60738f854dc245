"""Runs as a coding agent's hook. An agent goes ahead after a hook that crashes, so every failure ends in a refusal.

The code that prints findings is imported only when there are some, since this runs around every command.
"""

import json
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from forge_hooks.agents.adapters.protocol import Adapter, HookReply
    from forge_hooks.findings import Finding

_ADVICE = {
    "after": "The command has already run; this is about what it left behind.\n",
    "stop": "Fix what you caused. Leave anything that was there before you started, and tell the user about it.\n",
}
_SHOWN_AT_STOP = ("tests-weakened", "check-failed")
"""The only warnings that an agent's hook shows."""


def run_agent_hook(agent: str) -> int:
    try:
        reply = _reply(agent)
        if reply.reason:
            _print_error(reply.reason)
        if reply.output is not None:
            print(json.dumps(reply.output), flush=True)
    except BaseException as error:
        _print_error(f"error[internal-error]: the hook failed: {error!a}\n")
        return 2
    return reply.exit_code


def _reply(agent: str) -> "HookReply":
    from forge_hooks.agents.adapters import adapter_class, read_event
    from forge_hooks.errors import UsageError
    from forge_hooks.util.terminal import is_terminal

    event = adapter_class(agent)({})
    # PowerShell turns exit code 2 into 1, so the installed settings ask for JSON. They use a variable and not a flag,
    # because a teammate's older release would reject a flag.
    by_exit_code = event.REFUSES_BY_EXIT_CODE and os.environ.get("FORGE_HOOKS_REPLY") != "json"
    try:
        if sys.stdin is None or is_terminal(sys.stdin):
            raise UsageError("this hook reads an event from standard input", f"forge-hooks install --agent {agent}")
        event = read_event(agent, sys.stdin.buffer)
        findings = list(dict.fromkeys(_findings(event)))
        errors = [finding for finding in findings if finding.severity == "error"]
        notices = [each for each in findings if each.severity == "warning" and each.code in _SHOWN_AT_STOP]
        if not errors:
            return event.notify(_as_text(notices)) if notices else event.allow()
        if event.stage == "before":
            from forge_hooks.agents.blocked import log_blocked_call

            log_blocked_call(event, errors)
        reason = _as_text([*notices, *errors], _ADVICE.get(event.stage or "", ""))
    except Exception as error:
        reason = _as_text([_failure(error)])
    return event.refuse_by_exit_code(reason) if by_exit_code else event.refuse(reason)


def _findings(event: "Adapter") -> Iterable["Finding"]:
    if event.stage == "before":
        from forge_hooks.agents.before import before_call

        return before_call(event)
    if event.stage == "after":
        from forge_hooks.agents.after import after_call

        return after_call(event)
    if event.stage == "stop":
        from forge_hooks.agents.stop import at_stop

        return at_stop(event)
    return ()


def _failure(error: Exception) -> "Finding":
    from forge_hooks.errors import CannotCheckError, as_forge_error
    from forge_hooks.findings import Finding

    if os.environ.get("FORGE_HOOKS_DEBUG"):
        import traceback

        traceback.print_exc()
    if isinstance(error, OSError | UnicodeError | ImportError):
        error = CannotCheckError(str(error), "forge-hooks doctor")
    return Finding.of_error(as_forge_error(error, "tell the user; FORGE_HOOKS_DEBUG=1 shows the details"))


def _as_text(findings: list["Finding"], advice: str = "") -> str:
    from forge_hooks.output.text import paragraphs

    return paragraphs(findings) + advice if advice else paragraphs(findings).removesuffix("\n")


def _print_error(text: str) -> None:
    from forge_hooks.cli.reporting import write

    if sys.stderr is not None:
        write(text, sys.stderr)
