"""Tasks watch ignored credential files, keep no more of them than a restore needs, and refuse new secrets."""

import hashlib
import secrets
import sqlite3
from contextlib import closing

import pytest

from forge_hooks.agents.adapters.claude import ClaudeCode
from forge_hooks.agents.effects.turn import after_command
from forge_hooks.agents.stop import at_stop
from tests.agents.support import Session, codes, stop
from tests.tasks.support import contents, split

FILES = [".bundle/config", ".env", ".npmrc", "local/deep/.netrc", "web/.env.test.local"]


@pytest.fixture
def token():
    return "ghp_" + secrets.token_hex(18)


@pytest.fixture
def project(project, token):
    project.commit({"forge-hooks.toml": "version = 1\n", ".gitignore": ".env*\n.npmrc\n.bundle/\nlocal/\n"})
    project.write(dict.fromkeys(FILES, f"TOKEN={token}\n"))
    return project


def saved_copies(project):
    with closing(sqlite3.connect(project.state / "content.sqlite")) as database:
        return database.execute("SELECT count(*) FROM content WHERE id GLOB 'ignored-*'").fetchone()[0]


def test_ignored_credential_files_come_back_and_their_copies_go(project, token):
    before = project.files_and_index()
    result = project.run_task("echo x > .env; echo x > .bundle/config; rm -r .npmrc local web")
    assert (split(result), saved_copies(project)) == ({"out_of_scope": FILES}, len(FILES))
    project.ok("restore")
    assert (project.files_and_index(), saved_copies(project)) == (before, 0)


def test_a_new_one_is_no_alarm_and_a_later_pass_still_watches(project, token):
    result = project.run_task(f"echo TOKEN={token} > docs/.env")
    assert (result.code, split(result), saved_copies(project)) == (0, {}, 0)
    assert split(project.run_task("rm .env", "--continue", "--restore")) == {"out_of_scope": [".env"]}
    assert token in project.read(".env")


def test_no_state_has_the_secret_or_a_plain_hash(project, token):
    project.task("run", "one", "--brief", f"use {token}", "--", "sh", "-c", f"echo {token} > src/key; false")
    project.start()
    codes(project, "ls")
    state = b"".join(data or b"" for _, data in contents(project.path / ".git/forge-hooks").values())
    digest = hashlib.sha256(project.read(".env").encode()).hexdigest()
    blob_ids = project.git("hash-object", ".env", "src/key").split()
    assert [text for text in (token, digest, *blob_ids) if text.encode() in state] == []
    assert split(project.status()) == {}
    project.write({"src/key": None})
    project.ok("rollback", "1")
    assert project.read("src/key") == f"{token}\n"


@pytest.mark.parametrize("then", ["true", "git add src; rm src/key", "git add src; git commit -qm x; git rm src/key"])
def test_a_secret_copied_out_of_an_ignored_file_is_refused(project, token, then):
    project.start()
    project.sh(f"cp .env src/key; {then}")
    assert "secret-found" in {finding.code for finding in at_stop(ClaudeCode(stop() | {"cwd": str(project.path)}))}
    result = project.task("finish")
    assert result.code == 1 and "error[secret-found]: src/key:1" in result.out and token not in result.text


@pytest.mark.parametrize(
    ("policy", "path", "code"),
    [
        ("", ".env", "path-out-of-scope"),
        ('[scope]\nforbidden = ["**/.env"]', ".env", "path-forbidden"),
        ('[scope]\nforbidden = ["**/.env"]', "docs/.env", "path-forbidden"),
        ("", "src/.env", "secret-found"),
        ('warn = ["path-out-of-scope"]', ".env", "secret-found"),
    ],
)
def test_a_new_credential_file_gets_one_error_at_the_stop(project, policy, path, code):
    project.write(dict.fromkeys(FILES))
    project.commit({"forge-hooks.toml": policy, ".gitignore": "docs/.env\n"})
    project.start()
    agent = Session(project)
    agent.run(f"echo DB_PASSWORD={secrets.token_hex(12)} > {path}")
    assert [(finding.code, finding.path) for finding in agent.stop()] == [(code, path)]
    if code != "secret-found":
        project.ok("restore")
        assert agent.stop() == []


