"""Which files a command would write: exactly for the common shell tools, and by a general rule for the rest."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

from forge_hooks.agents.actions import UNKNOWN, UnnamedRemoval, Write, file_in, native_path, patch_writes
from forge_hooks.agents.shell.invocation import Invocation, QuotedWord
from forge_hooks.agents.shell.known_output import find_results
from forge_hooks.agents.shell.wrappers import SHELLS
from forge_hooks.git.locate import STATE_FOLDER

_REMOVERS = ("rm", "rmdir", "unlink", "shred", "trash", "trash-put", "rimraf", "remove-item", "del")
_COPIERS = ("cp", "mv", "ln", "install", "rsync", "scp")
_TEXT_PRINTERS = ("echo", "printf", "cat")
_EDITORS = ("tee", "sponge", "truncate", "touch", "vi", "vim", "nvim", "ex", "ed", "nano", "dos2unix", "unix2dos")
# Programs that write only the file named by one of these options.
_OUTPUT_OPTIONS = {"curl": "-o --output", "wget": "-O --output-document", "sort": "-o --output"}
# Programs that write files which the command does not name, each with the options that choose their folder.
_UNPACKERS = {"tar": "-C --directory", "unzip": "-d", "patch": "-d --directory"}
# Programs that only read unless they are given `-i`, each with the letters that take a value in the same word.
_STREAM_EDITORS = {"sed": "iI", "gsed": "iI", "perl": "iIMm", "ruby": "iIrC", "yq": "", "tomlq": ""}
# No other program may be given a guarded file. So a name that is missing here causes a refusal, never a missed write.
_READERS_BY_PURPOSE = {
    "print": "cat bat tac nl head tail less more wc cut paste column fold od hexdump xxd strings base64 uniq tr",
    "search and compare": "grep egrep fgrep rg ag ack diff cmp comm delta colordiff jq json",
    "lint": "jsonlint check-jsonschema yamllint shellcheck codespell",
    "describe": "ls eza exa tree stat file du df lsof lsattr getfacl find fd readlink realpath dirname basename",
    "summarise": "md5sum sha1sum sha256sum sha512sum shasum md5 cksum b2sum cloc tokei zip",
    "shell built-ins": "test [ [[ echo printf true false : source . command which type",
    "show to a person": "man open xdg-open code gh glab",
    "checked by other rules": "forge-hooks pre-commit prek",
    "leave existing files alone": "mkdir",
    "PowerShell": "get-content get-childitem get-item get-filehash select-string test-path resolve-path gc dir "
    "write-output write-host",
}
_READ_ONLY = frozenset(" ".join(_READERS_BY_PURPOSE.values()).split())
# Words with which formatters, linters and other tools are told to leave files unchanged.
_READ_ONLY_MODES = {"--check", "--dry-run", "--diff", "--list-different", "--help", "check", "lint", "validate"}
_WRITING_MODES = {"--write", "--fix", "--apply", "--in-place", "--inplace"}
_MODE_THAT_KEEPS_EXECUTABLE = r"[ugoa]*\+\w+|0?[57][0-7][0-7]"
_STATE_PATH = f".git/{STATE_FOLDER}"
_QUOTED_STATE_PATH = rf"""['"]([\w./-]{{0,256}}{_STATE_PATH}[\w./-]{{0,256}})['"]"""
_MAX_WILDCARD_MATCHES = 2000
_MAX_PATH_ARGUMENT_LENGTH = 1024


def files_named(call: Invocation, words: Iterable[str]) -> Iterator[Path]:
    """The absolute paths, with wildcards expanded. A partly unknown path is kept, since its folder may be guarded."""
    for name in words:
        file = file_in(call.folder, name)
        if not name or name.startswith(UNKNOWN) or "\0" in str(file):
            continue
        matches: list[str] = []
        if set(name) & set("*?[") and not isinstance(name, QuotedWord):
            import glob

            pattern = os.path.expanduser(native_path(name))
            matches += islice(glob.iglob(pattern, root_dir=call.folder), _MAX_WILDCARD_MATCHES)
        yield from [call.folder / match for match in matches] or [file]


def redirection_writes(call: Invocation, targets: Iterable[str]) -> Iterator[Write]:
    """Text that the agent writes out counts as an edit. The output of any other program is probably a log."""
    for file in files_named(call, (target for target in targets if target != "/dev/null")):
        is_edit = call.program in _TEXT_PRINTERS and UNKNOWN not in str(file)
        yield Write(file, "unless-ignored" if is_edit else "if-committed")


def writes_of(call: Invocation) -> Iterator[Write | UnnamedRemoval]:
    """The files that a program would write, or might."""
    program = call.program
    if program in ("apply_patch", "applypatch"):
        yield from patch_writes("\n".join([*call.words[1:], call.stdin]), call.folder)
    elif program in _REMOVERS:
        removed = call.arguments().operands
        yield from removals(call, removed)
        if any(name.startswith(UNKNOWN) for name in removed):
            yield UnnamedRemoval(call.folder)
    elif program in _COPIERS:
        yield from copies(call)
    elif program == "find" and "-delete" in call.words:
        yield from removals(call, find_results(call))
    elif program == "chmod":
        if not any(re.fullmatch(_MODE_THAT_KEEPS_EXECUTABLE, word) for word in call.words):
            arguments = call.arguments()
            # Like a removal, a recursive change reaches every file below a folder.
            yield from (Write(file, "never", arguments.has("-R")) for file in files_named(call, arguments.operands))
    elif (names := _rewritten_files(call)) is not None:
        is_edit = program == "tee" and call.stdin and not call.stdin.endswith(UNKNOWN)
        yield from (Write(file, "unless-ignored" if is_edit else "if-committed") for file in files_named(call, names))
    elif not _only_reads(call):
        yield from _possible_writes(call)
        if options := _UNPACKERS.get(program):
            folders = call.arguments(options).values(*options.split()) or ["."]
            yield from map(unnamed_write, files_named(call, folders))


def unnamed_write(folder: Path) -> Write:
    """Enough to tell in which work tree a command writes. What it wrote is checked afterwards."""
    return Write(folder / UNKNOWN, "never")


def removals(call: Invocation, names: Sequence[str]) -> Iterator[Write]:
    # A wildcard also stands for the files that an earlier command of the script may create.
    files = dict.fromkeys(files_named(call, [*names, *map(QuotedWord, names)]))
    return (Write(file, "if-committed", removes=True) for file in files)


def copies(call: Invocation) -> Iterator[Write]:
    """The writes of `cp`, `mv`, `ln` and the like, whose last operand is the destination."""
    program, is_rsync = call.program, call.program == "rsync"
    arguments = call.arguments("--exclude --include --filter -e" if is_rsync else "-t -S -m -o -g --target-directory")
    names = [*arguments.operands, *(() if is_rsync else arguments.values("-t", "--target-directory"))]
    if len(names) < 2 or arguments.has("--dry-run") or (is_rsync and arguments.has("-n")):
        return
    if program == "mv":
        yield from removals(call, names[:-1])
    copies_whole_folders = program != "ln" and not arguments.has(
        "--exclude", "--exclude-from", "--filter", "--ignore-existing", "--no-clobber", "-n"
    )
    for destination in files_named(call, names[-1:]):
        is_folder = os.path.isdir(destination) and not arguments.has("-T", "--no-target-directory")
        for name in names[:-1]:
            only_contents = name == "." or name.endswith(("/.", "/") if is_rsync else "/.")
            for source in list(files_named(call, [name])) or [Path(UNKNOWN)]:
                file = destination / source.name if is_folder and not only_contents else destination
                if program == "cp" and arguments.has("-n", "--no-clobber") and os.path.isfile(file):
                    continue
                yield Write(
                    file,
                    "if-committed",
                    is_link=program == "ln" and arguments.has("-s", "--symbolic"),
                    copied_from=source if copies_whole_folders and os.path.isdir(source) else None,
                    copy_of=source if program == "cp" else None,
                )


def _rewritten_files(call: Invocation) -> list[str] | None:
    """The files that an editor or a downloader would write. None if the program is not known to be one."""
    program = call.program
    if program in _EDITORS:
        return call.arguments("-c -s -r -d -t --size --reference" if program not in ("ed", "ex") else "-c").operands
    if program == "dd":
        return [word.removeprefix("of=") for word in call.words if word.startswith("of=")]
    if program == "ssh-keygen" and not call.arguments("-f -C -N -t").has("-l", "-y", "-e", "-F", "-L", "-Y"):
        return call.arguments("-f -C -N -t").values("-f")
    if program == "sd":
        return call.arguments("-f -n").operands[2:]
    if program in _OUTPUT_OPTIONS:
        return call.arguments(_OUTPUT_OPTIONS[program]).values(*_OUTPUT_OPTIONS[program].split())
    if program in ("awk", "gawk", "mawk"):
        arguments = call.arguments("-i -v -F -f")
        return arguments.operands[0 if arguments.has("-f") else 1 :] if "inplace" in arguments.values("-i") else []
    if program in _STREAM_EDITORS:
        arguments = call.arguments("-e -f --expression --file", attached=_STREAM_EDITORS[program])
        if not arguments.has("-i", "--in-place", "--inplace"):
            return []
        return arguments.operands if arguments.has("-e", "-f", "--expression", "--file") else arguments.operands[1:]
    return None


def _only_reads(call: Invocation) -> bool:
    words = set(call.words[1:])
    if call.program == "tar":
        return _tar_only_reads(call)
    if call.program == "unzip":
        return call.arguments().has("-l", "-p", "-t")
    return call.program in _READ_ONLY or bool(words & _READ_ONLY_MODES and not words & _WRITING_MODES)


def _tar_only_reads(call: Invocation) -> bool:
    """Creating or listing an archive, as opposed to extracting one. The first option needs no dash."""
    words = [word if index != 1 or word.startswith("-") else f"-{word}" for index, word in enumerate(call.words)]
    arguments = call._replace(words=words).arguments("-f -C")
    return arguments.has("-c", "-t", "--create", "--list") and not arguments.has("--remove-files")


def _possible_writes(call: Invocation) -> Iterator[Write]:
    """The general rule: an unknown program may write any file that is named in its arguments."""
    # A shell only reads the script that it is given.
    words = call.arguments("-o -O", in_order=True).operands[1:] if call.program in SHELLS else call.words[1:]
    kept = (word for before, word in pairwise(["", *words]) if not _is_excluded(before, word))
    values = (word.partition("=")[2] if "=" in word else word for word in kept)
    names = (name for name in values if not name.startswith("-") and len(name) <= _MAX_PATH_ARGUMENT_LENGTH)
    rewrites = {"--in-place", "--inplace", "--write"} & set(words)
    for file in files_named(call, names):
        yield Write(file, "if-committed") if rewrites else Write(file, "never", is_uncertain=True)
    # The check after a command depends on the state folder, so a path into it counts even inside a program's code.
    code = "\n".join([*call.words, call.stdin])
    in_code = re.findall(_QUOTED_STATE_PATH, code) if _STATE_PATH in code else ()
    yield from (Write(file, "never", is_uncertain=True) for file in files_named(call, in_code))


def _is_excluded(previous_word: str, word: str) -> bool:
    """Whether the word is the value of an option that tells the program to leave a file out."""
    return word.startswith(("--exclude", "--ignore")) or previous_word in ("--exclude", "--ignore", "--ignore-pattern")
