"""Pinned commits, against a real Gitea with a fork, a pull request and a moved tag."""

from tests.gitea import PASSWORD, USER
from tests.registry.git_server import workflow
from tests.support import Repo


def test_a_forks_commit_and_a_moved_tag_are_refused(gitea, repo, tmp_path):
    def commit(text):
        tool.commit({"action.yml": text})
        return (tool.path / ".git/refs/heads/main").read_text().strip()

    def check(name, pinned, **env):
        repo.stage(workflow(f"{gitea.url}/{USER}/{name}", pinned))
        return repo.check("--staged", "--verify", env={"XDG_CACHE_HOME": str(tmp_path / "cache"), **env})

    tool = Repo.create(tmp_path / "tool")
    old, new, _ = map(commit, ("old", "new", "tip"))
    for name in ("tool", "private-tool"):
        gitea.api("POST", "/user/repos", name=name, private=name != "tool")
        tool.git("push", gitea.clone_url(name), "main", f"{old}:refs/tags/v1", f"{new}:refs/tags/v2")
    gitea.add_user("stranger")
    gitea.api("POST", f"/repos/{USER}/tool/forks", "stranger", name="tool")
    forked = commit("forked")
    tool.git("push", gitea.clone_url("tool", "stranger"), "main:refs/heads/fix")
    gitea.api("POST", f"/repos/{USER}/tool/pulls", "stranger", head="stranger:fix", base="main", title="Fix")
    policy = f'version = 1\n[lockfiles]\nallow = ["{gitea.url}/{USER}/"]\n'
    repo.commit({"forge-hooks.toml": policy} | workflow(f"{gitea.url}/{USER}/tool", old))

    assert check("tool", new).code == 0
    # The parent serves the fork's commit to whoever asks for it.
    Repo.create(tmp_path / "runner").git("fetch", f"{gitea.url}/{USER}/tool", forked)
    result = check("tool", forked)
    assert result.codes() == {"commit-not-in-repository"} and "a fork's" in result.out
    tool.git("push", "--force", gitea.clone_url("tool"), f"{forked}:refs/tags/v2")
    result = check("tool", forked)
    assert result.codes() == {"commit-not-in-repository"} and "a tag may have been moved" in result.out

    result = check("private-tool", new)
    assert result.code == 0 and "git has no login for it" in result.out
    helper = f"'credential.helper=!echo username={USER}; echo password={PASSWORD}; :'"
    result = check("private-tool", new, GIT_CONFIG_PARAMETERS=helper)
    assert result.code == 0 and "not-verified" not in result.out
