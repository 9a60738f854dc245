"""The packages that a command names."""

import re
import shlex

import pytest

from forge_hooks.agents.shell.interpreter import PACKAGE_MANAGER
from forge_hooks.dependencies.commands.table import PACKAGE_MANAGERS
from tests.agents.installs.support import publish_npm, refusals, verdict
from tests.agents.support import blocked, call, send
from tests.lockfiles.support import INDEX, NPM
from tests.registry.protocols.examples import GEMS, PROXY
from tests.registry.server import status
from tests.registry.support import AGES, ALLOW, MALWARE, days_ago, osv_queries, policy_text, serve_osv

BY_COMMAND = {
    "version-too-new": f"""
        npm install pad
        npm --loglevel warn i -D --save-exact pad@^1 --audit false
        npm i -g pad@latest
        npm i left@npm:pad@~1.2
        npm i @acme/pad
        npm exec --yes -- pad --help
        npm create pad@latest my-app -- --template plain
        npx -y pad --version
        npx -p pad other
        npx --package=pad@1.2 -c 'other'
        pnpm --filter web add -w pad
        pnpm dlx pad
        pnpx pad
        corepack pnpm create pad
        npx --no pnpm add pad
        yarn add pad
        yarn workspace web add pad
        yarn global add pad
        yarn dlx -p pad other
        bun add pad
        bun x pad
        bunx --bun pad
        pip install --pre --no-deps pad
        pip3.12 install --upgrade 'Pad[extra]>=1.1; python_version > "3"'
        python3 -I -m pip download -d wheels pad
        "$PYTHON" -m pip install pad
        .venv/bin/pip install --dry-run pad
        uv add --dev pad
        uv -q pip install --system pad
        uv run --with pad python -c 1
        uv run pip install pad
        uv tool install pad@latest
        uvx pad@1.2.0 check
        uvx --from 'pad>1' other
        poetry add -G dev pad@^1.0
        pipx run --spec pad other
        pipx inject other pad
        cargo +nightly install --locked pad
        cargo add pad@1.0.0 -F derive
        go install git.example/pad/cmd/pad@latest
        go get -u -tags linux git.example/pad/...
        go run git.example/pad@main -v
        GOPRIVATE='*pad' go install git.example/pad@latest
        gem install pad -v '~> 1.0' -- --with-flags
        gem exec pad
        bundle add pad --source {GEMS}
        composer require --dev vendor/pad:~1.0
        php composer.phar global require vendor/pad
        composer create-project vendor/pad app
        cd "$(mktemp -d)" && sudo -E timeout 60 npm i pad
        for name in pad; do sh -c "pip install $name"; done
        npm i --min-release-age 3 --min-release-age-exclude 'p*' pad
    """,
    "": f"""
        npm i pad@1.1.0 pad@stable 'pad@>= 1.0 < 1.2' pad@~1.1 pad@1.0.x
        npm i --tag stable pad
        npm i --min-release-age=3 pad
        npm i --before {{yesterday}} pad
        npm_config_min_release_age=3 npx pad
        npm i --dry-run pad
        npm i --registry {NPM} pad@1.1
        pnpm add --config.minimum-release-age=4320 pad
        bun add --minimum-release-age 259200 pad
        pip install 'pad<1.2' pad==1.0 'pad~=1.0.0' 'pad!=1.2.*'
        pip install --uploaded-prior-to P3D pad
        pip install -i "https://me:$TOKEN@index.example/simple" pad==1.1.0
        pip install --no-index -f wheels made-up
        uv pip install --exclude-newer '3 days' pad
        uv pip install --exclude-newer '1 month' pad
        uv pip install --resolution lowest pad
        pipx install --pip-args='--uploaded-prior-to P3D' pad
        poetry add pad@~1.1 pad@1.0.0
        cargo install pad --version 1.1.0
        cargo add pad@~1.1
        go install git.example/pad@v1.1.0 git.example/pad@v1.0
        gem install pad:1.1.0
        gem install pad -v '~> 1.1.0'
        composer require vendor/pad 1.1.* php ext-json
        composer require vendor/pad:1.1
    """,
    "package-not-found": """
        npx made-up
        npm i pad@9.9.9
        pip install made-up
        uvx made-up
        cargo install made-up
        go install git.example/made-up@latest
        gem install made-up
        composer require vendor/made-up
        npm ci && npx made-up
        uv tool install made-up
    """,
    "source-not-allowed": """
        npm i --registry https://other.example pad
        npm ci --registry=https://other.example
        npm i --@acme:registry https://other.example @acme/pad
        export NPM_CONFIG_REGISTRY=https://other.example; npx pad
        npm i someone/pad
        npm i pad@git+ssh://git@other.example/pad.git#main
        npx github:someone/pad
        yarn add https://other.example/pad-1.0.0.tgz
        YARN_NPM_REGISTRY_SERVER=https://other.example yarn
        pip install -ihttps://other.example/simple pad
        pip install --extra-index-url https://other.example/simple pad==1.0.0
        PIP_FIND_LINKS=https://other.example/wheels pip install pad==1.0.0
        pip install -e git+https://other.example/pad.git#egg=pad
        pip install 'pad @ https://other.example/pad-1.0.0-py3-none-any.whl'
        pip install -r https://other.example/requirements.txt
        uv add --index other=https://other.example/simple pad
        uvx --from git+https://other.example/pad pad
        pipx install --pip-args '-i https://other.example/simple' pad
        pip install "git+https://$TOKEN@other.example/pad.git"
        poetry add git+https://other.example/pad.git
        cargo install --git https://other.example/pad
        cargo install --index sparse+https://other.example/ pad
        GOPROXY=https://other.example,direct go get git.example/pad
        GOPROXY=direct go install other.example/pad@latest
        gem install --source https://other.example pad
        bundle add pad --github someone/pad
        composer create-project --repository=https://other.example vendor/pad
    """,
    "source-insecure": """
        npm i --strict-ssl=false pad@1.0.0
        pip install --trusted-host index.example pad==1.0.0
    """,
    "not-verified": """
        npm i "$NAME"
        pip install -i "$INDEX" pad
        pip install -r "$FILE"
        echo pad >> requirements.txt && pip install -r requirements.txt
        pip install -r more.txt; echo pad >> more.txt; pip install -r more.txt
        npm install; npm config set registry https://other.example; npm install
        echo registry=https://other.example > .npmrc; npx pad@1.0.0
        printf '# /// script\\n# dependencies = ["pad"]\\n# ///\\n' > tool.py && uv run tool.py
        cp /tmp/package.json package.json && npm install
        mkdir new && cd new && echo {} > package.json && npm install
        npm config set registry https://other.example && npx pad@1.0.0
    """,
}
ASKING_NOTHING = """
    npm test; npm run install; npm view pad; npm install --help; npm init -y; npm uninstall pad; npm ci; npm install
    npm i ./lib ../other file:../lib pad-1.0.0.tgz "$HOME/lib"; npx ./tool.js; npx --no-install pad
    npm config get registry && rm -f package-lock.json && npm install
    pnpm exec pad; pnpm install --frozen-lockfile; yarn; yarn build; yarn add lib@workspace:*; bun run pad; bun install
    pip list; pip show pad; pip uninstall -y pad; pip install . -e '.[dev]' dist/*.whl pad-1.0.tar.gz "$OUT/pad.whl"
    uv sync; uv run pytest -w pad; uv run -m pad; uv lock; uvx python@3.12; uv python install 3.12; poetry install
    cargo test -p pad pad; cargo install --path .; cargo add --path ../pad pad; cargo update -p pad
    go test ./...; go install ./cmd/pad; go run main.go; go run ./cmd; go mod tidy; go get git.example/pad@none
    gem list; gem install pad-1.0.0.gem; bundle; bundle exec rake; composer install; composer dump-autoload
    echo "print(1)" > tool.py && uv run tool.py
    echo npm install pad; git log --grep 'pip install pad'
"""


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


