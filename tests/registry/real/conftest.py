import os

import pytest

from tests.gitea import USER, gitea
from tests.real_programs import tools_folder
from tests.registry.real.managers import MANAGERS
from tests.registry.real.managers.base import Servers
from tests.registry.real.verdaccio import verdaccio

__all__ = ["gitea", "verdaccio"]

_PROGRAM_FOLDERS = ("node/node_modules/.bin", "python/bin", "rust/bin", "go-nocgo/bin", "ruby/bin")


@pytest.fixture(scope="session")
def servers(gitea, verdaccio):
    for visibility in ("public", "private"):
        gitea.api("POST", "/orgs", username=f"{visibility}-team", visibility=visibility)
    token = gitea.api("POST", f"/users/{USER}/tokens", name="packages", scopes=["write:package"])["sha1"]
    return Servers(gitea, token, verdaccio, tools_folder())


@pytest.fixture
def set_up(servers, server, repo, home, monkeypatch):
    """Makes a package manager that works in `repo`. `server` is its proxy too, so no request leaves the machine."""
    folders = [str(servers.tools / folder) for folder in _PROGRAM_FOLDERS]
    monkeypatch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"]]))
    monkeypatch.delenv("PIP_CONFIG_FILE")
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"):
        monkeypatch.setenv(name.lower(), os.environ[name])
    return lambda name, visibility="public": MANAGERS[name](servers, repo, home, visibility)
