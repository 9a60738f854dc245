"""Random histories, judged by the gate and by a model that knows nothing of merging.

A file is a row of slots, far enough apart to merge. An edit gives some slots new values that nothing else has.
"""

import itertools
import random

import pytest

from forge_hooks.change import Change
from forge_hooks.git import trees
from forge_hooks.git.objects import FILE, Entry
from forge_hooks.git.repository import Repository
from forge_hooks.policy.load import load_policy
from forge_hooks.review import signing
from forge_hooks.review.check import check_change
from forge_hooks.review.keys import find_key
from forge_hooks.review.subject import find_subject
from tests.review.team import policy_text

PATHS = ("a", "b", "c/d")
SLOTS = [(path, number) for path in PATHS for number in range(5)]


class World:
    def __init__(self, repo, keys, seed):
        self.random, self.values = random.Random(seed), itertools.count(1)
        self.policy = load_policy(policy_text(keys).encode())
        self.tip = repo.commit({"forge-hooks.toml": policy_text(keys)})
        self.repo = Repository(repo.path)
        self.key = find_key(self.repo, str(keys / "lead"))
        self.states, self.approved, self.spent, self.overtaken = [], [], [], []
        self.rebased = set()
        self.land(dict.fromkeys(SLOTS, 0))

    @property
    def state(self):
        return self.states[-1]

    def commit(self, state, parent):
        texts = {p: "".join(f"{n}={state[p, n]}\nbelow {n}\nabove {n + 1}\n" for n in range(5)) for p in PATHS}
        files = {path: Entry(FILE, self.repo.write("blob", text.encode())) for path, text in texts.items()}
        return trees.write_commit(self.repo, trees.write_tree(self.repo, parent, files), [parent], "change")

    def land(self, state):
        commit = self.commit(state, self.tip)
        assert self.repo.update_ref("refs/heads/main", commit, self.tip)
        for edit, _ in self.approved:
            if edit.items() <= state.items():
                self.spent.append(edit)
            elif any(state[slot] != self.state[slot] for slot in edit):
                self.overtaken.append(edit)
        self.tip = commit
        self.states.append(state)

    def new_edit(self):
        return {slot: next(self.values) for slot in self.random.sample(SLOTS, self.random.randint(1, 3))}

    def approve(self):
        edit = self.new_edit()
        self.approved.append((edit, self.state | edit))
        subject = find_subject(self.repo, self.commit(self.state | edit, self.tip))
        signer = signing.identify(subject, self.key)
        signing.sign_and_store(subject, signer, signing.approval(subject, signer))
        if self.random.random() < 0.6:
            self.rebased |= {file.new.id for file in subject.change.files}

    def drop_rebased_content(self, head):
        """A server may never get the content that was approved."""
        held = {entry.id for commit in self.repo.commits(head) for _, entry in trees.walk(self.repo, commit)}
        for blob in self.rebased - held:
            (self.repo.git_dir / "objects" / blob[:2] / blob[2:]).unlink(missing_ok=True)
        self.repo.refresh()

    def attempt(self, state):
        """A next state: an honest one, or one of the ways to cheat."""
        edit, as_signed = self.random.choice(self.approved[-4:])
        honest = state | edit
        return self.random.choice(
            [
                honest,
                honest,
                honest | self.random.choice(self.approved)[0],
                honest | self.new_edit(),
                state | dict([self.random.choice(list(edit.items()))]),
                as_signed,
                self.random.choice(self.states),
            ]
        )

    def accepts(self, states):
        head = self.tip
        for state in states:
            head = self.commit(state, head)
        self.drop_rebased_content(head)
        files = tuple(trees.diff(self.repo, self.tip, head))
        commits = {"base": self.tip, "head": head, "policy_commit": self.tip, "target_tip": self.tip}
        change = Change(repo=self.repo, mode="range", files=files, target="main", **commits)
        return not check_change(change, self.policy)

    def is_approved_edits_applied(self, before, after):
        whole = [edit for edit, _ in self.approved if edit not in self.spent and edit.items() <= after.items()]
        return after == before | {slot: value for edit in whole for slot, value in edit.items()}

    def is_one_live_edit(self, after):
        live = (edit for edit, _ in self.approved if edit not in self.spent and edit not in self.overtaken)
        return any(after == self.state | edit for edit in live)


@pytest.mark.parametrize("seed", range(6))
def test_what_the_gate_accepts_is_the_approved_edits_applied_to_the_target(repo, keys, seed):
    world = World(repo, keys, seed)
    world.approve()
    landed = refused = 0
    for _ in range(90):
        roll = world.random.random()
        if roll < 0.25:
            world.approve()
        elif roll < 0.35:
            world.land(world.state | world.new_edit())
        elif roll < 0.45:
            world.land(world.states[-2:][0])
        else:
            steps = [world.attempt(world.state)]
            if roll > 0.85:
                steps.append(world.attempt(steps[0]))
            if not world.accepts(steps):
                assert not world.is_one_live_edit(steps[-1])
                refused += 1
                continue
            net = world.is_approved_edits_applied(world.state, steps[-1])
            assert net or all(
                itertools.starmap(world.is_approved_edits_applied, itertools.pairwise([world.state, *steps]))
            )
            landed += steps[-1] != world.state
            world.land(steps[-1])
    assert landed >= 3 and refused >= 10
