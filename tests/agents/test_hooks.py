import json

import pytest

from tests.agents.support import FILES, allowed, blocked, call, codes, edit, send, stop
from tests.support import Repo, make_key, npm_lock


def test_a_task_limits_edits_before_they_happen(project):
    assert allowed(send(project, edit(project.path / "src/app.py")))
    project.forge_ok("task", "start", "guide", "--scope", "docs/**")
    assert allowed(send(project, edit(project.path / "docs/new/page.md")))
    assert allowed(send(project, edit(project.path / ".omc/project-memory.json")))
    assert allowed(send(project, call("Read", file_path=str(project.path / "src/app.py"))))
    assert blocked(send(project, edit(project.path / "src/app.py")), "path-out-of-scope")
    assert blocked(send(project, call("NotebookEdit", notebook_path="src/a.ipynb")), "path-out-of-scope")
    assert blocked(send(project, edit(".github/workflows/ci.yml")), "path-reserved")
    assert blocked(send(project, edit("docs/.env")), "path-forbidden")
    assert blocked(send(project, call("Bash", command="forge-hooks task start wider")), "agent-command-refused")


@pytest.mark.parametrize(
    "path", ["forge-hooks.toml", ".codex/config.toml", ".git/hooks/pre-push", ".githooks/pre-commit"]
)
def test_guarded_files_are_refused_without_a_task(project, path):
    project.git("config", "core.hooksPath", ".githooks")
    assert blocked(send(project, edit(path)), "agent-edit-refused")


def test_a_work_tree_that_only_the_environment_names_is_guarded(project, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str((project.path / ".git").rename(tmp_path / "dotfiles.git")))
    monkeypatch.setenv("GIT_WORK_TREE", str(project.path))
    assert allowed(send(project, edit("src/app.py")))
    assert blocked(send(project, edit("docs/.env")), "path-forbidden")
    assert blocked(send(project, call("Bash", command="rm forge-hooks.toml")), "agent-edit-refused")


def test_an_uncommitted_policy_edit_does_not_widen_the_role(docs_role):
    docs_role.write({"forge-hooks.toml": ""})
    assert blocked(send(docs_role, edit("src/app.py")), "path-out-of-scope")


def test_a_role_with_a_spec_may_write_only_the_spec_until_it_has_landed(project):
    project.git("switch", "-c", "agent/planned/one")
    assert allowed(send(project, edit("docs/plan.md")))
    assert blocked(send(project, edit("src/app.py")), "spec-not-approved")
    project.commit({"docs/plan.md": "plan\n"})
    project.git("branch", "--force", "main")
    assert allowed(send(project, edit("src/app.py")))


def test_a_path_is_checked_after_following_symlinks_and_dots(docs_role, tmp_path):
    root = docs_role.path
    (root / "docs/code").symlink_to("../src")
    (root / "docs/policy").symlink_to("../forge-hooks.toml")
    (tmp_path / "alias").symlink_to(root)
    in_docs = {"cwd": str(root / "docs")}
    assert allowed(send(docs_role, edit("guide.md") | in_docs))
    assert allowed(send(docs_role, edit(tmp_path / "notes.txt")))
    assert allowed(send(docs_role, edit(tmp_path / "alias/docs/guide.md")))
    for path in ("../src/app.py", "code/app.py", "code/../top.txt", tmp_path / "alias/src/new/x.py"):
        assert blocked(send(docs_role, edit(path) | in_docs), "path-out-of-scope"), path
    assert blocked(send(docs_role, edit("docs/policy")), "agent-edit-refused")
    assert blocked(send(docs_role, edit(root / "src/app.py") | {"cwd": str(tmp_path)}, cwd=".."), "path-out-of-scope")


