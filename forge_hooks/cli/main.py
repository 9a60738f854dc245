"""The command line's entry point, and the only place that changes settings of the whole process.

It imports only built-in modules until it can catch Ctrl-C.
"""

import atexit
import gc
import io
import os
import sys

_INTERRUPTED = 130
_ALLOCATIONS_BETWEEN_COLLECTIONS = 1_000_000


def main_and_exit() -> None:
    """Run one command and end the process at once. Python would spend some 4 ms more on freeing its memory."""
    exit_code = main()
    atexit._run_exitfuncs()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            sys.exit(exit_code)  # Python's own exit reports the failure.
    os._exit(exit_code)


def main(argv: list[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    # Importing modules and parsing lockfiles create many objects and few cycles, so collecting often only costs time.
    # The collector stays on, so that a long run still frees its garbage. At exit there is no need to collect at all.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        from forge_hooks import git

        git.load_certificates = False
        if sys.platform == "win32":
            _write_as_git_does()
        return _run(sys.argv[1:] if argv is None else list(argv))
    except KeyboardInterrupt:
        print("forge-hooks: interrupted", file=sys.stderr)
        return _INTERRUPTED


def _write_as_git_does() -> None:
    """Windows's Python gives a pipe or file the ANSI code page and CRLF. Agents, Git Bash and CI logs read UTF-8."""
    encoding = None if os.environ.get("PYTHONIOENCODING") else "utf-8"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding=encoding, errors="backslashreplace", newline="\n")


def _run(words: list[str]) -> int:
    # Agents run their hook around every shell command, so it skips the argument parser and its imports.
    # With a closed output stream it goes through `dispatch`, which makes printing safe.
    if len(words) == 2 and words[0] == "hook" and sys.stdout and sys.stderr:
        from forge_hooks.policy.agents import AGENTS

        if words[1] in AGENTS:
            from forge_hooks.cli.agent_hook import run_agent_hook

            return run_agent_hook(words[1])
    from forge_hooks.cli.dispatch import dispatch

    return dispatch(words)
