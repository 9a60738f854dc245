"""Finds the command that a wrapper such as `env`, `xargs`, `sh -c` or `uv run` would start."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from forge_hooks.agents.actions import UNKNOWN, file_in
from forge_hooks.agents.shell.invocation import Invocation, Snippet
from forge_hooks.agents.shell.known_output import find_results

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)\+?=(.*)", re.DOTALL)

SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish")
_UV_OPTIONS = "-p -w --python --with --from --project --directory --group --extra --package --env-file --index"

# Programs that are followed by a command, each with its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("builtin", "busybox", "command", "nohup", "setsid", "winpty", "bunx", "pnpx", "cross-env"), ""),
    "corepack": "",
    "env": "-u -C -S --unset --chdir --split-string",
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "doas": "-u -C",
    "exec": "-a",
    "time": "-f -o --format --output",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "timeout": "-k -s --kill-after --signal",
    "flock": "-w -E --timeout",
    "xargs": "-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter",
    "watch": "-n --interval",
    "uvx": _UV_OPTIONS,
    "npx": "-p --package",
}
_WITH_ONE_OPERAND = ("timeout", "flock")
# Package managers that start a command with `run`, `exec` or `dlx`, with their options that take a value.
_RUNNERS = {
    **dict.fromkeys(("poetry", "pdm", "hatch", "pipenv", "pixi", "rye", "pnpm", "npm", "yarn", "bun", "bundle"), ""),
    **dict.fromkeys(("conda", "mamba", "micromamba"), "-n -p --name --prefix"),
    "uv": _UV_OPTIONS,
    "pipx": "--spec --python",
}
# Package managers' commands that have the name of a shell tool.
_OWN_COMMANDS = ("install", "rm", "ln", "unlink")


def commands_run_by(call: Invocation) -> Iterator[Invocation | Snippet]:
    program = call.program
    if program in SHELLS:
        arguments = call.arguments("-o -O --rcfile", in_order=True)
        if arguments.has("-c") and arguments.operands:
            yield Snippet(arguments.operands[0], call, arguments.operands[2:])
        elif not arguments.operands or arguments.has("-s"):
            yield Snippet(call.stdin, call, arguments.operands)
    elif program == "eval":
        yield Snippet(" ".join(call.words[1:]), call)
    elif program in _WRAPPERS:
        yield from _wrapped(call)
    elif program in _RUNNERS:
        words = call.arguments(_RUNNERS[program], in_order=True).operands
        words = words[1:] if words[:2] == ["tool", "run"] else words
        if words and words[0] in ("run", "exec", "dlx", "x"):
            yield call._replace(words=call._replace(words=words).arguments(_RUNNERS[program], in_order=True).operands)
        elif program in ("yarn", "pnpm", "bun") and words and words[0] not in _OWN_COMMANDS:
            # These three also run a package's program without `run`.
            yield call._replace(words=words)
    elif re.fullmatch(r"(?:python|pypy)[\d.]*|py", program) or (program == UNKNOWN and "pip" in call.words[2:3]):
        yield from _python_module(call)
    elif program == "php" and (words := call.arguments("-d -c", in_order=True).operands) and "composer" in words[0]:
        yield call._replace(words=words)
    elif program == "find":
        starts = (index + 1 for index, word in enumerate(call.words) if word in ("-exec", "-execdir", "-ok"))
        for start in starts:
            words = list(takewhile(lambda word: word not in (";", "+"), call.words[start:]))
            yield from _once_for_each(call, words, "{}", find_results(call))


def with_assignments(call: Invocation, words: Sequence[str]) -> Invocation:
    """The command that follows any `NAME=value` words, with those variables in its environment."""
    assigned = [(match[1], match[2]) for match in takewhile(bool, map(ASSIGNMENT.fullmatch, words)) if match]
    environment = {**call.environment, **dict(assigned)} if assigned else call.environment
    return call._replace(words=words[len(assigned) :], environment=environment)


def _wrapped(call: Invocation) -> Iterator[Invocation | Snippet]:
    program = call.program
    arguments = call.arguments(_WRAPPERS[program], in_order=True)
    words = arguments.operands[1:] if program in _WITH_ONE_OPERAND else arguments.operands
    if program == "command" and arguments.has("-v", "-V"):
        return
    if program == "xargs":
        if placeholder := next(iter(arguments.values("-I")), "{}" if arguments.has("-i") else ""):
            yield from _once_for_each(call, words, placeholder, call.stdin.splitlines())
            return
        words = [*(words or ["echo"]), *(call.stdin.split() or [UNKNOWN])]
    if program == "env":
        words = words[1:] if words[:1] == ["-"] else words
        for folder in arguments.values("-C", "--chdir"):
            call = call._replace(folder=file_in(call.folder, folder))
        for text in arguments.values("-S", "--split-string"):
            yield Snippet(" ".join([text, *words]), call)
    yield with_assignments(call, words)


def _once_for_each(call: Invocation, words: list[str], placeholder: str, values: list[str]) -> Iterator[Invocation]:
    for value in values or [UNKNOWN]:
        yield call._replace(words=[word.replace(placeholder, value) for word in words], stdin="")


def _python_module(call: Invocation) -> Iterator[Invocation]:
    """Treats `python -m pre_commit` as the program `pre-commit`."""
    for end in range(2, min(len(call.words), 10) + 1):
        arguments = call._replace(words=call.words[:end]).arguments("-m -c -W -X", in_order=True)
        if arguments.operands or arguments.has("-c"):
            return
        if any(modules := arguments.values("-m")):
            words = [modules[0].partition(".")[0].replace("_", "-"), *call.words[end:]]
            # That is pip's own way to name the Python to install for.
            yield call._replace(words=words, environment={"PIP_PYTHON": call.words[0], **call.environment})
            return
