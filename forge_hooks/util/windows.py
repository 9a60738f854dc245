"""The calls to Windows that Python has no function for. Import it only there."""

import ctypes
import msvcrt
import sys
import weakref
from ctypes import wintypes

assert sys.platform == "win32"

CREATE_SUSPENDED = 0x4

_ENABLE_VIRTUAL_TERMINAL_PROCESSING = 0x4
_PROCESS_TERMINATE_SET_QUOTA_AND_RESUME = 0x1 | 0x100 | 0x800

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE


class Job:
    """A process and all that it starts, even after their parents have ended: what a process group is elsewhere."""

    def __init__(self, suspended_pid: int) -> None:
        """Takes a process that has not run yet, so that no child of it is missed, and lets it run."""
        self._handle = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        weakref.finalize(self, _kernel.CloseHandle, self._handle)
        process = wintypes.HANDLE(_kernel.OpenProcess(_PROCESS_TERMINATE_SET_QUOTA_AND_RESUME, False, suspended_pid))
        if not process:
            raise ctypes.WinError(ctypes.get_last_error())
        # A sandbox may forbid the job. The process can still run, and be killed alone.
        _kernel.AssignProcessToJobObject(self._handle, process)
        ctypes.WinDLL("ntdll").NtResumeProcess(process)
        _kernel.CloseHandle(process)

    def kill(self) -> None:
        _kernel.TerminateJobObject(self._handle, 1)


def is_console(descriptor: int) -> bool:
    return _console_mode(descriptor) is not None


def enable_escape_codes(descriptor: int) -> bool:
    """Returns whether the console now takes them. By default, the classic one prints them as text."""
    mode = (_console_mode(descriptor) or 0) | _ENABLE_VIRTUAL_TERMINAL_PROCESSING
    return bool(_kernel.SetConsoleMode(wintypes.HANDLE(msvcrt.get_osfhandle(descriptor)), mode))


def _console_mode(descriptor: int) -> int | None:
    mode = wintypes.DWORD()
    handle = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
    return mode.value if _kernel.GetConsoleMode(handle, ctypes.byref(mode)) else None
