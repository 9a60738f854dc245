"""`forge-hooks deps`: lists the packages that a change adds, removes and alters, or all, or finds one."""

import argparse
import sys
from contextlib import closing
from typing import Any

from forge_hooks.cli.parser import add_mode_options, add_verify_options, set_examples
from forge_hooks.cli.reporting import print_findings, say, write
from forge_hooks.dependencies import table
from forge_hooks.engine.dependencies import DependencyListing, list_dependencies, list_packages
from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.findings import DependencyChange
from forge_hooks.git.repository import Repository
from forge_hooks.output.progress import progress
from forge_hooks.util.times import iso_time


def configure(parser: argparse.ArgumentParser) -> None:
    modes = parser.add_mutually_exclusive_group()
    add_mode_options(modes, "staged", "worktree")
    modes.add_argument("--range", metavar="A..B", help="from the merge base of A and B to B")
    modes.add_argument("--all", dest="mode", action="store_const", const="all", help="every package of every file")
    modes.add_argument("--find", metavar="NAME[@VERSION]", help="the branches that have a package, and its history")
    add_verify_options(parser)
    formats = (*_FORMATS, "cyclonedx")
    parser.add_argument("--format", choices=formats, default="text", help="how to list them (default: text)")
    set_examples(
        parser,
        "deps --worktree",
        "deps --range origin/main..HEAD --verify --format markdown",
        "deps --all --format cyclonedx",
        "deps --find left-pad@1.3.1",
    )


def run(args: argparse.Namespace) -> int:
    if args.range is not None:
        args.mode = "range"
    elif args.find is not None:
        args.mode = "find"
    elif not args.mode:
        args.mode = "all" if args.format == "cyclonedx" else "staged"
    if args.verify and args.mode in ("all", "find"):
        raise UsageError(f"--verify is for a change, not for --{args.mode}", "forge-hooks lockfiles --verify")
    if args.mode == "all":
        return _list_all(args.format)
    if args.format == "cyclonedx":
        raise UsageError("a bill of materials lists every package", "forge-hooks deps --all --format cyclonedx")
    if args.mode == "find":
        return _find(args.find, args.format)
    with progress("reading lockfiles"):
        listing = list_dependencies(Repository(), args.mode, args.range, args.verify)
    write(_FORMATS[args.format](listing), sys.stdout)
    print_findings(listing.findings or (), sys.stderr)
    return CannotCheckError.exit_code if listing.diff.unreadable or listing.unreachable else 0


def _list_all(format_name: str) -> int:
    from forge_hooks.output import inventory as render

    with progress("reading lockfiles"):
        inventory = list_packages(repo := Repository())
    if format_name == "cyclonedx":
        write(render.as_cyclonedx(inventory, repo.root.name), sys.stdout)
        say(*render.unreadable_lines(inventory), stream=sys.stderr)
    else:
        renderers = {"text": render.as_text, "json": render.as_json, "markdown": render.as_markdown}
        write(renderers[format_name](inventory), sys.stdout)
    return CannotCheckError.exit_code if inventory.unreadable else 0


def _find(package: str, format_name: str) -> int:
    from forge_hooks.audit.package_history import find_package
    from forge_hooks.dependencies.search import Query
    from forge_hooks.git.revisions import fetch_all_branches_fix
    from forge_hooks.output import package_history as render

    if format_name == "markdown":
        raise UsageError("--find prints text or JSON", "use --format json, or leave --format out")
    query, repo = Query.parse(package), Repository()
    with progress("reading the history"), closing(Repository(plumbing=True)) as objects:
        found = find_package(repo, objects, query)
    write(render.as_json(found) if format_name == "json" else render.as_text(found), sys.stdout)
    if fix := fetch_all_branches_fix(repo):
        say(f"note: {fix}", stream=sys.stderr)
    return CannotCheckError.exit_code if found.unreadable else 0


def _text(listing: DependencyListing) -> str:
    rows = "\n".join(table.lines(listing.diff))
    return (f"{rows}\n\n" if rows else "") + f"forge-hooks: {table.totals(listing.diff)}\n"


def _markdown(listing: DependencyListing) -> str:
    from forge_hooks.output.markdown import dependency_blocks

    return "".join(dependency_blocks(listing.diff))


def _json(listing: DependencyListing) -> str:
    from forge_hooks.output.json import dumps

    changes = [_json_row(change, listing.findings is not None) for change in listing.diff.changes]
    unreadable = [file._asdict() for file in listing.diff.unreadable]
    return dumps({"version": 1, "changes": changes, **({"unreadable": unreadable} if unreadable else {})})


def _json_row(change: DependencyChange, is_verified: bool) -> dict[str, Any]:
    row: dict[str, Any] = {
        "path": change.path,
        "ecosystem": change.ecosystem,
        "package": change.package,
        "kind": change.kind,
        "old": change.old,
        "new": change.new,
        "marks": change.marks,
    }
    if is_verified:
        row["published"] = change.published and iso_time(change.published)
    return row


_FORMATS = {"text": _text, "json": _json, "markdown": _markdown}
