"""Runs Linux's git for `git_client`. Wine can start a Linux program, but cannot wait for it or give it pipes."""

import contextlib
import marshal
import os
import re
import socketserver
import subprocess
import threading

# What Git for Windows finds out about a disk when it makes a repository there.
_SETTINGS_OF_NTFS = {"core.fileMode": "false", "core.symlinks": "false", "core.ignoreCase": "true"}


@contextlib.contextmanager
def serving():
    """Yields the port."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Command) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


class _Command(socketserver.StreamRequestHandler):
    def handle(self):
        words, folder, settings = marshal.load(self.rfile)
        env = {"PATH": os.environ["PATH"]} | {name: _without_drive(value) for name, value in settings.items()}
        folder, pipe = _without_drive(folder), subprocess.PIPE
        self._prints_paths, self._sending = bool({"rev-parse", "worktree"} & set(words)), threading.Lock()
        git = subprocess.Popen(
            ["git", *map(_without_drive, words)], cwd=folder, env=env, stdin=pipe, stdout=pipe, stderr=pipe
        )
        feeding = threading.Thread(target=self._feed, args=(git.stdin,))
        errors = threading.Thread(target=self._forward, args=("stderr", git.stderr))
        feeding.start()
        errors.start()
        self._forward("stdout", git.stdout)
        errors.join()
        if git.wait() == 0 and words[:1] == ["init"]:
            for setting in _SETTINGS_OF_NTFS.items():
                subprocess.run(["git", "config", *setting], cwd=folder, env=env, check=True)
        self._send("exit", git.returncode)
        feeding.join()

    def _feed(self, stdin):
        with contextlib.suppress(OSError), stdin:
            while data := self.rfile.read1():
                stdin.write(data)
                stdin.flush()

    def _forward(self, name, stream):
        with stream:
            while data := stream.read1():
                self._send(name, re.sub(rb"(?m)^(worktree )?/", rb"\1Z:/", data) if self._prints_paths else data)

    def _send(self, *reply):
        with self._sending, contextlib.suppress(OSError):
            self.wfile.write(marshal.dumps(reply))


def _without_drive(word):
    return re.sub(r"/?\b[Zz]:([\\/].*)", lambda path: path[1].replace("\\", "/"), word)