def test_each_work_tree_has_its_own_scope_and_a_nested_repository_is_also_in_its_parents(docs_role):
    linked = Repo(docs_role.path / ".claude/worktrees/other")
    docs_role.git("worktree", "add", "-b", "free", linked.path)
    Repo.create(docs_role.path / "vendor/lib")
    assert allowed(send(docs_role, edit(linked.path / "src/app.py")))
    assert blocked(send(linked, edit(docs_role.path / "src/app.py")), "path-out-of-scope")
    assert blocked(send(linked, edit(docs_role.path / ".git/hooks/pre-commit")), "agent-edit-refused")
    assert blocked(send(docs_role, edit("vendor/lib/x.py")), "path-out-of-scope")


def test_a_scratch_repository_may_be_removed_but_a_clones_policy_is_guarded(project, tmp_path):
    scratch = Repo.create(tmp_path / "scratch")
    clone = project.clone(tmp_path / "clone")
    assert allowed(send(project, call("Bash", command=f"rm -rf {scratch.path}/.git {clone.path}")))
    assert blocked(send(project, edit(clone.path / "forge-hooks.toml")), "agent-edit-refused")


def test_an_edit_is_checked_only_in_an_event_before_the_call(docs_role):
    assert allowed(send(docs_role, {"hook_event_name": "SessionStart"}))
    assert allowed(send(docs_role, edit("src/app.py") | {"hook_event_name": "PostToolUse"}))
    assert blocked(send(docs_role, edit("src/app.py") | {"hook_event_name": "BeforeTool"}), "path-out-of-scope")


def test_every_file_in_a_codex_patch_is_checked(docs_role):
    def patch(*lines):
        text = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
        return send(docs_role, call("apply_patch", command=text), "codex")

    assert allowed(patch("*** Add File: docs/a b.md\r", "+*** Delete File: src/app.py"))
    assert blocked(patch("*** Add File: docs/a.md", "+x", "*** Delete File: src/app.py"), "path-out-of-scope")
    assert blocked(patch("*** Update File: docs/guide.md", "*** Move to: src/guide.md"), "path-out-of-scope")
    assert blocked(patch("*** Rename File: docs/guide.md"), "cannot-check")
    assert blocked(send(docs_role, call("Bash", command="git commit -n"), "codex"), "agent-command-refused")


@pytest.mark.parametrize(
    ("agent", "event"),
    [
        ("claude", {"tool_name": "Edit", "tool_input": {"file_path": "src/app.py"}}),
        ("codex", {"tool_name": "apply_patch", "tool_input": {"command": "*** Delete File: src/app.py"}}),
        ("codex", {"tool_name": "shell", "tool_input": {"command": ["rm", "app.py"], "workdir": "src"}}),
        ("codex", {"tool_name": "exec_command", "tool_input": {"cmd": "rm src/app.py"}}),
        ("cursor", {"tool_name": "edit_file", "tool_input": {"target_file": "src/app.py"}}),
        ("cursor", {"command": "rm src/app.py"}),
        *((agent, {"stop_hook_active": False}) for agent in ("claude", "codex", "cursor")),
    ],
)
def test_events_with_few_fields_or_other_tool_names_are_checked(docs_role, agent, event):
    docs_role.write({"src/app.py": "app = 2\n"})
    assert blocked(docs_role.forge("hook", agent, stdin=json.dumps(event)), "path-out-of-scope")


def test_cursor_always_gets_json(docs_role):
    def shell(command):
        return send(docs_role, {"hook_event_name": "beforeShellExecution", "command": command, "cwd": ""}, "cursor")

    assert shell("git log -n 3").json == {"permission": "allow"}
    deletion = call("Delete", file_path="src/app.py") | {"hook_event_name": "preToolUse"}
    for result in (shell("git commit -n"), send(docs_role, deletion, "cursor"), docs_role.forge("hook", "cursor")):
        assert (result.code, result.json["permission"], result.json["agent_message"]) == (2, "deny", result.err)
    through_claude_settings = send(docs_role, edit("docs/guide.md") | {"cursor_version": "3.0"})
    assert through_claude_settings.json == {"permission": "allow"}


