"""An install that names no package, and the lockfile after an install."""

import json

import pytest

from tests.agents.installs.support import refusals, verdict
from tests.agents.support import allowed, blocked, call, send
from tests.registry.protocols.examples import GEMS
from tests.registry.support import locking


def package_json(**dependencies):
    return {"package.json": json.dumps({"name": "app", "dependencies": dependencies})}


@pytest.mark.parametrize(
    ("command", "path", "text", "ranges"),
    [
        ("npm install", "package.json", '{"devDependencies": {"pad": "RANGE"}}', ("^1.0.0", "~1.1.0")),
        ("pnpm i", "pnpm-workspace.yaml", "catalog:\n  pad: RANGE\n", ("^1.0.0", "1.1.0")),
        ("yarn", "packages/web/package.json", '{"dependencies": {"pad": "RANGE"}}', ("latest", "stable")),
        ("npm ci --prefix web", "web/package.json", '{"dependencies": {"pad": "RANGE"}}', ("*", "<1.2")),
        ("cd scratch && npm i", "scratch/package.json", '{"dependencies": {"pad": "RANGE"}}', ("*", "<1.2")),
        ("uv run pytest", "pyproject.toml", '[project]\ndependencies = ["padRANGE"]\n', (">=1", "<1.2")),
        ("pip install -e .", "pyproject.toml", '[project]\ndependencies = ["padRANGE"]\n', ("", "==1.1.0")),
        ("poetry install", "pyproject.toml", '[tool.poetry.dependencies]\npad = "RANGE"\n', ("^1.0", "~1.0")),
        ("pip install -r deps/all.txt", "deps/all.txt", "padRANGE  # padding\r\n", (">=1", "==1.1.0")),
        ("uv pip sync needs", "needs", "padRANGE\n", ("==1.2.0", "==1.1.0")),
        ("uv run tool.py -v", "tool.py", '# /// script\n# dependencies = ["padRANGE"]\n# ///\n', (">=1", "<1.2")),
        ("pipx run scratch/a.py", "scratch/a.py", '# /// script\n# dependencies = ["padRANGE"]\n# ///\n', ("", "<1.2")),
        ("cargo test", "Cargo.toml", '[dependencies]\npad = "RANGE"\n', ("1.0", "=1.1.0")),
        ("bundle", "Gemfile", f'source "{GEMS}"\ngem "pad", "RANGE", require: "x"\n', ("~> 1.0", "< 1.2")),
        ("composer install", "composer.json", '{"require": {"vendor/pad": "RANGE"}}', ("^1.0", "1.0.*|1.1.*")),
    ],
)
def test_what_a_manifest_has_gained_is_judged_by_its_range(project, server, command, path, text, ranges):
    too_new, old = (text.replace("RANGE", one) for one in ranges)
    project.write({path: old})
    assert verdict(project, command) == ""
    project.write({path: too_new})
    (finding,) = refusals(project, command)
    assert (finding.code, finding.path) == ("version-too-new", path)
    assert finding.fix.startswith(f"edit {path} first: ask for ")
    if not path.startswith("scratch"):
        project.commit()
        server.requests.clear()
        assert (verdict(project, command), server.urls) == ("", [])


def test_a_manifest_outside_any_repository_is_all_new(project, tmp_path):
    (tmp_path / "try").mkdir()
    (tmp_path / "try/package.json").write_text(package_json(pad="1")["package.json"])
    (tmp_path / "try/needs.txt").write_text("-r more.txt\n")
    (tmp_path / "try/more.txt").write_text("made-up\n")
    assert verdict(project, f"cd {tmp_path}/try && npm i") == "version-too-new"
    assert verdict(project, f"pip install -r {tmp_path}/try/needs.txt") == "package-not-found"


def test_a_requirements_file_that_gains_an_index_is_refused(project):
    project.commit({"requirements.txt": "pad==1.0.0\n"})
    project.write({"requirements.txt": "-i https://other.example/simple\npad==1.0.0\n"})
    assert verdict(project, "pip install -r requirements.txt") == "source-not-allowed"


def test_a_range_that_the_lockfile_meets_is_not_picked_again(project):
    project.commit(package_json(pad="1.0.0") | locking("pad"))
    project.write(package_json(pad="^1.0.0"))
    assert verdict(project, "npm install") == ""
    assert verdict(project, "npm update") == verdict(project, "npm update pad") == "version-too-new"
    assert verdict(project, "npm update other") == ""
    project.write(package_json(pad="^1.1.0"))
    assert verdict(project, "npm install") == "version-too-new"


def test_a_workspaces_member_is_not_looked_up(project, server):
    project.write(package_json(lib="*") | {"lib/package.json": '{"name": "lib"}'})
    assert verdict(project, "npm install && npm install lib") == ""


def test_what_the_lockfile_or_the_settings_have_gained_is_refused(project):
    project.commit(package_json(pad="^1.0.0") | locking("pad"))
    project.write(locking("pad", host="https://other.example"))
    assert "source-not-allowed" in verdict(project, "npm ci")
    project.write(locking("pad") | {".npmrc": "registry=https://other.example\n"})
    assert verdict(project, "npm ci") == verdict(project, "npx pad") == "source-not-allowed"


def test_the_commands_that_repair_a_lockfile_may_run(project):
    project.commit(package_json(pad="^1.0.0") | locking("pad"))
    project.write(locking("pad", version="1.2.0"))
    assert verdict(project, "npm ci") == "version-too-new"
    assert verdict(project, "npm i pad@1.1.0; npm uninstall pad; npm i --package-lock-only") == ""
    for lockfile in (None, "<<<<<<< HEAD\n"):
        project.write({"package-lock.json": lockfile})
        assert verdict(project, "npm install") == ""


def test_an_indirect_package_is_reported_once_right_after_the_command(project):
    project.commit(package_json())
    before = call("Bash", command="npm i pad@1.0.0")
    after = before | {"hook_event_name": "PostToolUse"}
    assert allowed(send(project, before))
    assert allowed(send(project, after))  # That of another command, which has run at the same time.
    project.write(package_json(pad="1.0.0") | locking("pad", "made-up"))
    result = send(project, after)
    assert blocked(result, "package-not-found")
    assert "take it out of package-lock.json" in result.err
    assert allowed(send(project, after))
