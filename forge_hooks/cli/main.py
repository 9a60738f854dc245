"""The entry point. It imports only built-in modules until it can catch Ctrl-C."""

import atexit
import gc
import sys

_INTERRUPTED = 130
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def main(argv: list[str] | None = None) -> int:
    # A hook lives for a moment, and searching its modules for cycles, while they load and at exit, only costs time.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        from forge_hooks.cli.dispatch import dispatch

        return dispatch(sys.argv[1:] if argv is None else list(argv))
    except KeyboardInterrupt:
        print("forge-hooks: interrupted", file=sys.stderr)
        return _INTERRUPTED
