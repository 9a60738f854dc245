"""Fails any test in which the product looks up, or connects to, something other than loopback."""

import os
import sysconfig
from pathlib import Path

import pytest

from tests.loopback.startup import loopback_only

_STARTUP = Path(loopback_only.__file__).parent


@pytest.fixture(autouse=True, scope="session")
def connection_log():
    """The file that lists the blocked hosts."""
    log = Path(loopback_only.log_of(os.getpid()))
    log.parent.mkdir(exist_ok=True)
    log.write_text("")
    # The .pth file reaches this environment's Python whatever its flags and variables; PYTHONPATH reaches the others.
    path_file = Path(sysconfig.get_path("purelib"), f"loopback-only-{os.getpid()}.pth")
    path_file.write_text(f"{_STARTUP}\nimport loopback_only\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(_STARTUP), prepend=os.pathsep)
        patch.setenv(loopback_only.RUNNER_VARIABLE, str(os.getpid()))
        yield log
    path_file.unlink()
    log.unlink()


@pytest.fixture(autouse=True)
def _only_loopback(connection_log):
    yield
    if hosts := sorted(set(connection_log.read_text().split())):
        connection_log.write_text("")
        pytest.fail(f"the product tried to reach {', '.join(hosts)}; use --offline or a loopback server", pytrace=False)
