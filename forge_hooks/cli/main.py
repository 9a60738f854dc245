"""The entry point. It imports nothing until it can catch Ctrl-C."""

import sys

_INTERRUPTED = 130


def main(argv: list[str] | None = None) -> int:
    try:
        from forge_hooks.cli.dispatch import dispatch

        return dispatch(sys.argv[1:] if argv is None else list(argv))
    except KeyboardInterrupt:
        print("forge-hooks: interrupted", file=sys.stderr)
        return _INTERRUPTED
