"""Kills at every step, a full disk, and several agents at once lose nothing."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
from itertools import count

import pytest

from forge_hooks.git.repository import Repository
from forge_hooks.tasks.undo.put_back import list_states, undo
from tests.agents.support import Session, call, shell
from tests.agents.work.support import WIPE, everything
from tests.support import PROGRAM, UNMEASURED, Repo

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and resource limits")

WRITING_CALLS = {"execute", "executemany", "__exit__", "replace", "unlink", "chmod", "symlink", "write", "mkdir"}


def killed_at(step, action):
    """Runs the action in a child that is killed before that call which may write. False if it ended first."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return bool(status)
    steps = count()

    def watch(frame, event, function):
        if event == "c_call" and function.__name__ in WRITING_CALLS and _may_write(function) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.setprofile(watch)
        action()
        os._exit(0)
    finally:
        os._exit(1)


def _may_write(function):
    return not isinstance(function.__self__, str | bytes) and "lock" not in type(function.__self__).__name__.lower()


def copies(repo, tmp_path):
    """A fresh copy for every few steps. KILL_EVERY=1 tries them all."""
    for step in count(0, STRIDE):
        shutil.rmtree(tmp_path / "copy", ignore_errors=True)
        yield step, Repo(shutil.copytree(repo.path, tmp_path / "copy", symlinks=True))


STRIDE = int(os.environ.get("KILL_EVERY", "7"))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_killed_undo_can_be_run_again_and_keeps_what_it_replaced(agent, drafts, tmp_path):
    before = everything(drafts)
    agent.run(f"{WIPE}; echo later > src/app.py")
    for step, copy in copies(drafts, tmp_path):
        was_killed = killed_at(step, lambda: undo(Repository(copy.path), None, []))  # noqa: B023
        undo(Repository(copy.path), None, [])
        assert everything(copy) == before, step
        undo(Repository(copy.path), 2, ["src/app.py"])
        assert copy.read("src/app.py") == "later\n", step
        if not was_killed:
            break
    assert step > 50


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_killed_save_keeps_the_earlier_states_and_the_next_call_saves(agent, drafts, tmp_path):
    drafts.write({"earlier": "earlier"})
    agent.run("rm earlier")
    agent.stop()
    before = everything(drafts)
    for step, copy in copies(drafts, tmp_path):
        was_killed = killed_at(step, Session(copy).before)
        assert everything(copy) == before and list_states(Repository(copy.path))[-1].lost == ["earlier"], step
        Session(copy).run(WIPE)
        undo(Repository(copy.path), None, [])
        assert everything(copy) == before, step
        if not was_killed:
            break
    assert step > 30


def with_file_limit(repo, limit, *arguments, stdin=""):
    program = (
        "import resource, sys\nfrom forge_hooks.cli.main import main\n"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))\nsys.exit(main(sys.argv[1:]))"
    )
    return repo.run(sys.executable, "-B", "-c", program, *arguments, stdin=stdin, env=UNMEASURED)


@pytest.mark.parametrize("limit", [0, 100_000])
def test_on_a_full_disk_a_discard_is_refused_and_undo_changes_nothing(agent, drafts, limit):
    drafts.write({"data": secrets.token_bytes(200_000)})
    before = everything(drafts)

    def ask(command):
        event = json.dumps(call("Bash", command=command) | agent.fields)
        return with_file_limit(drafts, limit, "hook", "claude", stdin=event)

    assert ask("rm -rf build").code == 0
    refused = ask("git clean -fd")
    assert refused.refused("cannot-check") and "make room" in refused.err
    agent.run(f"{WIPE}; echo later > src/app.py")
    wiped = everything(drafts)
    assert with_file_limit(drafts, limit, "undo").code == 3 and everything(drafts) == wiped
    drafts.forge_ok("undo")
    assert everything(drafts) == before


def test_agents_a_task_and_an_undo_can_use_one_store_at_once(agent):
    repo, names = agent.repo, ["one", "two", "three"]
    # While the task is open, an agent may remove only files in its scope.
    scope = " ".join(f"--scope {name}" for name in names)
    scripts = [f"{PROGRAM} task run look {scope} -- true || test $? = 1; {PROGRAM} undo --list"]
    for name in names:
        event = json.dumps(call("Bash", command=f"rm {name}") | agent.fields | {"session_id": name})
        scripts.append(
            f"for n in 1 2; do echo {name} $n > {name}; echo '{event}' | {PROGRAM} hook claude; rm {name}; done"
        )
    processes = [subprocess.Popen(["sh", "-ec", script], cwd=repo.path) for script in scripts]
    assert [process.wait() for process in processes] == [0] * len(scripts)
    shell(repo, " ".join(f"{PROGRAM} undo {name} & " for name in names) + "wait")
    assert [repo.read(name) for name in names] == [f"{name} 2\n" for name in names]
