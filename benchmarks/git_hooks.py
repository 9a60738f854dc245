"""The commit and push hooks, against the floor and against a tenth of their own work."""

from functools import cache
from pathlib import Path

from benchmarks.measure import Case, Command, Maker, floor
from benchmarks.repositories import PROGRAM, add_commits, create, run, source_file, stage_edits


@cache
def _commit_hook(files: int) -> Maker:
    @cache
    def make(scratch: Path) -> Command:
        folder = create(scratch / f"commit-{files}", files)
        stage_edits(folder, range(0, files, files // 10))
        return Command([".git/hooks/pre-commit"], folder)

    return make


def _commit_hook_with_shared_policy(scratch: Path) -> Command:
    folder, source = create(scratch / "commit-shared", 100), scratch / "shared-policy"
    run(scratch, "git", "init", "--initial-branch=main", str(source))
    run(source, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", f"{source}.key")
    denied = ", ".join(f'{{ package = "bad-{number}", reason = "malware" }}' for number in range(20))
    (source / "shared.toml").write_text(f'[lockfiles]\ndeny = [{denied}]\n[scope]\nforbidden = ["dumps/**"]\n')
    run(source, PROGRAM, "policy", "sign", "shared.toml", "--key", f"{source}.key")
    run(source, "git", "add", "--all")
    run(source, "git", "commit", "-m", "Sign")
    run(folder, PROGRAM, "policy", "follow", str(source), f"{source}.key.pub")
    run(folder, "git", "add", "forge-hooks.toml", ".forge-hooks")
    run(folder, "git", "commit", "-m", "Follow")
    run(folder, "git", "push")
    stage_edits(folder, range(0, 100, 10))
    return Command([".git/hooks/pre-commit"], folder)


@cache
def _push_hook(commits: int) -> Maker:
    @cache
    def make(scratch: Path) -> Command:
        folder = create(scratch / f"push-{commits}", 10_000)
        add_commits(folder, ({source_file(n * 7919 % 10_000): f"commit = {n}\n"} for n in range(commits)))
        new, old = run(folder, "git", "rev-parse", "main", "origin/main").split()
        refs = f"refs/heads/main {new} refs/heads/main {old}\n"
        return Command([".git/hooks/pre-push", "origin", f"{folder}.git"], folder, refs)

    return make


def _action_upgrade(scratch: Path) -> Command:
    """One of the workflow's 100 steps moves to another commit, so that all of the gate's rules are loaded."""
    folder, path = create(scratch / "workflow", 100), ".github/workflows/ci.yml"
    steps = "".join(f"      - uses: acme/action-{n}@{n:040x} # v1.0.{n}\n        with: {{a: b}}\n" for n in range(100))
    add_commits(folder, [{path: f"on: push\njobs:\n  test:\n    steps:\n{steps}"}])
    run(folder, "git", "checkout", "HEAD", "--", path)
    (folder / path).write_text((folder / path).read_text().replace("0" * 40, "f" * 40))
    run(folder, "git", "add", path)
    return Command([".git/hooks/pre-commit"], folder)


def _search_for_secrets(megabytes: int) -> Maker:
    """Every line of the staged file looks like the start of a key, a token and a password, and none is one."""

    def make(scratch: Path) -> Command:
        folder = create(scratch / f"secrets-{megabytes}", 100)
        line = "-----BEGIN RSA PRIVATE KEY----- ghp_short TOKEN=${TOKEN} https://user:${PASSWORD}@db.example/\n"
        (folder / ".netrc").write_text(line * (megabytes * 1_000_000 // len(line)))
        run(folder, "git", "add", ".netrc")
        return Command([".git/hooks/pre-commit"], folder)

    return make


CASES = [
    Case("Commit hook, 100 files, 10 staged", _commit_hook(100), "floor", floor, 1.15),
    Case("Commit hook, 100,000 files, 10 staged", _commit_hook(100_000), "floor", floor, 1.8),
    Case("Commit hook, one action upgraded in a workflow", _action_upgrade, "floor", floor, 1.4),
    Case("Commit hook, shared policy", _commit_hook_with_shared_policy, "no shared policy", _commit_hook(100), 1.05),
    Case("Push hook, 1,000 commits, forbidden list", _push_hook(1000), "floor", floor, 6),
    Case("Commit hook, 100,000 files", _commit_hook(100_000), "10,000 files", _commit_hook(10_000), 10, 10),
    Case("Push hook, 10,000 commits", _push_hook(10_000), "1,000 commits", _push_hook(1000), 10, 10),
    Case("Commit hook, 10 MB of near-secrets", _search_for_secrets(10), "1 MB", _search_for_secrets(1), 10),
]
