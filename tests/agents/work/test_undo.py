"""Work is saved around an agent's commands, the agent is told what it discarded, and `undo` puts it back."""

import hashlib
import os
import secrets
import sqlite3
import time
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from forge_hooks.agents.work.saving import summary_of
from forge_hooks.tasks.undo import save, states
from tests.agents.support import allowed, blocked, call, edit, send, shell
from tests.agents.work.support import WIPE, everything
from tests.support import PROGRAM, Repo
from tests.tasks.support import contents


def store(repo):
    return closing(sqlite3.connect(repo.path / ".git/forge-hooks/tasks/content.sqlite"))


def stored_content(repo):
    with store(repo) as database:
        return [zlib.decompress(data) for (data,) in database.execute("SELECT data FROM content")]


def told(findings):
    return [finding for finding in findings if finding.code == "agent-work-discarded"]


@pytest.mark.parametrize("how", ["run", "type"])
def test_everything_comes_back_with_the_command_that_the_agent_is_given(agent, drafts, how):
    before = everything(drafts)
    [finding] = told(getattr(agent, how)(WIPE))
    assert all(path in finding.message for path in ("src/app.py", "notes é.txt", ".env", "local/.netrc", "link"))
    assert agent.run("true") == []
    shell(drafts, finding.remedy.command.replace("forge-hooks", PROGRAM))
    (drafts.path / "src/old.py").unlink()
    assert everything(drafts) == before


def test_a_second_undo_changes_nothing_and_an_undo_can_be_undone(agent, drafts):
    before = everything(drafts)
    agent.type(WIPE)
    drafts.write({"src/app.py": "the agent's\n"})
    listed = drafts.forge_ok("undo", "--list").out
    assert "before: git reset -q --hard ; git clean -qfdx" in listed and "gone or overwritten: .env, docs" in listed
    assert "forge-hooks undo 2" in drafts.forge_ok("undo").out and everything(drafts) == before
    assert "no saved work" in drafts.forge_ok("undo").out and everything(drafts) == before
    drafts.forge_ok("undo", "2")
    assert drafts.read("src/app.py") == "the agent's\n"


def test_the_default_is_the_newest_state_with_a_loss_and_never_an_older_version_of_what_is_back(agent):
    repo = agent.repo
    for text in ("first", "second"):
        repo.write({"a.txt": text})
        assert agent.run("true") == agent.stop() == []
    agent.run("rm a.txt; echo later > b.txt")
    agent.stop()
    agent.run("true")
    for _ in range(2):
        repo.forge_ok("undo")
        assert (repo.read("a.txt"), repo.read("b.txt")) == ("second", "later\n")
    repo.forge_ok("undo", "1", "../a.txt", cwd="src")
    assert repo.read("a.txt") == "first"


@pytest.mark.parametrize(
    "command",
    [
        *("git reset --hard", "git checkout .", "git restore src", "git checkout HEAD -- src/app.py", "rm -r src"),
        *("git checkout -f", "echo x > src/app.py", "cp docs/guide.md src/app.py", "git rm -f src/app.py"),
        *("git stash && git stash drop", "git diff --name-only | xargs rm", "find src -name '*.py' -delete"),
        *(f"git diff --name-only | xargs git {words}" for words in ("restore", "checkout --")),
        *(f"git diff --name-only > .git/list; xargs {words} < .git/list" for words in ("git checkout --", "rm")),
    ],
)
def test_the_agents_own_work_is_saved_before_a_visible_discard(agent, command):
    assert agent.run("echo 'made in this turn' >> src/app.py") == agent.type(command) == []
    agent.repo.forge_ok("undo")
    assert agent.repo.read("src/app.py") == "app = 1\nmade in this turn\n"


def test_a_turn_that_starts_with_an_edit_saves_too(agent, drafts):
    assert allowed(send(drafts, edit("src/app.py")))
    drafts.write({"src/app.py": "text"})
    drafts.forge_ok("undo")
    assert "my draft" in drafts.read("src/app.py")


@pytest.mark.parametrize(
    "script",
    [
        "echo more >> src/app.py",
        "git add -A; git commit -qm all; git switch -qc other HEAD~",
        "mv 'notes é.txt' docs/",
        "git reset -q; git add src",
    ],
)
def test_work_that_still_exists_is_no_loss(agent, drafts, script):
    drafts.git("add", "docs")
    assert agent.run(script) == []
    assert "no saved work" in drafts.forge_ok("undo").out


def test_formatting_and_an_edit_between_commands_are_not_reported(agent, drafts):
    assert agent.run("""printf 'app=1\\r\\n"my draft"\\r\\n  in progress\\r\\n' > src/app.py""") == []
    drafts.write({"notes é.txt": "rewritten"})
    time.sleep(0.02)  # The file system's clock is coarse.
    assert agent.run("true") == []


