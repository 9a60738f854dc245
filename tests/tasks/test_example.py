"""The worked example in docs/scope-and-tasks.md prints what the page says it does."""

import os
import re
from pathlib import Path

from tests.support import PROGRAM, PROJECT


def test_the_worked_example(repo):
    page = (PROJECT / "docs/scope-and-tasks.md").read_text(encoding="utf-8")
    example = page.partition("\n## Tasks\n")[2].partition("\n## ")[0]
    repo.commit({"forge-hooks.toml": re.search(r"```toml\n(.*?)```", example, re.DOTALL)[1], "README.md": "readme\n"})
    steps = re.findall(r"(?m)^\$ (.*)\n((?:[^$`].*\n)*)", example)
    env = {"PATH": f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"}
    for command, expected in steps:
        assert repo.run("sh", "-c", command, env=env).text.replace(str(repo.path), "/project") == expected
    assert repo.read("README.md") == "readme\nmy draft\n" and len(steps) > 5
