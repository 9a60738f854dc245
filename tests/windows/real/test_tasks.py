import json
import os
import stat
import sys

import pytest

from forge_hooks.autoreview.command import with_absolute_paths
from forge_hooks.autoreview.process import run_reviewer
from forge_hooks.tasks.checks.process import run_program
from forge_hooks.util import locks
from tests.agents.support import Session
from tests.tasks.support import POLICY, contents

HOLD = "import msvcrt, time; f = open('held', 'w'); msvcrt.locking(f.fileno(), 2, 1); print(flush=True); time.sleep(60)"
LEAVE_A_CHILD = f"import subprocess as s, sys; s.Popen([sys.executable, '-c', {HOLD!r}], stdout=-1).stdout.readline()"


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """A folder on PATH. npm installs each program there twice: for sh, and as a batch file."""
    (folder := tmp_path / "my tools").mkdir()
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    def install(name, batch):
        (folder / name).write_text("#!/bin/sh\n")
        (folder / f"{name}.cmd").write_text(f"@echo off\n{batch}\n")

    return install


def test_a_task_runs_batch_files_and_its_checks(project, tools):
    tools("agent", r"echo %1> src\a.py")
    tools("tester", "echo it ran\nif not exist src\\fixed exit /b 7")
    project.commit({"forge-hooks.toml": f'{POLICY}[checks.tests]\nrun = ["tester"]\n', "tester.cmd": "@exit /b 0"})
    run = ("run", "t", "--format", "json", "--scope", "src", "--", "agent", "edited")
    result = project.task(*run)
    assert result.codes() == {"check-failed"} and "code 7" in result.out and "it ran" in result.out
    assert project.read("src/a.py") == "edited\n"
    project.write({"src/fixed": ""})
    project.ok("run", "u", *run[2:])


def test_a_script_is_found_by_a_path_without_its_extension(project):
    project.write({"src/test.bat": "@exit /b 3"})
    assert run_program(["./src/test"], project.path, 30).problem == "exited with code 3"
    assert run_program(["test"], project.path / "src", 30).problem is not None


@pytest.mark.parametrize(("ending", "timed_out"), [("", False), ("; import time; time.sleep(60)", True)])
def test_a_check_leaves_no_process_behind(tmp_path, monkeypatch, ending, timed_out):
    outcome = run_program([sys.executable, "-c", LEAVE_A_CHILD + ending], tmp_path, 6 if timed_out else 30)
    assert outcome.timed_out == timed_out and (tmp_path / "held").exists()
    monkeypatch.setattr(locks, "_FILE_WAIT_SECONDS", 5)
    with locks.locked_file(tmp_path / "held"):  # It raises if the child still lives.
        pass


def test_restore_puts_back_bytes_names_and_read_only_files(project):
    project.write({"docs/run.cmd": "@echo\r\n", "docs/日本.txt": b"\x1a\r\n\n"})
    (project.path / "docs/guide.md").chmod(stat.S_IREAD)
    before = contents(project.path / "docs")
    project.start("--scope", ".\\src\\")
    (project.path / "docs/guide.md").chmod(stat.S_IWRITE)
    project.write({"docs/guide.md": "guide\n", "docs/日本.txt": None, "docs/new": "new", "src/a.py": "a = 2"})
    (project.path / "docs/new").chmod(stat.S_IREAD)
    (project.path / "docs/run.cmd").rename(project.path / "docs/RUN.cmd")
    assert project.finish().code == 1
    project.ok("restore")
    assert contents(project.path / "docs") == before and project.read("src/a.py") == "a = 2"


def test_restore_loses_nothing_while_a_file_is_open(project):
    project.start()
    project.write({"docs/guide.md": "changed"})
    with (project.path / "docs/guide.md").open():
        result = project.task("restore")
    assert result.code == 3 and "another program has it open" in result.err
    project.ok("restore")
    assert project.read("docs/guide.md") == "guide\n"
    assert [file.read_text() for file in project.state.glob("quarantine/*/docs/guide.md")] == ["changed"]


def test_undo_brings_back_what_a_command_discarded(project):
    project.write({"src/a.py": "draft\r\nmixed\n", "notes 日本.txt": b"\x1a notes"})
    before, agent = contents(project.path), Session(project)
    assert agent.before() == []
    project.git("checkout", "--", "src/a.py")
    project.write({"notes 日本.txt": None})
    (project.path / "src/a.py").chmod(stat.S_IREAD)
    assert [finding.code for finding in agent.after()] == ["agent-work-discarded"]
    project.forge_ok("undo", r"SRC\A.py")
    project.forge_ok("undo")
    assert contents(project.path) == before


def test_a_reviewer_can_be_a_batch_file(tmp_path, tools, monkeypatch):
    tools("reviewer", "echo {}")
    (tmp_path / "reviewer.cmd").write_text("@echo from the change")
    monkeypatch.chdir(tmp_path)
    assert json.loads(run_reviewer(with_absolute_paths(["reviewer"]), b"", tmp_path, 30).output) == {}
