import pytest

from tests.lockfiles.support import digest
from tests.registry.protocols.examples import GEMS, rubygems_files
from tests.registry.server import endless, status
from tests.registry.support import verdict


@pytest.mark.parametrize(
    ("version", "content", "expected"),
    [
        ("1.0.0", "plain", ""),
        ("1.0.0-x86_64-linux", "linux", ""),
        ("1.0.0-x86_64-linux", "plain", "registry-mismatch"),
        ("1.0.0-java", "plain", "registry-mismatch"),
    ],
)
def test_each_platform_has_its_own_hash(server, version, content, expected):
    lines = f"1.0.0 |checksum:{digest('plain')}\n1.0.0-x86_64-linux |checksum:{digest('linux')},ruby:>= 3\n"
    server.pages[f"{GEMS}/info/alpha"] = f"created_at: 2026-01-01\n---\n{lines}"
    assert verdict(rubygems_files(version=version, content=content)) == expected


def test_a_lockfile_with_no_checksums_is_still_checked_for_made_up_gems(server):
    server.pages[f"{GEMS}/info/alpha"] = f"---\n1.0.0 |checksum:{digest('alpha')}\n"
    lock = rubygems_files()["Gemfile.lock"].partition("\nCHECKSUMS")[0]
    assert verdict({"Gemfile.lock": lock}) == ""
    assert verdict({"Gemfile.lock": lock.replace("alpha", "made-up")}) == "package-not-found"


@pytest.mark.parametrize("info", [None, status(403)])
@pytest.mark.parametrize("index", ["specs.4.8.gz", "api/v1/dependencies"])
def test_a_server_with_only_an_older_index_cannot_tell(server, index, info):
    server.pages |= {f"{GEMS}/{index}": b"old", f"{GEMS}/info/alpha": info}
    assert verdict(rubygems_files()) == "(not-verified)"
    server.pages[f"{GEMS}/versions"] = endless(b"alpha 1.0.0\n", pause=0.05)
    assert verdict(rubygems_files()) == ("registry-unreachable" if info else "package-not-found")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("abcdef12", ""),
        (f"abcdef12 sha256={digest('native')}", ""),
        (f"abcdef12 sha256={digest('other')}", "registry-mismatch"),
        ("12345678", "registry-mismatch"),
    ],
)
def test_a_gem_that_is_named_by_its_content(server, line, expected):
    server.pages[f"{GEMS}/info/alpha"] = f"---\n1.0.0-abcdef12 |checksum:{digest('native')},platform:x86_64-linux\n"
    lock = rubygems_files(version="1.0.0-x86_64-linux")["Gemfile.lock"].partition("CHECKSUMS")[0]
    assert verdict({"Gemfile.lock": f"{lock}CONTENT ADDRESSES\n  alpha (1.0.0-x86_64-linux) {line}\n"}) == expected
