"""Hands a command to the fork server. Each Python of the tests' environment loads this, so it imports little."""

import marshal
import os
import sys

SOCKET_VARIABLE = "PYTEST_FORK_SERVER"
DECLINED = b"declined"
_KILLED = -9  # For any signal: only the parent could tell which.


def send(arguments, folder, variables, streams):
    """Ask for `forge-hooks ARGUMENTS` on these three file descriptors. Returns the connection for `exit_code`."""
    import _socket

    umask = os.umask(0o022)
    os.umask(umask)
    descriptors = b"".join(number.to_bytes(4, sys.byteorder) for number in streams)
    connection = _socket.socket(_socket.AF_UNIX)
    connection.connect(variables[SOCKET_VARIABLE])
    connection.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptors)])
    connection.sendall(marshal.dumps((arguments, folder, variables, umask)))
    return connection


def exit_code(connection):
    """Wait for the command to end. None if it did not run, because it needs a new interpreter."""
    reply = b"".join(iter(lambda: connection.recv(100), b""))
    connection.close()
    return None if reply == DECLINED else int(reply or _KILLED)


def forward_git_hook():
    """If a shim started this Python, run its command in a fork instead, and exit."""
    words = sys.orig_argv
    if SOCKET_VARIABLE in os.environ and words[1:3] == ["-P", "-c"] and words[5:6] == ["hook"]:
        code = exit_code(send(words[5:], os.getcwd(), dict(os.environ), (0, 1, 2)))
        if code is not None:
            os._exit(code)
