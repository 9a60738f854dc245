"""Task state survives editors, upgrades, damage, full disks and interruptions."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from forge_hooks.tasks.records import record
from tests.support import PROGRAM
from tests.tasks.support import split

VERSION_1 = Path(__file__).with_name("state-v1")
SNAPSHOT_2 = Path(__file__).with_name("snapshot-v2")
NAMED_FOLDERS = Path(__file__).with_name("snapshot-v2-folders")
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (%d,) * 2)"


def test_format_version_1_still_opens(project):
    """The fixture is frozen: it is never written again. Pass 1 changed src/a.py and README.md; pass 2 is open."""
    shutil.copytree(VERSION_1, project.state)
    with closing(sqlite3.connect(project.state / "content.sqlite")) as database:
        database.executescript((VERSION_1 / "content.sql").read_text())
    project.write({"README.md": "now\n", "notes/café.txt": "now\n"})
    assert project.ok("log").out.splitlines()[:2] == [
        "  1  café  refused    2 files, path-out-of-scope",
        "  2  café  open       continues pass 1",
    ]
    assert split(project.status()) == {"out_of_scope": ["README.md", "link", "notes/café.txt"]}
    project.ok("restore")
    assert (project.path / "notes/café.txt").read_bytes() == b"mine\r\n"
    assert os.readlink(project.path / "link") == "README.md"
    project.ok("rollback", "1")
    assert project.read("src/a.py") == "# TODO\n"


def test_snapshot_version_2_still_opens(project):
    """Frozen too. The pass is open, and started with an ignored `.env` and an untracked `.netrc`."""
    shutil.copytree(SNAPSHOT_2, project.state)
    with closing(sqlite3.connect(project.state / "content.sqlite")) as database:
        database.executescript((SNAPSHOT_2 / "content.sql").read_text())
    project.write({".env": "now\n"})
    project.ok("restore")
    assert (project.read(".env"), project.read(".netrc")) == ("MODE=mine\n", "password frozen-sample-1\n")


def test_a_snapshot_that_names_its_folders_still_opens(project):
    """Frozen too. The pass is open, and started with an ignored `.env` and an untracked `docs/draft.md`."""
    shutil.copytree(NAMED_FOLDERS, project.state)
    with closing(sqlite3.connect(project.state / "content.sqlite")) as database:
        database.executescript((NAMED_FOLDERS / "content.sql").read_text())
    project.write({".env": "now\n", "docs/draft.md": "now\n"})
    project.ok("restore")
    assert (project.read(".env"), project.read("docs/draft.md")) == ("MODE=mine\n", "mine\n")


def test_a_pass_is_written_with_the_keys_of_format_version_1():
    for file in (VERSION_1 / "ended/1.json", VERSION_1 / "open/2.json"):
        assert json.loads(record.encode(record.read(file))) == json.loads(file.read_bytes())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_state_saved_by_an_editor(project, encoding):
    project.start("--scope", "café", name="réparé")
    file = project.state / "open/1.json"
    text = json.dumps(json.loads(file.read_bytes()), ensure_ascii=False, indent=1)
    file.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    project.write({"café/a": "x", "README.md": "x"})
    assert split(project.finish("réparé")) == {"work": ["café/a"], "out_of_scope": ["README.md"]}


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda text: "",
        lambda text: "[]",
        lambda text: text[:90],
        lambda text: text.replace('"src"', "7"),
        lambda text: text.replace('"limits"', '"limit"'),
        lambda text: text.replace('"version": 1', '"version": 2'),
    ],
)
def test_unreadable_state_is_an_error_in_task_commands_and_hooks(project, corrupt):
    project.start()
    file = project.state / "open/1.json"
    file.write_text(corrupt(file.read_text()))
    for result in (project.status(), project.check()):
        assert (result.code, result.codes()) == (3, {"task-state-unreadable"})


@pytest.mark.parametrize("content", [None, b"", b"not a database, though long enough to have a header" * 9])
def test_the_fix_for_a_damaged_snapshot_works(project, content):
    project.start()
    project.write({".git/forge-hooks/tasks/content.sqlite": content})
    result = project.finish()
    assert (result.code, result.codes()) == (3, {"task-state-unreadable"})
    project.sh(result.json["findings"][0]["fix"].partition(": ")[2])
    project.start()


def test_a_full_disk_loses_nothing(project):
    mine = os.urandom(200_000)
    project.write({"data": mine})
    assert project.patched(FULL_DISK % 50_000, "start", "t", "--scope", "src").code == 3
    project.start()
    project.write({"data": os.urandom(200_000), "README.md": "task"})
    before = project.files_and_index()
    for command in ("restore", "rollback", "finish"):
        assert project.patched(FULL_DISK % 50_000, command).code == 3
        assert project.files_and_index() == before
    assert split(project.finish()) == {"out_of_scope": ["README.md", "data"]}
    project.ok("restore")
    assert (project.path / "data").read_bytes() == mine


def test_a_read_only_git_directory(project):
    project.start()
    project.write({"README.md": "task"})
    # Root writes anywhere unless it gives up the capability to.
    as_user = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()
    if as_user and (not shutil.which("setpriv") or project.run(*as_user, "true").code):
        pytest.skip("this user cannot be kept from writing")
    project.sh("chmod -R a-w .git")
    codes = [project.run(*as_user, PROGRAM, "task", name).code for name in ("status", "log", "finish", "restore")]
    project.sh("chmod -R u+w .git")
    assert (codes, project.read("README.md")) == ([1, 0, 3, 3], "task")
    assert split(project.finish()) == {"out_of_scope": ["README.md"]}


def test_a_closed_pipe_does_not_change_the_result(project):
    reader, writer = os.pipe()
    os.close(reader)
    process = project.spawn("run", "t", "--scope", "src", "--", "touch", "other", stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == (b"", 1)
    assert "refused" in project.ok("log").out


@pytest.mark.parametrize(
    ("event", "command"), [("sqlite3.connect", "finish"), ("os.rename", "finish"), ("os.rename", "restore")]
)
def test_ctrl_c_leaves_the_task_open(project, event, command):
    project.start()
    project.write({"README.md": "task"})
    prelude = f"import signal; sys.addaudithook(lambda e, _: e == {event!r} and signal.raise_signal(signal.SIGINT))"
    assert project.patched(prelude, command).code == 130
    assert split(project.finish()) == {"out_of_scope": ["README.md"]}


def test_a_locale_that_is_not_utf_8(project):
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    project.commit({"café/é": "1", "thé/é": "1"})
    project.ok("start", "réparé", "--scope", "café", env=env)
    project.write({"café/é": "2", "thé/é": "2"})
    result = project.finish("réparé", "--declared", "café/é thé/é", env=env)
    assert split(result) == {"work": ["café/é"], "out_of_scope": ["thé/é"]} and len(result.json["findings"]) == 1
    project.ok("restore", env=env)
    assert project.read("thé/é") == "1" and project.quarantined() == {("thé/é", b"2")}
