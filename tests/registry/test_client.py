"""No fault of a server is a pass, a traceback or a hang."""

import gzip
import json
import ssl
import time

import pytest

from forge_hooks.registry import client, verification
from tests.lockfiles.support import EVIL, NPM, sri
from tests.registry.server import Authority, endless, in_turn, stall, status
from tests.registry.support import findings, locking, npm_document, publish, verdict
from tests.support import Repo

ALPHA = f"{NPM}/alpha"


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    monkeypatch.setattr(client, "MAX_REPLY_BYTES", 4 << 20)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(client, "_SILENCE_SECONDS", 0.5)
    monkeypatch.setattr(client, "_REQUEST_SECONDS", 1)


def hang_up(handler):
    handler.close_connection = True


def cut_short(handler):
    handler.reply("{", Content_Length=1000)
    hang_up(handler)


FAULTS = {
    "401": (status(401), "HTTP status 401"),
    "403": (status(403), "HTTP status 403"),
    "429 for an hour": (status(429, Retry_After=3600), "HTTP status 429"),
    "500": (status(500), "HTTP status 500"),
    "204": (status(204), "HTTP status 204"),
    "login page": ("<html><form>Sign in</form></html>", "may be a login page"),
    "empty reply": (status(200), "not in the registry's format"),
    "error as JSON": ({"error": "log in"}, "not in the registry's format"),
    "wrong types": ({"versions": {"1.0.0": 7}, "time": 3}, "not in the registry's format"),
    "deep nesting": ("[" * 200_000, "not in the registry's format"),
    "endless": (endless(b" " * 65536), "larger than the limit"),
    "unpacks to too much": (status(200, gzip.compress(b" " * (9 << 20)), Content_Encoding="gzip"), "larger than"),
    "broken gzip": (status(200, "text", Content_Encoding="gzip"), "broken or incomplete"),
    "hangs up": (hang_up, "could not be verified"),
    "cut short": (cut_short, "broken or incomplete"),
    "redirect loop": (status(302, Location=ALPHA), "redirects more than"),
    "redirect to a refused host": (status(302, Location=f"{EVIL}/alpha"), "which the policy does not allow"),
    "redirect to http": (status(302, Location="http://npm.example/alpha"), "which the policy does not allow"),
    "redirect to no address": (status(302, Location="https://[/"), "cannot be used"),
}


