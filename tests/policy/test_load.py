import json
import shutil
import sys

import jsonschema
import pytest

from forge_hooks.codes.table import CODES
from forge_hooks.errors import PolicyError
from forge_hooks.policy.load import load_policy
from forge_hooks.policy.model import ExceptEntry, LockfilePolicy, Policy, ReviewPolicy, Role, Rule
from forge_hooks.policy.validate import SCHEMA_FILE
from tests.support import PROJECT, make_key

VERSION_1 = (PROJECT / "tests/policy/version-1.toml").read_text(encoding="utf-8")


def error_of(text):
    with pytest.raises(PolicyError) as raised:
        load_policy(text if isinstance(text, bytes) else text.encode())
    return raised.value


def test_format_version_1_opens_whole():
    policy = load_policy(VERSION_1.encode())
    assert policy.id == "9f0c"
    assert policy.lockfiles == LockfilePolicy(
        ("https://npm.corp.example/release/", "git.corp.example"),
        False,
        ("tests/fixtures/**",),
        (("@acme/*", "https://npm.corp.example/release/"),),
        exceptions=(ExceptEntry("integrity-missing", "old-*", "legacy/**", "its index serves no hashes"),),
    )
    assert policy.scope == (
        ("**/.env*", "!**/.env.example"),
        ("notes/café.log",),
        ("deploy/**",),
        (Role("docs", ("agent/docs/*",), ("docs/**",), "docs/plan.md"),),
        (),
    )
    assert [(reviewer.name, reviewer.kind, len(reviewer.keys)) for reviewer in policy.reviewers] == [
        ("lead", "human", 1),
        ("bot", "agent", 1),
    ]
    assert policy.review == ReviewPolicy(
        ("main", "release/*"),
        ("lead",),
        5,
        ("CHANGELOG.md",),
        (Rule(("**",), ("lead", "bot"), 2, 1),),
    )


@pytest.mark.parametrize(
    "saved",
    [
        VERSION_1.encode("utf-8-sig"),
        VERSION_1.encode("utf-16"),
        VERSION_1.replace("\n", "\r\n").encode(),
        VERSION_1.rstrip().encode(),
    ],
    ids=["byte-order mark", "UTF-16", "CRLF", "no final newline"],
)
def test_encodings_and_line_ends_give_the_same_policy(saved):
    assert load_policy(saved) == load_policy(VERSION_1.encode())


def test_every_key_is_optional():
    assert load_policy(b"") == Policy()


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ('# alow\n[lockfiles]\nignore = ["alow = ["]\nalow = []\n', 4, "did you mean `allow`"),
        ("version = 1\n\n[reveiw]\nbranches = []\n", 3, "did you mean `review`"),
        ("forbidden = []\n", 1, "move it under [scope]"),
        ('[scope]\nid = "x"\n', 2, "top level"),
        ('[scope.roles."a.b"]\nspec = """\npath = 1\n"""\npath = []\n', 5, "did you mean `paths`"),
        ("[[review.rules]]\nhumans = 0\n[[review.rules]]\n\nhuman = 0\n", 5, "review.rules[1].human"),
        ('[lockfiles]\nexcept = [\n  { path = "a" }, # x\n  { pakage = "b" },\n]\n', 4, "`package`"),
        ('scope.forbidden = [\n  "a",\n  1,\n]\n', 3, "a string in quotes"),
        ('[scope]\nforbidden = ".env"\n', 2, "must be a list"),
        ("[review]\nmax_rounds = 2.0\n", 2, "a whole number"),
        ("[review]\nmax_rounds = 0\n", 2, "at least 1"),
        ('[reviewers.a]\nkind = "humann"\n', 2, 'did you mean "human"'),
        ("version = 2\nnew = true\n", 1, "upgrade forge-hooks"),
        ('[scope.roles.r]\nbranches = ["refs/heads/x/*"]\n', 2, 'write "x/*"'),
        ("version = 0\n", 1, "must be 1"),
        ("\n[scope\n", 2, "not valid TOML"),
        ("<<<<<<< ours\n", 1, "conflict markers"),
        (b"\n# caf\xe9\n", 2, "UTF-8"),
        ('[lockfiles]\nallow = [\n"a.example",\n"https://a.example/ b"]\n', 4, "not a usable address"),
        ('[lockfiles]\nexcept = [{ reason = "all" }]\n', 2, "excuse everything"),
        ('[reviewers.a]\nkeys = ["ssh-ed25519 AAAA"]\n', 2, "not usable"),
        ('id = "x"\n[review]\nbranches = ["main"]\n', 2, "human maintainer"),
    ],
)
def test_an_error_has_its_line_and_a_suggestion(text, line, said):
    error = error_of(text)
    assert (error.line, error.exit_code) == (line, 2)
    assert said in f"{error.message} {error.fix}"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('id = "9f0c"', "", "needs an `id`"),
        ('maintainers = ["lead"]', 'maintainers = ["bot"]', "human maintainer"),
        ('maintainers = ["lead"]', 'maintainers = ["laed"]', "laed is not among the reviewers"),
        ("approvals = 2", "approvals = 3", "needs 3 approvals"),
        ("humans = 1", "humans = 2", "needs 2 humans"),
        ("humans = 1", "humans = 3", "among only 2"),
    ],
)
def test_a_policy_that_cannot_be_satisfied_is_invalid(old, new, said):
    assert said in error_of(VERSION_1.replace(old, new)).message


