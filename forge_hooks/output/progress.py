"""Shows a progress line on the terminal when work takes longer than a second."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from forge_hooks.util import terminal

_DELAY_SECONDS = 1.0
_ERASE_LINE = "\r\x1b[K"


@contextmanager
def progress(activity: str) -> Iterator[None]:
    """Show the activity and the seconds so far on standard error, and erase the line at the end."""
    if not terminal.takes_escape_codes(sys.stderr):
        yield
        return
    import threading

    done = threading.Event()
    ticker = threading.Thread(target=_show_until_done, args=(activity, done.wait), daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()


def _show_until_done(activity: str, is_done_within: Callable[[float], bool]) -> None:
    started, erase, announced = time.monotonic(), "", False
    while not is_done_within(_DELAY_SECONDS):
        if not terminal.is_used_by_child():
            text = terminal.current_progress() or activity
            _show(f"{erase}forge-hooks: {text} ({int(time.monotonic() - started)} s)")
            erase = _ERASE_LINE
        elif erase or not announced:
            # Git may be asking for a passphrase on this line.
            _show("\n" if erase else "forge-hooks: waiting for the remote\n")
            erase, announced = "", True
    _show(erase)


def _show(text: str) -> None:
    with suppress(OSError):
        print(text, end="", file=sys.stderr, flush=True)
