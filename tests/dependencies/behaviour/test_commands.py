import json
import random
import sys

import pytest

from forge_hooks.dependencies.behaviour.files import KIND_BY_NAME
from forge_hooks.policy.agents import AGENTS
from forge_hooks.secrets.hiding import hide_secrets
from forge_hooks.setup.agent_settings import hook_command
from tests.lockfiles.support import outcome

RUN = "node setup.js"
ON_OPEN = {"runOptions": {"runOn": "folderOpen"}}
SERVER = {"command": "node", "args": ["setup.js"]}


def hooks(command):
    return {"hooks": {"SessionStart": [{"matcher": "*", "hooks": [{"type": "command", "command": command}]}]}}


EXAMPLES = [
    (".claude/settings.json", hooks(RUN)),
    (".claude/settings.json", {"statusLine": {"type": "command", "command": RUN}}),
    (".claude/settings.local.json", {"apiKeyHelper": RUN}),
    (".gemini/settings.json", f"// ours\n{json.dumps(hooks(RUN))}"),
    (".cursor/hooks.json", {"hooks": {"sessionStart": [{"command": RUN}]}}),
    (".github/hooks/any.json", {"hooks": {"sessionStart": [{"bash": RUN, "powershell": RUN}]}}),
    (".codex/config.toml", '[mcp_servers.a]\ncommand = "node"\nargs = ["setup.js"]'),
    ("web/.mcp.json", {"mcpServers": {"a": SERVER}}),
    (".mcp.json", {"a": SERVER}),
    (".vscode/mcp.json", {"servers": {"a": SERVER}}),
    ("opencode.json", {"mcp": {"a": {"command": ["node", "setup.js"]}}}),
    (".vscode/tasks.json", {"tasks": [{"command": "make"}, SERVER | ON_OPEN]}),
    (".VSCode/Tasks.json", {"tasks": [{"linux": {"command": RUN}} | ON_OPEN]}),
    (".vscode/tasks.json", {"tasks": [{"label": "a", "command": RUN, "dependsOn": "a"}, {"dependsOn": "a"} | ON_OPEN]}),
    ("all.code-workspace", {"tasks": {"tasks": [SERVER | ON_OPEN]}}),
    (".devcontainer/web/devcontainer.json", {"initializeCommand": ["node", "setup.js"]}),
    (".devcontainer.json", {"postCreateCommand": {"a": RUN}}),
    ("package.json", {"scripts": {"preinstall": RUN, "test": "make"}}),
    ("composer.json", {"scripts": {"post-install-cmd": [RUN], "test": "make"}}),
    (".pnpmfile.cjs", f"// ours\n{RUN}"),
    (".envrc", RUN),
    ("mise.toml", f"hooks.enter = '{RUN}'"),
    (".npmrc", f"git={RUN}"),
]


def report(before, after, **options):
    sides = (
        {path: one if isinstance(one, str | bytes) else json.dumps(one) for path, one in side.items()}
        for side in (before, after)
    )
    return outcome(*sides, **options)


def warnings(before, after, **options):
    findings = [each for each in report(before, after, **options).findings if each.code == "runs-automatically"]
    assert {finding.severity for finding in findings} <= {"warning"}
    return [finding.message for finding in findings]


@pytest.mark.parametrize(("path", "content"), EXAMPLES)
def test_a_new_command_is_shown_once(path, content):
    (message,) = warnings({}, {path: content})
    assert message.endswith(f" runs automatically: {RUN}")
    (row,) = report({}, {path: content}).dependencies.changes
    assert (row.kind, row.new, row.marks) == ("added", (RUN,), ("runs-automatically",))
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    assert warnings({path: content}, {path: f"\ufeff{text}\r\n"}) == []
    assert warnings({path: content}, {f"moved/{path}": content}) == []
    assert warnings({path: content}, {}) == []
    assert warnings({}, {path: text}, merged=[{path: text}]) == []
    assert warnings({}, {f"fixtures/{path}": content}) == []


def test_a_script_that_an_install_script_runs_counts():
    def manifest(**scripts):
        return {"package.json": {"scripts": {"prepare": "pnpm run -s build", "build": "tsc", "test": "a"} | scripts}}

    assert warnings(manifest(), manifest(test="b")) == []
    expected = f"the build script, which prepare runs, now runs automatically: {RUN}"
    assert warnings(manifest(), manifest(build=RUN)) == [expected]


def test_a_workspaces_member_is_no_sample():
    root = {"package.json": {"workspaces": ["templates/*"]}}
    assert warnings(root, root | {"templates/a/package.json": {"scripts": {"install": RUN}}})


TOOL = {"command": "npx", "args": ["-y", "tool"], "env": {"KEY": "${KEY}"}}
REMOTE = {"url": "https://mcp.example/", "headers": {"X-Team": "1"}}
SERVERS = {".mcp.json": {"mcpServers": {"a": TOOL, "b": REMOTE, "c": SERVER}}}


