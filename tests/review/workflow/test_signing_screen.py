"""What a reviewer is shown."""

import re

from forge_hooks.git.repository import Repository
from tests.review.team import forge, lines, records_in


def test_nothing_can_hide_a_line(team):
    team.advance({".gitattributes": "* -diff\n"})
    sly = "ok\x1b[2K\rhidden \u202e\ufe0f\tend\0\n".encode() + b"\xff https://user:secret@host.example/"
    team.branch("work", {"a.txt": lines(l3="plain"), "sly\x1b.sh": sly, "image.png": bytes(range(256))})
    (team.work.path / "b.txt").chmod(0o755)
    team.work.commit()
    shown = forge(team.work, "review", "show").out
    assert "-line 3\n+plain\n" in shown
    assert "=== sly\\x1b.sh (new file 100644)" in shown
    assert "+ok\\x1b[2K\\rhidden \\u202e\\ufe0f\tend\\x00\n+\\xff https://user:secret@host.example/\n" in shown
    assert "=== b.txt (file 100644 becomes executable 100755)" in shown
    assert "is binary, and NOT SHOWN: 256 bytes" in shown
    assert shown.replace("\n", "").replace("\t", "").isprintable()


def test_text_in_any_script_or_in_utf16_is_shown(team):
    team.advance({"run.ps1": "one\n".encode("utf-16")})
    files = {"run.ps1": "two\n".encode("utf-16"), "run.sh": "echo привет мир\n#\0\n".encode()}
    team.branch("work", {**files, "data": b"\xff\xfe" + bytes(64)})
    shown = forge(team.work, "review", "show").out
    assert "is UTF-16, and shown decoded: 10 bytes" in shown and "-one\n+two\n" in shown
    assert "+echo привет мир\n" in shown
    assert re.findall(r"NOT SHOWN: (\d+)", shown) == ["66"]


def test_finding_may_contain_colons_and_its_credentials_are_hidden(team):
    team.branch("work", {"log-12:30:00.txt": "x\n"})
    team.reject("log-12:30:00.txt:1:see https://user:secret@host.example/ and b.txt:2:there", "--no-push")
    assert "line 1: see https://***@host.example/ and b.txt:2:there\n" in forge(team.work, "review", "show").out


def test_only_what_is_new_is_shown_but_everything_is_signed(team):
    team.branch("work", {"a.txt": lines(l3="first"), "b.txt": lines(l3="same")})
    team.reject("a.txt:3:needs more")
    team.work.commit({"a.txt": lines(l3="first", l12="second")})
    team.approve()
    team.advance({"a.txt": lines(l30="theirs")})
    team.work.git("rebase", "main")
    team.work.commit({"a.txt": lines(l3="first", l12="second", l20="third", l30="theirs")})
    shown = team.approve().out
    assert re.findall(r"(?m)^\+.*", shown) == ["+third"] and "nothing is new since your approval" in shown
    assert all(len(envelope.record.files) == 2 for envelope in records_in(team.work))
    assert re.findall(r"(?m)^\+.*", team.approve(by="bot").out) == ["+first", "+second", "+third", "+same"]


def test_edit_that_landed_and_was_reverted_is_shown_in_full(team):
    team.branch("work", {"a.txt": lines(l3="mine")})
    team.approve()
    team.advance({"a.txt": lines(l3="mine")})
    team.advance({"a.txt": lines()})
    team.branch("again", {"a.txt": lines(l3="mine")})
    assert "+mine" in team.approve().out


def test_others_findings_are_fetched_and_shown(team):
    team.branch("work", {"a.txt": lines(l3="mine")})
    team.lands("work")
    colleague = team.clone()
    finding = team.reject("a.txt:3:look here", by="bot")
    shown = team.approve("--rev", "origin/work", repo=colleague).out
    assert f"open finding {finding} by bot, line 3: look here" in shown and "It cannot land yet" in shown


def test_without_a_yes_nothing_is_signed(team):
    team.branch("work", {"a.txt": lines(l3="mine")})
    command = ("review", "approve", "--key", team.keys / "lead")
    assert forge(team.work, *command, stdin=b"\n").code == 1
    assert "add --yes" in forge(team.work, *command).err
    assert records_in(team.work) == []


def test_paths_are_read_from_the_current_folder(team):
    team.branch("work", {"src/one.py": "1\n", "src/deep/two.py": "2\n", "src2": "3\n"})
    team.work.forge_ok("review", "approve", "--yes", "--no-push", "--key", team.keys / "lead", ".", cwd="src")
    table = forge(team.work, "review", "status").out
    assert "  approved  src/deep/two.py (approved by lead)\n  approved  src/one.py" in table
    assert "  waiting   src2\n" in table


def test_large_binary_is_never_loaded_whole(team, monkeypatch):
    size, read = 20_000_000, Repository.read

    def read_small_objects(repo, object_id):
        assert repo.size(object_id) < size
        return read(repo, object_id)

    monkeypatch.setattr(Repository, "read", read_small_objects)
    team.branch("work", {})
    for byte in (b"\1", b"\2"):
        team.work.commit({"big.bin": byte + bytes(size - 1)})
        assert f"is binary, and NOT SHOWN: {size} bytes" in team.approve("--no-push").out


def test_a_rename_is_shown_as_one_and_both_paths_are_signed(team):
    team.branch("topic", {"a.txt": None, "moved.txt": lines(l3="edited")})
    shown = team.approve().out
    assert "=== moved.txt (renamed from a.txt, changed file 100644)" in shown and "+1 -1" in shown
    assert "+edited" in shown and "line 30" not in shown
    assert [set(each.record.files) for each in records_in(team.work)] == [{"a.txt", "moved.txt"}]
    for arguments in (["--full"], ["moved.txt"]):
        assert "+line 30" in forge(team.work, "review", "show", *arguments).out


def test_a_file_that_moves_to_stricter_rules_is_shown_whole(team):
    team.branch("topic", {"a.txt": None, ".github/workflows/run.yml": lines()})
    assert "+line 30" in forge(team.work, "review", "show").out


def test_text_that_is_too_long_to_diff_is_named_as_not_shown(team, monkeypatch):
    monkeypatch.setattr("forge_hooks.git.hunks.MAX_DIFF_LINES", 50)
    team.branch("topic", {"a.txt": lines() * 2, "b.txt": lines(l3="edited")})
    shown = team.approve().out
    assert "too large for this screen, and NOT SHOWN" in shown and "+1 -1, 1 too large to show" in shown
    team.lands()


def test_a_new_automatic_command_is_marked_above_its_diff(team):
    team.branch("work", {".envrc": "./hello\n"})
    shown = forge(team.work, "review", "show").out
    assert "./hello  runs-automatically\n" in shown and "+./hello\n" in shown
