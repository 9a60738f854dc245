"""The packages that MCP settings, hooks and scripts name."""

import json

import pytest

from forge_hooks.policy.model import DenyEntry
from tests.dependencies.references.examples import DIGEST, PRE_COMMIT, WORKFLOW, found, hooks, read, workflow
from tests.lockfiles.support import COMMIT, INDEX, NO_LIST, NPM, outcome
from tests.lockfiles.support import codes as all_codes

MCP = ".mcp.json"


def codes(findings):
    """Every new or altered server gets `runs-automatically`, which has its own tests."""
    return all_codes([finding for finding in findings if finding.code != "runs-automatically"])


def change(path, old, new, *policy):
    return codes(outcome({path: old}, {path: new}, *policy).findings)


def server(line, table="mcpServers", **fields):
    command, *arguments = line.split() if isinstance(line, str) else line
    return json.dumps({table: {"tool": {"command": command, "args": arguments, **fields}}}, indent=1)


def hook_with(*dependencies, url="https://github.com/acme/hooks"):
    return hooks(url, "v1") + f"        additional_dependencies: {json.dumps(dependencies)}\n"


def script(*dependencies, settings=""):
    block = f"dependencies = {json.dumps(dependencies)}\n{settings}".splitlines()
    return "#!/usr/bin/env python\n# /// script\n" + "".join(f"# {line}\n" for line in block) + "# ///\nprint(1)\n"


def packages(path, text):
    return [(each.purl_type, each.name, each.version) for each in read(path, text).artifacts if each.purl_type]


@pytest.mark.parametrize(
    ("line", "expected", "verdict"),
    [
        ("npx -y @acme/mcp@1.2.3 --port 1", ("npm", "@acme/mcp", "1.2.3"), ""),
        ("npx -y @acme/mcp", ("npm", "@acme/mcp", ""), "(source-unpinned)"),
        ("cmd /c npx.cmd mcp@latest", ("npm", "mcp", ""), "(source-unpinned)"),
        ("/usr/bin/npx --package=mcp@^1 serve", ("npm", "mcp", ""), ""),
        (["npx -y mcp@1.0.0"], ("npm", "mcp", "1.0.0"), ""),
        (["sh", "-c", "cd x && bunx 'mcp@1.0.0'"], ("npm", "mcp", "1.0.0"), ""),
        (f"npx --registry {NPM} mcp@1.0.0", ("npm", "mcp", "1.0.0"), "source-not-allowed"),
        (f"env npm_config_registry={NPM} npx mcp@1.0.0", ("npm", "mcp", "1.0.0"), "source-not-allowed"),
        (f"npx github:acme/mcp#{COMMIT}", ("npm", "acme/mcp", ""), "source-not-allowed"),
        ("uvx --python 3.12 Acme_Mcp==1.0", ("pypi", "acme-mcp", "1.0"), ""),
        ("uvx mcp@${VERSION:-1.0}", ("pypi", "mcp", "1.0"), ""),
        (
            "uvx --from git+https://git.example/a/mcp@v1 serve",
            ("pypi", "git.example/a/mcp", "v1"),
            "source-not-allowed",
        ),
        ("docker run -i --rm -e TOKEN -v a:/b --name=x ghcr.io/a/mcp:1 stdio", ("image", "ghcr.io/a/mcp", "1"), ""),
        ("docker run -it mcp/fetch", ("image", "mcp/fetch", ""), "(source-unpinned)"),
        ("npx ${SERVER}", None, "(not-verified)"),
        ("node server.js", None, ""),
        ("uv run --directory ${workspaceFolder} server.py", None, ""),
        ("docker compose run mcp", None, ""),
    ],
)
def test_a_servers_command(line, expected, verdict):
    assert [each for each in packages(MCP, server(line)) if each[1]] == ([expected] if expected else [])
    assert codes(outcome({}, {MCP: server(line)}, NO_LIST).findings) == verdict


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".cursor/mcp.json", server("npx mcp@1.0.0")),
        (".vscode/mcp.json", "// ours\n" + server("npx mcp@1.0.0", "servers")),
        (".gemini/settings.json", server("npx mcp@1.0.0")),
        (".codex/config.toml", '[mcp_servers.tool]\ncommand = "npx"\nargs = ["mcp@1.0.0"]\n'),
    ],
)
def test_each_agents_file(path, text):
    assert found(path, text) == ["mcp 1.0.0"]


