"""The uncommitted work that a command would visibly discard."""

import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, NamedTuple

from forge_hooks.agents.actions import UNKNOWN, GitCall, Write, file_in
from forge_hooks.agents.guarded import files_written_by
from forge_hooks.agents.work_trees import work_trees_around
from forge_hooks.git.objects import decode_name
from forge_hooks.util.arguments import Arguments, split_arguments

FileKind = Literal["tracked", "untracked", "ignored", "nested"]

_EVERY_KIND: tuple[FileKind, ...] = ("tracked", "untracked", "ignored", "nested")
_OPTIONS_WITH_VALUE = "-b -B -c -C -e -s --source --orphan --exclude --conflict --message --pathspec-from-file"


class Discard(NamedTuple):
    """Work of these kinds is lost at or below the targets."""

    targets: tuple[Path, ...]
    """Absolute, with their folders' symlinks resolved. They may have wildcards."""
    kinds: tuple[FileKind, ...] = _EVERY_KIND
    how: Literal["removes", "overwrites", "resets", "stashes", "resets-some", "may-lose"] = "resets"
    """With the last two, the command does not show which files it discards. With the last, it may well be none."""
    unless_revision: str | None = None
    """The word that git reads as a branch or commit if there is one, and else as the target."""

    def removes(self, folder: Path) -> bool:
        return self.how == "removes" and any(map(folder.is_relative_to, self.targets))

    def among(self, root: Path, paths: Sequence[str]) -> Iterator[str]:
        """Those of a work tree's sorted paths that it reaches. A wildcard in a shell makes thousands of discards."""
        for target in self.targets:
            if root.is_relative_to(target):
                yield from paths
            elif target.is_relative_to(root):
                name = decode_name(os.fsencode(target.relative_to(root).as_posix()))
                for first, end in ((name, f"{name}\0"), (f"{name}/", f"{name}0")):  # "0" follows "/".
                    yield from paths[bisect_left(paths, first) : bisect_left(paths, end)]
                if self.how not in ("removes", "overwrites") and set(name) & set("*?["):
                    yield from (path for path in paths if fnmatchcase(path, name))


def discard_by_write(write: Write) -> Discard | None:
    if write.is_uncertain or write.scope_applies == "never" or write.keeps_tracked_files:
        return None
    file = files_written_by(write)[-1]
    if UNKNOWN in str(file):
        known = next(folder for folder in file.parents if UNKNOWN not in str(folder))
        return Discard((known,), how="may-lose") if write.removes and known != known.parent else None
    if write.removes:
        return Discard((file,), how="removes") if os.path.lexists(file) else None
    if write.copied_from and os.path.isdir(file):
        return Discard((file,), how="may-lose")
    return Discard((file,), how="overwrites") if os.path.isfile(file) else None


def arguments_of(call: GitCall, with_value: str = _OPTIONS_WITH_VALUE) -> Arguments:
    return split_arguments(call.words[1:], with_value)


def discard_by_git(call: GitCall) -> Discard | None:
    folder = Path(os.path.realpath(call.folder))
    name, arguments = call.words[0], arguments_of(call)
    if not (locations := work_trees_around(folder)) or arguments.has("--dry-run", "--help", "--soft"):
        return None
    root, operands = locations[0].work_dir, arguments.operands
    if name == "checkout" and "--" in call.words:
        operands = list(call.words[call.words.index("--") + 1 :])
    named = tuple(_target(root, folder, word) for word in operands if not word.startswith((":!", ":^", ":(exclude")))
    is_forced = arguments.has("-f", "--force", "--discard-changes")
    discard = None
    if name == "reset" and "--hard" in call.words:
        discard = Discard((root,), ("tracked",))
    elif name == "switch" or (name == "checkout" and "--" not in call.words and is_forced and len(operands) < 2):
        discard = Discard((root,), ("tracked",)) if is_forced else None
    elif name == "checkout" and named and not arguments.has("-b", "-B", "--orphan"):
        revision = operands[0] if len(operands) == 1 and "--" not in call.words else None
        discard = Discard(named, ("tracked",), unless_revision=revision)
    elif name == "restore":
        only_index = arguments.has("-S", "--staged") and not arguments.has("-W", "--worktree")
        discard = Discard(named or (root,), ("tracked",), "resets-some" if only_index else "resets")
    elif name == "checkout-index" and is_forced:
        discard = Discard(named or (folder,), ("tracked",))
    elif name == "clean" and not arguments.has("-n"):
        discard = Discard(named or (folder,), _cleaned_kinds(arguments))
    elif name == "stash":
        discard = _stashed(call, root, folder)
    elif name in ("reset", "read-tree") or arguments.has("--abort", "--skip", "--reverse", "-R"):
        discard = Discard((root,), ("tracked",), "resets-some")
    elif name == "submodule" and is_forced:
        discard = Discard((root,), how="resets-some")
    # Which files these leave out is not worked out.
    if discard and (len(named) < len(operands) or arguments.has("-e", "--exclude") or UNKNOWN in "".join(operands)):
        return Discard((root,), discard.kinds, "resets-some")
    return discard


def branches_reset_by(call: GitCall) -> list[str]:
    """For `git checkout` and `git switch`."""
    return [*arguments_of(call, "-b -B -c -C --force-create").values("-B", "-C", "--force-create")]


def stash_verb(call: GitCall) -> str:
    """Empty for any other command than `git stash`."""
    if call.words[0] != "stash":
        return ""
    return call.words[1] if len(call.words) > 1 and not call.words[1].startswith("-") else "push"


def _stashed(call: GitCall, root: Path, folder: Path) -> Discard | None:
    verb, arguments = stash_verb(call), arguments_of(call, "-m --message")
    if verb not in ("push", "save"):
        return None
    after_verb = arguments.operands[1:] if call.words[1:2] == ("push",) else arguments.operands
    paths = [] if verb == "save" else after_verb
    kinds: tuple[FileKind, ...] = (
        ("tracked", "untracked") if arguments.has("-u", "--include-untracked") else ("tracked",)
    )
    targets = tuple(_target(root, folder, path) for path in paths) or (root,)
    return Discard(targets, _EVERY_KIND[:3] if arguments.has("-a", "--all") else kinds, "stashes")


def _cleaned_kinds(arguments: Arguments) -> tuple[FileKind, ...]:
    if arguments.has("-X"):
        return ("ignored",)
    kinds: tuple[FileKind, ...] = ("untracked", "ignored") if arguments.has("-x") else ("untracked",)
    return (*kinds, "nested") if len(arguments.values("-f", "--force")) > 1 else kinds


def _target(root: Path, folder: Path, pathspec: str) -> Path:
    if pathspec.startswith(":("):
        magic, _, pathspec = pathspec.partition(")")
        folder = root if "top" in magic else folder
    elif pathspec.startswith(":/"):
        folder, pathspec = root, pathspec[2:]
    file = Path(os.path.normpath(file_in(folder, pathspec.replace("\0", ""))))
    return Path(os.path.realpath(file.parent), file.name)
