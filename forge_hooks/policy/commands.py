"""The git commands that land an edit of the policy, for fixes."""

from forge_hooks.git.branches import default_remote
from forge_hooks.git.repository import Repository
from forge_hooks.policy.model import POLICY_FILE
from forge_hooks.util.text import pathspec, quote

_FILE = pathspec(POLICY_FILE)
COMMIT_STAGED_POLICY = "git commit -m 'Set the forge-hooks policy'"

COMMIT_POLICY = f"git add {_FILE} && {COMMIT_STAGED_POLICY} {_FILE}"
APPROVE_AND_COMMIT_POLICY = f"git add {_FILE} && forge-hooks review approve --staged && {COMMIT_STAGED_POLICY}"


def push_policy_branch(repo: Repository) -> str:
    """The command that puts the work tree's policy where someone else can approve it."""
    branch, remote = f"policy-{str(repo.head())[:7]}", quote(default_remote(repo) or "origin")
    return f"git switch -c {branch} && {COMMIT_POLICY} && git push {remote} HEAD"
