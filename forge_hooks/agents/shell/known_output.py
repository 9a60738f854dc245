"""What a few commands would print, where a script uses that as a path or as another command's input."""

import os
from itertools import pairwise, takewhile

from forge_hooks.agents.actions import UNKNOWN, file_in
from forge_hooks.agents.shell.invocation import Invocation
from forge_hooks.git.locate import locate
from forge_hooks.policy.agents import AGENT_FOLDERS

_LINE_FILTERS = ("grep", "egrep", "sort", "uniq", "head", "tail", "tr")
_SEARCH_OPTIONS = "-e -f -g -t -m -A -B -C --include --exclude --exclude-dir --glob --type --regexp"
# With any other test, such as `-mtime`, `!` or `-prune`, a file of the right name may still not match.
_NAME_ONLY_TESTS = ("-name", "-iname", "-type", "-o", "-print", "-print0")
_FOLDERS_WITH_GUARDED_FILES = (".", "hooks", ".git/hooks", *AGENT_FOLDERS)


def output_of(call: Invocation) -> str:
    """It ends in UNKNOWN if the command may print more than this."""
    program, words = call.program, call.words[1:]
    if program in ("echo", "printf"):
        skipped = words[:1] if words and (words[0] in ("-n", "-e") or (program == "printf" and "%" in words[0])) else ()
        return ("\n" if program == "printf" else " ").join(words[len(skipped) :]).replace("\\n", "\n") + "\n"
    if program == "cat" and not words:
        return call.stdin or UNKNOWN
    if program == "pwd":
        return call.folder.as_posix()
    if len(words) == 1 and program in ("realpath", "dirname"):
        return os.path.dirname(words[0]) or "." if program == "dirname" else os.path.join(call.folder, words[0])
    if words and (program == "which" or (program == "command" and words[0] == "-v")):
        return words[-1]
    if program == "git" and words and words[0] == "rev-parse":
        return _rev_parse(call)
    return "\n".join([*_listed_files(call), UNKNOWN])


def find_results(call: Invocation) -> list[str]:
    """Paths and wildcards for the files that a `find` would match. No folder is searched."""
    words = [word for word in call.words[1:] if word not in ("-L", "-H", "-P")]
    starts = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words))
    tests = list(takewhile(lambda word: not word.startswith(("-exec", "-ok", "-delete")), words[len(starts) :]))
    names = [name for test, name in pairwise(tests) if test in ("-name", "-iname")]
    by_name_only = all(test in _NAME_ONLY_TESTS for test in tests if test.startswith(("-", "!"))) and "d" not in tests
    results = []
    for start in starts or ["."]:
        if not names or not os.path.isdir(file_in(call.folder, start)):
            results += _contents(call, start)
        for name in names:
            results.append(f"{start}/{UNKNOWN}{os.path.splitext(name)[1]}")
            patterns = (f"{start}/{folder}/{name}" for folder in _FOLDERS_WITH_GUARDED_FILES if by_name_only)
            results += (pattern for pattern in patterns if _matches_a_file(call, pattern))
    return results


def _listed_files(call: Invocation) -> list[str]:
    if call.program == "find":
        return find_results(call)
    if call.program == "ls":
        names = call.arguments().operands or ["."]
        # For a folder, `ls` prints names without the folder, which mean nothing unless it is the current one.
        paths = (name for name in names if name == "." or not os.path.isdir(file_in(call.folder, name)))
        return [path for name in paths for path in _contents(call, name)]
    if call.program in ("grep", "rg") and (arguments := call.arguments(_SEARCH_OPTIONS)).has("-l"):
        searched = arguments.operands if arguments.has("-e", "-f") else arguments.operands[1:]
        return [path for name in searched if "*" not in name for path in _contents(call, name)]
    return call.stdin.splitlines() if call.program in _LINE_FILTERS else []


def _contents(call: Invocation, name: str) -> list[str]:
    """A file itself, or a stand-in for the files below a folder."""
    path = file_in(call.folder, name)
    if not os.path.isdir(path):
        return [name]
    return [f"{name}/*" if path.as_posix().endswith(AGENT_FOLDERS) else f"{name}/{UNKNOWN}"]


def _matches_a_file(call: Invocation, pattern: str) -> bool:
    import glob

    return "\0" not in pattern and any(glob.iglob(os.path.expanduser(pattern), root_dir=call.folder))


def _rev_parse(call: Invocation) -> str:
    words = [word for word in call.words[2:] if not word.startswith("--path-format")]
    location = locate(call.folder) if words and os.path.isdir(call.folder) else None
    if location is None:
        return UNKNOWN
    paths = {
        "--show-toplevel": location.work_dir,
        "--git-dir": location.git_dir,
        "--absolute-git-dir": location.git_dir,
        "--git-common-dir": location.common_dir,
        "--git-path": location.common_dir / words[-1],
    }
    return str(paths.get(words[0], UNKNOWN))
