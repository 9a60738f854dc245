"""An interpreter that has imported forge-hooks and runs nothing itself, so each fork of it starts with empty caches."""

import atexit
import contextlib
import gc
import importlib
import marshal
import os
import pkgutil
import select
import socket
import sys
import traceback

from warm_client import DECLINED

import forge_hooks.git
from forge_hooks.cli.main import main

# Python, the C library or libgit2 read these once, as they load.
_READ_AT_START = ("PYTHON", "LC_", "LANG", "TZ", "HOME", "XDG_CONFIG_HOME", "SSL_")


def serve(listener):
    """Until standard input closes."""
    _import_everything()
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        if os.fork() == 0:
            try:
                listener.close()
                connection.sendall(_answer(connection))
            finally:
                os._exit(0)
        connection.close()
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _import_everything():
    forge_hooks.git.load_certificates = False
    for module in pkgutil.walk_packages(forge_hooks.__path__, "forge_hooks."):
        if not module.name.endswith(("__main__", "util.windows")):
            importlib.import_module(module.name)
    for library in ("jsonschema", "tomlkit", "packageurl", "regex", "yaml"):
        importlib.import_module(library)
    gc.freeze()


def _read_at_start(variables):
    return {name: value for name, value in variables.items() if name.startswith(_READ_AT_START)}


def _answer(connection):
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    arguments, folder, variables, umask = marshal.load(connection.makefile("rb"))
    if _read_at_start(variables) != _read_at_start(os.environ):
        return DECLINED
    os.chdir(folder)
    os.umask(umask)
    os.environ.clear()
    os.environ.update(variables)
    for number, (name, received) in enumerate(zip(("stdin", "stdout", "stderr"), streams, strict=True)):
        os.dup2(received, number)
        os.close(received)
        old = getattr(sys, name)
        new = os.fdopen(number, old.mode, encoding=old.encoding, errors=old.errors, newline="\n", closefd=False)
        new.reconfigure(line_buffering=name == "stderr")
        setattr(sys, name, new)
    return b"%d" % _run(arguments)


def _run(arguments):
    sys.argv = ["forge-hooks", *arguments]
    try:
        return main()
    except SystemExit as stop:
        return stop.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()


if __name__ == "__main__":
    listener = socket.socket(fileno=int(sys.argv[1]))
    listener.set_inheritable(False)
    serve(listener)
