"""pnpm's newer files: lockfiles for a branch and in format 13, registries by address, and other manifests."""

import json

import pytest

from tests.lockfiles.support import EVIL, NPM, POLICY, audited, change, codes, outcome, sri, tarball, verdict

PINNED = POLICY._replace(allow=(NPM, "mirror.example"), pin=(("@acme/*", NPM),))


def version_9(fields="", key="pad@1.0.0"):
    return f"lockfileVersion: '9.0'\npackages:\n  '{key}':\n    resolution: {{integrity: {sri()}, {fields}}}\n"


def version_13(dependency="1.0.0", key="pad@1.0.0", **fields):
    document = {
        "lockfileVersion": "13.0",
        "settings": {"catalogs": {"default": {"pad": {"specifier": "^1", "version": "1.0.0"}}}},
        "projects": {".": {"dependencies": {"pad": dependency, "member": "workspace:*"}}},
        "packages": {key: {"integrity": sri(), **fields}},
    }
    return json.dumps(document, indent="\t")


def test_a_branchs_lockfile_is_checked_and_may_be_merged_away():
    text = version_9(f"tarball: {tarball('pad', host=EVIL)}")
    assert verdict("pnpm-lock.feature!1.yaml", text) == "source-not-allowed"
    after = {"package.json": "{}", "pnpm-lock.yaml": version_9()}
    assert not outcome(after | {"pnpm-lock.topic.yaml": version_9()}, after).findings


def test_converting_to_format_13_changes_nothing():
    report = outcome({"pnpm-lock.yaml": version_9()}, {"pnpm-lock.yaml": version_13()})
    assert (report.findings, report.dependencies.changes) == ([], ())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (version_13("catalog:"), ""),
        (version_13({"specifier": "^1", "version": "1.0.0"}), ""),
        (version_13(integrity=sri("b")), "integrity-changed"),
        (version_13(integrity=""), "integrity-changed integrity-missing"),
        (version_13(resolution={"tarball": tarball("pad", host=EVIL)}), "source-not-allowed"),
        (version_13({"specifier": "^1", "version": "other@1.0.0"}), "source-mismatch"),
        (version_13(dependencies={"left": "other@1.0.0"}), "source-mismatch"),
        (version_13(f"{EVIL}/a.tgz", f"pad@{EVIL}/a.tgz"), "source-not-allowed"),
        (version_13("link:../pad"), "source-outside-repo"),
    ],
)
def test_format_13_has_the_same_rules(text, expected):
    assert change("pnpm-lock.yaml", version_13(), text) == expected


def test_a_finding_in_format_13_is_on_its_line():
    (finding,) = outcome({"pnpm-lock.yaml": version_13()}, {"pnpm-lock.yaml": version_13(integrity=sri("b"))}).findings
    assert finding.excerpt.startswith('"integrity"')


@pytest.mark.parametrize(("scopes", "expected"), [("'@'", ""), ("'@', '@acme'", "source-not-allowed")])
def test_a_pin_applies_to_the_scopes_under_an_address(scopes, expected):
    text = f"registries:\n  https://mirror.example/:\n    scopes: [{scopes}]\n"
    assert verdict("pnpm-workspace.yaml", text, PINNED) == expected


@pytest.mark.parametrize(("url", "expected"), [(NPM, ""), ("https://mirror.example", "source-not-allowed")])
def test_a_pin_applies_to_a_package_from_a_registry_with_a_prefix(url, expected):
    files = {"pnpm-workspace.yaml": f"registries:\n  {url}/:\n    prefix: work\n"}
    assert codes(audited(files | {"pnpm-lock.yaml": version_9(key="@acme/kit@work:1.0.0")}, PINNED)) == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("package.yaml", "name: app\ndependencies:\n  pad: URL/pad.tgz\n"),
        ("package.json5", "{name: 'it\\'s \"ours\"', size: 0x1, // 'note\n dependencies: {\npad:'URL/pad.tgz',},}"),
    ],
)
def test_the_other_forms_of_package_json_are_read(path, text):
    assert verdict(path, text.replace("URL", NPM)) == ""
    assert [(each.code, each.line) for each in audited({path: text.replace("URL", EVIL)})] == [
        ("source-not-allowed", 3)
    ]


@pytest.mark.parametrize("text", ["library: {}\ndependencies: {a: ../../a}", "a: !secret b", "a: b\n---\nc: d"])
def test_another_tools_package_yaml_counts_only_where_pnpm_is_in_use(text):
    assert not audited({"package.yaml": text})
    assert audited({"app/package.yaml": text, "pnpm-lock.yaml": version_9()})


@pytest.mark.parametrize(
    ("specifier", "expected"),
    [
        ("gh-release:acme/tool@^1", ""),
        ("gh-release:stranger/tool", "source-not-allowed"),
        ("aqua:acme/tool/cli@2", ""),
        ("aqua:stranger/tool@2", "source-not-allowed"),
        ("aqua:elsewhere.example/acme/tool", "source-not-allowed"),
        ("crate:tool@1", ""),
    ],
)
def test_a_tool_is_judged_by_where_it_is_released(specifier, expected):
    text = json.dumps({"devDependencies": {"tool": specifier}})
    assert verdict("package.json", text) == expected
    assert verdict("package.json", text, POLICY._replace(public=False, allow=())) == "source-not-allowed"
