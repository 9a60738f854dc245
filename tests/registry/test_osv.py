import pytest

from forge_hooks.registry import osv
from tests.lockfiles.support import tarball
from tests.registry.server import status
from tests.registry.support import MALWARE, OSV, findings, locking, osv_queries, publish, serve_osv, verdict

API = f"{OSV}/v1/querybatch"


@pytest.fixture(autouse=True)
def _published(server):
    for name in ("alpha", "beta", "@acme/ui"):
        publish(server, name)


def test_a_malware_record_is_refused_with_its_id_and_other_records_are_not(server):
    serve_osv(server, {"alpha": ["GHSA-1", "MAL-2026-7"], "beta": ["GHSA-2"]})
    (finding,) = findings(locking("alpha", "beta"), MALWARE)
    assert finding.message == "alpha 1.0.0 is malware, according to OSV: MAL-2026-7"
    assert osv_queries(server) == [("npm", "alpha", "1.0.0"), ("npm", "beta", "1.0.0")]


def test_a_record_on_a_later_page_or_in_a_later_batch_is_found(server, monkeypatch):
    monkeypatch.setattr(osv, "_BATCH_SIZE", 1)
    serve_osv(server, {"beta": ["GHSA-1", "GHSA-2", "MAL-3"]}, page_size=1)
    assert verdict(locking("alpha", "beta"), MALWARE) == "package-malicious"


def test_malware_is_named_even_after_the_registry_removed_it(server):
    serve_osv(server, {"removed": ["MAL-1"]})
    assert verdict(locking("removed"), MALWARE) == "package-malicious package-not-found"


def test_osv_is_asked_only_if_the_policy_says_so_and_never_about_internal_packages(server):
    serve_osv(server, {"@acme/ui": ["MAL-1"]})
    assert verdict(locking("alpha"), f'osv = "{OSV}"') == ""
    assert verdict(locking("beta", "@acme/ui"), f'{MALWARE}\ninternal = ["@acme/*"]') == ""
    assert osv_queries(server) == [("npm", "beta", "1.0.0")]


def test_one_query_that_osv_refuses_does_not_hide_the_others(server):
    serve_osv(server, {"alpha": ["MAL-1"]})
    answer = server.pages[API]
    server.pages[API] = lambda handler: handler.reply(status=400) if b"beta" in handler.body else answer(handler)
    reported = {finding.package: finding.code for finding in findings(locking("alpha", "beta"), MALWARE)}
    assert reported == {"alpha": "package-malicious", "beta": "registry-unreachable"}


@pytest.mark.parametrize(
    "page",
    [None, status(500), "<html>Sign in</html>", {}, {"results": []}, {"results": [{"next_page_token": "again"}]}],
)
def test_a_faulty_answer_is_not_a_pass(server, page):
    server.pages[API] = page
    assert verdict(locking("alpha"), MALWARE) == "registry-unreachable"


def test_a_broken_netrc_is_named(server, home):
    (home / ".netrc").write_text("not a netrc file")
    publish(server, "alpha")
    (finding,) = findings(locking("alpha"), MALWARE)
    assert (finding.code, ".netrc cannot be read" in finding.message) == ("registry-unreachable", True)


@pytest.mark.parametrize(
    ("record", "advisory", "expected"),
    [
        ("GHSA-1", {"database_specific": {"cwe_ids": ["CWE-829", "CWE-506"]}}, "package-malicious"),
        ("GHSA-1", {"database_specific": {"cwe_ids": ["CWE-79"]}, "summary": "A malicious user can..."}, ""),
        ("RUSTSEC-1", {"affected": [{"database_specific": {"categories": ["malicious"]}}]}, "package-malicious"),
        ("GHSA-1", status(500), "registry-unreachable"),
    ],
)
def test_an_advisory_that_is_marked_as_malware_counts_whatever_its_id(server, record, advisory, expected):
    serve_osv(server, {"alpha": [record]})
    server.pages[f"{OSV}/v1/vulns/{record}"] = advisory
    assert verdict(locking("alpha"), MALWARE) == expected


@pytest.mark.parametrize("version", ["v1.0.0", "1.0.0+x", "=1.0.0"])
def test_osv_gets_the_version_that_npm_would_install(server, version):
    serve_osv(server, {})
    verdict(locking("alpha", version=version, resolved=tarball("alpha")), MALWARE)
    assert osv_queries(server) == [("npm", "alpha", "1.0.0")]


def test_a_trial_period_for_sources_excuses_neither_malware_nor_age(server):
    serve_osv(server, {"alpha": ["MAL-1"]})
    publish(server, "alpha", {"1.0.0": 0})
    policy = (f'{MALWARE}\nmin_age = "1d"', "allow = []")
    assert (verdict(locking("alpha"), *policy), server.urls) == ("(not-verified) source-not-allowed", [])
    expected = "package-malicious source-not-allowed version-too-new"
    assert verdict(locking("alpha"), *policy, warn=["source-not-allowed"]) == expected