def test_one_key_under_two_names_is_invalid(tmp_path):
    key = make_key(tmp_path, "key").with_suffix(".pub").read_text().strip()
    assert "same key" in error_of(f'[reviewers.a]\nkeys = ["{key}"]\n[reviewers.b]\nkeys = ["{key} other"]\n').message


@pytest.mark.parametrize(
    "text",
    ["#" * (1 << 20) + "\n", "a = " + "[" * 100_000, "a = " + "{a=" * 100_000, "a." * 300_000 + "a = 1"],
    ids=["size", "lists", "tables", "key parts"],
)
def test_a_policy_past_a_limit_is_invalid(text):
    assert "forge-hooks.toml" in error_of(text).message


def test_only_a_valid_policy_is_cached(tmp_path):
    for _ in range(2):
        assert load_policy(b"version = 1", state_dir=tmp_path) == Policy()
        with pytest.raises(PolicyError):
            load_policy(b"version = 0", state_dir=tmp_path)
    assert len(list((tmp_path / "valid-policies").iterdir())) == 1


@pytest.mark.parametrize(
    ("file", "new_rule"),
    [
        ("policy/consistency.py", "def inconsistencies(_): yield Problem((), 'scope', '')"),
        ("codes/table.py", "CODES = {name: code for name, code in CODES.items() if code.gate != 'scope'}"),
    ],
)
def test_a_cached_policy_is_validated_again_once_a_rule_changes(repo, tmp_path, file, new_rule):
    installed = tmp_path / "installed"
    shutil.copytree(PROJECT / "forge_hooks", installed / "forge_hooks")
    repo.commit({"forge-hooks.toml": 'warn = ["scope"]\n'})

    def check():
        return repo.run(sys.executable, "-m", "forge_hooks", "check", env={"PYTHONPATH": str(installed)})

    assert check().code == 0
    with open(installed / "forge_hooks" / file, "a") as rules:
        rules.write(new_rule)
    assert "policy-invalid" in check().err


def test_a_state_folder_that_cannot_be_written_changes_nothing(tmp_path):
    (tmp_path / "file").touch()
    assert load_policy(b"version = 1", state_dir=tmp_path / "file") == Policy()


def test_the_schema_is_valid_and_knows_every_lockfile_code():
    schema = json.loads(SCHEMA_FILE.read_bytes())
    jsonschema.Draft202012Validator.check_schema(schema)
    codes = schema["properties"]["lockfiles"]["properties"]["except"]["items"]["properties"]["code"]["enum"]
    assert set(codes) == {name for name, code in CODES.items() if code.gate == "lockfiles"}


@pytest.mark.parametrize("name", ["lead", "lead@corp.example", "j.doe", "Zoë", "o'neil", 'the "lead"', "\U0001f98a"])
def test_the_table_that_is_suggested_for_an_unknown_reviewer_defines_them(name):
    fix = error_of(f"[review]\nmaintainers = [{json.dumps(name, ensure_ascii=False)}]\n").fix
    [reviewer] = load_policy(fix[fix.index("[") : fix.rindex("]") + 1].encode() + b"\nkeys = []").reviewers
    assert reviewer.name == name
