"""Which edits are nothing but version moves, and that nothing else can ride along with one."""

import pytest

from forge_hooks.dependencies.upgrades import why_not_an_upgrade
from forge_hooks.events import local
from forge_hooks.git.repository import Repository
from forge_hooks.policy.model import Policy
from tests.support import npm_lock

A, B = "a" * 40, "b" * 40
FLOW, HOOKS = ".github/workflows/ci.yml", ".pre-commit-config.yaml"
WHEEL = '{ url = "https://py.example/alpha-1.0.0-%s.whl", hash = "sha256:%s", size = 1 },\n'
FILES = {
    FLOW: f"""jobs:
  test:
    container: tools.example/build:1.0.0
    steps:
      - uses: corp/setup@v1.0.0
        with:
          level: v1.0.0
      - uses: corp/pinned@{A} # v3.0.0
      - uses: corp/forge-hooks@v7.0.0
      - run: make test
""",
    HOOKS: "repos:\n- repo: https://git.example/corp/lint\n  rev: v1.0.0\n  hooks:\n  - id: lint\n",
    "Dockerfile": f"FROM tools.example/build:1.0.0@sha256:{'a' * 64}\nRUN make\n",
    "package.json": '{\n"version": "1.0.0",\n"scripts": {"test": "t"},\n"dependencies": {"alpha": "^1.0.0"}\n}\n',
    "requirements.txt": f'alpha==3.9 ; python_version > "3.9" \\\n    --hash=sha256:{"a" * 64}\nbeta==2.0\n',
    "go.mod": "module corp.example/app\ngo 1.21\nrequire corp.example/alpha v1.0.0\n",
    "package-lock.json": npm_lock(names=("alpha", "beta")).replace('"app",', '"app",\n  "version": "5.0.0",', 1),
    "uv.lock": 'version = 1\nrequires-python = ">=3.9"\n\n[[package]]\nname = "alpha"\nversion = "1.0.0"\n'
    f'source = {{ registry = "https://py.example/simple" }}\nwheels = [\n    {WHEEL % ("py3-none-any", "a" * 64)}]\n',
    ".mcp.json": '{"mcpServers": {"a": {"command": "cmd", "args": ["/c", "npx", "alpha@1.0.0"]}}}',
    "notes.txt": "alpha 1.0.0\n",
}
MOVES = {
    FLOW: [("setup@v1.0.0", "setup@v2.0.0"), (f"{A} # v3.0.0", f"{B} # v3.1.0"), ("build:1.0.0", "build:1.1")],
    HOOKS: [("v1.0.0", "v1.1.0")],
    "Dockerfile": [(f"1.0.0@sha256:{'a' * 64}", f"1.1.0@sha256:{'b' * 64}")],
    "package.json": [("^1.0.0", "^2.0.0")],
    "requirements.txt": [("==3.9", "==3.11"), ("a" * 64, f"{'b' * 64} \\\n    --hash=sha256:{'c' * 64}")],
    ".mcp.json": [("1.0.0", "2.0.0")],
    "go.mod": [("v1.0.0", "v1.2.0")],
    "package-lock.json": [('"1.0.0"', '"1.1.0-rc.1"'), ("alpha-1.0.0", "alpha-1.1.0-rc.1")],
    "uv.lock": [
        (']\nname = "alpha"\nversion = "1.0.0"', ']\nname = "alpha"\nversion = "1.1.0"'),
        (f"{'a' * 64}", "b" * 64),
        ("size = 1 },\n", "size = 22 },\n    " + WHEEL % ("cp311-cp311-win32", "c" * 64)),
        ("alpha-1.0.0", "alpha-1.1.0"),
        ("alpha-1.0.0", "alpha-1.1.0"),
    ],
}
RIDERS = [
    (FLOW, "make test", "make deploy"),
    (FLOW, "level: v1.0.0", "level: v2.0.0"),
    (FLOW, "      - run", "      - uses: corp/setup@v2.0.0\n      - run"),
    (FLOW, "corp/setup", "other/setup"),
    (FLOW, "corp/setup", "corp/setup/other"),
    (FLOW, "setup@v2.0.0", "setup@main"),
    (FLOW, "setup@v2.0.0", "setup@v2.0.0-${{github.head_ref}}"),
    (FLOW, f"{B} # v3.1.0", "v3.1.0"),
    (FLOW, "# v3.1.0", "# v3.1.0 and more"),
    (FLOW, "forge-hooks@v7.0.0", "forge-hooks@v6.0.0"),
    (FLOW, "tools.example", "other.example"),
    (HOOKS, "id: lint", "id: lint\n    exclude: ."),
    (HOOKS, "corp/lint", "other/lint"),
    ("Dockerfile", "RUN make", "RUN make all"),
    ("Dockerfile", f"@sha256:{'b' * 64}", ""),
    ("package.json", '"test"', '"postinstall"'),
    ("package.json", '"version": "1.0.0"', '"version": "2.0.0"'),
    ("package.json", "^2.0.0", "npm:other@2.0.0"),
    ("package.json", "^2.0.0", "other/alpha#2"),
    ("package.json", "^2.0.0", "latest"),
    ("package.json", '"^2.0.0"', '"^2.0.0", "beta": "1"'),
    ("requirements.txt", '> "3.9"', '> "3.11"'),
    ("requirements.txt", "beta==2.0\n", "beta==2.0\n--pre\n"),
    ("requirements.txt", "beta==2.0\n", ""),
    ("requirements.txt", "beta==2.0", f"beta==2.0 --hash=sha256:{'d' * 64}"),
    ("requirements.txt", "alpha", "alpha[all]"),
    (".mcp.json", "2.0.0", "2.0.0|other"),
    ("package.json", "^2.0.0", "canary2"),
    ("package.json", "^2.0.0", "^2.0.0 || *"),
    ("go.mod", "go 1.21", "go 1.22"),
    ("package-lock.json", '"5.0.0"', '"6.0.0"'),
    ("package-lock.json", '"1.1.0-rc.1",', '"1.1.0-rc.1",\n      "bin": {"git": "x.js"},'),
    ("package-lock.json", '"1.1.0-rc.1",', '"1.1.0-rc.1",\n      "hasInstallScript": true,'),
    ("package-lock.json", "npm.corp.example", "other.example"),
    ("package-lock.json", '"beta": "*"', '"beta": "2"'),
    ("package-lock.json", "beta-1.0.0.tgz", "beta-1.0.1.tgz"),
    ("uv.lock", ">=3.9", ">=3.12"),
    ("uv.lock", "py.example/alpha-1.1.0-cp311", "other.example/alpha-1.1.0-cp311"),
]


