import os
import signal
import sys
from contextlib import nullcontext

import pytest
from hypothesis import settings

from tests.support import Repo
from tests.warm import forks

pytest_plugins = ["tests.loopback.plugin", "tests.skips"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_OUTSIDE_INFLUENCES = ("GIT", "CI", "PRE_COMMIT", "FORGE_HOOKS", "SSH_", "NO_COLOR", "PYTHONDONTWRITE")


@pytest.fixture(autouse=True, scope="session")
def _isolated(tmp_path_factory):
    """A fixed git identity, only the file protocol, and nothing of the user's or a CI service's settings."""
    config = tmp_path_factory.mktemp("config") / "gitconfig"
    config.write_text("[user]\nname = Test\nemail = test@example.org\n[gc]\nauto = 0\n[maintenance]\nauto = false\n")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(_OUTSIDE_INFLUENCES)]:
            patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", str(config))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("GIT_ALLOW_PROTOCOL", "file")
        patch.setenv("GIT_EDITOR", "true")
        yield


@pytest.fixture(autouse=True, scope="session")
def _signals_reach_commands():
    """Under `nohup` or `&`, commands would inherit ignored signals. A handler that does nothing is not inherited."""
    for number in signal.Signals:
        if number.name in ("SIGINT", "SIGQUIT", "SIGHUP") and signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True, scope="session")
def _warm_interpreter(_isolated, _signals_reach_commands, connection_log):
    with nullcontext() if sys.platform == "win32" else forks.serving():
        yield


@pytest.fixture
def repo(tmp_path):
    """An empty repository on `main`."""
    return Repo.create(tmp_path / "work")


@pytest.fixture
def origin(tmp_path, repo):
    """An empty bare repository that is `repo`'s origin."""
    remote = Repo.create(tmp_path / "origin.git", "--bare")
    repo.git("remote", "add", "origin", str(remote.path))
    return remote
