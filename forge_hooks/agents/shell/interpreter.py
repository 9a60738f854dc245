"""Follows a shell script without running it, and lists what its commands would do. Every branch is followed."""

import itertools
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from pathlib import Path

from forge_hooks.agents.actions import UNKNOWN, Action, RemovalIfUnset, Write, file_in
from forge_hooks.agents.shell.file_commands import redirection_writes, removals, writes_of
from forge_hooks.agents.shell.folders import CurrentFolders
from forge_hooks.agents.shell.git_commands import git_effects, skip_variable_refusals
from forge_hooks.agents.shell.invocation import Invocation, Snippet
from forge_hooks.agents.shell.known_output import output_of
from forge_hooks.agents.shell.syntax import MAX_DEPTH, Command, Part, Script, Word, parse, too_complex
from forge_hooks.agents.shell.tool_commands import tool_effects
from forge_hooks.agents.shell.variables import Variables
from forge_hooks.agents.shell.wrappers import ASSIGNMENT, commands_run_by, with_assignments

_DECLARATIONS = ("export", "declare", "typeset", "readonly", "local")
_BUILTINS = (*_DECLARATIONS, "unset", "for", "read", "set", "cd", "pushd", "popd")
_MAX_STEPS = 40_000
# So that other commands do not load the table of package managers. The group is the name of the row.
PACKAGE_MANAGER = r"(p?np[mx]|yarn|bunx?|pipx?|uvx?|poetry|cargo|go|gem|bundle|composer)(?:[\d.]*|r|pkg|\.cmd|\.phar)"


def script_actions(text: str, folder: Path) -> Iterator[Action]:
    """The number of steps is limited, since an agent runs the command anyway once its hook has timed out."""
    steps = itertools.count()

    def count_step() -> None:
        if next(steps) > _MAX_STEPS:
            raise too_complex()

    for action in _Shell([folder], Variables(count_step), 0, count_step).run(parse(text)):
        count_step()
        yield action


