"""Blocks and logs every attempt of the product to reach beyond loopback. Each Python that a test starts loads this.

Git is kept local by GIT_ALLOW_PROTOCOL instead.
"""

import os
import sys

RUNNER_VARIABLE = "PYTEST_RUNNER_PID"
_HOST_COMES_FIRST = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
_ADDRESS_COMES_LAST = ("socket.connect", "socket.sendto", "socket.sendmsg", "socket.getnameinfo")
_EVENTS = frozenset((*_HOST_COMES_FIRST, *_ADDRESS_COMES_LAST, "http.client.send"))


def log_of(runner):
    """The log of the pytest process with that id."""
    return os.path.normpath(f"{__file__}/../../../../.pytest_cache/connections-{runner}")


def _audit(event, arguments):
    # pip and pre-commit are Python too, and may download.
    if event not in _EVENTS or "forge_hooks" not in sys.modules:
        return
    host = _host_in(event, arguments)
    if host and not _is_loopback(host) and (log := next(filter(os.path.exists, map(log_of, _runners())), None)):
        with open(log, "a") as stream:
            print(host, file=stream)
        raise PermissionError(f"tests may reach only loopback, not {host}")


def _host_in(event, arguments):
    if event in _HOST_COMES_FIRST:
        return arguments[0] and os.fsdecode(arguments[0])
    if event in _ADDRESS_COMES_LAST:
        return isinstance(arguments[-1], tuple) and arguments[-1][0]
    return _host_behind_proxy(bytes(arguments[1][:2000]))


def _host_behind_proxy(request):
    import re

    named = re.match(rb"(?:CONNECT |[A-Z]+ https?://)(?:[^/\s]*@)?(\[.*?\]|[^:/\s]+)", request)
    host = named and named[1].decode().strip("[]")
    # The tests' own proxy stands in for these names, and no real one can resolve them.
    return None if host and host.endswith(".example") else host


def _is_loopback(host):
    import ipaddress

    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _runners():
    """Where pytest may be. A detached process still has the variable, and one with a new environment its ancestors."""
    yield os.environ.get(RUNNER_VARIABLE)
    process = os.getpid()
    while os.path.exists(status := f"/proc/{process}/stat"):
        yield process
        with open(status, "rb") as stream:
            process = int(stream.read().rpartition(b")")[2].split()[1])


sys.addaudithook(_audit)
