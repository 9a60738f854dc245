"""`restore` and `rollback` put files back exactly, and save everything that they replace."""

import os
import shutil
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from tests.tasks.support import Project, contents, split

USERS_WORK = r"""
git config filter.upper.clean 'tr a-z A-Z'; git config filter.upper.smudge cat
printf '*.up filter=upper\n*.txt text\n' > .gitattributes; echo lower > clean.up; printf 'a\r\n' > clean.txt
git add -A; git commit -qm filters
echo mixed Case > dirty.up; printf 'b\r\nc\n' > dirty.txt
echo staged > README.md; git add README.md; echo unstaged > README.md
echo run > tool; chmod 750 tool; echo SECRET > .env; chmod 600 .env
ln -s nowhere link; mkdir -m 700 folder; mkdir empty; echo inner > folder/inner; echo plain > plain; rm docs/guide.md
echo odd > "$(printf 'caf\351')"
"""
TASKS_EDITS = r"""
for file in clean.up clean.txt dirty.up dirty.txt README.md .env "$(printf 'caf\351')"; do echo task > "$file"; done
echo only staged > README.md; git add README.md dirty.up; echo task > README.md
chmod -x tool; rm link; echo task > link; echo task > docs/guide.md; echo task > empty/new
rm -r folder; ln -s ../outside folder; rm plain; mkdir -p plain/deep new/deep
echo task > plain/deep/x; echo task > plain/ignored.log; echo task > new/deep/x
"""
KILL_AT = """
import os, signal
steps = iter(range(1, 1000))
def killing(event, arguments):
    if event in ("os.rename", "os.rmdir", "os.remove") and next(steps) == %d:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(killing)
"""


def start_task_and_overwrite_files(project):
    """Returns the work tree as the user had it, and the content that the task wrote."""
    (project.path.parent / "outside").mkdir()
    project.sh(USERS_WORK)
    before = project.files_and_index()
    project.start()
    project.sh(TASKS_EDITS)
    after = contents(project.path).items()
    return before, {(path, data) for path, (_, data) in after if data and data != before[0].get(path, (0, 0))[1]}


@pytest.mark.parametrize("command", ["restore", "rollback"])
def test_earlier_work_comes_back_byte_for_byte(each_format, command):
    before, written = start_task_and_overwrite_files(each_format)
    result = each_format.ok(command)
    assert each_format.files_and_index() == before
    assert each_format.quarantined() >= written | {("README.md", b"only staged\n")}
    assert str(each_format.state / "quarantine/1") in result.out
    assert not list((each_format.path.parent / "outside").iterdir())
    assert split(each_format.finish()) == {}


def test_restore_can_be_killed_at_any_step(project, tmp_path):
    before, written = start_task_and_overwrite_files(project)
    for step in count(1, 3):
        copy = Project(shutil.copytree(project.path, tmp_path / f"copy{step}", symlinks=True))
        killed = copy.patched(KILL_AT % step, "restore").code == -9
        copy.ok("restore")
        assert copy.files_and_index() == before, step
        assert copy.quarantined() >= written, step
        if not killed:
            break
    assert step > 20


def test_restore_across_file_systems(project):
    before, written = start_task_and_overwrite_files(project)
    prelude = """
def crossing(event, arguments):
    if event == "os.rename" and (".git/" in str(arguments[0])) != (".git/" in str(arguments[1])):
        raise OSError(18, "Invalid cross-device link")
sys.addaudithook(crossing)
"""
    assert project.patched(prelude, "restore").code == 0
    assert project.files_and_index() == before and project.quarantined() >= written


def test_restore_after_the_end_leaves_work_and_later_edits(project):
    project.run_task("echo task > src/a.py; echo task > README.md")
    project.write({"docs/guide.md": "later"})
    project.ok("restore")
    assert [project.read(path) for path in ("src/a.py", "README.md", "docs/guide.md")] == [
        "task\n",
        "readme\n",
        "later",
    ]
    assert "nothing to put back" in project.ok("restore").out


def test_run_with_restore_puts_files_back_and_still_fails(project):
    result = project.run_task("echo task > src/a.py; echo task > README.md", "--scope", "src", "--restore")
    assert (result.code, project.read("src/a.py"), project.read("README.md")) == (1, "task\n", "readme\n")
    assert "quarantine" in result.err and project.quarantined() == {("README.md", b"task\n")}


def test_an_ignored_file_that_the_task_staged_stays_on_disk(project):
    project.write({"build/mine": "mine"})
    before = project.files_and_index()
    assert split(project.run_task("git add -f build/mine")) == {"out_of_scope": ["build/mine"]}
    assert "warning[restore-incomplete]" in project.ok("restore").err
    assert project.files_and_index() == before


def test_rollback_to_the_end_of_each_pass(project):
    project.write({"src/a.py": "0\n"})
    for number in (1, 2, 3):
        project.run_task(f"echo {number} > src/a.py", "--continue")
    project.write({"notes": "later", ".omc/project-memory.json": "{}"})
    for arguments, expected in (((), "2\n"), (("1",), "1\n"), (("3",), "3\n"), (("t",), "0\n")):
        project.ok("rollback", *arguments)
        assert project.read("src/a.py") == expected
    assert ("notes", b"later") in project.quarantined() and project.read(".omc/project-memory.json") == "{}"


