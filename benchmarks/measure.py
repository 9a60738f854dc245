"""Times two commands against each other."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

# A child's peak memory starts at its parent's, so a small process starts it rather than this one.
_LAUNCHER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_DUP2, 2, 1)]
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - started, usage.ru_maxrss)
"""


class Command(NamedTuple):
    argv: list[str]
    folder: Path
    stdin: str = ""
    variables: dict[str, str] | None = None
    """Added to the environment."""
    prepare: Callable[[], object] | None = None
    """Called before each run and not timed, for instance to empty a cache."""
    inside: tuple[str, ...] = ()
    """A command, such as `unshare`, that starts this one and is not timed."""


class Cost(NamedTuple):
    seconds: float
    memory: float
    """The peak, in bytes."""


Maker = Callable[[Path], Command]
"""Sets up what a command needs in the scratch folder, which all cases share, and returns the command."""


class Case(NamedTuple):
    """What is measured, against what, and the most that each ratio may be."""

    work: str
    """The name of our command's row in the table."""
    ours: Maker
    against: str
    """The name of the baseline."""
    baseline: Maker
    time_limit: float | None
    memory_limit: float | None = None
    megabyte_limit: int | None = None
    """For our command's own memory, where a ratio would say nothing."""


def floor(scratch: Path) -> Command:
    """The least that any hook that uses pygit2 can cost."""
    return Command([sys.executable, "-c", "import pygit2"], scratch)


def compare(ours: Command, baseline: Command, rounds: int, seconds: float) -> tuple[Cost, Cost]:
    """The median cost of each. They alternate, so that a busy moment hits both. No round starts after `seconds`."""
    deadline = time.monotonic() + seconds
    first, samples = (_cost(ours), _cost(baseline)), []
    while len(samples) < rounds and time.monotonic() < deadline:
        samples.append((_cost(ours), _cost(baseline)))
    # The first round warms the caches, which hardly matters to a run so long that it is the only one.
    samples = samples or [first]
    return _median([pair[0] for pair in samples]), _median([pair[1] for pair in samples])


def _median(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(cost.seconds for cost in costs), statistics.median(cost.memory for cost in costs))


def _cost(command: Command) -> Cost:
    argv = [*command.inside, sys.executable, "-S", "-c", _LAUNCHER, *command.argv]
    if command.prepare:
        command.prepare()
    environment = os.environ | (command.variables or {})
    done = subprocess.run(
        argv, cwd=command.folder, env=environment, input=command.stdin, capture_output=True, text=True, check=True
    )
    code, seconds, memory = done.stdout.split()
    if code != "0":
        raise RuntimeError(f"{' '.join(command.argv)} did not pass, so its time means nothing:\n{done.stderr[-2000:]}")
    return Cost(float(seconds), float(memory) * (1 if sys.platform == "darwin" else 1024))