def test_cursor_is_sent_back_by_a_follow_up(docs_role):
    def stopped(**fields):
        result = send(docs_role, {"hook_event_name": "stop", "status": "completed", "loop_count": 0} | fields, "cursor")
        assert result.code == 0
        return result.json

    assert stopped() == {}
    docs_role.write({"src/app.py": "app = 2\n"})
    assert "path-out-of-scope" in stopped()["followup_message"]
    assert stopped(loop_count=1) == stopped(status="aborted") == {}


def test_a_stop_is_blocked_once_and_only_for_the_tasks_own_changes(project):
    project.write({"src/app.py": "mine\n", ".env": "mine\n", "package-lock.json": npm_lock().replace("https", "http")})
    project.forge_ok("task", "start", "guide", "--scope", "docs/**")
    project.write({"docs/guide.md": "new\n", ".omc/project-memory.json": "{}"})
    assert allowed(send(project, stop()))
    project.write({"src/stray.py": "", "docs/package-lock.json": npm_lock("other.example").replace("https", "http")})
    first, second = send(project, stop()), send(project, stop(again=True))
    assert blocked(first, "path-out-of-scope") and "src/stray.py" in first.err and "src/app.py" not in first.err
    assert "other.example" in first.err and "npm.corp.example" not in first.err
    assert second.code == 0 and "src/stray.py" in second.json["systemMessage"]


def test_a_stop_does_not_blame_problems_that_a_lockfile_had_before_the_task(project):
    project.commit({"package-lock.json": npm_lock()})
    mine = npm_lock().replace("https", "http")
    project.write({"package-lock.json": mine})
    project.forge_ok("task", "start", "rename", "--scope", "package-lock.json")
    project.write({"package-lock.json": mine.replace('"app"', '"renamed"')})
    assert "source-insecure" in project.check("--worktree").codes()
    assert allowed(send(project, stop()))
    project.write({"package-lock.json": npm_lock(names=("alpha", "beta")).replace("https", "http")})
    result = send(project, stop())
    assert blocked(result, "source-insecure") and "beta" in result.err and "alpha" not in result.err


def test_a_stop_finds_the_project_after_the_agent_has_left_it(docs_role, tmp_path):
    docs_role.write({"src/app.py": "app = 2\n"})
    away = stop() | {"cwd": str(tmp_path)}
    assert allowed(send(docs_role, away))
    assert blocked(send(docs_role, away, env={"CLAUDE_PROJECT_DIR": str(docs_role.path)}), "path-out-of-scope")


def test_missing_review_does_not_block_a_stop(project, tmp_path):
    key = make_key(tmp_path, "lead").with_suffix(".pub").read_text().strip()
    review = f'[reviewers.lead]\nkeys = ["{key}"]\n[review]\nbranches = ["main"]\nmaintainers = ["lead"]\n'
    project.commit({"forge-hooks.toml": f'id = "{"a" * 32}"\n{review}'})
    project.write({"src/app.py": "app = 2\n"})
    assert "review-missing" in project.check("--worktree").codes()
    assert allowed(send(project, stop()))


@pytest.mark.parametrize(
    "event",
    [
        b"",
        b"prose",
        b"[]",
        b"{}",
        b"[" * 100_000,
        b"\xff\xfe\xfd",
        call("Write"),
        call("Bash", command=1),
        edit("a\0b"),
    ],
    ids=lambda event: repr(event)[:20],
)
def test_an_unreadable_event_blocks(project, event):
    result = project.forge("hook", "claude", stdin=event if isinstance(event, bytes) else json.dumps(event))
    assert blocked(result, "cannot-check")


