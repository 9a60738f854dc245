import pytest

from tests.lockfiles.support import INDEX, NPM, codes, npm_lock, package
from tests.registry.protocols.examples import python_file
from tests.registry.support import findings, npm_document, publish, verdict

ATTESTED = {"attested": True}
SCRIPT = {"scripts": {"postinstall": "node setup.js"}}


def publish_alpha(server, versions):
    """`versions` has each one's fields, in the order of publication."""
    document = npm_document("alpha", {version: 100 - number for number, version in enumerate(versions)})
    for version, fields in versions.items():
        document["versions"][version] |= fields
        if fields.get("attested"):
            document["versions"][version]["dist"]["attestations"] = {"provenance": {"predicateType": "slsa"}}
    server.pages[f"{NPM}/alpha"] = document


def locked(*versions, others=(), **fields):
    copies = {f"a{number}/node_modules/alpha": package("alpha", one, **fields) for number, one in enumerate(versions)}
    return {"package-lock.json": npm_lock(copies | {name: package(name) for name in others})}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (ATTESTED, ATTESTED, ""),
        ({}, {}, ""),
        (SCRIPT, SCRIPT, ""),
        (ATTESTED, {}, "(provenance-lost)"),
        ({}, SCRIPT, "(install-script-added)"),
        ({}, {"gypfile": True}, "(install-script-added)"),
        ({}, {"scripts": {"test": "make"}}, ""),
        (ATTESTED, ATTESTED | SCRIPT, "(install-script-added)"),
        (ATTESTED | SCRIPT, SCRIPT, "(provenance-lost)"),
        (ATTESTED, SCRIPT, "version-suspicious"),
        (ATTESTED, {"dependencies": {"fresh": "1"}}, "version-suspicious"),
        (ATTESTED, {"optionalDependencies": {"fresh": "1"}}, "version-suspicious"),
        (ATTESTED, {"dependencies": {"known": "1"}}, "(provenance-lost)"),
        ({}, {"dependencies": {"fresh": "1"}}, ""),
    ],
)
def test_an_upgrade_is_compared_in_one_request_and_the_cache_agrees(server, old, new, expected):
    publish_alpha(server, {"1.0.0": old, "1.1.0": new})
    publish(server, "fresh")
    before, after = locked("1.0.0", others=["known"]), locked("1.1.0", others=["known", "fresh"])
    assert [verdict(after, before=before) for _ in range(2)] == [expected] * 2
    assert server.urls.count(f"{NPM}/alpha") == 1


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (["1.0.0", "2.0.0"], ["1.0.1", "2.0.0"], ""),
        (["2.0.0"], ["1.0.1", "2.0.0"], ""),
        (["2.0.0"], ["1.0.0"], ""),
        ([], ["1.0.1"], ""),
        (["2.0.0"], ["1.0.1"], "(provenance-lost)"),
    ],
)
def test_backports_and_rollbacks_lose_nothing(server, before, after, expected):
    publish_alpha(server, {"1.0.0": {}, "2.0.0": ATTESTED, "1.0.1": {}})
    assert verdict(locked(*after), before=locked(*before)) == expected


def test_the_lockfile_speaks_for_a_version_that_the_registry_has_lost(server):
    publish_alpha(server, {"1.1.0": SCRIPT})
    after = locked("1.1.0", hasInstallScript=True)
    assert verdict(after, before=locked("1.0.0")) == "(install-script-added)"
    assert verdict(after, before=locked("1.0.0", hasInstallScript=True)) == ""


def test_the_refusal_says_why_and_can_be_excused(server):
    publish_alpha(server, {"1.0.0": ATTESTED, "1.1.0": SCRIPT})
    (finding,) = findings(locked("1.1.0"), before=locked("1.0.0"))
    assert finding.message == "alpha 1.1.0 lacks the provenance that 1.0.0 had, and adds an install script"
    assert "allow --package alpha@1.1.0 --code version-suspicious --until" in finding.fix
    entry = '{ package = "alpha", version = "1.1.0", code = "version-suspicious", reason = "read" }'
    assert not findings(locked("1.1.0"), "", f'allow = ["npm.example"]\nexcept = [{entry}]', before=locked("1.0.0"))


@pytest.mark.parametrize("options", [f"-i {INDEX}", f"-i {INDEX}/empty\n--extra-index-url {INDEX}"])
def test_python_files_lose_their_provenance(server, options):
    def wheel(name, version, **fields):
        return python_file(f"{name}-{version}-py3-none-any.whl") | fields

    def upgrade(*requirements):
        before, after = ({"requirements.txt": "\n".join([options, *one])} for one in (["alpha==1.0"], requirements))
        return codes(findings(after, before=before))

    attested = {"provenance": f"{INDEX}/provenance"}
    files = [
        wheel("alpha", "1.0", **attested),
        wheel("alpha", "1.1", provenance=None),
        wheel("alpha", "1.2", **attested),
    ]
    server.pages |= {f"{INDEX}/alpha/": {"files": files}, f"{INDEX}/fresh/": {"files": [wheel("fresh", "1.0")]}}
    assert upgrade("alpha==1.2", "fresh==1.0") == ""
    assert upgrade("alpha==1.1") == "(provenance-lost)"
    assert upgrade("alpha==1.1", "fresh==1.0") == "version-suspicious"
