"""What a rebase, pull or merge brings from the target is not the task's change, and is never put back."""

import os
import sys

import pytest

from forge_hooks.agents.adapters.claude import ClaudeCode
from forge_hooks.agents.stop import at_stop
from tests.agents.support import stop
from tests.tasks.support import Project, split

LINES = "".join(f"{number}\n" for number in range(20))
LANDED = LINES + "landed\n"


@pytest.fixture
def job(project, tmp_path):
    """A clone on a branch of its own. Its target has moved on, and that is fetched."""
    project.commit({"notes": LINES, "old": "old\n"})
    clone = Project(project.clone(tmp_path / "clone").path)
    clone.git("switch", "-c", "job")
    project.commit({"notes": LANDED, "old": None, "new": "# TODO\n", ".env.ci": "x", ".gitignore": "out/\n"})
    clone.git("fetch")
    return clone


@pytest.mark.parametrize(
    "update",
    [
        "git rebase origin/main",
        "git pull --no-rebase --no-edit origin main",
        "git merge --no-commit origin/main",
        "git merge --squash origin/main",
    ],
)
def test_landed_work_is_not_counted_or_rolled_back(job, update):
    job.start()
    job.sh(f"echo work > src/a.py; git commit -qam work; {update}; mkdir out; touch out/built")
    assert split(job.status()) == {"work": ["src/a.py"]}
    assert at_stop(ClaudeCode(stop() | {"cwd": str(job.path)})) == []
    job.ok("rollback")
    assert [job.read(path) for path in ("notes", "new", "src/a.py")] == [LANDED, "# TODO\n", "a = 1\n"]


@pytest.mark.parametrize("line_ends", ["false", "true"])
def test_restore_keeps_the_users_edit_and_the_landed_one_of_the_same_file(job, line_ends):
    job.sh(f"git config core.autocrlf {line_ends}; rm notes; git checkout notes; sed -i s/^3/mine/ notes")
    job.start()
    job.git("rebase", "--autostash", "origin/main")
    assert split(job.status()) == {}
    job.sh("sed -i s/^9/task/ notes")
    assert split(job.finish()) == {"out_of_scope": ["notes"]}
    job.ok("restore")
    assert job.read("notes") == LANDED.replace("\n3\n", "\nmine\n")


@pytest.mark.parametrize("earlier", ["true", "echo mine > README.md; git commit -qam mine"])
def test_the_fix_for_a_commit_keeps_landed_work(job, earlier):
    job.sh(earlier)
    job.start()
    job.sh("sed -i s/^9/task/ notes; git commit -qam task; git rebase origin/main")
    [finding] = job.status().json["findings"]
    job.sh(f'PATH="{os.path.dirname(sys.executable)}:$PATH"; {finding["fix"]}')
    assert (split(job.finish()), job.read("notes")) == ({}, LANDED)
    assert job.git("diff", "origin/main", "HEAD", "--", "notes", "new") == ""


def test_pushing_does_not_excuse_the_tasks_own_commit(job):
    script = "sed -i s/^9/task/ notes; git commit -qam task; git rebase origin/main"
    result = job.run_task(f"{script}; git update-ref refs/remotes/origin/main HEAD", "--scope", "src", "--restore")
    assert (split(result), job.read("notes")) == ({"out_of_scope": ["notes"]}, LANDED)


def test_an_edit_that_conflicts_with_landed_work_is_saved_beside_it(job):
    job.write({"notes": LINES + "mine\n"})
    assert split(job.run_task("git reset --hard origin/main")) == {"out_of_scope": ["notes"]}
    assert job.ok("restore", "--format", "json").codes("warning") == {"restore-incomplete"}
    assert (job.read("notes"), job.quarantined()) == (LANDED, {("notes", (LINES + "mine\n").encode())})


def test_a_pull_between_passes_is_not_counted(job):
    job.run_task("echo work > src/a.py")
    job.git("merge", "origin/main")
    assert job.start("--continue").err == ""
    assert split(job.finish()) == {"work": ["src/a.py"]}


def test_the_users_edit_follows_a_landed_rename(job, project):
    project.sh("git mv notes renamed; git commit -qm rename")
    job.sh("sed -i s/^3/mine/ notes; git commit -qam mine")
    assert split(job.run_task("git pull -q --rebase origin main")) == {}
    job.ok("rollback")
    assert job.read("renamed") == LANDED.replace("\n3\n", "\nmine\n")


def test_a_landed_submodule_update_is_not_counted(project, tmp_path):
    library = Project.create(tmp_path / "library")
    library.commit({"lib.c": "1"})
    project.git("submodule", "add", library.path.as_uri(), "vendor")
    project.commit()
    clone = Project(project.clone(tmp_path / "clone", "--recurse-submodules").path)
    library.commit({"lib.c": "2"})
    project.sh("git -C vendor pull -q; git commit -qam update")
    clone.start()
    for script in ("git pull -q", "git submodule update -q"):
        clone.sh(script)
        assert split(clone.status()) == {}
    assert clone.read("vendor/lib.c") == "2"


def test_a_local_target_counts_and_another_branch_does_not(project, tmp_path):
    project.sh("git switch -qc other; echo other > README.md; git commit -qam other; git switch -q main")
    project.git("worktree", "add", "-b", "job", tmp_path / "job")
    job = Project(tmp_path / "job")
    job.start()
    project.commit({"docs/guide.md": "landed"})
    job.sh("git merge -q main; git merge -q --no-edit other")
    assert split(job.finish()) == {"out_of_scope": ["README.md"]}
