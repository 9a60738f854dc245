"""The failures that end a command, each with its exit code."""

import errno

from forge_hooks.codes.general import CANNOT_CHECK, INTERNAL_ERROR, POLICY_INVALID, USAGE
from forge_hooks.codes.model import Code

UPGRADE_FIX = "upgrade forge-hooks from the git URL or folder that it was installed from: pip install --upgrade git+URL"
INSTALL_GIT_FIX = "install git, or add its folder to PATH"
DISK_FULL_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_FIXES = {
    **dict.fromkeys(DISK_FULL_ERRORS, "make room on that disk, and run the command again"),
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), "run it as a user who has access there"),
}


class ForgeError(Exception):
    """An expected failure: `message` names the cause and `fix` the way out."""

    exit_code = 3
    code = CANNOT_CHECK

    def __init__(
        self,
        message: str,
        fix: str | None = None,
        *,
        code: Code | None = None,
        path: str | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix
        self.code = code or self.code
        self.path = path
        self.line = line


class UsageError(ForgeError):
    """The command was called wrongly."""

    exit_code = 2
    code = USAGE


class PolicyError(UsageError):
    """The policy that applies to the change is invalid."""

    code = POLICY_INVALID


class CannotCheckError(ForgeError):
    """Something that the result depends on could not be read. This is never a pass."""


def as_forge_error(error: Exception, fix_for_a_bug: str) -> ForgeError:
    """Convert any exception to an error that has a message and an exit code."""
    if isinstance(error, ForgeError):
        return error
    if isinstance(error, OSError):
        return CannotCheckError(cause_of(error), _FIXES.get(error.errno or 0))
    if isinstance(error, MemoryError):
        return CannotCheckError("there is not enough memory for this input")
    message = f"a bug in forge-hooks itself: {type(error).__name__}: {error}"
    return CannotCheckError(message, fix_for_a_bug, code=INTERNAL_ERROR)


def cause_of(error: OSError) -> str:
    """The system's message and the file's name, without the error number."""
    return f"{error.strerror}: {error.filename}" if error.filename else str(error)
