"""`forge-hooks lockfiles`."""

import argparse
import os
from pathlib import Path

from forge_hooks.cli.options import add_allow_option, add_policy_option
from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import add_format_option, print_report
from forge_hooks.findings import Report
from forge_hooks.git.locate import STATE_FOLDER, locate
from forge_hooks.lockfiles.check import audit
from forge_hooks.output.progress import progress
from forge_hooks.policy.load import load_policy_file, named_policy
from forge_hooks.policy.model import POLICY_FILE
from forge_hooks.snapshot import FolderSnapshot, Snapshot


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="default: every tracked lockfile and registry setting")
    add_policy_option(parser)
    add_allow_option(parser)
    add_format_option(parser)
    set_examples(parser, "lockfiles", "lockfiles package-lock.json --allow https://npm.corp.example/")


def run(args: argparse.Namespace) -> int:
    # Named files need no more of git than the root, which spares the import of pygit2.
    found = locate(Path.cwd())
    root, state_dir = (found.work_dir, found.common_dir / STATE_FOLDER) if found else (Path.cwd(), None)
    policy = named_policy(args.policy, state_dir) or load_policy_file(root / POLICY_FILE, state_dir=state_dir)
    paths = [Path(os.path.relpath(file, root)).as_posix() for file in args.files] or None
    with progress("reading lockfiles"):
        snapshot = _tracked() if found and not paths else FolderSnapshot(root)
        audited = audit(snapshot, paths, policy.allowing(tuple(args.allow)).lockfiles)
    return print_report(Report(mode="lockfiles", findings=tuple(audited.findings), files=audited.files), args.format)


def _tracked() -> Snapshot:
    from forge_hooks.gate import tracked_files
    from forge_hooks.git.repository import Repository

    return tracked_files(Repository())
