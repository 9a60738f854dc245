"""A command with its words expanded, and the parsing of those words into options and operands."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from forge_hooks.util.arguments import Arguments, split_arguments


class QuotedWord(str):
    """A word that was quoted, so the shell does not expand wildcards in it."""


class Invocation(NamedTuple):
    """A program that would be started, with its arguments."""

    words: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    """The variables that the script passes to it, by `export` or `NAME=value program`."""
    stdin: str = ""
    """Its input as far as known. It ends in UNKNOWN unless all of it is written out in the script."""

    @property
    def program(self) -> str:
        """In lower case, without a folder, an `@version` or Windows's extension."""
        name = self.words[0] if self.words else ""
        name = name.replace("\\", "/").rpartition("/")[2].partition("@")[0].lower()
        return name[:-4] if name.endswith((".exe", ".cmd")) else name

    def arguments(
        self, with_value: str = "", *, attached: str = "", in_order: bool = False, abbreviated: bool = True
    ) -> Arguments:
        """The words after the program's name."""
        return split_arguments(
            self.words[1:], with_value, attached=attached, in_order=in_order, abbreviated=abbreviated
        )


class Snippet(NamedTuple):
    """A script that a program passes to a shell, as `sh -c` and `git rebase --exec` do."""

    text: str
    caller: Invocation
    arguments: Sequence[str] = ()
    """The script's `$1`, `$2` and so on."""
