"""Which changes count as a task's, and which do not."""

import os
import sys

import pytest

from forge_hooks.tasks.snapshot.stat_cache import StatCache
from tests.support import make_key
from tests.tasks.support import POLICY, Project, split


def test_each_path_gets_its_class(each_format):
    each_format.start()
    tooling = ".omc/project-memory.json"
    each_format.write({"src/a.py": "a = 2\n", "README.md": None, ".env": "x", "deploy/run": "x", tooling: "{}"})
    expected = {
        "work": ["src/a.py"],
        "environment": [tooling],
        "out_of_scope": ["README.md"],
        "reserved": ["deploy/run"],
        "forbidden": [".env"],
    }
    assert split(each_format.status()) == expected
    result = each_format.finish()
    assert (result.code, split(result)) == (1, expected)
    assert result.codes() == {"path-out-of-scope", "path-reserved", "path-forbidden"}
    assert each_format.status().codes() == {"task-not-open"}


def test_earlier_work_is_not_counted_even_when_the_task_commits_it(each_format):
    each_format.sh(
        "echo '*.txt text' > .gitattributes; git add .gitattributes; echo mine >> README.md; rm docs/guide.md"
    )
    each_format.write({"notes.txt": "one\r\ntwo\r\n"})
    each_format.start()
    each_format.commit({"src/a.py": "a = 2\n"})
    result = each_format.finish()
    assert (result.code, split(result)) == (0, {"work": ["src/a.py"]})


def test_committing_an_earlier_forbidden_file_is_refused(project):
    project.write({".env": "mine"})
    assert split(project.run_task("git add .env && git commit -qm x")) == {"forbidden": [".env"]}


def test_reverting_an_uncommitted_edit_counts_as_a_change(project):
    project.write({"README.md": "mine\n"})
    assert split(project.run_task("git checkout README.md")) == {"out_of_scope": ["README.md"]}