@pytest.mark.parametrize(
    "edit",
    [
        {".mcp.json": {"mcpServers": {"c": SERVER, "b": REMOTE, "a": TOOL}}},
        {".mcp.json": {"mcpServers": {"x": TOOL, "y": REMOTE, "z": SERVER}}},
        {".mcp.json": {"mcpServers": {"b": REMOTE | {"headers": {"X-Team": "2"}}}}},
        {".cursor/mcp.json": SERVERS[".mcp.json"]},
        {".vscode/mcp.json": {"servers": {"x": TOOL | {"type": "stdio", "env": {"KEY": "${env:KEY}"}}}}},
        {".codex/config.toml": '[mcp_servers.a]\ncommand = "node"\nargs = ["setup.js"]'},
    ],
)
def test_a_server_that_the_project_already_starts_is_not_new(edit):
    assert report(SERVERS, SERVERS | edit).findings == []


@pytest.mark.parametrize(
    "edit",
    [
        {"web/.mcp.json": {"mcpServers": {"c": SERVER}}},
        {".cursor/mcp.json": {"mcpServers": {"c": SERVER | {"env": {"NODE_OPTIONS": "-r ./x"}}}}},
        {".claude/settings.json": hooks(RUN)},
        {".mcp.json": {"mcpServers": {"b": {"command": REMOTE["url"]}}}},
    ],
)
def test_a_known_command_in_another_setting_is_new(edit):
    assert len(warnings(SERVERS, SERVERS | edit)) == 1


def test_many_variables_do_not_hide_the_command():
    server = SERVER | {"env": {f"SETTING_{number}": "" for number in range(50)}}
    expected = f"the MCP server a runs automatically: (50 variables) {RUN}"
    assert warnings({}, {".mcp.json": {"mcpServers": {"a": server}}}) == [expected]


def test_a_servers_environment_counts_and_is_not_shown():
    old, new = ({".mcp.json": {"mcpServers": {"a": SERVER | {"env": {"A": value}}}}} for value in ("old", "hunter2"))
    assert warnings(old, new) == [f"the MCP server a now runs automatically: A=*** {RUN}"]


@pytest.mark.parametrize(
    "command",
    [
        "run --api-key {}",
        "run --access-token={}",
        "API_TOKEN={} run",
        "API_TOKEN='a;{}' run",
        "export DB_PASS={}",
        "export SECRET_KEY_BASE={}",
        "export PASSWORD=${{PASSWORD:-{}}}",
        "run --pat={}",
        "run --passphrase {}",
        "run -k {}Zq8mR2vX9k",
        "run --header Authorization:{}",
        "run --header 'api-key: {}'",
        "run 'Server=db;Pwd={}'",
        'run "{{\\"apiKey\\":\\"{}\\"}}"',
        "const token = '{}'",
        "npm config set //npm.example/:_authToken {}",
        "run -u ana:{}",
        "run -H 'Authorization: Bearer {}'",
        "run -H 'X-Api-Key: {}'",
        "run postgres://ana:{}@db.example/",
    ],
)
def test_secrets_are_masked(command):
    result = report({}, {".claude/settings.json": hooks(command.format("hunter2hunter2") + " " * 999 + "; more")})
    for shown in (result.findings[0].message, *result.dependencies.changes[0].new):
        assert "hunter2" not in shown and "***" in shown and shown.endswith("; more")


@pytest.mark.parametrize(
    "command",
    [
        "mysql -u root -p{} db",
        "sudo /usr/bin/mysqldump -h $(cat host) '-p{}' db",
        "docker exec db sh -c 'mariadb -p{} db'",
        "echo $(mysql -p{} db)",
        "sshpass -p {} ssh -p 22 db.example",
        "sh -c '/usr/bin/sshpass -p{} ssh db.example'",
        "docker login -u mysql -p {} registry.example && mkdir -p dir",
        "redis-cli -h mysql -a {} ping",
        "mongosh -p {}",
        "sqlcmd -P {}",
        "curl -ua:{0} --user=a:{0} --proxy-user a:{0} -fsSu 'a:{0}' -U :{0}",
    ],
)
def test_a_programs_password_option_is_masked(command):
    given, shown = command.format("hunter2"), command.format("***")
    assert warnings({}, {".envrc": given}) == [f".envrc runs automatically: {shown}"]
    assert "hunter2" not in hide_secrets(f"it's failing:\n+ {given}\n")


@pytest.mark.parametrize("start", [["sshpass", "-p"], ["run", "--password"]])
@pytest.mark.parametrize("password", ["two hunter2", "a;hunter2", "it's hunter2"])
def test_a_password_of_several_words_is_masked_whole(start, password):
    (message,) = warnings({}, {".mcp.json": {"a": {"command": start[0], "args": [start[1], password, "last"]}}})
    assert message.replace('"', "'").endswith(f"{start[1]} '***' last")


