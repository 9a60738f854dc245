"""`forge-hooks allow`: adds a package source, or an exception for a package or a file, to the policy."""

import argparse
from datetime import date

from forge_hooks.cli.parser import set_examples, source_prefix
from forge_hooks.cli.policy_edits import say_how_to_land
from forge_hooks.cli.reporting import say
from forge_hooks.errors import UsageError
from forge_hooks.git.repository import Repository
from forge_hooks.policy.model import POLICY_FILE, ExceptEntry
from forge_hooks.setup.sources import add_exception, allow_source
from forge_hooks.util.locks import locked_folder


def configure(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("url", nargs="?", type=source_prefix, metavar="URL", help="a URL prefix, or a bare host name")
    what.add_argument(
        "--package", action="append", metavar="NAME[@VERSION]", help="excuse one finding about these packages instead"
    )
    what.add_argument(
        "--path", action="append", metavar="GLOB", help="excuse one finding in these files, named from the root"
    )
    parser.add_argument("--code", metavar="CODE", help="for an exception: the finding's code")
    parser.add_argument("--reason", metavar="TEXT", help="for an exception: why, for whoever reads the policy")
    parser.add_argument("--until", type=_date, metavar="DATE", help="for an exception: the last day that it applies")
    set_examples(
        parser,
        "allow https://npm.corp.example/release/",
        "allow --package left-pad@1.3.1 --code version-too-new --until 2030-01-31 --reason 'security fix'",
        "allow --path 'tests/certs/**' --code secret-found --reason 'made for tests'",
    )


def run(args: argparse.Namespace) -> int:
    if args.url is None:
        return _excuse(args)
    if args.code or args.reason or args.until:
        raise UsageError("--code, --reason and --until go with --package or --path", "forge-hooks allow --help")
    repo = Repository()
    with locked_folder(repo.root):
        added = allow_source(repo, args.url)
    if not added:
        say(f"{POLICY_FILE} already allows {args.url}")
        return 0
    say(*(f"Allowed {url}" + ("" if url == args.url else " (already in use)") for url in added))
    say_how_to_land(repo)
    return 0


def _excuse(args: argparse.Namespace) -> int:
    subjects: list[str] = args.path or args.package
    if not (all(subjects) and args.code and args.reason):
        fix = f"forge-hooks allow {'--path GLOB' if args.path else '--package NAME@VERSION'} --code CODE --reason TEXT"
        raise UsageError("an exception needs a package or a path, the finding's --code and a --reason", fix)
    repo, common = Repository(), ExceptEntry(code=args.code, reason=args.reason, until=args.until)
    is_edited = False
    for subject in subjects:
        if add_exception(repo, common._replace(path=subject) if args.path else _for_package(common, subject)):
            say(f"Excused {args.code} for {subject}" + (f", until {args.until}" if args.until else ""))
            is_edited = True
        else:
            say(f"{POLICY_FILE} already excuses {args.code} for {subject}")
    if is_edited:
        say_how_to_land(repo)
    return 0


def _for_package(exception: ExceptEntry, package: str) -> ExceptEntry:
    # The first character is skipped, since a scoped npm name starts with `@`.
    name, _, version = package[1:].partition("@")
    return exception._replace(package=package[0] + name, version=version or None)


def _date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError("write the date as YYYY-MM-DD") from None
