"""The manual and the help, against the real parser, schema and codes."""

import json
import os
import re
import shlex
import sys
from functools import cache
from pathlib import Path

import pytest
import tomli
import tomlkit

from forge_hooks.cli.dispatch import COMMANDS, build_parser
from forge_hooks.codes.table import CODES
from forge_hooks.policy.load import load_policy
from tests.reference import PART, PARTS, parsers_below, regenerated, subcommands
from tests.support import PROGRAM, PROJECT, make_key, npm_lock

README = PROJECT / "README.md"
PAGES = [
    README,
    *(PROJECT / name for name in ("CHANGELOG.md", "CONTRIBUTING.md", "benchmarks/README.md")),
    *sorted((PROJECT / "docs").rglob("*.md")),
]
FENCE = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```")

# What `init` and `reviewer add` have written before a reader adds a page's snippet.
EXISTING_POLICY = {
    "id": "5b1e0c7a9d3f4e62a8c0d14f7b39e5a2",
    "reviewers": {
        "lead": {
            "keys": ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA80LVGGOLK2NBgjbLv1/CpOvCyvjp0LmTp8oQ7XGwVK"],
            "emails": ["lead@corp.example"],
        }
    },
    "review": {"branches": ["main"], "maintainers": ["lead"]},
}

each_page = pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)


def read(file):
    return file.read_text(encoding="utf-8")


def blocks(*languages):
    return [
        pytest.param(body, id=f"{file.name}:{number}")
        for file in PAGES
        for number, (language, body) in enumerate(FENCE.findall(read(file)))
        if language in languages
    ]


def command_lines(script):
    """The arguments of each forge-hooks command in a shell script, a transcript or a CI recipe."""
    for line in script.replace("\\\n", " ").splitlines():
        for match in re.finditer(r"(?:^\s*(?:\$ |exec |if |- )?|&& |\| |runs?: )forge-hooks (.*)", line):
            lexer = shlex.shlex(match[1], posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            words = list(lexer)
            yield words[: next((at for at, word in enumerate(words) if word[:1] in "<>|&;"), len(words))]


def parse(words):
    build_parser(words[0]).parse_args(words)


@cache
def parser_of(command):
    return subcommands(build_parser(command))[command]


def test_every_command_line_parses():
    lines = [words for block in blocks("sh", "console", "yaml", "text") for words in command_lines(block.values[0])]
    for words in lines:
        parse(words)
    assert {words[0] for words in lines} >= {"init", "check", "review", "task"}


@each_page
def test_commands_and_flags_in_sentences_exist(file):
    """These may leave out arguments, so they cannot be parsed."""
    groups = "|".join(command for command in COMMANDS if subcommands(parser_of(command)))
    for span in re.findall(rf"`(?:forge-hooks (?=\w)|(?=(?:{groups}) ))([^`]+)`", FENCE.sub("", read(file))):
        command, *words = span.split()
        parser = parser_of(command)
        if subcommands(parser) and words and words[0].islower():
            parser = subcommands(parser)[words[0]]
        assert set(re.findall(r"--[a-z-]+", span)) <= parser._option_string_actions.keys(), span


@pytest.mark.parametrize("command", COMMANDS)
def test_the_reference_has_every_command_and_flag(command):
    page = read(PROJECT / "docs/reference/commands.md")
    for parser in parsers_below(build_parser(command)):
        assert f"| `{parser.prog.removeprefix('forge-hooks ')}" in page
        flags = {flag for flag in parser._option_string_actions if flag.startswith("--")} - {"--help"}
        assert flags <= set(re.findall(r"(?m)^\| `(--[a-z-]+)", page)), parser.prog


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example_that_parses(command):
    for parser in parsers_below(build_parser(command)):
        examples = list(command_lines(parser.format_help()))
        assert examples, parser.prog
        for words in examples:
            parse(words)


def merged(existing, added):
    both = {key: merged(existing[key], value) for key, value in added.items() if isinstance(existing.get(key), dict)}
    return existing | added | both


@pytest.mark.parametrize("text", blocks("toml"))
def test_every_policy_is_valid(text):
    """One with an `id` is a whole policy. Any other is added to an existing one."""
    snippet = tomli.loads(text)
    assert snippet
    load_policy((text if "id" in snippet else tomlkit.dumps(merged(EXISTING_POLICY, snippet))).encode())


@each_page
def test_no_example_escapes_these_tests_by_its_fence(file):
    for language, body in FENCE.findall(read(file)):
        assert language in ("sh", "console", "toml", "yaml", "json", "python", "text"), body
        if language == "json":
            json.loads(body)
        elif language != "toml":
            with pytest.raises(tomli.TOMLDecodeError):
                tomli.loads(body)


def test_the_api_example_runs(repo):
    [example] = [block.values[0] for block in blocks("python") if block.id.startswith("commands.md")]
    assert repo.run(sys.executable, "-c", example).code == 0


@each_page
def test_links_lead_somewhere(file):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(file)):
        linked = file.parent / target if target else file
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", read(linked)))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    index = read(README).partition("\n## Manual\n")[2]
    assert [file.name for file in PAGES[1:] if f"({file.relative_to(PROJECT).as_posix()})" not in index] == []


@pytest.mark.parametrize("name", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_the_source_files_that_a_page_names_exist(name):
    for path in re.findall(r"`(\w[\w./*-]*(?:/|\.py|\.json|\.toml|\.bundle))`", read(PROJECT / name)):
        places = (path, f"forge_hooks/**/{path}", f"tests/**/{path}")
        assert "NAME" in path or any(next(PROJECT.glob(place), None) for place in places), path


def test_contributing_names_every_make_target():
    targets = re.search(r"\.PHONY: (.*)", read(PROJECT / "Makefile"))[1].split()
    assert [target for target in targets if f"`make {target}`" not in read(PROJECT / "CONTRIBUTING.md")] == []


def test_the_reference_is_current():
    texts = [read(file) for file in PAGES]
    assert {part[2] for text in texts for part in PART.finditer(text)} == PARTS.keys()
    for text in texts:
        assert text == regenerated(text), "run: make docs"


def test_explain(repo):
    assert "forge-hooks allow URL" in repo.forge_ok("explain", "source-not-allowed").out
    assert [line.split()[0] for line in repo.forge_ok("explain").out.splitlines()] == list(CODES)
    misspelt = repo.forge("explain", "review-mising")
    assert misspelt.code == 2 and "explain review-missing" in misspelt.err


def readme_blocks(heading):
    section = re.search(rf"(?ms)^#+ {heading}\n(.*?)^##", read(README))[1]
    return [body for _, body in FENCE.findall(section)]


@pytest.fixture
def shell(repo, origin, tmp_path):
    """Runs a script in a repository that has been through the README's "Get started"."""
    path = os.pathsep.join([str(tmp_path), str(Path(PROGRAM).parent), os.environ["PATH"]])

    def run(script, *, stop_at_error=True, stdin=""):
        flags = "-ec" if stop_at_error else "-c"
        env = {"PATH": path, "HOME": str(tmp_path), "FORGE_HOOKS_OFFLINE": "1"}
        return repo.run("sh", flags, script, stdin=stdin, env=env)

    repo.commit({"package-lock.json": npm_lock(names=["left-pad"]), "README.md": "readme\n"})
    repo.git("push", "--set-upstream", "origin", "main")
    _install, _change_folder, *commands = readme_blocks("Get started")[0].splitlines()
    started = run("\n".join(commands))
    assert started.code == 0 and "forge-hooks: passed (all, " in started.text, started
    return run


def test_the_readmes_refusal_and_the_way_past_it(repo, shell):
    command, refusal = readme_blocks("forge-hooks")[0].removeprefix("$ ").split("\n", 1)
    repo.write({"package-lock.json": npm_lock("mirror.example", ["left-pad"])})
    assert shell(command).text == refusal
    allowed = shell(f"{readme_blocks('On your own')[0]}{command}\ngit push")
    assert allowed.code == 0 and "changed  left-pad" in allowed.out, allowed


def test_the_readmes_path_for_a_team(repo, shell, tmp_path):
    (tmp_path / ".ssh").mkdir()
    make_key(tmp_path / ".ssh", "id_ed25519")
    turn_on, review = readme_blocks("In a team")
    assert shell(turn_on).code == 0
    repo.git("switch", "--create", "topic")
    repo.commit({"README.md": "a better readme\n"})
    repo.git("push", "origin", "topic")
    assert repo.try_git("push", "origin", "topic:main").refused("review-missing")
    reviewed = shell(review, stdin="y\n")
    assert reviewed.code == 0 and "1 change waits for lead" in reviewed.out, reviewed
    repo.git("push", "origin", "topic:main")


def test_the_readmes_path_for_agents(repo, shell, tmp_path):
    agent = tmp_path / "claude"
    agent.write_text("#!/bin/sh\nmkdir docs; echo guide > docs/guide.md; echo overwritten > README.md\n")
    agent.chmod(0o755)
    result = shell(readme_blocks("With coding agents")[0], stop_at_error=False)
    assert result.code == 0 and "error[path-out-of-scope]: README.md" in result.text, result
    assert (repo.read("docs/guide.md"), repo.read("README.md")) == ("guide\n", "readme\n")