@pytest.mark.parametrize(("page", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_reply_is_reported_with_its_cause(server, page, cause):
    server.pages[ALPHA] = page
    (finding,) = findings(locking("alpha"))
    assert (finding.code, finding.severity) == ("registry-unreachable", "error")
    assert cause in finding.message
    assert set(server.urls) == {ALPHA}


def dripping(start, piece):
    def serve(handler):
        handler.wfile.write(start)
        while not handler.server.stopping.wait(0.05):
            handler.wfile.write(piece)

    return serve


NEVER_FINISHED = {
    "silent": stall,
    "byte by byte": endless(b" ", pause=0.05),
    "a header": dripping(b"HTTP/1.1 200 OK\r\nServer: ", b"a"),
    "100 Continue": dripping(b"", b"HTTP/1.1 100 Continue\r\n\r\n"),
    "a chunk's size": dripping(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n", b"0"),
}


@pytest.mark.parametrize("page", NEVER_FINISHED.values(), ids=NEVER_FINISHED)
def test_a_server_that_never_finishes_is_given_up(server, impatient, page):
    server.pages[ALPHA] = page
    (finding,) = findings(locking("alpha"))
    assert finding.message.endswith("npm.example did not answer in time")


def test_a_hook_gives_up_early_with_a_warning_and_keeps_the_answers_that_it_has(server, monkeypatch):
    monkeypatch.setattr(verification, "_HOOK_SECONDS", 2)
    server.pages[ALPHA] = stall
    assert verdict(locking("alpha", "made-up"), strict=False) == "(registry-unreachable) package-not-found"


def test_a_temporary_failure_is_retried_after_the_time_that_the_server_asks_for(server, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    server.pages[ALPHA] = in_turn(status(429, Retry_After=7), status(503), npm_document("alpha"))
    assert verdict(locking("alpha")) == ""
    assert (waits[0], len(server.urls)) == (7, 3)


@pytest.mark.parametrize(("code", "seconds"), [(429, 30), (503, 3)])
def test_a_busy_server_that_names_no_time_is_waited_for(server, monkeypatch, code, seconds):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    server.pages[ALPHA] = lambda handler: handler.reply(npm_document("alpha"), code if sum(waits) < seconds else 200)
    assert verdict(locking("alpha")) == ""


def test_a_server_that_is_down_is_not_asked_about_every_package(server):
    names = [f"package-{number}" for number in range(300)]
    server.pages.update(dict.fromkeys((f"{NPM}/{name}" for name in names), status(500)))
    reported = findings(locking(*names))
    assert [finding.code for finding in reported] == ["registry-unreachable"] * 300
    assert len(set(server.urls)) < 100


def test_a_compressed_reply_after_a_redirect_to_an_allowed_host_is_read(server):
    compressed = gzip.compress(json.dumps(npm_document("alpha")).encode())
    server.pages[ALPHA] = status(301, Location="https://files.example/alpha")
    server.pages["https://files.example/alpha"] = status(200, compressed, Content_Encoding="gzip")
    assert verdict(locking("alpha", integrity=sri("other"))) == "registry-mismatch"


def test_a_certificate_that_is_not_trusted_is_refused(server, monkeypatch):
    publish(server, "alpha")
    monkeypatch.delenv("SSL_CERT_FILE")
    (finding,) = findings(locking("alpha"))
    assert ("certificate is not trusted" in finding.message, server.urls) == (True, [])


@pytest.mark.parametrize(
    ("place", "text"),
    [
        ("NODE_EXTRA_CA_CERTS", "{}"),
        ("REQUESTS_CA_BUNDLE", "{}"),
        (".npmrc", "cafile={}\r\n"),
        (".config/pip/pip.conf", "[global]\ncert = {}\n"),
        (".cargo/config.toml", "http.cainfo = '{}'\n"),
    ],
)
def test_an_authority_that_a_package_manager_trusts_is_trusted(server, home, monkeypatch, place, text):
    publish(server, "alpha")
    monkeypatch.delenv("SSL_CERT_FILE")
    monkeypatch.delenv("PIP_CONFIG_FILE")
    monkeypatch.setenv("PIP_CERT", str(home / "missing.pem"))
    text = text.format(server.authority.file)
    monkeypatch.setenv(place, text) if place.isupper() else Repo(home).write({place: text})
    assert verdict(locking("alpha")) == ""


def test_an_authority_in_the_repository_is_not_trusted(server, monkeypatch):
    publish(server, "alpha")
    monkeypatch.delenv("SSL_CERT_FILE")
    monkeypatch.chdir(server.authority.file.parent)
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", server.authority.file.name)
    assert verdict(locking("alpha")) == "registry-unreachable"


def test_an_authority_with_no_key_usage_is_accepted_despite_python_3_13s_flags(server, tmp_path, monkeypatch):
    def strict_context(create=ssl.create_default_context):
        context = create()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict_context)
    server.authority = Authority(tmp_path, has_key_usage=False)
    monkeypatch.setenv("SSL_CERT_FILE", str(server.authority.file))
    publish(server, "alpha")
    assert verdict(locking("alpha")) == ""


def test_no_proxy_is_respected(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "socks9://127.0.0.1:1")
    publish(server, "alpha", host=server.url)
    allow = f'allow = ["{server.url}/"]'
    assert verdict(locking("alpha", host=server.url), "", allow) == "(source-insecure)"
    monkeypatch.delenv("NO_PROXY")
    finding = findings(locking("beta", host=server.url), "", allow)[-1]
    assert "the proxy that the environment names cannot be used" in finding.message
