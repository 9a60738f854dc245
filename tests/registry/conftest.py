import os
import re

import pytest

from tests.registry.server import Authority, Server

_KEPT_VARIABLES = ("PATH", "LANG", "TMPDIR", "SYSTEMROOT", "LD_LIBRARY_PATH")


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("certificates"))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, and an environment with no package manager's settings."""
    for name in list(os.environ):
        if name not in _KEPT_VARIABLES and not name.startswith(("GIT_", "COVERAGE_", "PYTEST_")):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)  # Otherwise pip's settings for the whole machine count.
    return folder


@pytest.fixture
def server(home, authority, monkeypatch):
    """The product's proxy, so that no request can leave the machine. A test fails if one names a real host."""
    running = Server(authority)
    for name in ("HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(name, running.url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    monkeypatch.setenv("SSL_CERT_DIR", str(home))
    yield running
    running.stop()
    assert [url for url in running.urls if not re.match(r"\w+://([\w.]+\.example|127\.0\.0\.1)[:/]", url)] == []