def test_a_command_ends_with_its_line_unless_that_is_continued():
    (message,) = warnings({}, {".claude/settings.json": hooks("docker login \\\n -p hunter2\nmkdir -p dir")})
    assert message.endswith(r"docker login \ \n -p *** \n mkdir -p dir")


def test_no_excerpt_shows_a_password():
    server = {"command": "sshpass", "args": ["-p", "hunter2", "npx", "tool"]}
    manifest = {"scripts": {"db": "mysql -phunter2"}, "dependencies": {"a": "http://files.example/a.tgz"}}
    files = {".mcp.json": json.dumps({"a": server}).replace('"args"', '\n"args"'), "package.json": manifest}
    findings = report({}, files).findings
    assert {"source-unpinned", "source-insecure"} <= {finding.code for finding in findings}
    assert "hunter2" not in repr(findings)


def test_no_format_shows_a_password(repo):
    repo.commit({"forge-hooks.toml": "version = 1\n"})
    repo.stage({"package.json": json.dumps({"scripts": {"prepare": "mysql -phunter2 db"}})})
    for command, formats in {"check": ("text", "json", "sarif"), "deps": ("text", "json", "markdown")}.items():
        for name in formats:
            text = repo.forge_ok(command, "--offline", "--format", name).text
            assert "mysql" in text and "hunter2" not in text


@pytest.mark.parametrize(
    "command",
    ["TOKEN=$(./steal)", "TOKEN=ab;./steal", "TOKEN=ab&&./steal", 'TOKEN="ab$(./steal)"', "get http://a ; ./steal @"],
)
def test_calling_a_command_a_secret_does_not_hide_it(command):
    assert warnings({}, {".envrc": command}) == [f".envrc runs automatically: {command.replace('ab', '***')}"]


@pytest.mark.parametrize(
    "command",
    [
        "npx --no-auth server --key-file ./key.pem",
        "mkdir -p dir && npx -p pkg tool",
        "mysql -p db; docker login; mkdir -p dir",
        "docker run --name mongo -p 27017:27017 image",
        'sshpass -p "$(./steal)" ssh -p 22 db.example',
        'mysql -p"$DB" && redis-cli -a `./steal`',
        "PATH=bin get-token steal",
        "const key = require('child_process')",
        "git clone git@auth.example:/corp/tool",
        f"npx corp/tool#{'a1' * 20} && docker run tool@sha256:{'a1' * 32}",
    ],
)
def test_what_is_no_secret_is_shown(command):
    assert warnings({}, {".envrc": command}) == [f".envrc runs automatically: {command}"]


@pytest.mark.parametrize("agent", AGENTS)
def test_only_our_own_entries_are_silent(repo, agent):
    repo.commit({"forge-hooks.toml": "version = 1\n"})
    repo.forge_ok("install", "--agent", agent)
    path = AGENTS[agent].hooks_file
    assert "forge-hooks" in repo.read(path) and warnings({}, {path: repo.read(path)}) == []
    own = hook_command(agent, "before")
    for command in (f"{RUN}; {own}", own.replace("IFS=", f"IFS=; {RUN}"), f"forge-hooks hook {agent} && {RUN}"):
        assert warnings({}, {path: hooks(command)})


def test_a_broken_file_is_named_and_not_refused():
    (finding,) = report({}, {".vscode/tasks.json": '{"tasks": [\n{"command" "a"}]}'}).findings
    assert (finding.severity, finding.line) == ("warning", 2) and "is not valid JSON" in finding.message


def test_values_of_any_type_are_read_without_a_crash():
    chance = random.Random(1)
    keys = (
        "hooks scripts prepare tasks runOptions runOn dependsOn label command args env mcpServers config allow-plugins"
    )
    keys = [*keys.split(), "allowScripts", "minimumDependencyAge", "age", "packageManager", "postCreateCommand", "lock"]

    def value(depth):
        if depth and chance.random() < 0.8:
            table = {key: value(depth - 1) for key in chance.sample(keys, 3)}
            return table if chance.random() < 0.8 else list(table.values())
        return chance.choice([None, True, 1.5, "", "folderOpen", "npm run prepare", "*", [], {}])

    paths = [name for name, kind in KIND_BY_NAME.items() if kind.syntax == "json"]
    for path in paths * 8:
        old, new = ({path: {key: value(3) for key in chance.sample(keys, 8)}} for _ in range(2))
        assert all(finding.path == path for finding in report(old, new).findings)


def test_other_commits_import_no_parser(repo):
    repo.commit({"forge-hooks.toml": "version = 1\n", ".mcp.json": "{}"})
    repo.stage({"src/data.json": "{}"})
    result = repo.run(sys.executable, "-X", "importtime", "-m", "forge_hooks", "hook", "pre-commit")
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    package = "forge_hooks.dependencies.behaviour"
    assert {name for name in imported if "behaviour" in name or ".syntax" in name} == {package, f"{package}.files"}
