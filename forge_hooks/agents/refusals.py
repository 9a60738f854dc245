"""Builds the findings of an agent's hooks. Most calls have none, so their class is imported only here."""

from typing import TYPE_CHECKING

from forge_hooks.codes.agents import AGENT_COMMAND_REFUSED
from forge_hooks.codes.model import Code

if TYPE_CHECKING:
    from forge_hooks.findings import Finding


def refusal(message: str, fix: str, code: Code = AGENT_COMMAND_REFUSED, path: str | None = None) -> "Finding":
    from forge_hooks.findings import Finding, Fix

    return Finding(code=code, message=message, remedy=Fix(fix), path=path)
