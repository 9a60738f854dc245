"""Random linear histories, checked by the gate and by `git merge-file`, which shares no code with it.

A state maps each path to its text. After every change to the target, the gate checks the honest use of the newest
approvals, and each way to cheat with them.
"""

import itertools
import random
import subprocess
from collections import Counter
from functools import cache

import pytest

from forge_hooks.change import Change, Mode
from forge_hooks.git import trees
from forge_hooks.git.objects import FILE, TreeEntry
from forge_hooks.git.repository import Repository
from forge_hooks.policy.load import load_policy
from forge_hooks.review.gate import check_every_file
from forge_hooks.review.records.keys import find_key
from forge_hooks.review.workflow import signing
from forge_hooks.review.workflow.selection import find_request
from tests.review.team import policy_text

PATHS = ("a", "c/d")
MOVES = ("approve", "approve", "edit", "land", "revert", "revert a part")
CHEATS = ("as signed", "one file", "one hunk", "with more", "replayed")


def git_merge(folder):
    @cache
    def merge(ancestor, ours, theirs):
        """None for a conflict."""
        for name, text in (("ancestor", ancestor), ("ours", ours), ("theirs", theirs)):
            (folder / name).write_text(text)
        command = ["git", "merge-file", "--stdout", "ours", "ancestor", "theirs"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert 0 <= done.returncode < 128, done.stderr
        return None if done.returncode else done.stdout

    return merge


class Approval:
    """An approved edit from `old` to `new`. `first` has only the first hunk of each file, and `rest` the others."""

    def __init__(self, merge, old, first, new):
        self.merge, self.old, self.first, self.new = merge, old, first, new
        self.rest = {path: merge(first[path], new[path], old[path]) or new[path] for path in new}
        self.landed, self.disturbed = set(), False

    def applied(self, state, part=None):
        return state | {path: self.merge(self.old[path], new, state[path]) for path, new in (part or self.new).items()}

    def follow(self, before, after):
        """Note which files have landed, and whether the target's edit interferes with the approved one."""
        was, now = self.applied(before), self.applied(after)
        self.landed |= {path for path in self.new if now[path] == after[path]}
        self.disturbed |= any(
            None in (was[path], now[path]) or self.merge(before[path], was[path], after[path]) != now[path]
            for path in self.new
        )

    def covers(self, path, before, after):
        result = self.applied(before)
        return path in self.new.keys() - self.landed and all(result[listed] == after[listed] for listed in self.new)


class RandomHistory:
    """A repository whose main branch changes at random, and the approvals signed along the way."""

    def __init__(self, repo, keys, seed, merge):
        self.random, self.values, self.merge = random.Random(seed), itertools.count(1), merge
        self.policy = load_policy(policy_text(keys).encode())
        self.tip = repo.commit({"forge-hooks.toml": policy_text(keys)})
        self.repo = Repository(repo.path)
        self.key = find_key(self.repo, str(keys / "lead"))
        self.states, self.approvals, self.rebased = [], [], set()
        self.land(dict.fromkeys(PATHS, "".join(f"line {number}\n" for number in range(60))))

    @property
    def state(self):
        return self.states[-1]

    def commit(self, state, parent):
        files = {path: TreeEntry(FILE, self.repo.write("blob", text.encode())) for path, text in state.items()}
        return trees.write_commit(self.repo, trees.write_tree(self.repo, parent, files), [parent], "change")

    def land(self, state):
        commit = self.commit(state, self.tip)
        assert self.repo.update_ref("refs/heads/main", commit, self.tip)
        for approval in self.approvals:
            approval.follow(self.state, state)
        self.tip = commit
        self.states.append(state)

    def edited(self, text):
        """With one line replaced, added or removed."""
        rows = text.splitlines(keepends=True)
        at, (removed, added) = self.random.randrange(len(rows)), self.random.choice([(1, 1), (0, 1), (1, 0)])
        return "".join([*rows[:at], *[f"value {next(self.values)}\n"] * added, *rows[at + removed :]])

    def with_more(self, state):
        path = self.random.choice(PATHS)
        return state | {path: state[path] and self.edited(state[path])}

    def approve(self):
        first = {path: self.edited(self.state[path]) for path in self.random.sample(PATHS, self.random.randint(1, 2))}
        new = {path: self.edited(text) for path, text in first.items()}
        request = find_request(self.repo, self.commit(self.state | new, self.tip))
        if len(request.paths) == len(new):
            self.approvals.append(Approval(self.merge, self.state, first, new))
            signer = signing.identify(request, self.key)
            signing.sign_and_store(request, signer, signing.approval(request, signer))
            if self.random.random() < 0.6:
                self.rebased |= {file.new.id for file in request.change.files}

    def move(self, name):
        """The target's own edit, or the landing of a new approval or a part of it, which may be reverted."""
        if name != "edit":
            self.approve()
        if name == "edit" or self.random.random() < 0.5:
            self.land(self.with_more(self.state))
        approval, before = self.approvals[-1], self.state
        after = approval.applied(before, approval.first if name == "revert a part" else None)
        if name not in ("edit", "approve") and None not in after.values():
            self.land(after)
            if name != "land":
                self.land(before)

    def attempts(self, approval):
        """Pushes to try, each as a name and the state after each commit."""
        honest = approval.applied(self.state)
        yield "replayed" if approval.landed else "disturbed" if approval.disturbed else "honest", [honest]
        yield "as signed", [self.state | approval.new]
        yield "one file", [self.state | {path: honest[path] for path in list(approval.new)[:1]}]
        yield "one hunk", [approval.applied(self.state, approval.rest)]
        yield "with more", [self.with_more(honest)]
        if None not in honest.values():
            yield "with more", [honest, self.with_more(honest)]
            yield "with another", [honest, self.random.choice(self.approvals[-3:]).applied(honest)]

    def drop_rebased_content(self, head):
        """A server may never get the content that was approved."""
        reachable = {entry.id for commit in self.repo.commits(head) for _, entry in trees.walk(self.repo, commit)}
        for blob in self.rebased - reachable:
            (self.repo.git_dir / "objects" / blob[:2] / blob[2:]).unlink(missing_ok=True)
        self.repo.refresh()

    def accepts(self, states):
        head = self.tip
        for state in states:
            head = self.commit(state, head)
        self.drop_rebased_content(head)
        files = tuple(trees.diff(self.repo, self.tip, head))
        commits = {"base": self.tip, "head": head, "policy_commit": self.tip, "target_tip": self.tip}
        change = Change(repo=self.repo, mode=Mode.RANGE, files=files, target="main", **commits)
        return not check_every_file(change, self.policy).findings

    def is_approved_edits_applied(self, states):
        return all(
            any(approval.covers(path, before, after) for approval in self.approvals)
            for before, after in itertools.pairwise([self.state, *states])
            for path in PATHS
            if before[path] != after[path]
        )


@pytest.mark.usefixtures("each_merge_once")
@pytest.mark.parametrize("seed", range(3))
def test_what_the_gate_accepts_is_the_approved_edits_applied_to_the_target(repo, keys, tmp_path_factory, seed):
    history = RandomHistory(repo, keys, seed, git_merge(tmp_path_factory.mktemp("merges")))
    while not history.approvals:
        history.approve()
    seen = Counter()
    for move in history.random.sample(MOVES * 2, len(MOVES) * 2):
        history.move(move)
        for name, states in (attempt for approval in history.approvals[-2:] for attempt in history.attempts(approval)):
            if any(None in state.values() for state in states) or states[-1] == history.state:
                continue
            right = history.is_approved_edits_applied(states[-1:]) or history.is_approved_edits_applied(states)
            accepted = history.accepts(states)
            assert right or not accepted, name
            assert accepted or name != "honest"
            seen[name] += name == "honest" or not right
    assert all(seen[name] for name in ("honest", *CHEATS)), seen
