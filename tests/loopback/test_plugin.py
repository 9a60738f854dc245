import socket
import sys
import venv

import pytest

from tests.registry.server import Server
from tests.support import PROJECT, Repo, npm_lock

POLICY = '[lockfiles]\nallow = ["{}"]\n\n[lockfiles.verify]\nmalware = false\n'
LOOK_UP = "import forge_hooks, socket; socket.getaddrinfo('registry.example', 443)"


@pytest.fixture
def blocked(connection_log):
    """Returns the blocked hosts and forgets them, so that the test can pass."""

    def take():
        hosts = set(connection_log.read_text().split())
        connection_log.write_text("")
        return hosts

    return take


@pytest.fixture
def adding_from(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")

    def stage(host, scheme="https"):
        repo.commit({"forge-hooks.toml": POLICY.format(f"{scheme}://{host}/")})
        repo.stage({"package-lock.json": npm_lock(host).replace("https", scheme)})
        return repo

    return stage


def test_in_this_process(blocked):
    with pytest.raises(PermissionError, match="only loopback"):
        socket.getaddrinfo("registry.example", 443)
    with socket.socket() as connection, pytest.raises(PermissionError, match="only loopback"):
        connection.connect(("192.0.2.1", 443))
    assert blocked() == {"registry.example", "192.0.2.1"}


def test_through_a_git_hook(adding_from, blocked):
    repo = adding_from("registry.example")
    repo.forge_ok("install")
    repo.try_commit()
    assert blocked() == {"registry.example"}


def test_in_an_isolated_python_with_no_variables(repo, blocked):
    assert "only loopback" in _error_of(repo, "env", "-i", sys.executable, "-I", "-c")
    assert blocked() == {"registry.example"}


def test_in_another_environment(tmp_path, blocked):
    venv.create(tmp_path / "venv", symlinks=True)
    assert "only loopback" in _error_of(Repo(PROJECT), tmp_path / "venv/bin/python", "-c")
    assert blocked() == {"registry.example"}


def _error_of(repo, *python):
    return repo.run(*python, f"import sys; sys.tracebacklimit = 0; {LOOK_UP}").err


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_behind_a_proxy_on_loopback(adding_from, blocked, scheme):
    proxy = Server(authority=None)
    adding_from("192.0.2.1", scheme).check(env={f"{scheme}_proxy": proxy.url, "no_proxy": ""})
    proxy.stop()
    assert blocked() == {"192.0.2.1"} and proxy.requests == []


def test_a_test_fails_though_it_swallows_the_error(tmp_path):
    (tmp_path / "test_it.py").write_text(
        f"def test_it():\n    try:\n        {LOOK_UP}\n    except OSError:\n        pass\n"
    )
    run = Repo(PROJECT).run(sys.executable, "-m", "pytest", "-p", "tests.loopback.plugin", tmp_path)
    assert run.code == 1 and "the product tried to reach registry.example" in run.out, run