def test_a_server_keeps_its_pin_and_may_run_the_projects_own_tool():
    assert change(MCP, server(f"docker run a@{DIGEST}"), server("docker run a:1")) == "integrity-missing"
    at = "uvx --from git+https://github.com/acme/mcp@{} serve".format
    assert change(MCP, server(at(COMMIT)), server(at("v1"))) == "integrity-missing"
    project = {"package.json": '{"devDependencies": {"tsx": "^4"}}'}
    assert codes(outcome(project, project | {MCP: server("npx tsx server.ts")}).findings) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (hook_with("Alpha==1.0", "beta"), [("pypi", "alpha", "1.0"), ("pypi", "beta", "")]),
        (hook_with("beta", "@acme/alpha@1.0.0"), [("npm", "beta", ""), ("npm", "@acme/alpha", "1.0.0")]),
        (hook_with("beta", url="https://github.com/acme/mirrors-mypy"), [("pypi", "beta", "")]),
        (hook_with("beta") + "        language: node\n", [("npm", "beta", "")]),
        (hook_with("git.example/a/b@v1.0.0"), [("golang", "git.example/a/b", "v1.0.0")]),
        (hook_with("cli:alpha:1.0.0"), [("cargo", "alpha", "1.0.0")]),
        (hook_with("beta"), []),
    ],
)
def test_a_hooks_dependencies(text, expected):
    assert packages(PRE_COMMIT, text) == expected
    assert codes(outcome({}, {PRE_COMMIT: text}, NO_LIST).findings) == ""


@pytest.mark.parametrize(("path", "write"), [(PRE_COMMIT, hook_with), ("tool.py", script)])
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("alpha==1.0", "alpha", ""),
        ("alpha==1.0", "alpha @ https://other.example/alpha-1.0.tar.gz", "source-not-allowed"),
        ("alpha==1.0", "alpha @ git+https://github.com/acme/alpha@main", "(source-unpinned)"),
        (f"a @ git+https://github.com/acme/a@{COMMIT}", "a @ git+https://github.com/acme/a@v1", "integrity-missing"),
    ],
)
def test_a_list_of_dependencies_changes(path, write, old, new, expected):
    assert change(path, write(old), write(new)) == expected


def test_a_hook_may_not_choose_another_index():
    old, new = hook_with("a==1"), hook_with("--extra-index-url=https://other.example/simple", "a==1")
    assert change(PRE_COMMIT, old, new) == "source-not-allowed"


def test_an_unclosed_block_does_not_hide_the_next():
    assert found("a.py", "# /// script\n\n" + script("alpha==1.0")) == ["alpha 1.0"]


def test_a_scripts_indexes_lines_and_rows():
    index = '[[tool.uv.index]]\nurl = "{}"\n'.format
    report = outcome({"a.py": "print(1)\n"}, {"a.py": script("alpha==1.0", settings=index("https://other.example/x"))})
    assert [(each.code, each.line) for each in report.findings] == [("source-not-allowed", 5)]
    assert ("pypi", "alpha", ("1.0",)) in [(row.ecosystem, row.package, row.new) for row in report.dependencies.changes]
    private = script("alpha", settings=index(INDEX) + "default = true\n")
    assert change("a.py", private, script("alpha")) == "source-changed"
    assert codes(outcome({}, {"a.py": "# /// script\n# not toml\n# ///\n"}).findings) == "(lockfile-unsupported)"


@pytest.mark.parametrize(
    ("path", "text", "entry"),
    [
        ("tool.py", script("Al_pha==1.0"), DenyEntry("al-pha", reason="bad", versions=("1.0",), ecosystem="pypi")),
        (MCP, server("npx alpha@1.0.0"), DenyEntry("alpha", reason="bad", ecosystem="npm")),
        (WORKFLOW, workflow("docker://ghcr.io/acme/db:1"), DenyEntry("acme/db", reason="bad", ecosystem="image")),
        (WORKFLOW, workflow(f"acme/tool@{COMMIT} # v1"), DenyEntry("acme/tool", reason="bad", versions=(COMMIT,))),
    ],
)
def test_a_reference_can_be_denied(path, text, entry):
    assert codes(outcome({}, {path: text}, NO_LIST._replace(deny=(entry,))).findings) == "package-denied"


def test_cargos_registry_may_be_given_by_a_variable():
    text = server("cargo install --registry x tool@1.0.0", env={"CARGO_REGISTRIES_X_INDEX": "https://crates.example/"})
    assert codes(outcome({}, {MCP: text}).findings) == "source-not-allowed"


def test_settings_whose_servers_are_all_commented_out_pass():
    assert outcome({}, {".vscode/mcp.json": '// {"servers": {}}\n'}).findings == []