@pytest.mark.parametrize("code", BY_COMMAND)
def test_commands_by_their_verdict(project, server, code):
    verdicts = {line: verdict(project, line.replace("{yesterday}", days_ago(1))) for line in lines(BY_COMMAND[code])}
    assert {line: found for line, found in verdicts.items() if found != code} == {}
    assert not any("other.example" in url for url in server.urls)


def test_a_command_that_fetches_nothing_new_asks_nothing(project, server):
    assert [line for line in lines(ASKING_NOTHING) if refusals(project, line) or server.urls] == []


def test_every_row_of_the_table_is_reached():
    assert [re.fullmatch(PACKAGE_MANAGER, name)[1] for name in PACKAGE_MANAGERS] == list(PACKAGE_MANAGERS)


def test_a_refusal_names_the_version_to_ask_for(project):
    result = send(project, call("Bash", command="npx -y pad"))
    assert blocked(result, "version-too-new")
    assert "pad 1.2.0 was published on" in result.err
    assert (
        "fix: ask for pad 1.1.0, the newest version that passes; if that will not do, ask the user to run" in result.err
    )
    assert "-->" not in result.err


def test_the_users_exception_lets_the_install_through(project):
    (finding,) = refusals(project, "npm i pad")
    program, *arguments = shlex.split(finding.remedy.command)
    assert program == "forge-hooks"
    project.forge_ok(*arguments)
    assert verdict(project, "npm i pad") == "version-too-new"
    project.commit()
    assert verdict(project, "npm i pad") == ""


