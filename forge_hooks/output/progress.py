"""A line on the terminal while work takes longer than a second."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_DELAY = 1.0
_ERASE_LINE = "\r\x1b[K"


@contextmanager
def progress(activity: str) -> Iterator[None]:
    """Show the activity and the seconds so far on standard error, and erase the line at the end."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield
        return
    import threading

    done, started = threading.Event(), time.monotonic()

    def tick() -> None:
        shown = False
        with suppress(OSError):
            while not done.wait(_DELAY):
                seconds = int(time.monotonic() - started)
                print(f"{_ERASE_LINE}forge-hooks: {activity} ({seconds} s)", end="", file=sys.stderr, flush=True)
                shown = True
            if shown:
                print(_ERASE_LINE, end="", file=sys.stderr, flush=True)

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()