class _Shell:
    """One shell process: its folder, its variables and the output of its last command."""

    def __init__(self, folders: Sequence[Path], variables: Variables, depth: int, count_step: Callable[[], None]):
        self._folders = CurrentFolders(folders)
        self._variables = variables
        self._depth = depth
        self._count_step = count_step
        self._exports_everything = False
        self.output = UNKNOWN

    def run(self, script: Script) -> Iterator[Action]:
        for node in script:
            if isinstance(node, list):
                self.output = yield from self._subshell(node, self._folders.possible)
            else:
                self._folders.enter(node)
                yield from self._for_each_loop_value(node)

    def _subshell(self, script: Script, folders: Sequence[Path]) -> Generator[Action, None, str]:
        """Returns the subshell's output."""
        shell = _Shell(folders, self._variables.copy(), self._depth, self._count_step)
        yield from shell.run(script)
        return shell.output

    def _for_each_loop_value(self, command: Command) -> Iterator[Action]:
        """Follows the command once for each value of the loop variables that it uses."""
        used = {part.text for part in _parts((*command.words, *command.outputs)) if part.kind == "variable"}
        loops = {name: values for name, values in self._variables.loops.items() if name in used}
        folders, piped = self._folders.possible, self.output if command.separator in ("|", "|&") else ""
        # Nested loops advance together, since following every combination would take too long.
        for iteration in range(max(map(len, loops.values()), default=1)):
            self._variables.values.update({name: [values[iteration % len(values)]] for name, values in loops.items()})
            yield from _with_alternatives([list(self._command(command, folder, piped)) for folder in folders])
        # A `cd` in a loop is followed once, or it would go ever deeper.
        words = command.words[len(command.keywords) :]
        if words and (program := self._variables.text(words[0])) in ("cd", "pushd", "popd"):
            operands = Invocation(self._variables.fields(words), folders[0], {}).arguments().operands
            self._folders.change(program, operands, command.separator)

    def _command(self, command: Command, folder: Path, piped: str) -> Iterator[Action]:
        variables = self._variables
        variables.values["PWD"] = [str(folder)]
        all_words = (*command.words, *command.outputs, *command.inputs, command.here_text, *(command.array or ()))
        for part in _parts(all_words):
            if part.script:
                variables.substitutions[id(part)] = (yield from self._subshell(part.script, [folder])).rstrip("\n")
        words = variables.fields(command.words[len(command.keywords) :])
        words = words[3:] if words[:1] == ["function"] else words
        if "case" in command.keywords:
            return
        stdin = variables.text(command.here_text) if command.here_text else piped
        call = with_assignments(Invocation((), folder, variables.environment, stdin), words)
        yield from redirection_writes(call, map(variables.text, command.outputs))
        if not call.words:
            self._assign(words, command.array)
        elif call.program in _BUILTINS:
            yield from self._builtin(call, command.array)
        elif call.words[0] in ("source", ".") and call.words[-1].endswith("bin/activate"):
            variables.assign("VIRTUAL_ENV", [str(file_in(folder, call.words[-1]).parent.parent)])
            variables.exported.add("VIRTUAL_ENV")
        else:
            yield from self._invoke(call, self._depth)
            if "rm" in call.words[:2]:
                yield from self._removals_if_unset(call, command.words)
            # In `a || b`, the output is that of `a` unless it fails.
            if command.separator != "||" or self.output == UNKNOWN:
                self.output = output_of(call)

    def _removals_if_unset(self, call: Invocation, words: Sequence[Word]) -> Iterator[RemovalIfUnset]:
        """Most agents start a new shell for each command, so `$OUT/*` is `/*` although an earlier one set `OUT`."""
        for word in words:
            if unset := self._variables.unset_in(word):
                rest = [part for part in word if part.kind != "variable" or part.text not in unset]
                yield from (RemovalIfUnset(write, unset[0]) for write in removals(call, self._variables.fields([rest])))

    def _assign(self, words: Sequence[str], array: list[Word] | None) -> None:
        """Follows the `NAME=value` words. `array` has the elements of the last one, if it is `NAME=(...)`."""
        variables = self._variables
        for index, word in enumerate(words, 1):
            if match := ASSIGNMENT.fullmatch(word):
                name, value = match.groups()
                earlier = variables.values.get(name, []) if word.startswith(f"{name}+=") else []
                if array is not None and index == len(words):
                    variables.assign(name, [*earlier, *variables.fields(array)])
                else:
                    variables.assign(name, ["".join([*earlier[:1], value])])
                if self._exports_everything:
                    variables.exported.add(name)

    def _builtin(self, call: Invocation, array: list[Word] | None) -> Iterator[Action]:
        variables, program = self._variables, call.program
        arguments = call.arguments("-d -n -p -t -u" if program == "read" else "-o" if program == "set" else "")
        if program in _DECLARATIONS:
            self._assign(arguments.operands, array)
            if (program == "export" and not arguments.has("-n")) or arguments.has("-x"):
                variables.exported.update(word.partition("=")[0] for word in arguments.operands)
                # Some agents run all their commands in one shell, where the variable would reach a later commit.
                yield from skip_variable_refusals(variables.environment, runs_hooks=False)
        elif program == "unset":
            for name in arguments.operands:
                variables.assign(name, [])
        elif program == "for":
            variables.loops.update(dict.fromkeys(call.words[1:2], list(call.words[3:]) or [UNKNOWN]))
        elif program == "read":
            variables.loops.update(dict.fromkeys(arguments.operands[:1], call.stdin.splitlines() or [UNKNOWN]))
        elif program == "set":
            self._exports_everything |= arguments.has("-a") or "allexport" in arguments.values("-o")
            if "--" in call.words:
                variables.assign("@", arguments.operands)

    def _invoke(self, call: Invocation, depth: int) -> Iterator[Action]:
        self._count_step()
        if depth > MAX_DEPTH:
            raise too_complex()
        for effect in _effects(call):
            if isinstance(effect, Snippet):
                yield from self._run_snippet(effect, depth + 1)
            elif isinstance(effect, Invocation):
                yield from self._invoke(effect, depth + 1)
            else:
                yield effect

    def _run_snippet(self, snippet: Snippet, depth: int) -> Iterator[Action]:
        caller = snippet.caller
        variables = self._variables.copy() if caller.program == "eval" else Variables(self._count_step)
        variables.values.update({name: [value] for name, value in caller.environment.items()})
        variables.exported.update(caller.environment)
        if caller.program != "eval":
            variables.assign("@", snippet.arguments)
        return _Shell([caller.folder], variables, depth, self._count_step).run(parse(snippet.text))


def _effects(call: Invocation) -> Iterator[Action | Invocation | Snippet]:
    """What a program does itself, and the commands that it starts."""
    if call.program == "git":
        yield from git_effects(call)
        return
    yield from tool_effects(call)
    if manager := re.fullmatch(PACKAGE_MANAGER, call.program):
        from forge_hooks.dependencies.commands.parsing import install_commands

        yield from install_commands(manager[1], call.words, call.folder, call.environment)
    is_wrapper = False
    for inner in commands_run_by(call):
        is_wrapper = True
        yield inner
    # A wrapper's arguments are the inner command's, which has been checked.
    if not is_wrapper or call.program == "find":
        yield from writes_of(call)


def _parts(words: Iterable[Word]) -> Iterator[Part]:
    """The parts of the words, including those nested in a `${name:-default}`."""
    for word in words:
        for part in word:
            yield part
            yield from _parts([part.operand] if part.operand else ())


def _with_alternatives(actions_by_folder: list[list[Action]]) -> Iterator[Action]:
    """Joins what one command does in each folder that it might run in, and fills in each write's `alternatives`."""
    for counterparts in itertools.zip_longest(*actions_by_folder):
        files = tuple(action.file for action in counterparts if isinstance(action, Write))
        for action in filter(None, counterparts):
            yield action._replace(alternatives=files) if isinstance(action, Write) and len(files) > 1 else action
