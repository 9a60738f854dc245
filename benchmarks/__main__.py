"""Prints the tables of README.md, and fails if a ratio is past its limit or a row cannot be measured."""

import argparse
import os
import sys
import tempfile
import traceback
from pathlib import Path

from benchmarks import (
    agents,
    audit,
    deps,
    formats,
    git_hooks,
    inbox,
    lockfile_lint,
    osv_scanner,
    registry,
    reviews,
    server_hook,
    tasks,
)
from benchmarks.measure import Case, compare

TABLES = {
    "Hooks": [*git_hooks.CASES, *agents.CASES, *tasks.CASES, *server_hook.CASES],
    "Lockfiles": [*lockfile_lint.CASES, *osv_scanner.CASES, *formats.CASES, *registry.CASES, *deps.CASES],
    "Review": [*reviews.CASES, *inbox.CASES, *audit.CASES],
}
_HEADER = "| Work | Against | Ours, ms | That, ms | Time ratio | Memory ratio |\n|---|---|---|---|---|---|"


def _cell(ratio: float, limit: float | None) -> str:
    if limit is None:
        return f"{ratio:.2f}"
    return f"{ratio:.2f} (limit {limit})" if ratio <= limit else f"**{ratio:.2f} (limit {limit}: missed)**"


def _figures(case: Case, scratch: Path, rounds: int, seconds: float) -> list[str]:
    """The last four cells of a row. What does not hold is in bold."""
    try:
        ours, baseline = compare(case.ours(scratch), case.baseline(scratch), rounds, seconds)
    except Exception:
        traceback.print_exc()
        return ["", "", "**failed**", ""]
    time = _cell(ours.seconds / baseline.seconds, case.time_limit)
    memory = _cell(ours.memory / baseline.memory, case.memory_limit)
    if case.megabyte_limit:
        memory += f"; in MB, {_cell(ours.memory / 1e6, case.megabyte_limit)}"
    return [f"{ours.seconds * 1000:.0f}", f"{baseline.seconds * 1000:.0f}", time, memory]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("only", nargs="*", default=[""], help="run the rows whose work or baseline contains a text")
    parser.add_argument("--rounds", type=int, default=15, help="the most rounds of a row")
    parser.add_argument("--seconds", type=float, default=4, help="the time after which a row starts no more rounds")
    args = parser.parse_args()
    identity = {f"GIT_{who}_{what}": "benchmark" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    # An installed package has its bytecode cached.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

    def is_chosen(case: Case) -> bool:
        return any(text.lower() in f"{case.work} | {case.against}".lower() for text in args.only)

    tables = {title: chosen for title, cases in TABLES.items() if (chosen := list(filter(is_chosen, cases)))}
    if not tables:
        parser.error("no row contains that text")
    holds = True
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(identity, GIT_CONFIG_GLOBAL=str(Path(folder, "gitconfig")))
        for title, cases in tables.items():
            print(f"\n## {title}\n\n{_HEADER}", flush=True)
            for case in cases:
                figures = " | ".join(_figures(case, Path(folder), args.rounds, args.seconds))
                print(f"| {case.work} | {case.against} | {figures} |", flush=True)
                holds = holds and "**" not in figures
    return int(not holds)


sys.exit(main())