def test_malware_is_looked_up_for_the_picked_version(project, server):
    project.commit({"forge-hooks.toml": policy_text(MALWARE)})
    serve_osv(server, {"pad": ["MAL-1"]})
    assert verdict(project, "npx pad@~1.1") == "package-malicious"
    assert osv_queries(server) == [("npm", "pad", "1.1.0")]


def test_a_denied_package_or_version_is_refused(project, monkeypatch):
    deny = 'deny = [{ package = "pad", versions = ["1.1.0"] }, { package = "left", reason = "abandoned" }]'
    project.commit({"forge-hooks.toml": policy_text(AGES, f"{ALLOW}\n{deny}")})
    for command in ("npx pad@~1.1", "pip install 'Pad<1.2'", "cargo add pad@=1.1.0"):
        assert verdict(project, command) == "package-denied", command
    assert verdict(project, "npx pad@1.0") == ""
    monkeypatch.setenv("FORGE_HOOKS_OFFLINE", "1")
    assert verdict(project, "uvx left") == verdict(project, "npm i -g pad@1.1.0") == "package-denied"


def test_a_new_package_is_refused(project, server):
    publish_npm(server, "fresh", {"1.0.0": 10})
    assert verdict(project, "npm i fresh") == "package-too-new"


def test_a_registry_that_does_not_answer_refuses_unless_the_user_is_offline(project, server, monkeypatch):
    server.pages[f"{NPM}/pad"] = status(403)
    assert verdict(project, "npm i pad") == "registry-unreachable"
    monkeypatch.setenv("FORGE_HOOKS_OFFLINE", "1")
    assert verdict(project, "npm i pad") == ""


def test_without_verify_only_sources_are_judged(project, server):
    project.commit({"forge-hooks.toml": "[lockfiles]\nallow = []\n"})
    assert verdict(project, "npm i made-up && pip install made-up && cargo install made-up && go get a.example/b") == ""
    assert verdict(project, f"npm i --registry {NPM} pad") == "source-not-allowed"
    assert server.urls == []


def test_with_no_list_a_registry_that_the_project_uses_passes(project):
    project.commit({"forge-hooks.toml": policy_text(AGES, ""), ".npmrc": f"registry={NPM}\n"})
    assert verdict(project, "npm i pad") == "version-too-new"
    assert verdict(project, "npm i --registry https://other.example pad") == "source-not-allowed"


def test_a_pinned_package_may_not_come_from_another_registry(project):
    project.commit({"forge-hooks.toml": policy_text(AGES, f'{ALLOW}\npin = {{ pad = "{INDEX}" }}')})
    assert verdict(project, "pip install pad") == ""
    assert verdict(project, "pip install --extra-index-url https://files.example/simple pad") == "source-not-allowed"


