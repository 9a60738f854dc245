"""`forge-hooks undo`: lists the uncommitted work that the agents' hooks saved, and puts it back."""

import argparse
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import say
from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.git.repository import Repository
from forge_hooks.tasks.undo.put_back import ListedState, Undone, list_states, undo
from forge_hooks.util.paths import from_root
from forge_hooks.util.text import count, join_with_count

_MAX_PATHS_SHOWN = 10
_NONE_SAVED = "No work is saved in this work tree. An agent's hooks save what is uncommitted before its commands."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("state", nargs="?", metavar="ID", help="a saved state (default: the newest that has lost work)")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="put back only these files or folders")
    parser.add_argument("--list", action="store_true", help="show the saved states, newest first, and change nothing")
    set_examples(parser, "undo --list", "undo", "undo 12 src/app.py")


def run(args: argparse.Namespace) -> int:
    repo = Repository()
    words = [*filter(None, [args.state]), *args.paths]
    if args.list:
        if words:
            raise UsageError("--list takes no ID or PATH", "forge-hooks undo --list")
        say(*[line for listed in list_states(repo) for line in _describe(listed)] or [_NONE_SAVED])
        return 0
    number = int(words.pop(0)) if words and words[0].isdecimal() else None
    undone = undo(repo, number, [_from_root(repo.root, word) for word in words])
    if undone is None:
        say("forge-hooks: no saved work is gone or overwritten; `forge-hooks undo --list` shows what is saved")
        return 0
    say(*_summary(undone))
    say(*(f"forge-hooks: {path} was not put back: {why}" for path, why in undone.left.items()), stream=sys.stderr)
    return CannotCheckError.exit_code if undone.left else 0


def _from_root(root: Path, word: str) -> str:
    path = from_root(root, os.path.abspath(word))
    if os.path.isabs(path):
        raise UsageError(f"{word} is outside this work tree", "run it in the work tree that has the file")
    return "" if path == "." else path


def _describe(listed: ListedState) -> Iterator[str]:
    state, work, lost = listed
    files = count(len({*work.files, *work.staged}), "file")
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(state.time))
    yield f"{state.number:3}  {when}  {files}, before: {state.command}"
    if lost:
        yield f"     gone or overwritten: {join_with_count(lost, _MAX_PATHS_SHOWN)}"
    for _, message in work.stash:
        yield f"     stash entry: {message}"
    for reason in dict.fromkeys(work.not_saved.values()):
        paths = [path for path in work.not_saved if work.not_saved[path] == reason]
        yield f"     not saved ({reason}): {join_with_count(paths, _MAX_PATHS_SHOWN)}"


def _summary(undone: Undone) -> Iterator[str]:
    if undone.paths:
        paths = join_with_count(undone.paths, _MAX_PATHS_SHOWN)
        yield f"forge-hooks: put {count(len(undone.paths), 'path')} back from saved state {undone.number} ({paths})"
    for message in undone.stash:
        yield f"forge-hooks: put a stash entry back ({message})"
    if undone.present:
        yield f"What was replaced is saved; to get it back: forge-hooks undo {undone.present}"
