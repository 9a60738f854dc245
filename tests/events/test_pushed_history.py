"""Walking a push's history once gives what git gives for each ref."""

import random

import pytest

from forge_hooks.events.git_hooks import pre_push
from forge_hooks.events.push import RefUpdate, build_push
from forge_hooks.events.pushed_refs import PushedHistory
from forge_hooks.git.branches import Branches
from forge_hooks.git.repository import Repository


def commit(repository, parents, time):
    person = f"Test <test@example.org> {time} +0000"
    lines = [f"tree {repository.write('tree', b'')}", *(f"parent {parent}" for parent in parents)]
    return repository.write("commit", "\n".join([*lines, f"author {person}", f"committer {person}", "", "m"]).encode())


@pytest.mark.parametrize("seed", range(8))
def test_random_histories_agree_with_git(repo, seed):
    repository, chance, commits = Repository(repo.path), random.Random(seed), []
    for time in range(1, 31):
        count = min(len(commits), chance.choice([0, 1, 1, 1, 1, 1, 2, 2, 2]))
        commits.append(commit(repository, chance.sample(commits[-6:], count), time))
    default, published, heads = commits[18], chance.sample(commits, 2), chance.sample(commits, 8)
    history, claimed = PushedHistory(repository, heads, default, published), set()
    for head in heads:
        ref = history.claim(head)
        bases = repo.try_git("merge-base", "--all", default, head).out.split()
        assert ref.merge_base in (bases or [None])
        assert len(bases) == 1 or not ref.has_one_base
        new = set(repo.git("rev-list", head, "--not", default, *published).split())
        assert set(ref.new_commits) == new - claimed
        claimed |= new
        built_on = {head, *(parent for each in new for parent in repository.commit(each).parents)} - new
        assert set(ref.published_bases) == built_on & set(repo.git("rev-list", head, "--not", default).split())


def test_wrong_dates_on_the_default_branch_do_not_move_the_fork_point(repo):
    repository = Repository(repo.path)
    fork = default = commit(repository, [commit(repository, [], 1000)], 1001)
    for time in range(20):
        default = commit(repository, [default], time + 1)
    topic = commit(repository, [fork], 1002)
    ref = PushedHistory(repository, [topic], default, []).claim(topic)
    assert (ref.merge_base, ref.new_commits) == (fork, (topic,))


def test_another_branch_excuses_nothing_on_the_default_branch(repo):
    main, legacy, head = repo.commit(), repo.commit(), repo.commit()
    updates = [RefUpdate("refs/heads/main", main, head), RefUpdate("refs/heads/topic", None, head)]
    push = build_push(Repository(repo.path), updates, Branches({"main": main, "legacy": legacy}, (), None))
    details = [(change.base, change.push.new_commits, change.push.published_bases) for change in push.changes]
    assert details == [(main, None, ()), (main, (head,), (legacy,))]


@pytest.mark.parametrize("rewritten", [False, True])
def test_a_branch_that_moved_since_the_last_fetch_counts_as_the_remote_has_it_now(repo, origin, rewritten):
    main, legacy = repo.commit(), repo.commit()
    repo.git("push", "origin", f"{main}:refs/heads/main", "HEAD:legacy")
    moved = origin.git("commit-tree", "-m", "moved", "-p", main if rewritten else legacy, "main^{tree}")
    origin.git("update-ref", "refs/heads/legacy", moved)
    head = repo.commit()
    line = f"HEAD {head} refs/heads/topic {'0' * 40}\n"
    (change,) = pre_push(Repository(repo.path), line.encode(), "origin", None).changes
    assert change.push.new_commits == ((head, legacy) if rewritten else (head,))