def test_a_trial_period_refuses_nothing(project):
    project.commit({"forge-hooks.toml": 'warn = ["lockfiles"]\n' + policy_text(AGES)})
    assert verdict(project, 'npm i pad made-up someone/pad "$NAME"; npm i pad made-up someone/pad') == ""


def test_a_repository_that_does_not_use_forge_hooks_is_left_alone(repo, server):
    repo.commit({"README.md": "text\n"})
    assert verdict(repo, "npm i someone/pad") == ""


def test_a_retracted_go_version_is_not_picked(project, server):
    go_mod = "module git.example/pad\nretract (\n\t[v1.1.5, v1.2.0] // not v1.1.0\n)\n"
    server.pages[f"{PROXY}/git.example/pad/@v/v1.2.0.mod"] = go_mod
    assert verdict(project, "go install git.example/pad@latest") == ""
    assert verdict(project, "go install git.example/pad@v1.2.0") == "version-too-new"


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("npm i pad", {".npmrc": "min-release-age = 3 ; days\r\n"}),
        ("pnpm add pad", {"pnpm-workspace.yaml": "minimumReleaseAge: 4320\n"}),
        ("pnpm add pad", {"package.json": '{"packageManager": "pnpm@11.1.0"}'}),
        ("bun add pad", {"bunfig.toml": "[install]\nminimumReleaseAge = 259200\n"}),
        ("yarn add pad", {".yarnrc.yml": f"npmMinimalAgeGate: 3d\nnpmRegistryServer: {NPM}\n"}),
        ("uv add pad", {"pyproject.toml": '[tool.uv]\nexclude-newer = "72 hours"\n'}),
        ("poetry add pad", {"poetry.toml": "[solver]\nmin-release-age = 3\n"}),
        ("pip install -c limits.txt pad", {"limits.txt": "pad<1.2\n"}),
        ("npm i pad", {"package.json": '{"dependencies": {"pad": "~1.1.0"}}'}),
    ],
)
def test_the_projects_own_limits_decide_the_version(project, command, files):
    project.commit(files)
    assert verdict(project, command) == ""


def test_poetry_takes_a_package_from_the_source_that_is_named(project):
    source = '[[tool.poetry.source]]\nname = "own"\nurl = "https://files.example/simple"\npriority = "explicit"\n'
    project.commit({"pyproject.toml": source})
    assert verdict(project, "poetry add --source own pad==1.0.0") == "package-not-found"


def test_a_global_install_does_not_read_the_projects_settings(project):
    project.commit({".npmrc": "min-release-age=3\n"})
    assert verdict(project, "npm i -g pad") == "version-too-new"


def test_an_installed_program_asks_nothing(project, server, home):
    site = "lib/python3.11/site-packages/Pad-1.2.0.dist-info/METADATA"
    project.write({"node_modules/.bin/tool": "", "node_modules/pad/package.json": '{"version": "1.2.0"}', "web/a": ""})
    project.write({".venv/pyvenv.cfg": "", f".venv/{site}": ""})
    for tools in ("uv/tools", "pipx/venvs"):
        (home / ".local/share" / tools / "pad" / site).mkdir(parents=True)
    installed = "cd web && npx tool; cd ..; npx pad@^1; bunx pad; uvx pad; uv pip install pad"
    installed += "; .venv/bin/python -m pip install pad; uv tool install pad; pipx install pad"
    assert (verdict(project, f"{installed}; . .venv/bin/activate; pip install 'pad>1'"), server.urls) == ("", [])
    for command in (
        "npx pad@latest",
        "pnpm dlx pad",
        "uv pip install -U pad",
        ". /tmp/v/bin/activate; pip install pad",
    ):
        assert verdict(project, command) == "version-too-new", command


def test_a_program_that_the_script_installs_first_is_not_judged_again(project):
    assert verdict(project, "npm i -D pad@1.0.0 && npx pad") == ""


def test_a_harmless_command_imports_none_of_this(project):
    for stage in ("PreToolUse", "PostToolUse"):
        event = call("Bash", command="ls && pytest") | {"hook_event_name": stage}
        imports = send(project, event, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
        assert "agents.effects.turn" in imports
        assert not re.search(r"installs|install_commands|package_managers|urllib3", imports)
