import pytest

from tests.agents.installs.support import SETTINGS, publish_everywhere
from tests.registry.conftest import authority, home, server
from tests.registry.protocols.examples import PROXY
from tests.registry.support import AGES, policy_text

__all__ = ["authority", "home", "server"]


@pytest.fixture
def project(repo, server, home, monkeypatch):
    """A project in every ecosystem, each with a registry of its own."""
    publish_everywhere(server)
    monkeypatch.setenv("GOPROXY", PROXY)
    for name, text in SETTINGS.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    repo.commit({"forge-hooks.toml": policy_text(AGES), ".gitignore": "node_modules\n.venv\nscratch\n"})
    return repo
