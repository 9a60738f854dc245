"""What a code is."""

from typing import Literal, Self


class Code(str):
    """One kind of finding. It is its own name, since that is how policies, JSON and the API know it."""

    gate: str
    summary: str
    """What is wrong."""
    reason: str
    """Why that matters."""
    fix: str
    may_be_warning: bool
    """Whether the policy's `warn` applies. It does not to work that could not be done or checked."""
    may_be_excused: bool
    """Whether its gate's `except` list may name it."""
    points_at: Literal["entry", "hash", "file"]
    """What a finding in a lockfile shows: the entry's line, its hash's line, or no text of the file."""

    def __new__(
        cls,
        name: str,
        gate: str = "general",
        summary: str = "",
        reason: str = "",
        fix: str = "",
        *,
        may_be_warning: bool = True,
        may_be_excused: bool = False,
        points_at: Literal["entry", "hash", "file"] = "entry",
    ) -> Self:
        code = super().__new__(cls, name)
        code.gate, code.summary, code.reason, code.fix = gate, summary, reason, fix
        code.may_be_warning, code.may_be_excused = may_be_warning, may_be_excused
        code.points_at = points_at
        return code
