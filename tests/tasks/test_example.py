"""The worked example in docs/scope.md prints what the page says it does."""

import os
import re
from pathlib import Path

from forge_hooks.policy.guards import GUARD_FILES
from tests.support import PROGRAM, PROJECT


def test_the_worked_example(repo):
    example = (PROJECT / "docs/scope.md").read_text(encoding="utf-8").split("\n## ")[1]
    repo.commit({"forge-hooks.toml": re.search(r"```toml\n(.*?)```", example, re.DOTALL)[1], "README.md": "readme\n"})
    steps = re.findall(r"(?m)^\$ (.*)\n((?:[^$`].*\n)*)", example)
    env = {"PATH": f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"}
    for command, expected in steps:
        assert repo.run("sh", "-c", command, env=env).text.replace(str(repo.path), "/project") == expected
    assert repo.read("README.md") == "readme\nmy draft\n" and len(steps) > 5


def test_the_page_lists_the_guard_files():
    rows = re.findall(r"(?m)^\| Guard files.*", (PROJECT / "docs/scope.md").read_text(encoding="utf-8"))
    assert {name.rstrip("/") for name in re.findall(r"`(.*?)`", "".join(rows))} == set(GUARD_FILES)
