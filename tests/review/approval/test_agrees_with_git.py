"""An approval counts exactly when `git merge-tree` merges the approved branch cleanly, and only for that result.

The histories are random but seeded. Topic branches and one maintenance branch are merged into main again and again,
while main edits, reverts and changes modes, and one side renames. Each is also squashed, for a clone that never had it.
"""

import itertools
import random
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from forge_hooks.change import Change, Mode
from forge_hooks.git import trees
from forge_hooks.git.objects import EXECUTABLE, FILE, TreeEntry
from forge_hooks.git.repository import Repository
from forge_hooks.policy.load import load_policy
from forge_hooks.review.gate import check_every_file
from forge_hooks.review.records.keys import find_key
from forge_hooks.review.workflow import signing
from forge_hooks.review.workflow.selection import find_request
from tests.review.team import policy_text
from tests.support import Repo

ROUNDS = 30


class Project:
    def __init__(self, repo, keys, seed):
        self.git, self.random, self.numbers = repo, random.Random(seed), itertools.count()
        self.policy = load_policy(policy_text(keys).encode())
        files = {f"{name}.txt": "".join(f"{name} line {number}\n" for number in range(60)) for name in "abc"}
        self.main = self.stable = repo.commit(files | {"forge-hooks.toml": policy_text(keys)})
        self.repo = Repository(repo.path)
        self.key = find_key(self.repo, str(keys / "lead"))

    def commit(self, tree, *parents):
        return trees.write_commit(self.repo, self.repo.tree_of(tree), parents, f"commit {next(self.numbers)}")

    def with_files(self, parent, files):
        return self.commit(trees.write_tree(self.repo, parent, files), parent)

    def land(self, commit):
        assert self.repo.update_ref("refs/heads/main", commit, self.main)
        self.main = commit

    def any_file(self, commit):
        return self.random.choice(sorted(file for file in trees.walk(self.repo, commit) if file[0].endswith(".txt")))

    def edited(self, commit):
        """A child commit in which one file has a new line, in place of up to two old ones."""
        path, entry = self.any_file(commit)
        lines = self.repo.read(entry.id).splitlines(keepends=True)
        at = self.random.randrange(len(lines))
        lines[at : at + self.random.randrange(3)] = [b"value %d\n" % next(self.numbers)]
        return self.with_files(commit, {path: TreeEntry(entry.mode, self.repo.write("blob", b"".join(lines)))})

    def approve(self, commit):
        request = find_request(self.repo, commit)
        signer = signing.identify(request, self.key)
        signing.sign_and_store(request, signer, signing.approval(request, signer))
        return request.change.files

    def move_main(self, approved, may_rename):
        """One random step. `approved` is the changed files of the branch that waits to be merged."""
        before, (path, entry) = self.main, self.any_file(self.main)
        step = self.random.choice(["edit", "edit", "edit", "conflict and revert", "mode", "rename"])
        if step == "conflict and revert" and trees.entry_at(self.repo, before, approved[0].path):
            rewritten = TreeEntry(FILE, self.repo.write("blob", b"rewritten\n"))
            self.land(self.with_files(before, {approved[0].path: rewritten}))
            self.land(self.commit(before, self.main))
        elif step == "mode":
            self.land(self.with_files(before, {path: entry._replace(mode=FILE + EXECUTABLE - entry.mode)}))
        elif step == "rename" and may_rename:
            self.rename(path, entry)
        else:
            self.land(self.edited(before))

    def rename(self, path, entry):
        """In one commit or two, and with none, some or most of the lines rewritten."""
        lines = self.repo.read(entry.id).splitlines(keepends=True)
        kept = len(lines) - self.random.choice([0, 0, 3, 45])
        lines[kept:] = [b"moved line %d\n" % next(self.numbers) for _ in lines[kept:]]
        added = {f"moved/{next(self.numbers)}.txt": entry._replace(id=self.repo.write("blob", b"".join(lines)))}
        for files in self.random.choice([[added | {path: None}], [added, {path: None}], [{path: None}, added]]):
            self.land(self.with_files(self.main, files))

    def renamed(self, commit):
        """A child commit in which one file has another path."""
        path, entry = self.any_file(commit)
        return self.with_files(commit, {path: None, f"renamed/{next(self.numbers)}.txt": entry})

    def merge_tree(self, ours, theirs):
        """The merged tree, and whether the merge was clean."""
        result = self.git.try_git("merge-tree", "--write-tree", "--no-messages", ours, theirs)
        assert result.code in (0, 1), result
        self.repo.refresh()
        return result.out.split()[0], result.code == 0

    def accepts_in_fresh_clone(self, head):
        """The clone has main, the store and `head`, and no branch that was squashed into it."""
        clone = Repo.create(Path(tempfile.mkdtemp(dir=self.git.path.parent)), "--bare")
        self.git.git("push", clone.path, "main", "forge-reviews", f"{head}:refs/heads/squashed")
        return self.accepts(head, repo=Repository(clone.path))

    def accepts(self, head, base=None, repo=None):
        files = tuple(trees.diff(self.repo, base or self.main, head))
        commits = {"base": base or self.main, "head": head, "policy_commit": self.main, "target_tip": self.main}
        change = Change(repo=repo or self.repo, mode=Mode.RANGE, files=files, target="main", **commits)
        return not check_every_file(change, self.policy).findings


@pytest.mark.usefixtures("each_merge_once")
@pytest.mark.parametrize(("seed", "renames"), [(0, None), (1, "main"), (2, "main"), (3, "topic")])
def test_approval_counts_exactly_for_gits_clean_merge(repo, keys, seed, renames):
    if repo.try_git("merge-tree", "--write-tree", "-h").text.count("--write-tree") == 0:
        pytest.skip("needs git 2.38")
    project, seen = Project(repo, keys, seed), Counter()
    for _ in range(ROUNDS):
        is_stable = project.random.random() < 0.6
        branch = project.stable if is_stable else project.main
        for _ in range(project.random.randint(1, 3)):
            branch = project.edited(branch)
        if renames == "topic" and not is_stable:
            branch = project.renamed(branch)
        approved = project.approve(branch)
        for _ in range(project.random.randint(0, 4)):
            project.move_main(approved, renames == "main")

        tree, is_clean = project.merge_tree(project.main, branch)
        merge = project.commit(tree, project.main, branch)
        seen["stable" if is_stable else "topic", is_clean] += 1
        assert project.accepts(merge) == is_clean
        assert project.accepts(project.commit(tree, project.main)) == is_clean, "as a squash"
        assert project.accepts_in_fresh_clone(project.commit(tree, project.main)) == is_clean
        assert project.accepts(branch, project.repo.merge_base(project.main, branch)) == is_clean, "before merging"
        for wrong in (project.edited(merge), branch):
            if project.repo.tree_of(wrong) != tree:
                assert not project.accepts(project.commit(wrong, project.main, branch))

        # A conflict is settled by keeping main as it is, like `git merge -s ours`.
        project.land(merge if is_clean else project.commit(project.main, project.main, branch))
        if is_stable:
            project.stable = branch
    assert seen["stable", True] >= 3 and seen["topic", True] and seen["stable", False] + seen["topic", False], seen
