from forge_hooks.change import Change, Mode, PushDetails
from forge_hooks.events.pushed_refs import with_bases
from forge_hooks.git.branches import Branches
from forge_hooks.git.repository import Repository
from forge_hooks.policy.model import Policy


def test_new_protected_branches_get_the_same_bases_together_as_alone(repo):
    root, main = repo.commit(), repo.commit()
    repo.git("switch", "--detach", root)
    shared, release = repo.commit(message="shared"), repo.commit()
    repo.git("switch", "--detach", shared)
    fix = repo.commit(message="fix")
    unrelated = repo.git("commit-tree", "-m", "unrelated", "HEAD^{tree}")
    policy = Policy(review=Policy().review._replace(branches=("main", "release/*")))
    before = Branches({"main": main, "release/1": release, "topic": fix}, (), None)
    common = {"repo": Repository(repo.path), "mode": Mode.PUSH, "base": None, "files": (), "policy_commit": main}

    def bases(*heads):
        push = PushDetails(default_branch="main")
        changes = [Change(head=head, target=f"release/{head}", push=push, **common) for head in heads]
        return [change.base for change in with_bases(changes, before, policy, ())]

    heads = root, fix, unrelated, main
    assert bases(*heads) == [root, shared, None, main] == [bases(head)[0] for head in heads]