def test_an_earlier_or_excepted_secret_passes(project, token):
    exception = '[[scope.except]]\npath = "src/key"\ncode = "secret-found"\nreason = "test"\n'
    project.commit({"forge-hooks.toml": exception})
    project.write({"src/a.py": f"ghp_{secrets.token_hex(18)}\n"})
    assert project.run_task("cp .env src/key; echo more >> src/a.py").code == 0


def test_an_agents_hooks_watch_them(project):
    assert codes(project, "./script") == set()
    project.sh("echo x > .env; rm .bundle/config; touch docs/.env")
    event = ClaudeCode({"hook_event_name": "PostToolUse", "cwd": str(project.path)})
    assert {finding.path for finding in after_command(event)} == {".env", ".bundle/config"}
    project.start()
    for command in ("echo x > .npmrc", "cp README.md .npmrc", "git clean -fdx"):
        assert codes(project, command) == {"path-out-of-scope"}, command
    assert codes(project, "cp README.md .env.local; echo x > docs/.npmrc") == set()


def test_staging_an_ignored_credential_file_is_refused(project):
    assert project.run_task("git add -f .env").codes() == {"secret-found"}


def test_one_that_tooling_writes_is_no_alarm(project):
    project.commit({"forge-hooks.toml": '[scope]\nenvironment = [".npmrc"]\n'})
    assert codes(project, "./script") == set()
    assert project.run_task("echo x > .npmrc").code == 0
    assert list(after_command(ClaudeCode({"hook_event_name": "PostToolUse", "cwd": str(project.path)}))) == []


@pytest.mark.parametrize("flags", [("--new",), ("--scope", "web"), ("--scope", "web/*")])
def test_a_scope_that_does_not_name_one_does_not_cover_it(project, token, flags):
    path = "web/.env.test.local"
    assert split(project.run_task(f"echo x > {path}", *flags)) == {"out_of_scope": [path]}
    project.ok("restore")
    assert token in project.read(path)


@pytest.mark.parametrize("scope", [".env", "**/.env*"])
def test_a_scope_that_names_one_covers_it(project, scope):
    assert split(project.run_task("echo x > .env", "--scope", scope)) == {"work": [".env"]}


def test_an_agent_is_stopped_first_under_the_default_scope(project):
    project.ok("start", "all")
    for command in ("echo x > .env", "rm .env", "git clean -fdx"):
        assert codes(project, command) == {"path-out-of-scope"}, command
    assert codes(project, "cp README.md .env.local") == set()


@pytest.mark.parametrize("script", ["echo x > .env", "rm .env", "rm ../shared.env", "ln -sf README.md .env"])
def test_the_content_behind_a_symlink_comes_back(project, script):
    link, shared, readme = project.path / ".env", project.path.parent / "shared.env", project.read("README.md")
    content = link.read_text()
    link.rename(shared)
    link.symlink_to("../shared.env")
    assert split(project.run_task(script)) == {"out_of_scope": [".env"]}
    project.ok("restore")
    assert (link.resolve(), shared.read_text(), project.read("README.md")) == (shared.resolve(), content, readme)


def test_a_link_to_a_tracked_file_leaves_that_file_to_the_scope(project):
    project.commit({"src/dev.env": "A=1\n"})
    (project.path / ".env").unlink()
    (project.path / ".env").symlink_to("src/dev.env")
    assert split(project.run_task("echo A=2 > src/dev.env")) == {"work": ["src/dev.env"]}


def test_an_agent_may_edit_the_one_that_its_task_names(project):
    project.ok("start", "keys", "--scope", ".env")
    assert codes(project, "echo x > .env") == set()
    project.sh("echo x > .env; echo x > .npmrc")
    event = ClaudeCode({"hook_event_name": "PostToolUse", "cwd": str(project.path)})
    assert {finding.path for finding in after_command(event)} == {".npmrc"}
