"""The package as pip installs it, with the checkout out of reach. `make test-install` tries the other ways."""

import re
import shutil
import sys

import pytest
import tomli
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.installing import build_wheel, copy_project, run_demo
from tests.support import PROJECT, Repo


def test_the_installed_wheel_runs_the_demo(tmp_path):
    copy, here, bin_folder = copy_project(tmp_path / "project"), Repo(tmp_path), tmp_path / "venv" / "bin"
    assert here.run(sys.executable, "-m", "venv", "venv").code == 0
    installed = here.run(bin_folder / "pip", "install", "--no-compile", build_wheel(copy))
    assert installed.code == 0, installed
    shutil.rmtree(copy.path)
    run_demo(bin_folder)
    assert list(tmp_path.glob("venv/lib/*/site-packages/forge_hooks/py.typed"))


@pytest.mark.parametrize(("system", "machine"), [("linux", "x86_64"), ("darwin", "x86_64"), ("win32", "AMD64")])
def test_the_pins_meet_every_requirement(system, machine):
    def on_this_platform(lines):
        platform = {"sys_platform": system, "platform_machine": machine}
        return [each for each in map(Requirement, lines) if not each.marker or each.marker.evaluate(platform)]

    pinned = on_this_platform(re.findall(r"(?m)^(\w.*) \\\n +--hash=", (PROJECT / "requirements-ci.txt").read_text()))
    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pinned}
    project = tomli.loads((PROJECT / "pyproject.toml").read_text())
    for needed in on_this_platform(project["project"]["dependencies"] + project["build-system"]["requires"]):
        version = versions.get(canonicalize_name(needed.name))
        assert version and needed.specifier.contains(version), f"{needed} is not pinned; run: make pins"


def test_the_pins_name_no_index():
    assert "://" not in (PROJECT / "requirements-ci.txt").read_text()


def test_nothing_advises_installing_by_name_from_a_package_index():
    # Someone else could publish a package under our name, so advice must give a git URL or a path.
    installer = r"(?:pip[x3]?|uv(?: tool| pip)?) (?:install|add)|(?:pipx|uv tool) run|uv run --with|uvx"
    by_name = re.compile(rf"""\b(?:{installer})(?: +-\S+)* +["']?forge[-_]hooks\b(?! ?@ ?git)""")
    assert by_name.search("pip install --upgrade forge-hooks") and not by_name.search("pipx install git+URL")
    assert by_name.search("pipx run forge-hooks") and not by_name.search("uv run forge-hooks")
    texts = [*PROJECT.glob("*.md"), PROJECT / "action.yml", *PROJECT.glob("hooks/*")]
    for pattern in ("forge_hooks/**/*.py", "docs/*.md", "examples/*.*"):
        texts += PROJECT.glob(pattern)
    assert [file for file in texts if by_name.search(file.read_text(encoding="utf-8"))] == []
