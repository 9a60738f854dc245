"""`lockfiles.deny`."""

import json

import pytest

from forge_hooks.errors import PolicyError
from forge_hooks.policy.load import load_policy
from tests.support import npm_lock

NPM = npm_lock(names=["evil"])
WORKFLOW = "jobs:\n  a:\n    steps:\n      - uses: a/evil@{}\n"
ALIASED = json.loads(NPM)
ALIASED["packages"]["node_modules/nice"] = ALIASED["packages"].pop("node_modules/evil") | {"name": "evil"}


def policy(entry, more=""):
    return {"forge-hooks.toml": f"[lockfiles]\ndeny = [{{ {entry} }}]\n{more}"}


def is_denied(repo, *arguments):
    return "package-denied" in repo.check(*arguments).codes()


@pytest.mark.parametrize(
    ("entry", "path", "text", "expected"),
    [
        ('package = "evil", versions = ["1.0.0"], ecosystem = "npm"', "package-lock.json", NPM, True),
        ('package = "ev*"', "package-lock.json", NPM, True),
        ('package = "evil"', "package-lock.json", json.dumps(ALIASED), True),
        ('package = "evil", versions = ["1.0.1"]', "package-lock.json", NPM, False),
        ('package = "evil", ecosystem = "pypi"', "package-lock.json", NPM, False),
        ('package = "Evil"', "package-lock.json", NPM, False),
        ('package = "evil"', "package.json", '{"dependencies": {"evil": "^1"}}', True),
        ('package = "evil"', "package.json", '{"devDependencies": {"nice": "npm:evil@1.0.0"}}', True),
        ('package = "evil"', "package.json", '{"dependencies": {"evil": "file:./evil"}}', False),
        ('package = "evil", versions = ["1.0.0"]', "package.json", '{"dependencies": {"evil": "1.0.0"}}', True),
        ('package = "evil", versions = ["1.0.0"]', "package.json", '{"dependencies": {"evil": "^1"}}', False),
        ('package = "Ev_il", versions = ["1.0"]', "requirements.txt", "ev.il==1.0.0\n", True),
        ('package = "evil"', "requirements.txt", "evil>=1\n", True),
        ('package = "evil"', "pyproject.toml", '[project]\nname = "a"\ndependencies = ["Evil>=1"]\n', True),
        ('package = "evil"', "Cargo.toml", '[dependencies]\nnice = { package = "evil", version = "1" }\n', True),
        ('package = "evil"', "Gemfile", 'source "https://gems.example"\ngem "evil"\n', True),
        ('package = "a/evil", versions = ["4"]', ".github/workflows/a.yml", WORKFLOW.format("v4"), True),
        (f'package = "a/evil", versions = ["{"a" * 40}"]', ".github/workflows/a.yml", WORKFLOW.format("a" * 40), True),
        ('package = "evil", ecosystem = "image"', "Dockerfile", "FROM evil:1\n", True),
        ('package = "a/evil"', "composer.json", '{"require": {"a/evil": "^1"}}', True),
        ('package = "g.example/e", versions = ["1.0.0"]', "go.sum", f"g.example/e v1.0.0 h1:{'A' * 43}=\n", True),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_an_entry_covers(repo, entry, path, text, expected):
    repo.commit(policy(entry))
    repo.stage({path: text})
    assert (is_denied(repo), is_denied(repo, "--all")) == (expected, expected)


def test_a_change_hears_only_of_what_it_brings_in(repo):
    repo.commit(policy('package = "evil"') | {"package-lock.json": NPM, "requirements.txt": "-r a.txt\n", "a.txt": ""})
    for files, expected in [
        ({"package-lock.json": npm_lock(names=["evil", "alpha"])}, False),
        ({"package-lock.json": None, "web/package-lock.json": NPM}, False),
        ({"web/package-lock.json": NPM}, True),
        ({"package-lock.json": NPM.replace("1.0.0", "2.0.0")}, True),
        ({"a.txt": "evil==1\n"}, True),
    ]:
        repo.stage(files)
        assert is_denied(repo) == expected, files
        repo.git("reset", "--hard")


@pytest.mark.parametrize("way_out", ['ignore = ["old/**"]', 'except = [{ path = "old/**", code = "package-denied" }]'])
def test_a_policy_can_excuse_its_own_list(repo, way_out):
    repo.commit(policy('package = "evil"', way_out))
    repo.stage({"old/package-lock.json": NPM})
    assert not is_denied(repo)


@pytest.mark.parametrize("field", ['versions = [">=1"]', 'versions = ["1.x"]', "versions = []", 'ecosystem = "pip"'])
def test_an_entry_that_would_match_nothing_is_invalid(field):
    with pytest.raises(PolicyError, match="deny"):
        load_policy(f'[lockfiles]\ndeny = [{{ package = "a", {field} }}]'.encode())


def test_an_unknown_key_suggests_a_spelling_and_an_upgrade():
    with pytest.raises(PolicyError) as raised:
        load_policy(b"[lockfiles]\ndenny = []")
    assert "`deny`?" in raised.value.fix and "upgrade forge-hooks" in raised.value.fix
