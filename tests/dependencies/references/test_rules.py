"""The same rules hold in every format with references."""

import pytest

from forge_hooks.lockfiles.survey import prefixes_to_allow, survey
from tests.dependencies.references.examples import (
    ADDRESSES,
    DIGEST,
    IMAGES,
    REPOSITORIES,
    WORKFLOW,
    chart,
    submodule,
    workflow,
)
from tests.lockfiles.support import COMMIT, NO_LIST, audited, codes, digest, outcome, snapshot

STRICT = NO_LIST._replace(require_hashes=("actions", "image", "pre-commit"))
OTHER_WORKFLOW = ".github/workflows/other.yml"
PINNED, TAGGED = f"acme/tool@{COMMIT} # v1.2.0", "acme/tool@v1"


def changed(before, after, policy=NO_LIST, **options):
    return codes(outcome(before, after, policy, **options).findings)


def init_policy(files):
    return NO_LIST._replace(allow=tuple(prefixes_to_allow(survey(snapshot(files), NO_LIST))))


@pytest.mark.parametrize("path", IMAGES)
@pytest.mark.parametrize(
    ("old", "new", "expected", "if_required"),
    [
        ("db:1", "db:2-alpine", "", "integrity-missing"),
        ("db:1", "debian:bookworm", "", "integrity-missing"),
        ("db:1", "ghcr.io/acme/db:1", "", "integrity-missing"),
        ("db:1", f"db:1@{DIGEST}", "", ""),
        ("db:1", "db", "(source-unpinned)", "integrity-missing"),
        ("db:1", "db:latest", "(source-unpinned)", "integrity-missing"),
        ("db:latest", "docker.io/library/db:latest", "", ""),
        (f"db:1@{DIGEST}", f"db:1@sha256:{digest('b')}", "", ""),
        (f"db:1@{DIGEST}", "db:2", "integrity-missing", "integrity-missing"),
        (f"db:1@{DIGEST}", "db:1@sha256:abc", "integrity-missing", "integrity-missing"),
        (f"db:1@{DIGEST}", "mirror.gcr.io/library/db", "integrity-missing", "integrity-missing"),
        ("db:1", f"images.example/db@{DIGEST}", "source-not-allowed", "source-not-allowed"),
        ("images.example/acme/db:1", "acme/db:2", "source-changed", "integrity-missing source-changed"),
        (f"db:1@{DIGEST}", "db:${TAG}", "(not-verified)", "(not-verified)"),
        ("db:1", "images.example/${OWNER}/db:1", "(not-verified)", "(not-verified)"),
        ("${HOST}/db:1", "${HOST}/db:2", "", ""),
        ("db:1", "localhost:5000/db", "", ""),
    ],
)
def test_an_image_changes(path, old, new, expected, if_required):
    before, after = ({path: IMAGES[path](image)} for image in (old, new))
    assert (changed(before, after), changed(before, after, STRICT)) == (expected, if_required)


@pytest.mark.parametrize("path", REPOSITORIES)
@pytest.mark.parametrize(
    ("old", "new", "expected", "if_required"),
    [
        ("v1", "v2", "", "integrity-missing"),
        ("v1", "24.1b0", "", "integrity-missing"),
        ("v1", "release/v1", "", "integrity-missing"),
        ("v1", "main", "(source-unpinned)", "integrity-missing"),
        ("v1", "fix/issue-12", "(source-unpinned)", "integrity-missing"),
        ("v1", COMMIT, "", ""),
        (COMMIT, COMMIT[::-1], "", ""),
        (COMMIT, "v2", "integrity-missing", "integrity-missing"),
        (COMMIT, COMMIT[:8], "integrity-missing", "integrity-missing"),
    ],
)
def test_a_repositorys_ref_changes(path, old, new, expected, if_required):
    before, after = ({path: REPOSITORIES[path]("gitlab.com", ref)} for ref in (old, new))
    assert (changed(before, after), changed(before, after, STRICT)) == (expected, if_required)


@pytest.mark.parametrize("path", REPOSITORIES)
def test_another_host_needs_allowing_and_init_allows_its_owner(path):
    first, second = ({path: REPOSITORIES[path]("git.example", ref)} for ref in ("v1", "v2"))
    assert changed({}, first) == "source-not-allowed"
    assert init_policy(first).allow == ("https://git.example/acme/",)
    assert changed(first, second) == changed(first, second, init_policy(first)) == ""
    public = {path: REPOSITORIES[path]("github.com", "v1")}
    assert (changed({}, public), changed({}, public, NO_LIST._replace(public=False))) == ("", "source-not-allowed")