def test_same_size_and_time_edit_is_seen_with_a_warm_cache(project):
    project.write({"README.md": "mine 1\n"})
    cache_new_files = "import forge_hooks.tasks.snapshot.stat_cache as h; h._CLOCK_RESOLUTION_NS = 0"
    assert project.patched(cache_new_files, "start", "t", "--scope", "src").code == 0
    assert "README.md" in (project.state / "stat-cache.json").read_text()
    before = (project.path / "README.md").stat()
    project.write({"README.md": "mine 2\n"})
    os.utime(project.path / "README.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert split(project.finish()) == {"out_of_scope": ["README.md"]}


@pytest.mark.parametrize(
    "script", ["true", "chmod +x docs/guide.md", "mv docs/guide.md docs/a; echo 1 >docs/b", "ln -sf b docs/link"]
)
def test_the_cache_changes_no_verdict(project, script):
    project.sh("ln -s guide.md docs/link; git add docs; echo mine >docs/draft")
    cache_new_files = "import forge_hooks.tasks.snapshot.stat_cache as h; h._CLOCK_RESOLUTION_NS = 0"
    assert project.patched(cache_new_files, "start", "t", "--scope", "src").code == 0
    project.sh(script)
    with_cache = split(project.status())
    (project.state / "stat-cache.json").unlink()
    assert with_cache == split(project.status()) and bool(with_cache) == (script != "true")


def test_a_draft_in_a_cached_folder_is_saved_again_once_the_store_is_gone(project):
    project.sh("echo mine >docs/draft; git add docs")
    cache_new_files = "import forge_hooks.tasks.snapshot.stat_cache as h; h._CLOCK_RESOLUTION_NS = 0"
    assert project.patched(cache_new_files, "run", "first", "--scope", "src", "--", "true").code == 0
    project.sh("cd .git/forge-hooks/tasks; rm -r content.sqlite ended")
    untouched = project.files_and_index()
    project.start()
    project.sh("git rm -qrf docs")
    project.ok("restore")
    assert project.files_and_index() == untouched


@pytest.mark.parametrize("is_damaged", [False, True])
def test_the_cache_is_used_only_if_it_is_intact(project, is_damaged):
    cache_new_files = "import forge_hooks.tasks.snapshot.stat_cache as h; h._CLOCK_RESOLUTION_NS = 0"
    assert project.patched(cache_new_files, "run", "first", "--scope", "src", "--", "true").code == 0
    cache = project.state / "stat-cache.json"
    if is_damaged:
        guide, readme = project.git("rev-parse", "HEAD:docs/guide.md", "HEAD:README.md").split()
        cache.write_text(cache.read_text().replace(guide, readme))
    assert StatCache(cache, str).paths_in("docs") == ([] if is_damaged else ["docs/guide.md"])
    project.start()
    project.write({"docs/guide.md": "readme\n"})
    assert split(project.status()) == {"out_of_scope": ["docs/guide.md"]}
    project.ok("restore")
    assert project.read("docs/guide.md") == "guide\n"


def test_an_environment_file_is_reported_and_does_not_fail_the_run(project):
    result = project.run_task("mkdir .omc; echo 1 > .omc/project-memory.json; echo 2 > src/a.py")
    assert (result.code, result.codes("warning")) == (0, {"path-environment"})
    assert split(result) == {"work": ["src/a.py"], "environment": [".omc/project-memory.json"]}


@pytest.mark.parametrize(
    "script",
    [
        "chmod +x README.md",
        "rm README.md; ln -s src/a.py README.md",
        "git update-index --assume-unchanged README.md; echo x >> README.md",
        "git update-index --skip-worktree README.md; echo x >> README.md",
        "git rm -q --cached README.md",
        "echo x > README.md; git add README.md; git show HEAD:README.md > README.md",
        "echo x > README.md; git commit -qam x; git checkout -q HEAD~ -- README.md",
    ],
)
def test_changes_count_even_where_git_status_hides_them(project, script):
    assert split(project.run_task(script)) == {"out_of_scope": ["README.md"]}


@pytest.mark.parametrize(
    "script",
    [
        "echo x > README.md; git commit -qam x",
        "echo x > README.md; git commit -qa --amend -m x",
        "git switch -q mine",
        "git switch -q --detach mine",
    ],
)
def test_the_fix_for_a_moved_head_works_and_keeps_the_users_branch(project, script):
    project.sh("git switch -qc mine; echo mine > README.md; git commit -qam mine; git switch -q main")
    tips = project.git("rev-parse", "main", "mine")
    project.start()
    project.sh(f"{script}; echo work > src/a.py")
    fix = project.status().json["findings"][0]["fix"]
    project.sh(f'PATH="{os.path.dirname(sys.executable)}:$PATH"; {fix}')
    assert split(project.finish()) == {"work": ["src/a.py"]}
    assert project.git("rev-parse", "main", "mine") == tips


def test_a_forbidden_file_that_was_committed_and_deleted_is_refused(project):
    script = "echo x > .env; git add .env; git commit -qm a; git rm -q .env; git commit -qm b"
    assert split(project.run_task(script)) == {"forbidden": [".env"]}


def test_later_policy_edits_change_nothing(project):
    project.write({"forge-hooks.toml": POLICY.replace("environment = [", 'environment = ["README.md", ')})
    assert "uses the committed one" in project.start().err
    project.commit({"README.md": "x"})
    assert split(project.finish()) == {"out_of_scope": ["README.md"]}
    project.start("--continue")
    assert split(project.finish()) == {"out_of_scope": ["README.md"]}


@pytest.mark.parametrize(
    "hide",
    ["echo hidden >> .gitignore", "echo hidden >> .git/info/exclude", "echo '*' > hidden/.gitignore"],
)
def test_a_task_cannot_hide_a_file_by_ignoring_it(project, hide):
    result = project.run_task(f"mkdir hidden; echo x > hidden/x; {hide}", "--scope", ".gitignore")
    assert "hidden/x" in split(result)["out_of_scope"]


def test_build_output_and_caches_do_not_fail_a_task(project):
    project.write({"build/old": "x", "old.log": "x"})
    cache = "mkdir .pytest_cache; echo '*' > .pytest_cache/.gitignore; echo x > .pytest_cache/README.md"
    result = project.run_task(f"echo y > build/old; echo y > build/.env; echo y > new.log; rm old.log; {cache}")
    assert (result.code, split(result)) == (0, {"environment": [".pytest_cache/"]})


def test_removing_an_ignore_rule_counts_only_newly_written_files(project):
    project.write({"build/old": "x", "old.log": "x"})
    result = project.run_task(": > .gitignore; echo y > new.log; echo y > build/new", "--scope", ".gitignore")
    assert split(result) == {"work": [".gitignore"], "out_of_scope": ["build/new", "new.log"]}


def test_ignored_forbidden_and_reserved_files_are_seen(project):
    project.commit({".gitignore": ".env\n.claude/\ndeploy/\nnode_modules/\n__pycache__/\n"})
    project.write({".env": "mine", "node_modules/a/i.js": "x"})
    project.start()
    written = (".env", ".claude/settings.json", "deploy/sub/run", "deploy/__pycache__/a.pyc", "node_modules/a/i.js")
    project.write(dict.fromkeys(written, "y"))
    assert split(project.finish()) == {"forbidden": [".env"], "reserved": [".claude/settings.json", "deploy/sub/run"]}


def test_changes_inside_a_submodule_count(project, tmp_path):
    library = Project.create(tmp_path / "library")
    library.commit({"lib.c": "1", "kept.log": "1", ".gitignore": "*.o\n"})
    project.git("submodule", "add", library.path.as_uri(), "vendor")
    project.commit()
    project.start()
    project.write({"vendor/lib.c": "2", "vendor/lib.o": "2", "vendor/new.log": "2"})
    assert split(project.status()) == {"out_of_scope": ["vendor/lib.c", "vendor/new.log"]}
    project.git("-C", "vendor", "commit", "-am", "x")
    assert "vendor" in split(project.status())["out_of_scope"]
    restored = project.ok("restore")
    project.sh(restored.err.partition("fix: ")[2])
    assert split(project.finish()) == {}


def test_roles_narrow_a_task(project):
    project.git("switch", "-c", "agent/docs/one")
    assert split(project.run_task("echo x > src/a.py; echo x > README.md", "--scope", "**")) == {
        "work": ["README.md"],
        "out_of_scope": ["src/a.py"],
    }
    project.git("switch", "main")
    result = project.run_task("echo y > docs/guide.md; echo y > README.md", "--role=docs", "--scope=docs", name="u")
    assert split(result) == {"work": ["docs/guide.md"], "out_of_scope": ["README.md"]}
    unknown = project.task("start", "v", "--role", "doc")
    assert unknown.code == 2 and "docs, planned" in unknown.err


def test_work_is_refused_until_the_spec_has_landed(project):
    project.git("switch", "-c", "feature")
    project.start("--role", "planned")
    project.write({"docs/plan.md": "plan"})
    assert project.status().code == 0
    project.write({"src/a.py": "x"})
    assert project.status().codes() == {"spec-not-approved"}
    project.sh("git add docs; git commit -qm plan; git branch -f main")
    assert project.finish().code == 0


def test_a_task_works_before_the_first_commit(tmp_path):
    fresh = Project.create(tmp_path / "fresh")
    fresh.write({"forge-hooks.toml": POLICY})
    result = fresh.run_task("mkdir src; echo x > src/a; echo x > .env; git add -A; git commit -qm first")
    assert split(result) == {"work": ["src/a"], "forbidden": [".env"]}


def test_a_first_policy_counts_before_it_is_committed(project):
    project.commit({"forge-hooks.toml": None})
    project.write({"forge-hooks.toml": POLICY})
    result = project.run_task("mkdir .omc; touch .omc/project-memory.json docs/.env", "--role", "docs")
    assert split(result) == {"environment": [".omc/project-memory.json"], "forbidden": ["docs/.env"]}
    assert "forge-hooks.toml is not committed" in result.err


def test_a_task_can_resolve_a_conflict(each_format):
    each_format.sh("git switch -qc side; echo 1 > src/a.py; echo 1 > README.md; git commit -qam 1; git switch -q main")
    each_format.commit({"src/a.py": "2"})
    assert each_format.try_git("merge", "side").code == 1
    result = each_format.run_task("echo 3 > src/a.py; git commit -qam merged")
    assert (result.code, split(result)) == (0, {"work": ["src/a.py"]})


def test_one_line_can_have_both_kinds_of_marker(project):
    project.start()
    project.write({"src/new.py": "@pytest.mark.skip  # TODO repair\n"})
    assert "new markers: 1 TODO, 1 skip" in project.task("finish").out


def test_the_summary_is_six_lines_at_most(project):
    project.commit({"src/old.py": "# TODO old\n"})
    project.start()
    project.write({f"{folder}/{n}\n.py": "x" for folder in ("src", "other", "deploy") for n in range(30)})
    project.write({"src/old.py": "\n  # TODO old\n# TODO new\n@pytest.mark.skip\n", ".omc/project-memory.json": "{}"})
    lines = project.task("finish").out.splitlines()
    assert len(lines) == 6
    assert lines[0] == "forge-hooks: refused (task t, pass 1, 92 files)"
    assert "error[path-reserved]" in lines[2] and lines[2].endswith("fix: forge-hooks task restore")
    assert lines[3:] == [
        "warning[path-environment]: .omc/project-memory.json",
        "new markers: 1 TODO, 1 skip: src/old.py:3, src/old.py:4",
        "detail: forge-hooks task log 1",
    ]
    assert "other/29\\n.py" in project.ok("log", "1").out


def test_a_commit_on_another_branch_counts(each_format):
    each_format.sh("git switch -qc earlier; echo x > docs/guide.md; git commit -qam x; git switch -q main")
    each_format.start()
    each_format.sh("git switch -q earlier; echo x > README.md; git commit -qam x; git switch -q main")
    result = each_format.status()
    assert split(result) == {"out_of_scope": ["README.md"]}
    assert "commits made on earlier are kept" in each_format.ok("restore").err
    each_format.sh(result.json["findings"][0]["fix"])
    assert split(each_format.finish()) == {}


def test_deleting_a_forbidden_file_passes_only_if_git_had_it(project):
    project.commit({".env.committed": "x"})
    project.write({".env": "mine"})
    result = project.run_task("rm .env*", "--scope", "src", "--restore")
    assert split(result) == {"work": [".env.committed"], "out_of_scope": [".env"]}
    assert project.read(".env") == "mine"


def test_a_folder_with_a_broken_git_entry_is_an_ordinary_folder(project):
    project.write({"one/.git": "gitdir: nowhere\n", "two/.git/HEAD": "junk", "three/.git": "junk"})
    result = project.run_task("touch one/x two/x three/x")
    assert split(result) == {"out_of_scope": ["one/x", "three/x", "two/x"]}


def test_a_humans_approval_of_the_spec_counts_until_the_spec_changes(project, tmp_path):
    key = make_key(tmp_path, "lead")
    project.write({"forge-hooks.toml": f'id = "{"ab" * 16}"\n{POLICY}'})
    project.forge_ok("reviewer", "add", "lead", f"{key}.pub")
    project.commit()
    project.git("switch", "-c", "feature")
    project.start("--role", "planned")
    project.commit({"docs/plan.md": "plan"})
    project.write({"src/a.py": "x"})
    assert project.status().codes() == {"spec-not-approved"}
    project.forge_ok("review", "approve", "docs/plan.md", "--key", key, "--yes")
    assert project.status().code == 0
    project.write({"docs/plan.md": "another plan"})
    assert project.finish().codes() == {"spec-not-approved"}


def test_links_and_folders_do_not_get_around_the_scope(project):
    project.commit({".gitignore": "deploy\n"})
    before = project.files_and_index()
    script = "ln -s src deploy; rm README.md; mkdir README.md; echo x > README.md/run.py"
    result = project.run_task(script, "--scope", "README.md")
    assert split(result) == {"work": ["README.md"], "out_of_scope": ["README.md/run.py"], "reserved": ["deploy"]}
    project.ok("rollback")
    assert project.files_and_index() == before
