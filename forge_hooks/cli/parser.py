"""The argument parser that every command shares, and the flags that several do."""

import argparse
from functools import partial
from typing import Any, NoReturn

from forge_hooks.engine.gates import ALL_GATES, GATES
from forge_hooks.errors import UsageError

_HELP_WIDTH = 80

_MODES = {
    "staged": "the index against HEAD (the default)",
    "worktree": "the work tree against HEAD, untracked files too",
    "all": "every tracked file, old findings too",
    "ci": "the pull request or push that this CI job runs for",
}


class _StoreOnce(argparse.Action):
    """Refuses a second, different value, with which argparse would silently replace the first."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option: str | None = None) -> None:
        value = self.const if self.nargs == 0 else values
        if option:
            earlier_option, earlier_value = parser.given.setdefault(self.dest, (option, value))
            if earlier_value != value:
                cause = "given twice" if earlier_option == option else f"not allowed with argument {earlier_option}"
                raise argparse.ArgumentError(self, f"{cause}, and only one can apply")
        setattr(namespace, self.dest, value)


class Parser(argparse.ArgumentParser):
    """An option that is given twice applies twice, or is a usage error."""

    def __init__(self, **options: Any) -> None:
        # Without a fixed width, argparse imports shutil and its compression modules, which slows every hook.
        options.setdefault("formatter_class", partial(argparse.RawDescriptionHelpFormatter, width=_HELP_WIDTH))
        # An abbreviation that works today would break when a later release adds a flag.
        super().__init__(allow_abbrev=False, **options)
        self.register("action", None, _StoreOnce)
        self.register("action", "store", _StoreOnce)
        self.register("action", "store_const", partial(_StoreOnce, nargs=0))

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        self.given: dict[str, tuple[str, object]] = {}
        return super().parse_known_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        raise UsageError(message, f"{self.prog} --help")


def add_command(commands: Any, name: str, summary: str, *examples: str) -> argparse.ArgumentParser:
    """`commands` is what `add_subparsers` returned, whose type argparse keeps private."""
    parser: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    if examples:
        set_examples(parser, *examples)
    return parser


def set_examples(parser: argparse.ArgumentParser, *commands: str) -> None:
    """Each command is given without the leading `forge-hooks`."""
    heading = "example:" if len(commands) == 1 else "examples:"
    parser.epilog = "\n".join([heading, *(f"  forge-hooks {command}" for command in commands)])


def add_mode_options(group: Any, *modes: str) -> None:
    """`group` is what `add_mutually_exclusive_group` returned, whose type argparse keeps private."""
    for mode in modes:
        group.add_argument(f"--{mode}", dest="mode", action="store_const", const=mode, help=_MODES[mode])


def add_allow_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow",
        action="append",
        default=[],
        type=source_prefix,
        metavar="URL",
        help="trust this source too, as if it were in lockfiles.allow (repeatable)",
    )


def add_policy_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", metavar="FILE", help="use this policy instead of the repository's")


def add_verify_options(parser: argparse.ArgumentParser) -> None:
    """Sets `verify` to True, False or, with neither flag, None."""
    flags = parser.add_mutually_exclusive_group()
    summary = "ask the registries about the packages, even if the policy does not"
    flags.add_argument("--verify", action="store_const", const=True, help=summary)
    flags.add_argument("--offline", dest="verify", action="store_const", const=False, help="ask no registry")


def add_only_option(parser: argparse.ArgumentParser) -> None:
    summary = f"only these gates: {', '.join(GATES)} (repeatable)"
    parser.add_argument("--only", action=_AddGates, type=_gates, default=ALL_GATES, metavar="GATE,...", help=summary)


class _AddGates(argparse.Action):
    """Repeatable, since pre-commit puts a user's `args` after the `--only` of a single gate's hook."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, gates: Any, option: str | None = None) -> None:
        earlier = () if namespace.only is self.default else namespace.only
        namespace.only = tuple(dict.fromkeys((*earlier, *gates)))


def source_prefix(text: str) -> str:
    from forge_hooks.util.addresses import parse_prefix

    try:
        return str(parse_prefix(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"not a usable address: {error}") from error


def _gates(text: str) -> tuple[str, ...]:
    names = tuple(name.strip() for name in text.split(","))
    if unknown := [name for name in names if name not in GATES]:
        raise argparse.ArgumentTypeError(f"there is no gate `{unknown[0]}`; the gates are {', '.join(GATES)}")
    return names
