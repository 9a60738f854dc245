import base64
import hashlib
import io
import zipfile

import pytest

from tests.registry.protocols.examples import EXAMPLES, PROXY, go_files
from tests.registry.server import status
from tests.registry.support import AGES, MALWARE, days_ago, findings, serve_osv, verdict
from tests.support import Repo

MODULE = "git.example/Alpha"
INFO = f"{PROXY}/git.example/alpha/@v/v1.0.0.info"


def h1(name, content):
    listing = f"{hashlib.sha256(content).hexdigest()}  {name}\n"
    return "h1:" + base64.b64encode(hashlib.sha256(listing.encode()).digest()).decode()


@pytest.mark.parametrize(("locked", "expected"), [(b"served", ""), (b"other", "registry-mismatch")])
def test_with_no_checksum_database_the_hashes_are_computed_from_the_proxys_files(server, home, locked, expected):
    Repo(home).write({".config/go/env": f"GOPROXY={PROXY},direct\n"})
    member, prefix, archive = f"{MODULE}@v1.0.0/a.go", f"{PROXY}/git.example/!alpha/@v/v1.0.0", io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr(member, b"served")
    server.pages |= {f"{prefix}.info": {"Version": "v1.0.0"}, f"{prefix}.zip": archive.getvalue()}
    server.pages[f"{prefix}.mod"] = b"module"
    lines = f"{MODULE} v1.0.0 {h1(member, locked)}\n{MODULE} v1.0.0/go.mod {h1('go.mod', b'module')}\n"
    assert verdict({"go.sum": lines}) == expected
    assert all(url.startswith(PROXY) for url in server.urls)


def test_a_private_module_is_named_to_nobody(server, monkeypatch):
    monkeypatch.setenv("GOPRIVATE", "other.example,*.example")
    assert verdict(go_files(), MALWARE) == "(not-verified)"
    assert server.urls == []


def test_osv_is_asked_even_with_no_proxy(server, monkeypatch):
    monkeypatch.setenv("GOPROXY", "direct")
    serve_osv(server, {"git.example/alpha": ["MAL-1"]})
    assert verdict(go_files(), MALWARE) == "(not-verified) package-malicious"


def test_an_internal_module_is_not_looked_up_in_the_checksum_database(server, monkeypatch):
    monkeypatch.setenv("GOPROXY", PROXY)
    server.pages.update(EXAMPLES["go"].pages)
    verdict(go_files(), 'internal = ["git.example/*"]')
    assert {url.rpartition(".")[2] for url in server.urls} == {"info", "mod", "zip"}


def test_a_modules_other_tags_show_its_age_and_a_version_that_passes(server, monkeypatch):
    monkeypatch.setenv("GOPROXY", PROXY)
    prefix, ages = f"{PROXY}/git.example/alpha/@v", {"v1.10.0": 0, "v1.9.0": 5, "v1.0.0": 400}
    server.pages[f"{prefix}/list"] = "\n".join(ages).encode()
    server.pages |= {f"{prefix}/{tag}.info": {"Version": tag, "Time": days_ago(age)} for tag, age in ages.items()}
    (finding,) = findings({"go.mod": "require git.example/alpha v1.10.0\n"}, AGES)
    assert (finding.code, "git.example/alpha v1.9.0" in finding.fix) == ("version-too-new", True)


@pytest.mark.parametrize(("separator", "expected"), [(",", "registry-unreachable"), ("|", "")])
def test_only_a_pipe_goes_on_to_the_next_proxy_after_an_error(server, monkeypatch, separator, expected):
    monkeypatch.setenv("GOPROXY", f"proxy.example/down{separator} {PROXY}")
    server.pages |= EXAMPLES["go"].pages | {f"{PROXY}/down/git.example/alpha/@v/v1.0.0.info": status(403)}
    assert verdict(go_files()) == expected
    server.pages[f"{PROXY}/down/git.example/invented/@v/v1.0.0.info"] = status(403)
    assert verdict(go_files("invented")) == "registry-unreachable"


def test_before_direct_only_the_checksum_database_can_say_that_a_module_does_not_exist(server, monkeypatch):
    monkeypatch.setenv("GOPROXY", f"{PROXY},direct")
    assert verdict(go_files()) == "(not-verified)"
    server.pages |= {url: page for url, page in EXAMPLES["go"].pages.items() if url != INFO}
    assert verdict(go_files()) == ""
    assert verdict(go_files(content="other")) == "registry-mismatch"
    assert verdict(go_files("invented")) == "package-not-found"
    monkeypatch.setenv("GONOSUMDB", "git.example/[^x]*")
    assert verdict(go_files("invented")) == "(not-verified)"


def test_a_proxy_may_have_only_the_go_mod_of_a_version(server, monkeypatch):
    monkeypatch.setenv("GOPROXY", PROXY)
    monkeypatch.setenv("GOSUMDB", "own.example+key https://not-allowed.example")
    server.pages[INFO.replace(".info", ".mod")] = b"module"
    assert verdict({"go.sum": f"git.example/alpha v1.0.0/go.mod {h1('go.mod', b'module')}\n"}) == ""
    assert all(url.startswith(PROXY) for url in server.urls)


def test_the_date_of_another_version_is_not_believed(server, monkeypatch):
    monkeypatch.setenv("GOPROXY", PROXY)
    server.pages |= EXAMPLES["go"].pages | {INFO: {"Version": "v0.1.0", "Time": days_ago(900)}}
    assert verdict(go_files(), AGES) == "registry-unreachable"


def test_a_private_module_on_the_companys_proxy_is_not_named_to_osv(server, monkeypatch):
    for name, value in {"GOPROXY": PROXY, "GOPRIVATE": "git.example", "GONOPROXY": "none"}.items():
        monkeypatch.setenv(name, value)
    server.pages[INFO] = {"Version": "v1.0.0"}
    assert (verdict({"go.mod": "require git.example/alpha v1.0.0\n"}, MALWARE), server.urls) == ("", [INFO])
