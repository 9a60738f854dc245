import io
import json
import re

import pytest

from forge_hooks.cli.reporting import write
from forge_hooks.output import FORMATS
from tests.support import npm_lock

NAMES = ("::stop-commands::x", "  ::add-mask::x", "a\n::error::x", "a\r::error::x", "##[group]x", "##vso[task.x]")


def commands_in(log):
    return [line for line in log.splitlines() if re.search(r"^\s*::|##\w*\[", line)]


@pytest.mark.parametrize("name", [*NAMES, "\t::debug::x", "\u2003::debug::x"])
def test_nothing_that_is_written_is_a_workflow_command(name):
    stream = io.StringIO(newline="")
    write(f"{name}\n{name}\nstd::vector\n", stream)
    assert commands_in(stream.getvalue()) == [] and stream.getvalue().endswith("\nstd::vector\n")


def test_no_command_prints_one_from_a_name(repo):
    base = repo.commit({"forge-hooks.toml": '[lockfiles]\nallow = ["https://npm.corp.example/"]\n'})
    repo.forge_ok("task", "start", NAMES[0], "--scope", "docs", "--brief", NAMES[2])
    repo.commit({f"{name}/package-lock.json": npm_lock("mirror.example", [name]) for name in NAMES}, NAMES[0])
    change = ["--range", f"{base}..HEAD"]
    commands = [
        *(["deps", *change, "--format", name] for name in ("text", "json", "markdown")),
        *(["check", *change, "--format", name] for name in FORMATS),
        *(["audit", "--target", "main", "--format", name] for name in ("text", "json", "csv")),
        ["lockfiles"],
        ["task", "finish"],
        ["task", "log", "1"],
    ]
    for words in commands:
        result = repo.forge(*words)
        assert "stop-commands" in result.text, result
        printed = commands_in(result.text)
        if "github" in words:
            assert printed and all(re.fullmatch(r"::(error|warning) file=[^:]*::(?!.*##\w*\[).*", x) for x in printed)
        else:
            assert printed == [], words
        if {"json", "sarif", "gitlab"} & set(words):
            assert json.loads(result.out)
