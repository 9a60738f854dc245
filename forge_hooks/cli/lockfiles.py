"""`forge-hooks lockfiles`: audits whole lockfiles, manifests and registry settings, inside or outside a repository."""

import argparse
import os
from pathlib import Path

from forge_hooks.cli.parser import add_allow_option, add_policy_option, add_verify_options, set_examples
from forge_hooks.cli.reporting import add_format_option, print_report
from forge_hooks.dependencies.ecosystems import has_known_format
from forge_hooks.dependencies.links import is_settings_folder
from forge_hooks.engine.files import check_files
from forge_hooks.engine.options import Options
from forge_hooks.findings import Report, combine
from forge_hooks.git.locate import STATE_FOLDER, locate
from forge_hooks.output.progress import progress
from forge_hooks.policy.load import load_named_policy, load_policy_file
from forge_hooks.policy.model import POLICY_FILE, Policy
from forge_hooks.util.snapshot import FolderSnapshot


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="default: every tracked file of a known format")
    add_policy_option(parser)
    add_allow_option(parser)
    add_verify_options(parser)
    add_format_option(parser)
    set_examples(parser, "lockfiles", "lockfiles package-lock.json --allow https://npm.corp.example/")


def run(args: argparse.Namespace) -> int:
    # For named files only the repository's root is needed, so pygit2 is not imported.
    location = locate(Path.cwd())
    root, state_dir = (location.work_dir, location.common_dir / STATE_FOLDER) if location else (Path.cwd(), None)
    policy = load_named_policy(args.policy, state_dir) or load_policy_file(root / POLICY_FILE, state_dir=state_dir)
    options = Options(("lockfiles",), tuple(args.allow), verify=args.verify)
    with progress("reading lockfiles"):
        if args.files:
            report = _audit_named(args.files, root, policy, options)
        elif location:
            report = _audit_tracked(policy, options)
        else:
            report = check_files(FolderSnapshot(root), None, policy, options)
    return print_report(report, args.format)


def _audit_named(files: list[str], root: Path, policy: Policy, options: Options) -> Report:
    """A file outside the repository gets its own root. Otherwise every local path in it would seem to lead outside."""
    paths_by_root: dict[Path, list[str]] = {}
    for name in files:
        file = _resolve_folders(Path(name))
        file_root = root if file.is_relative_to(root) else _root_of(file)
        paths_by_root.setdefault(file_root, []).append(file.relative_to(file_root).as_posix())
    reports = []
    for file_root, paths in paths_by_root.items():
        report = check_files(FolderSnapshot(file_root), paths, policy, options, own_host=_own_host)
        reports.append(report if file_root == root else _with_full_paths(file_root, report))
    return combine("lockfiles", reports)


def _with_full_paths(folder: Path, report: Report) -> Report:
    findings = (each._replace(path=each.path and (folder / each.path).as_posix()) for each in report.findings)
    return report._replace(findings=tuple(findings))


def _resolve_folders(file: Path) -> Path:
    """Resolve symlinks on the way to the file, except in the names by which its format is recognized."""
    if is_settings_folder(file.parent.name):
        return Path(os.path.realpath(file.parent.parent), file.parent.name, file.name)
    return Path(os.path.realpath(file.parent), file.name)


def _root_of(file: Path) -> Path:
    if location := locate(file.parent):
        return location.work_dir
    # Some files, such as .cargo/config.toml, are recognized only with their folders.
    return next((root for root in file.parents if has_known_format(file.relative_to(root).as_posix())), file.parent)


def _own_host() -> str | None:
    from forge_hooks.git.own_host import own_host
    from forge_hooks.git.repository import Repository

    return own_host(Repository()) if locate(Path.cwd()) else None


def _audit_tracked(policy: Policy, options: Options) -> Report:
    from forge_hooks.events.local import tracked_files
    from forge_hooks.git.repository import Repository

    repo = Repository()
    return check_files(tracked_files(repo), None, policy, options, ignore_case=repo.ignore_case, own_host=_own_host)