@pytest.mark.parametrize(
    ("put_away", "lose"), [("git stash -q", "git stash drop -q"), ("git commit -qam wip", "git reset -q --hard HEAD~")]
)
def test_work_that_is_lost_in_two_steps_is_reported_at_the_second(agent, put_away, lose):
    agent.repo.write({"src/app.py": "draft\n"})
    assert agent.run(put_away) == []
    assert told(agent.run(lose))


def test_a_dropped_stash_entry_comes_back(agent):
    shell(agent.repo, "echo draft > src/app.py; git stash -qm mine")
    listed = agent.repo.git("stash", "list")
    agent.type("git stash clear")
    agent.repo.forge_ok("undo")
    assert agent.repo.git("stash", "list") == listed


def test_work_in_a_nested_repository_behind_a_link_or_hidden_from_status_comes_back(agent, tmp_path):
    repo = agent.repo
    Repo.create(repo.path / "lib").commit({"a.py": "a\n"})
    shell(repo, "echo draft >> lib/a.py; echo A=1 > ../shared; ln -s ../shared .env")
    shell(repo, "git update-index --assume-unchanged src/app.py; echo mine >> src/app.py")
    agent.type("git -C lib reset -q --hard; echo A=2 > .env; echo x > src/app.py")
    repo.forge_ok("undo")
    assert [repo.read(path) for path in ("lib/a.py", "../shared", "src/app.py")] == [
        "a\ndraft\n",
        "A=1\n",
        "app = 1\nmine\n",
    ]


def test_it_works_before_the_first_commit_in_sha256_and_with_names_that_are_not_text(tmp_path):
    repo = Repo.create(tmp_path / "new", "--object-format=sha256")
    name = os.fsdecode(b"-\xff\n*.txt")
    repo.stage({"forge-hooks.toml": "", name: b"\0\1"})
    assert allowed(send(repo, call("Bash", command="./script")))
    before = everything(repo)
    repo.git("rm", "-qf", "*.txt")
    repo.forge_ok("undo")
    assert everything(repo) == before


def test_undo_writes_through_no_link_and_replaces_no_folder(agent, tmp_path):
    repo = agent.repo
    repo.write({"a/file": "1", "b": "2", "c": "3"})
    agent.run("rm -r a b c; mkdir ../outside b; ln -s ../outside a; echo kept > b/file")
    result = repo.forge("undo")
    assert result.code == 3 and "a/file was not put back" in result.err and "b was not put back" in result.err
    assert (list((tmp_path / "outside").iterdir()), repo.read("b/file"), repo.read("c")) == ([], "kept\n", "3")


def test_a_locked_index_does_not_keep_the_files_away(agent, drafts):
    agent.run(f"{WIPE}; touch .git/index.lock")
    assert "the index was not put back" in drafts.forge("undo").err and "my draft" in drafts.read("src/app.py")


@pytest.mark.parametrize("words", [("9",), ("1", "nowhere"), ("../outside",), ("--list", "1")])
def test_a_wrong_argument_is_a_usage_error(agent, drafts, words):
    agent.before()
    assert drafts.forge("undo", *words).code == 2


def test_what_is_too_large_is_named_and_never_replaced(agent, monkeypatch):
    repo = agent.repo
    repo.write({"large.bin": b"", "small": "small"})
    os.truncate(repo.path / "large.bin", save.MAX_FILE_BYTES + 1)
    assert "not saved (too large" in told(agent.type("mv large.bin small"))[-1].fix
    assert "not saved (too large: over 32 MiB): large.bin" in repo.forge_ok("undo", "--list").out
    assert repo.forge("undo").code == 3 and (repo.path / "small").stat().st_size > save.MAX_FILE_BYTES


def test_a_tools_output_does_not_crowd_out_a_draft(agent, monkeypatch):
    monkeypatch.setattr(save, "MAX_FILES", 3)
    agent.repo.write({f"node_modules/{number}": "" for number in range(5)} | {"notes": "a long draft"})
    agent.run("rm notes")
    agent.repo.forge_ok("undo")
    assert agent.repo.read("notes") == "a long draft"


def test_the_store_is_bounded_by_size_and_age_and_drops_large_files_first(agent, monkeypatch):
    monkeypatch.setattr(states, "MAX_STORED_BYTES", 50_000)
    repo = agent.repo
    repo.write({"notes": "draft"})
    agent.run("rm notes")
    for _ in range(5):
        repo.write({"output": secrets.token_bytes(20_000)})
        agent.type("rm output")
    assert b"draft" in stored_content(repo) and sum(map(len, stored_content(repo))) <= 50_000
    with store(repo) as database, database:
        database.execute("UPDATE saved SET time = time - 15 * 24 * 3600")
    agent.stop()
    agent.before()
    assert stored_content(repo) == [] and "No work is saved" in repo.forge_ok("undo", "--list").out


