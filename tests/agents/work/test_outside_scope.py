"""An agent hears right after a command that changed files outside its scope."""

import time

import pytest

from tests.agents.support import FILES, shell
from tests.support import PROGRAM


@pytest.fixture(params=["task", "role"])
def agent(agent, request):
    repo = agent.repo
    if request.param == "role":
        repo.commit(FILES)
        repo.git("switch", "-c", "agent/docs/one")
    repo.write({"src/old.py": "the user's\n"})
    if request.param == "task":
        repo.forge_ok("task", "start", "guide", "--scope", "docs")
    return agent


def test_it_hears_once_and_the_fix_works(agent):
    [finding] = agent.run("echo formatted >> docs/guide.md; echo formatted >> src/app.py")
    assert (finding.code, finding.path) == ("path-out-of-scope", "src/app.py")
    assert agent.run("echo more >> docs/guide.md") == []
    assert agent.type(finding.remedy.command.replace("forge-hooks", PROGRAM)) == []
    assert (agent.repo.read("src/app.py"), agent.repo.read("src/old.py")) == ("app = 1\n", "the user's\n")


def test_the_fix_for_a_formatted_draft_brings_the_draft_back(agent):
    [finding] = agent.run("echo formatted >> src/old.py")
    assert agent.type(finding.remedy.command.replace("forge-hooks", PROGRAM)) == []
    assert agent.repo.read("src/old.py") == "the user's\n"


def test_a_new_file_the_users_edit_and_a_merge_are_not_reported(agent):
    assert agent.run("echo x > out.txt") == []
    agent.repo.write({"src/app.py": "the user's too\n"})
    time.sleep(0.02)  # The file system's clock is coarse.
    assert agent.run("true") == []
    shell(agent.repo, "git restore src/app.py; git worktree add -q -b side ../side; cd ../side; echo 2 > src/app.py")
    shell(agent.repo, "git -C ../side commit -qam side")
    assert agent.run("git merge -q --no-ff --no-commit side") == []


def test_stashing_the_users_draft_and_taking_it_back_is_no_change(agent):
    assert agent.run("git stash -q; git stash pop -q") == []