def test_a_rewrite_and_gc_destroy_nothing(project, tmp_path):
    clone = Project(project.clone(tmp_path / "clone").path)
    clone.commit({"README.md": "unpublished\n"})
    clone.sh("echo staged > docs/new.md; git add docs; echo unstaged > docs/new.md")
    before = clone.files_and_index()
    clone.start()
    clone.sh("git reset -q --hard HEAD~; rm -r docs; git reflog expire --expire=now --all; git gc -q --prune=now")
    assert split(clone.finish()) == {"out_of_scope": ["README.md", "docs/guide.md", "docs/new.md"]}
    clone.ok("restore")
    assert clone.files_and_index() == before
    clone.git("fsck")


def test_nothing_is_copied_that_is_published_or_already_stored(project, tmp_path):
    project.commit({"published": os.urandom(1 << 20)})
    clone = Project(project.clone(tmp_path / "clone").path)
    large = os.urandom(5 << 20)
    clone.write({"large": large, "twin": large, "empty": ""})
    clone.run_task("true")
    clone.run_task("rm large published empty", "--new", "--read-only", "--restore")
    with closing(sqlite3.connect(clone.state / "content.sqlite")) as database:
        assert 0 < database.execute("SELECT sum(size) FROM content").fetchone()[0] - len(large) < 100_000
    assert (clone.path / "large").read_bytes() == large
    assert clone.git("status", "--short").split() == ["??", "empty", "??", "large", "??", "twin"]


def test_snapshots_write_nothing_to_gits_object_database(project):
    project.write({".env": "SECRET"})
    views = (("for-each-ref",), ("cat-file", "--batch-all-objects", "--batch-check"))
    before = [project.git(*view) for view in views]
    project.run_task("echo OTHER > .env", "--restore")
    assert [project.git(*view) for view in views] == before
    assert all((project.state / name).stat().st_mode & 0o077 == 0 for name in ("content.sqlite", "quarantine"))


def test_a_second_restore_leaves_what_the_user_wrote_since(project):
    project.run_task("echo task > README.md", "--scope", "src", "--restore")
    project.write({"README.md": "mine"})
    assert "restored already" in project.ok("restore").out
    assert project.read("README.md") == "mine"


def test_a_restore_that_left_commits_can_be_run_again(project):
    project.write({"README.md": "mine"})
    project.run_task("echo task > README.md; git commit -qam x", "--scope", "src", "--restore")
    project.git("reset", "--hard", "HEAD~")
    project.ok("restore")
    assert project.read("README.md") == "mine"


def test_restore_skips_a_read_only_pass_that_changed_nothing(project):
    project.run_task("echo task > README.md")
    project.run_task("true", "--read-only", name="reader")
    project.ok("restore")
    assert project.read("README.md") == "readme\n"


def test_restore_does_not_complete_a_rollback_that_failed(project):
    project.start()
    project.sh("echo work > src/a.py; echo task > README.md; git add -A; touch .git/index.lock")
    failed = project.task("rollback")
    assert failed.code == 3 and "stopped half way" in failed.err
    project.sh("rm .git/index.lock")
    project.ok("restore")
    assert (project.read("src/a.py"), project.read("README.md")) == ("work\n", "readme\n")


def test_a_file_that_cannot_be_saved_is_not_replaced_and_the_others_are_restored(project):
    project.run_task("echo task > README.md; echo task > docs/guide.md")
    prelude = """
def stuck(event, arguments):
    if event == "os.rename" and str(arguments[0]).endswith("docs/guide.md"):
        raise PermissionError(13, "Permission denied", str(arguments[0]))
sys.addaudithook(stuck)
"""
    failed = project.patched(prelude, "restore")
    assert failed.code == 3 and str(project.state / "quarantine") in failed.err and "fix: make sure that" in failed.err
    assert (project.read("README.md"), project.read("docs/guide.md")) == ("readme\n", "task\n")
    project.ok("restore")
    assert project.read("docs/guide.md") == "guide\n"


@pytest.mark.parametrize("command", ["restore", "rollback"])
def test_json_names_the_paths_and_the_quarantine(project, command):
    project.run_task("echo task > README.md; git commit -qam x")
    result = project.ok(command, "--format", "json")
    assert (result.json["restored"], result.codes("warning")) == (["README.md"], {"restore-incomplete"})
    assert result.json["quarantines"] == [str(project.state / "quarantine/1")]


def test_a_conflict_comes_back_into_the_index(each_format):
    each_format.sh("git switch -qc side; echo 1 > README.md; git commit -qam 1; git switch -q main")
    each_format.commit({"README.md": "2"})
    assert each_format.try_git("merge", "side").code == 1
    before = each_format.files_and_index()
    each_format.run_task("echo guess > README.md; git add README.md")
    each_format.ok("restore", cwd="src")
    assert each_format.files_and_index() == before


@pytest.mark.parametrize("script", ["mv build data", "mkdir new; mv build new/data; mv old.log new/old"])
def test_an_ignored_path_that_was_renamed_gets_its_name_back(project, script):
    project.write({"build/deep/only": "only copy", "old.log": "log"})
    before = project.files_and_index()
    assert project.run_task(script, "--scope", "src", "--restore").code == 1
    assert project.files_and_index() == before


def test_a_file_moved_out_of_an_ignored_folder_stays(project):
    project.write({"build/deep/only": "only copy"})
    project.run_task("mv build/deep/only only; echo task > other")
    assert "only stays on disk" in project.ok("restore").err
    assert (project.read("only"), project.quarantined()) == ("only copy", {("other", b"task\n")})
