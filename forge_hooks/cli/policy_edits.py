"""Steps and messages shared by the commands that edit the policy: `init`, `allow` and `reviewer`."""

from forge_hooks.cli.reporting import say
from forge_hooks.events.local import tracked_files
from forge_hooks.git.repository import Repository
from forge_hooks.lockfiles.survey import Source, files_in_use, package_counts, sources_in
from forge_hooks.output.progress import progress
from forge_hooks.policy.commands import APPROVE_AND_COMMIT_POLICY, COMMIT_POLICY, push_policy_branch
from forge_hooks.policy.lookup import last_valid_policy
from forge_hooks.policy.model import POLICY_FILE, LockfilePolicy
from forge_hooks.policy.reviewers import needs_second_maintainer
from forge_hooks.setup.sources import write_starter_policy
from forge_hooks.util.locks import locked_folder
from forge_hooks.util.text import count, pathspec


def start_policy(repo: Repository) -> bool:
    """Write a first policy, and print the sources that it allows. Returns False if there is a policy already."""
    with locked_folder(repo.root):
        if (repo.root / POLICY_FILE).exists():
            return False
        with progress("reading lockfiles"):
            files = files_in_use(tracked_files(repo, untracked=True), LockfilePolicy())
            sources = sources_in(files, LockfilePolicy())
        write_starter_policy(repo.root, sources)
    counts = package_counts(files)
    by_ecosystem = ", ".join(f"{number} {ecosystem}" for ecosystem, number in counts.most_common())
    say(f"Found {count(counts.total(), 'package')}: {by_ecosystem}." if counts else "Found no packages.")
    if sources:
        say("Sources in use:", *map(describe_source, sources))
    say(f"Wrote {POLICY_FILE}.")
    return True


def say_how_to_land(repo: Repository, other_files: tuple[str, ...] = ()) -> None:
    """Print the commands that make an edit to the policy take effect."""

    def say_command(command: str) -> None:
        say("  " + command.replace(pathspec(POLICY_FILE), " ".join(map(pathspec, (POLICY_FILE, *other_files)))))

    policy = last_valid_policy(repo, repo.head()).policy
    if policy.review.maintainers and needs_second_maintainer(policy):
        say("A human maintainer other than its author has to approve this edit, so push it to a branch:")
        say_command(push_policy_branch(repo))
    elif policy.review.maintainers:
        say("A human maintainer has to approve this edit:")
        say_command(APPROVE_AND_COMMIT_POLICY)
    else:
        say("Changes are checked by their base's policy, so commit this alone and push it to the default branch first:")
        say_command(COMMIT_POLICY)


def describe_source(source: Source) -> str:
    status = "not secure, so not allowed" if not source.secure else "public" if source.public else "now allowed"
    use = count(source.packages, "package") if source.packages else "named in settings"
    return f"  {source.prefix}  {use}, {status}"