def why_not(repo, path, edits):
    text = FILES[path]
    repo.commit({path: text})
    for old, new in edits:
        assert old in text
        text = text.replace(old, new, 1)
    repo.stage({path: text})
    opened = Repository(repo.path)
    try:
        return why_not_an_upgrade(local.staged(opened, None, None), path, Policy())
    finally:
        opened.close()


@pytest.mark.parametrize("path", MOVES)
def test_version_moves_are_an_upgrade(repo, path):
    assert why_not(repo, path, MOVES[path]) is None


@pytest.mark.parametrize(("path", "old", "new"), RIDERS)
def test_nothing_rides_along(repo, path, old, new):
    assert why_not(repo, path, [*MOVES[path], (old, new)])


def test_a_file_of_no_known_format_is_none(repo):
    assert "no dependency file" in why_not(repo, "notes.txt", [("1.0.0", "1.1.0")])


@pytest.mark.parametrize("second", ["${V}", "${V}-slim"])
def test_a_variable_that_is_used_twice_excuses_one_edit(repo, monkeypatch, second):
    tail = second.removeprefix("${V}")
    text = f"ARG V=1.0\nFROM tool:${{V}}\nFROM tool:{second}\nRUN pip install other==1.0{tail}\n"
    monkeypatch.setitem(FILES, "Dockerfile", text)
    assert why_not(repo, "Dockerfile", [("V=1.0", "V=2.0"), ("==1.0", "==2.0")])
    assert tail or why_not(repo, "Dockerfile", [("V=1.0", "V=2.0")]) is None


def test_a_number_in_a_name_is_no_version(repo, monkeypatch):
    path = "package-lock.json"
    monkeypatch.setitem(
        FILES, path, FILES[path].replace('"1.0.0",', '"1.0.0",\n      "dependencies": {"base-64": "1"},', 1)
    )
    assert why_not(repo, path, [*MOVES[path], ("base-64", "base-65")])
    assert why_not(repo, path, [*MOVES[path], ('64": "1"', '64": "2"')]) is None


@pytest.mark.parametrize("wanted", ["2.x", "^1.0.0 || ^2.0.0-rc.1", ">= 2.0.0 <3", "2.0.0 - 2.5.0"])
def test_a_range_may_have_several_terms(repo, wanted):
    assert why_not(repo, "package.json", [("^1.0.0", wanted)]) is None
