"""Runs the command, and the git hooks that start it, in forks of a warm interpreter: imports are most of their time."""

import contextlib
import os
import select
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from tests.warm.startup import warm_client

_STARTUP = Path(warm_client.__file__).parent

variables = {}
"""What lets a command use the server. Empty while there is none."""


@contextlib.contextmanager
def serving():
    path_file = Path(sysconfig.get_path("purelib"), f"warm-client-{os.getpid()}.pth")
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := f"{folder}/socket")
        listener.listen()
        path_file.write_text(f"{_STARTUP}\nimport warm_client; warm_client.forward_git_hook()\n")
        argv = [sys.executable, "-P", _STARTUP.with_name("server.py"), str(listener.fileno())]
        with subprocess.Popen(argv, stdin=subprocess.PIPE, pass_fds=[listener.fileno()]):
            listener.close()  # If the server dies, connecting fails instead of waiting.
            variables[warm_client.SOCKET_VARIABLE] = address
            try:
                yield
            finally:
                variables.clear()
                path_file.unlink()


def run(argv, folder, env, stdin):
    """Like `subprocess.run` of forge-hooks. None if the command needs a new interpreter."""
    (out, out_end), (err, err_end) = os.pipe(), os.pipe()
    with tempfile.TemporaryFile() as source:
        source.write(stdin)
        source.seek(0)
        connection = warm_client.send(argv[1:], str(folder.absolute()), env, (source.fileno(), out_end, err_end))
    os.close(out_end)
    os.close(err_end)
    output = _read_to_the_end(out, err)
    code = warm_client.exit_code(connection)
    return None if code is None else subprocess.CompletedProcess(argv, code, *output)


def _read_to_the_end(*pipes):
    chunks, still_open = {pipe: [] for pipe in pipes}, set(pipes)
    while still_open:
        for pipe in select.select(still_open, [], [])[0]:
            chunks[pipe].append(os.read(pipe, 1 << 16))
            if not chunks[pipe][-1]:
                still_open.remove(pipe)
                os.close(pipe)
    return [b"".join(chunks[pipe]) for pipe in pipes]