@pytest.mark.parametrize("path", ADDRESSES)
def test_an_address_is_judged_when_it_is_added_or_changed(path):
    def at(url):
        return {path: ADDRESSES[path](url)}

    ours = at("https://corp.example/team/lib")
    assert changed({}, ours) == "source-not-allowed"
    assert changed({}, ours, init_policy(ours)) == ""
    assert changed(ours, at("https://other.example/team/lib")) == "source-not-allowed"
    assert changed(ours, at("http://corp.example/team/lib")) == "source-insecure"
    assert changed(ours, at("https://ana:hunter2@corp.example/team/lib")) == "source-credentials"
    assert changed(ours, at("https://${USER}:${token}@corp.example/team/lib")) == ""
    assert outcome({}, ours, NO_LIST).dependencies.changes


@pytest.mark.parametrize(
    ("before", "after", "expected", "if_required"),
    [
        pytest.param([[PINNED], []], [[PINNED, TAGGED], []], "", "integrity-missing", id="another use, by tag"),
        pytest.param([[PINNED, TAGGED], []], [[TAGGED], []], "", "", id="the pinned use is removed"),
        pytest.param([[TAGGED], []], [[], [TAGGED]], "", "", id="a step moves"),
        pytest.param([[TAGGED], []], [[TAGGED], [TAGGED]], "", "integrity-missing", id="a step is copied"),
        pytest.param([["a/b@main"], []], [["a/b@main"], ["a/b@main"]], "", "integrity-missing", id="a known branch"),
        pytest.param(
            [[PINNED], []], [[], [TAGGED]], "integrity-missing", "integrity-missing", id="unpinned as it moves"
        ),
        pytest.param(
            [[PINNED, PINNED, TAGGED], []],
            [[PINNED, TAGGED, TAGGED], []],
            "integrity-missing",
            "integrity-missing",
            id="one of several",
        ),
    ],
)
def test_references_are_counted_over_the_whole_change(before, after, expected, if_required):
    old, new = ({WORKFLOW: workflow(*first), OTHER_WORKFLOW: workflow(*second)} for first, second in (before, after))
    assert (changed(old, new), changed(old, new, STRICT)) == (expected, if_required)


def test_a_merge_does_not_lose_the_pin_that_its_other_parent_lacked():
    pinned, tagged = ({WORKFLOW: workflow(uses)} for uses in (PINNED, TAGGED))
    assert changed(pinned, tagged, merged=[tagged]) == ""


def test_a_sample_only_warns_of_a_lost_pin():
    pinned, tagged = ({"tests/fixtures/Dockerfile": f"FROM {image}\n"} for image in (f"db@{DIGEST}", "db:1"))
    assert all(finding.severity == "warning" for finding in outcome(pinned, tagged, STRICT).findings)


def test_an_audit_reports_every_reference():
    files = {WORKFLOW: workflow(PINNED, TAGGED, "acme/other@main")}
    assert [(each.code, each.line) for each in audited(files, NO_LIST)] == [("source-unpinned", 7)]
    assert [(each.code, each.line) for each in audited(files, STRICT)] == [("integrity-missing", n) for n in (6, 7)]


def test_actions_lock_pins_the_tags_of_the_workflows_that_it_lists():
    def locked(listed):
        text = f"workflows:\n  {listed}: [{TAGGED}]\ndependencies:\n  {TAGGED}:\n    commit: sha1-{COMMIT}\n"
        return {WORKFLOW: workflow("Acme/Tool/sub@v1"), ".github/workflows/actions.lock": text}

    assert changed({WORKFLOW: workflow(PINNED)}, locked(WORKFLOW), STRICT) == ""
    assert changed(locked(WORKFLOW), locked(OTHER_WORKFLOW)) == "integrity-missing"
    assert changed(locked(WORKFLOW), {WORKFLOW: locked(WORKFLOW)[WORKFLOW]}) == "integrity-missing"


def test_a_chart_keeps_its_lockfile():
    text = chart("oci://charts.example/acme")
    assert init_policy({"Chart.yaml": text}).allow == ("https://charts.example/acme/",)
    assert (
        changed({"Chart.yaml": text, "Chart.lock": text}, {"Chart.yaml": text + "version: 2\n"}) == "lockfile-removed"
    )


def test_a_relative_submodule_passes_and_its_move_is_named():
    ours, other = ({".gitmodules": submodule(url)} for url in ("../lib.git", "../../other/lib.git"))
    assert (changed({}, ours), changed(ours, other)) == ("", "(source-changed)")


def test_the_rows_name_each_references_own_ecosystem():
    before = {WORKFLOW: workflow(PINNED, "docker://db:1"), "Dockerfile": "FROM cache:1\n"}
    after = before | {WORKFLOW: workflow(f"acme/tool@{COMMIT[::-1]} # v1.2.0", "docker://db:2", "docker://cache:1")}
    rows = outcome(before, after, NO_LIST).dependencies.changes
    assert [(row.ecosystem, row.package, row.kind, row.marks) for row in rows] == [
        ("actions", "acme/tool", "changed", ("hash",)),
        ("image", "db", "upgraded", ("major",)),
        ("image", "cache", "added", ()),
    ]
