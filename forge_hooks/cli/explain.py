"""`forge-hooks explain`: says what a code means."""

import argparse
import textwrap

from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import say
from forge_hooks.codes.table import CODES
from forge_hooks.errors import UsageError
from forge_hooks.util.text import closest


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", nargs="?", metavar="CODE", help="as shown in error[CODE]; with none, list them all")
    set_examples(parser, "explain source-not-allowed")


def run(args: argparse.Namespace) -> int:
    if args.code is None:
        width = max(map(len, CODES))
        say(*(f"{name:{width}}  {code.summary}" for name, code in CODES.items()))
        return 0
    code = CODES.get(args.code)
    if code is None:
        nearest = closest(args.code, CODES)
        raise UsageError(f"there is no code {args.code}", f"did you mean: forge-hooks explain {nearest}")
    say(f"{args.code} ({code.gate})")
    for paragraph in (code.summary, code.reason, f"Fix: {code.fix}"):
        say("", *textwrap.wrap(paragraph, 100, break_on_hyphens=False))
    return 0
