"""The flags that several judging commands share."""

import argparse
from pathlib import Path

from forge_hooks.errors import UsageError
from forge_hooks.findings import GATES
from forge_hooks.policy.load import load_policy_file
from forge_hooks.policy.model import Policy


def add_allow_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow",
        action="append",
        default=[],
        type=source_prefix,
        metavar="URL",
        help="trust this source too, as if it stood in lockfiles.allow (repeatable)",
    )


def add_policy_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", metavar="FILE", help="judge by this policy instead of the repository's")


def add_only_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", type=_gates, default=GATES, metavar="GATE,...", help=f"some of: {', '.join(GATES)}")


def named_policy(file: str | None, state_dir: Path | None) -> Policy | None:
    if file is None:
        return None
    if not Path(file).exists():
        raise UsageError(f"there is no policy file {file}", "check the path given to --policy")
    return load_policy_file(Path(file), file, state_dir)


def source_prefix(text: str) -> str:
    from forge_hooks.addresses import parse_prefix

    try:
        return str(parse_prefix(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"not a usable address: {error}") from error


def _gates(text: str) -> tuple[str, ...]:
    names = tuple(name.strip() for name in text.split(","))
    if unknown := [name for name in names if name not in GATES]:
        raise argparse.ArgumentTypeError(f"there is no gate `{unknown[0]}`; the gates are {', '.join(GATES)}")
    return names