def test_an_event_over_16_mib_blocks(project):
    event = json.dumps(edit("docs/guide.md"))
    assert allowed(project.forge("hook", "claude", stdin=event.ljust(16 << 20)))
    result = project.forge("hook", "claude", stdin=event.ljust((16 << 20) + 1))
    assert blocked(result, "cannot-check") and "16 MiB" in result.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_event_with_a_byte_order_mark_is_read(docs_role, encoding):
    result = docs_role.forge("hook", "cursor", stdin=json.dumps(edit("src/é.py"), ensure_ascii=False).encode(encoding))
    assert blocked(result, "path-out-of-scope") and "src/é.py" in result.err


def test_a_failure_of_the_hook_blocks_an_edit_but_only_the_first_stop(project):
    project.write({".git/forge-hooks/tasks/open/1.json": "{"})
    assert blocked(send(project, edit("docs/guide.md")), "task-state-unreadable")
    assert blocked(send(project, stop()), "task-state-unreadable")
    assert send(project, stop(again=True)).code == 0


def test_an_invalid_policy_blocks(repo):
    repo.commit(FILES | {"forge-hooks.toml": "[scoop]\n"})
    assert blocked(send(repo, edit("docs/guide.md")), "policy-invalid")


@pytest.mark.parametrize("module", ["pygit2", "tomli"])
def test_a_broken_installation_blocks(project, tmp_path, module):
    (tmp_path / f"{module}.py").write_text("raise ImportError('damaged')\n")
    result = send(project, edit("docs/guide.md"), env={"PYTHONPATH": str(tmp_path)})
    assert blocked(result, "cannot-check") and "damaged" in result.err


def test_an_edit_imports_nothing_heavy(docs_role):
    send(docs_role, edit("docs/guide.md"))
    result = send(docs_role, edit("docs/guide.md"), env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert "pygit2" in loaded
    assert not loaded & {"jsonschema", "cryptography", "tomlkit", "yaml", "forge_hooks.engine.pipeline"}


@pytest.mark.parametrize("name", ["PreToolUse", "PostToolUse"])
def test_a_harmless_command_loads_neither_git_nor_the_policy(project, name):
    event = call("Bash", command="git status && pytest -q tests | tail") | {"hook_event_name": name}
    send(project, event)
    result = send(project, event, env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert "forge_hooks.agents.effects.turn" in loaded
    assert not loaded & {"pygit2", "argparse", "forge_hooks.findings", "forge_hooks.policy.model"}


def test_a_task_follows_the_agent_into_a_linked_work_tree(project, tmp_path):
    add = call("Bash", command="git worktree add ../other")
    assert allowed(send(project, add))
    linked, started_here = Repo(tmp_path / "other"), {"CLAUDE_PROJECT_DIR": str(project.path)}
    project.git("worktree", "add", linked.path)
    project.forge_ok("task", "start", "guide", "--scope", "docs/**")
    assert blocked(send(project, add), "agent-command-refused")
    assert allowed(send(linked, edit("src/app.py")))
    assert blocked(send(linked, edit("docs/guide.md"), env=started_here), "agent-edit-refused")
    assert blocked(send(linked, edit("src/app.py"), env=started_here), "path-out-of-scope")
    linked.write({"src/app.py": "app = 2\n"})
    assert blocked(send(linked, stop(), env=started_here), "path-out-of-scope")


def test_husky_is_reserved_in_any_folder(project):
    project.forge_ok("task", "start", "page", "--scope", "web/**")
    assert blocked(send(project, edit("web/site/.husky/pre-push")), "path-reserved")


@pytest.mark.parametrize("path", ["lefthook-local.yml", ".config/lefthook.toml", ".lefthook-local/pre-commit/a.sh"])
def test_the_files_of_lefthook_are_reserved_even_if_git_ignores_them(docs_role, path):
    docs_role.write({".git/info/exclude": "*lefthook*\n"})
    assert codes(docs_role, f"echo 'skip: true' > {path}") == {"path-reserved"}


def test_guarded_settings_are_found_through_a_symlinked_folder(project):
    (project.path / ".gemini").symlink_to("docs")
    assert codes(project, "echo {} > docs/settings.json") == {"agent-edit-refused"}
