"""The `review` subcommands that a trusted job runs with nobody watching: import and upgrades."""

import argparse
import os
import sys
from contextlib import closing

from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import print_findings, say
from forge_hooks.cli.review.common import add_key_option, request_number, run_after_publish
from forge_hooks.cli.review.screen import one_line_each, refuses
from forge_hooks.engine.requests import check_as_a_server_would
from forge_hooks.errors import CannotCheckError, ForgeError, UsageError
from forge_hooks.findings import Finding
from forge_hooks.git.branches import default_branch, tracked_branches
from forge_hooks.git.repository import Repository
from forge_hooks.git.targets import Targets
from forge_hooks.review.records.keys import find_key
from forge_hooks.review.workflow import after_publish, signing
from forge_hooks.review.workflow.own_records import existing_verdict
from forge_hooks.review.workflow.policies import remote_policy
from forge_hooks.review.workflow.remote_changes import fetch_branches, require_remote
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.review.workflow.signing import Signer
from forge_hooks.util.globs import Globs
from forge_hooks.util.text import count

_BOT_BRANCHES = ("renovate/**", "dependabot/**")


def configure_import(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pr", type=request_number, metavar="N", help="the pull request (default: every open one)")
    add_key_option(parser)
    set_examples(parser, "review import --pr 12")


def run_import(args: argparse.Namespace) -> int:
    from forge_hooks.hosting.api import Api
    from forge_hooks.hosting.reviews import open_pull_requests, pull_request
    from forge_hooks.review.workflow.importing import Importer

    repo = Repository()
    remote, key, exit_code = require_remote(repo), find_key(repo, args.key), 0
    with closing(Api(os.environ)) as api:
        fetch_branches(repo, remote)
        policy = remote_policy(repo, remote)
        importer = Importer(repo, remote, policy, signing.signer_among([policy], key, as_host=True), api)
        for pull in [pull_request(api, args.pr)] if args.pr else open_pull_requests(api):
            try:
                outcomes = importer.import_reviews(pull)
            except ForgeError as error:
                exit_code = _report_failure(f"#{pull.number}", error)
                continue
            for result, text in outcomes:
                if result == "failed":
                    exit_code = _report_failure(f"#{pull.number}", CannotCheckError(text))
                else:
                    say(f"#{pull.number}: {text}")
    _publish(repo, remote)
    return exit_code


def configure_upgrades(parser: argparse.ArgumentParser) -> None:
    summary = f"globs of the bot's branches (default: {' '.join(_BOT_BRANCHES)})"
    parser.add_argument("branches", nargs="*", metavar="BRANCH", help=summary)
    add_key_option(parser)
    set_examples(parser, "review upgrades", "review upgrades 'deps/**'")


def run_upgrades(args: argparse.Namespace) -> int:
    repo = Repository()
    remote, key, exit_code = require_remote(repo), find_key(repo, args.key), 0
    changes = fetch_branches(repo, remote)
    policy, branches = remote_policy(repo, remote), Globs(tuple(args.branches or _BOT_BRANCHES))
    signer = signing.signer_among([policy], key)
    if not signer.reviewer.upgrades:
        fix = "give the job a key of its own: forge-hooks reviewer add NAME KEYS_FILE --agent --upgrades"
        raise UsageError(f"{signer.reviewer.name} is not limited to upgrades, so it may not sign unseen", fix)
    default, tips = default_branch(repo), tracked_branches(repo, remote).tips
    targets = Targets(repo, default, policy.is_protected)
    for change in sorted(each for each in changes if branches.matches(str(each.branch))):
        try:
            target = targets.infer(change.commit)
            tip = tips.get(target)
            base = tip and repo.merge_base(tip, change.commit)
            if base not in (None, change.commit):
                request = change.request(repo, policy, target, tip, base, tips.get(default))
                say(*(f"{change.branch}: {line}" for line in _approve_upgrades(request, signer)))
        except ForgeError as error:
            exit_code = _report_failure(str(change.branch), error)
    _publish(repo, remote)
    return exit_code


def _approve_upgrades(request: ReviewRequest, signer: Signer) -> list[str]:
    """Sign the files that are upgrades, if the other gates pass. Returns what to say."""
    why_not = {path: request.review.why_not_counted(signer.reviewer, path) for path in request.review.paths()}
    lines = [f"{path} is left to other reviewers: {why}" for path, why in why_not.items() if why]
    paths = [path for path, why in why_not.items() if not why]
    if not paths or existing_verdict(request, signer.reviewer, paths):
        return lines
    report = check_as_a_server_would(request)
    if problems := one_line_each(filter(refuses, report.findings), with_code=True):
        if report.failure:
            raise CannotCheckError(problems[0])
        return [f"not approved: {problem}" for problem in problems]
    signed = signing.sign_and_store(request, signer, signing.approval(request, signer, paths, "routine upgrade"))
    after_publish.schedule(request)
    return [f"approved {count(len(paths), 'file')} in record {signed.id[:12]}", *lines]


def _report_failure(name: str, error: ForgeError) -> int:
    """One change that cannot be read must not hold up the others."""
    print_findings([Finding.of_error(error)._replace(message=f"{name}: {error.message}")], sys.stderr)
    return CannotCheckError.exit_code


def _publish(repo: Repository, remote: str) -> None:
    """This also sends what an earlier run signed and could not publish."""
    published = signing.publish(repo, remote)
    say(f"Published {count(published.records if published else 0, 'record')} to {remote}.")
    if published and published.records:
        run_after_publish(repo)