def test_long_listings_push_out_later_states_before_the_turns_first(agent, monkeypatch):
    monkeypatch.setattr(states, "MAX_STORED_BYTES", 30_000)
    agent.repo.write({f"data/{number}": "" for number in range(40)} | {"notes": "draft"})
    agent.run("rm notes")
    for number in range(8):
        agent.type(f"rm data/{number}")
    assert sum(map(len, stored_content(agent.repo))) <= 30_000
    agent.repo.forge_ok("undo", "notes")
    assert agent.repo.read("notes") == "draft"


def test_tasks_and_undo_share_a_store_and_prune_only_their_own(agent, drafts, monkeypatch):
    from forge_hooks.git.repository import Repository
    from forge_hooks.tasks.workspace import locked

    drafts.forge_ok("task", "start", "one")
    agent.run("rm 'notes é.txt'")
    with locked(Repository(drafts.path)) as workspace:
        with monkeypatch.context() as patch, states.opened(workspace.repo) as saved, saved.writing():
            patch.setattr(states, "MAX_STATES", 0)
            saved.prune()
        assert b"my notes\n" in stored_content(drafts)
        agent.type("rm link")
        workspace.blobs.prune(set(), keep=set())
    drafts.forge_ok("undo")
    assert (drafts.path / "link").is_symlink()


def test_the_store_is_private_and_nothing_has_a_secret_or_its_plain_hash(agent, tmp_path):
    repo, token, password = agent.repo, "ghp_" + secrets.token_hex(18), secrets.token_hex(6)
    repo.write({".env": f"TOKEN={token}\n", "key.txt": f"{token}\n"})
    hashes = [*repo.git("hash-object", ".env", "key.txt").split(), hashlib.sha256(f"{token}\n".encode()).hexdigest()]
    objects = repo.git("count-objects")
    findings = agent.type(f"rm .env key.txt; true -p{password} --key={password} A={password} {token}")
    shown = f"{findings}{repo.forge_ok('undo', '--list').text}{repo.forge_ok('undo').text}".encode()
    files = contents(repo.path / ".git/forge-hooks")
    listings = b"".join(content for content in stored_content(repo) if content.startswith(b"{"))
    everywhere = shown + listings + b"".join(data or b"" for _, data in files.values())
    assert [text for text in (token, password, *hashes) if text.encode() in everywhere] == []
    assert files["tasks/content.sqlite"][0] & 0o077 == 0 and repo.git("count-objects") == objects


@pytest.mark.parametrize(
    ("script", "shown"),
    [
        ("git checkout HEAD~2 -- src/app.py", "git checkout HEAD~2 -- src/app.py"),
        ("KEY=abc make clean\necho abc | login --password 'a b'", "... make ... ; echo ... | login --password ..."),
        ("cat > src/app.py <<END\nabc\nEND", "cat > src/app.py"),
    ],
)
def test_a_listed_command_has_only_plain_words(agent, script, shown):
    assert summary_of(script, agent.repo.path) == shown


def test_the_listed_command_is_the_one_that_discarded_the_work(agent, drafts):
    agent.type("ls")
    command = call("Bash", command="python tidy -x 'notes é.txt' local")
    assert allowed(send(drafts, command | agent.fields))
    shell(drafts, "rm -r notes* local")
    assert blocked(send(drafts, command | agent.fields | {"hook_event_name": "PostToolUse"}), "agent-work-discarded")
    assert "before: python tidy -x 'notes é.txt' local\n" in drafts.forge_ok("undo", "--list").out


def test_a_state_of_version_1_opens_and_a_later_one_is_refused(agent):
    repo = agent.repo
    repo.write({".git/forge-hooks/tasks/content.sqlite": b""})
    with store(repo) as database:
        database.executescript(Path(__file__).with_name("saved-v1.sql").read_text(encoding="utf-8"))
    repo.forge_ok("undo")
    assert (repo.read("notes.txt"), repo.git("show", ":notes.txt")) == ("on disk\n", "staged")
    with store(repo) as database, database:
        database.execute("UPDATE saved SET version = 2")
    assert "a later release" in repo.forge("undo", "--list").err


def test_if_work_cannot_be_saved_only_its_discard_is_refused(agent, drafts):
    drafts.write({".git/forge-hooks/tasks/content.sqlite": "damaged" * 100, "test.log": ""})
    assert [finding.code for finding in agent.type("rm test.log")] == ["cannot-check"]
    assert agent.run("true") == []
    assert blocked(send(drafts, call("Bash", command="git reset --hard")), "cannot-check")
