from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from tests.support import npm_lock


def as_notepad_saves(text):
    return "\ufeff" + text.replace("\n", "\r\n")


def test_a_lockfile_is_refused_and_then_allowed(project):
    project.write({"forge-hooks.toml": as_notepad_saves(project.read("forge-hooks.toml"))})
    project.stage({"web/package-lock.json": npm_lock().replace("\n", "\r\n")})
    assert project.forge("hook", "pre-commit").refused("source-not-allowed")
    [finding] = project.forge("lockfiles", "--format", "json", r"web\package-lock.json").json["findings"]
    assert (finding["path"], finding["line"]) == ("web/package-lock.json", 13)
    project.forge_ok("allow", "https://npm.corp.example/")
    policy = (project.path / "forge-hooks.toml").read_bytes()
    assert policy.count(b"\n") == policy.count(b"\r\n") == policy.count(b"\r")
    project.forge_ok("lockfiles", "package-lock.json", cwd="WEB")


def test_a_forbidden_file_is_refused_in_any_letter_case(project):
    project.stage({"src/.ENV": "A=1\r\n"})
    assert project.check().codes() == {"path-forbidden"}


def test_line_ends_that_git_converts_are_no_change(project):
    project.git("switch", "-c", "agent/docs/one")
    project.write({"src/a.py": "a = 1\r\n", "docs/guide.md": "more\r\n"})
    assert project.check("--worktree").code == 0
    project.write({"src/a.py": "a = 2\r\n"})
    assert [finding["path"] for finding in project.check("--worktree").json["findings"]] == ["src/a.py"]


def test_a_change_is_refused_until_it_is_signed(project, tmp_path):
    key, file = Ed25519PrivateKey.generate(), tmp_path / "lead key"
    file.write_text(key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()).decode())
    public = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
    project.write({".git/lead.pub": as_notepad_saves(f"{public}\n")})
    project.forge_ok("reviewer", "add", "lead", r".git\lead.pub")
    project.commit()
    project.git("switch", "-c", "topic")
    project.commit({"src/a.py": "a = 2\r\n"})
    assert project.forge("review", "status").code == 1
    project.forge_ok("review", "approve", "--yes", "--key", file)
    project.forge_ok("review", "status")


def test_init_writes_hooks_that_sh_can_read(repo):
    repo.commit({"package-lock.json": npm_lock()})
    repo.forge_ok("init")
    repo.forge_ok("install", "--agent", "claude")
    for script in ("hooks/pre-commit", "forge-hooks/bin/forge-hooks"):
        content = (repo.path / ".git" / script).read_bytes()
        assert b"\r" not in content and b"/python.exe" in content
    assert "hooks: ok" in repo.forge("doctor").out
    repo.forge_ok("uninstall")
    assert not (repo.path / ".git/hooks/pre-commit").exists()
