"""What a merge would give, without touching a ref, the index or the work tree."""

from collections import Counter
from io import BytesIO
from itertools import groupby, pairwise
from pathlib import Path

from forge_hooks.git.history import first_parent_fork_point
from forge_hooks.git.objects import FileChange, TreeEntry, decode_name
from forge_hooks.git.repository import Repository
from forge_hooks.git.trees import diff, entry_at, write_commit

BINARY_TEST_BYTES = 8000
"""Git takes a file for binary if it has a NUL byte within this many bytes of its start."""

# Text is merged outside the repository and with these, so that nobody's merge drivers, filters or hooks take part.
_SETTINGS = "merge.default=text", "core.attributesFile=absent", "core.hooksPath=absent", "core.fsmonitor="


def merge_text(ancestor: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """The clean merge, or None for a conflict. Two different edits of a binary file always conflict."""
    if ancestor in (ours, theirs) or ours == theirs:
        return theirs if ours == ancestor else ours
    if any(b"\0" in content[:BINARY_TEST_BYTES] for content in (ancestor, ours, theirs)):
        return None
    sections = _sections(ancestor, ours, theirs)
    if any(_is_rewritten_twice(*section) for section in sections):
        return None
    if sections and all(old in (one, other) for old, one, other in sections):
        return b"".join(line for old, one, other in sections for line in (other if one == old else one))
    return _merge_with_git(ancestor, ours, theirs)


def _sections(*contents: bytes) -> list[tuple[list[bytes], ...]]:
    """The versions side by side, cut at each line that all have once. Empty if git might not pair those lines."""
    versions = [BytesIO(content).readlines() for content in contents]
    once = set.intersection(*({line for line, count in Counter(lines).items() if count == 1} for lines in versions))
    separators = [[line for line in lines if line in once] for lines in versions]
    if not separators[0] == separators[1] == separators[2]:
        return []
    ancestor, *sides = (_split_before(once, lines) for lines in versions)
    repeatable = set(versions[0]) - once
    if any(_may_look_moved(ancestor, side, repeatable) for side in sides):
        return []
    return list(zip(ancestor, *sides, strict=True))


def _may_look_moved(ancestor: list[list[bytes]], side: list[list[bytes]], repeatable: set[bytes]) -> bool:
    """Whether an edited section has a run of the ancestor's lines that is as long as some stretch between edits.

    The histogram diff pairs the longest run first, and would then take that stretch for deleted and added elsewhere.
    """
    stretches, longest_run = [0], 0
    for number, (old, new) in enumerate(zip(ancestor, side, strict=True)):
        if old == new:
            stretches[-1] += len(old)
            continue
        stretches[-1] += number > 0  # The line at which the section was cut.
        stretches.append(0)
        runs = (len(list(run)) for is_old, run in groupby(new, repeatable.__contains__) if is_old)
        longest_run = max(longest_run, max(runs, default=0))
    return any(0 < stretch <= longest_run for stretch in stretches)


def _is_rewritten_twice(ancestor: list[bytes], ours: list[bytes], theirs: list[bytes]) -> bool:
    """A certain conflict. An audit meets thousands of these, too many to start git for each."""
    if ancestor in (ours, theirs) or ours == theirs:
        return False
    starts_alike = ancestor[:1] == ours[:1] == theirs[:1]
    replaced = ancestor[1:] if starts_alike else ancestor
    return bool(replaced) and set(replaced).isdisjoint((*ours, *theirs))


def _split_before(separators: set[bytes], lines: list[bytes]) -> list[list[bytes]]:
    positions = [0, *(position for position, line in enumerate(lines) if line in separators), len(lines)]
    return [lines[start:end] for start, end in pairwise(positions)]


def _merge_with_git(ancestor: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Here the diff algorithm decides. Git merges with the histogram diff, which libgit2 lacks."""
    from tempfile import TemporaryDirectory

    from forge_hooks.git.backends.binding import pygit2
    from forge_hooks.git.process import Git, command_error

    options = [word for setting in _SETTINGS for word in ("-c", setting)]
    with TemporaryDirectory() as folder:
        scratch = pygit2.init_repository(folder)
        trees = []
        for content in (ancestor, theirs, ours):  # Git wants to find ours in the index.
            scratch.index.add(pygit2.IndexEntry("file", scratch.create_blob(content), pygit2.enums.FileMode.BLOB))
            trees.append(str(scratch.index.write_tree()))
        scratch.index.write()
        ancestor_tree, their_tree, our_tree = trees
        # `merge-tree` would need git 2.38, and `merge-file` 2.44.
        command = "merge-recursive", "--histogram", ancestor_tree, "--", our_tree, their_tree
        result = Git(Path(folder), from_env=False).try_run(*options, *command)
        if result.returncode not in (0, 1):
            raise command_error(result)
        scratch.index.read()
        return None if result.returncode else scratch[scratch.index["file"].id].read_raw()


def trial_merge(repo: Repository, target: str, source: str) -> str | None:
    """The merge commit. None after a conflict, for unrelated histories, or with a git older than 2.38."""
    if first_parent_fork_point(repo, source, [target]) == target:
        return source
    result = repo.git.try_run("merge-tree", "--write-tree", "--no-messages", target, source)
    if result.returncode:
        return None
    repo.refresh()
    return write_commit(repo, decode_name(result.stdout).strip(), (target, source), "Trial merge")


def changes_from_other_merge_bases(repo: Repository, base: str, head: str, destination: str) -> list[FileChange]:
    """What the other merge bases of `head` and `destination` add to `base`, which is one of them.

    After criss-cross merges there are several, each with part of what the two branches share.
    """
    shared: dict[str, TreeEntry | None] = {}
    for other in _other_merge_bases(repo, base, head, destination):
        for path, old, new in diff(repo, repo.merge_base(base, other), other):
            ours = shared.get(path, entry_at(repo, base, path))
            if ours == old:
                shared[path] = new
            elif ours != new and is_clean_merge(repo, entry_at(repo, head, path), old, ours, new):
                shared[path] = entry_at(repo, head, path)
            elif ours != new:
                shared[path] = entry_at(repo, destination, path)
    return [FileChange(path, entry_at(repo, base, path), entry) for path, entry in shared.items()]


def _other_merge_bases(repo: Repository, base: str, head: str, destination: str) -> list[str]:
    if base in (head, destination):
        return []
    only_in_head = set(repo.commits(head, [destination]))
    bases = [base]
    while next_base := next((commit for commit in repo.commits(head, bases) if commit not in only_in_head), None):
        bases.append(next_base)
    return bases[1:]


def is_clean_merge(repo: Repository, result: TreeEntry | None, *sides: TreeEntry | None) -> bool:
    """Whether `result` is the conflict-free merge of `sides`: the ancestor, ours and theirs."""

    files = [entry for entry in (result, *sides) if entry and entry.is_file]
    if len(files) != 4 or len({entry.mode for entry in files}) != 1:
        return False
    merged, ancestor, ours, theirs = (repo.read(entry.id) for entry in files)
    return merge_text(ancestor, ours, theirs) == merged
