"""The gates need no git program. What does need it says so."""

import os

import pytest

from tests.agents.support import FILES, call, send


@pytest.fixture
def without_git(repo):
    repo.commit(FILES)
    repo.write({"src/app.py": "draft"})
    folders = (folder for folder in os.get_exec_path() if not any(map(os.path.exists, _gits_in(folder))))
    return {"PATH": os.pathsep.join(folders)}


def _gits_in(folder):
    return os.path.join(folder, "git"), os.path.join(folder, "git.exe")


@pytest.mark.parametrize("command", ["doctor", "undo", "undo --list"])
def test_a_command_that_needs_git_says_so(repo, without_git, command):
    result = repo.forge(*command.split(), env=without_git)
    assert result.code != 0 and "git is not on PATH" in result.text and "install git" in result.text


def test_an_agent_is_told_that_its_work_is_not_saved(repo, without_git):
    command = call("Bash", command="./script")
    replies = [
        send(repo, command | {"hook_event_name": name}, env=without_git) for name in ("PreToolUse", "PostToolUse")
    ]
    assert any("git is not on PATH" in reply.text for reply in replies), replies


def test_the_other_commands_work(repo, without_git):
    for command in ("check --worktree", "install", "task start t --scope src", "task finish"):
        repo.forge_ok(*command.split(), env=without_git)
