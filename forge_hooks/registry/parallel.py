"""Runs requests side by side, and stops waiting for those that take too long."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue
from typing import TypeVar

from forge_hooks.util import terminal

T = TypeVar("T")

MAX_THREADS = 32
_STALL_SECONDS = 90.0


def run_all(jobs: Sequence[Callable[[], T]], threads: int, give_up_at: float | None) -> list[T | None]:
    """Each job's result, or None if it had not ended by `give_up_at`, or when no job had ended for a long time.

    A thread pool will not do: Python waits for its threads at exit, and a name lookup can block one for ever.
    """
    waiting = deque(enumerate(jobs))
    ended: SimpleQueue[tuple[int, T] | BaseException] = SimpleQueue()

    def work() -> None:
        while True:
            try:
                number, job = waiting.popleft()
            except IndexError:
                return
            try:
                ended.put((number, job()))
            except BaseException as error:
                ended.put(error)

    results: list[T | None] = [None] * len(jobs)
    try:
        for _ in range(min(threads, len(jobs))):
            threading.Thread(target=work, daemon=True).start()
        for done in range(len(jobs)):
            terminal.set_progress(f"asking registries, {done} of {len(jobs)}")
            seconds = _STALL_SECONDS if give_up_at is None else max(0, give_up_at - time.monotonic())
            try:
                outcome = ended.get(timeout=seconds)
            except Empty:
                break
            if isinstance(outcome, BaseException):
                raise outcome
            number, result = outcome
            results[number] = result
    finally:
        waiting.clear()
        terminal.set_progress(None)
    return results
