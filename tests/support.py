"""Real repositories, and the real command run in them."""

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from forge_hooks.codes.table import CODES
from tests.warm import forks

PROJECT = Path(__file__).resolve().parent.parent
PROGRAM = str(Path(sys.executable).with_name("forge-hooks"))
UNMEASURED = dict.fromkeys(("COVERAGE_PROCESS_START", "COVERAGE_PROCESS_CONFIG"))
"""The `env` of a process whose writes are made to fail, since coverage could not save its data there."""
HASH = "sha512-" + "A" * 86 + "=="


class Result:
    def __init__(self, done):
        self.code = done.returncode
        self.out = done.stdout.decode("utf-8", "surrogateescape")
        self.err = done.stderr.decode("utf-8", "surrogateescape")
        self.text = self.out + self.err
        assert not re.search(r'Traceback \(most|[\["]internal-error[\]"]', self.text), self.text
        assert set(re.findall(r"(?m)^(?:error|warning)\[([a-z-]+)\]", self.text)) <= CODES.keys(), self.text

    def __repr__(self):
        return f"exit {self.code}\n{self.text}"

    @property
    def json(self):
        return json.loads(self.out)

    def codes(self, severity="error"):
        return {finding["code"] for finding in self.json["findings"] if finding["severity"] == severity}

    def refused(self, code):
        """For text output, as through a git hook."""
        return self.code != 0 and f"error[{code}]" in self.text


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *options):
        Path(path).mkdir(parents=True, exist_ok=True)
        repo = cls(path)
        repo.git("init", "--initial-branch=main", *options)
        return repo

    def clone(self, path, *options):
        self.git("clone", *options, self.path.as_uri(), str(path))
        return Repo(path)

    def run(self, *argv, stdin=b"", env=None, cwd=".", real_process=False):
        """A value of None in `env` removes the variable.

        forge-hooks, started directly or by git, runs in a fork of a warm interpreter. A test of the process itself,
        such as its imports, signals or limits, asks for a `real_process`.
        """
        variables = {name: value for name, value in (os.environ | (env or {})).items() if value is not None}
        stdin = stdin.encode() if isinstance(stdin, str) else stdin
        argv = [str(word) for word in argv]
        if forks.variables and not real_process and argv[0] in (PROGRAM, "git"):
            variables |= forks.variables
            if argv[0] == PROGRAM and (done := forks.run(argv, self.path / cwd, variables, stdin)):
                return Result(done)
        return Result(subprocess.run(argv, cwd=self.path / cwd, env=variables, input=stdin, capture_output=True))

    def git(self, *arguments, **options):
        """Run a git command that must work, and return its output."""
        result = self.run("git", *arguments, **options)
        assert result.code == 0, result
        return result.out.strip()

    def try_git(self, *arguments, **options):
        return self.run("git", *arguments, **options)

    def begin_fetch(self, source, revision):
        """As a fetch that is still running, or was killed: the commit is here, and nothing that it points at."""
        commit = source.run("git", "cat-file", "commit", revision).out
        self.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=commit)

    def forge(self, *arguments, **options):
        return self.run(PROGRAM, *arguments, **options)

    def forge_ok(self, *arguments, **options):
        result = self.forge(*arguments, **options)
        assert result.code == 0, result
        return result

    def check(self, *arguments, **options):
        return self.forge("check", "--format", "json", *arguments, **options)

    def write(self, files):
        """Path to text or bytes; None deletes."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    def stage(self, files=None):
        self.write(files or {})
        self.git("add", "--all")

    def commit(self, files=None, message="change"):
        """Commit everything, past any hooks, and return the commit's id."""
        self.stage(files)
        self.git("commit", "--no-verify", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def try_commit(self, files=None):
        """Commit everything through the hooks."""
        self.stage(files)
        return self.try_git("commit", "-m", "change")


def npm_lock(host="npm.corp.example", names=("alpha",)):
    packages = {"": {"name": "app", "dependencies": dict.fromkeys(names, "*")}}
    for name in names:
        address = f"https://{host}/{name}/-/{name}-1.0.0.tgz"
        digest = base64.b64encode(hashlib.sha512(name.encode()).digest()).decode()
        integrity = HASH if name == "alpha" else f"sha512-{digest}"
        packages[f"node_modules/{name}"] = {"version": "1.0.0", "resolved": address, "integrity": integrity}
    return json.dumps({"name": "app", "lockfileVersion": 3, "packages": packages}, indent=2) + "\n"


def make_key(folder, name, kind="ed25519", passphrase=""):
    """A new SSH key; the public half is beside it, with `.pub`."""
    if not shutil.which("ssh-keygen"):
        pytest.skip("needs OpenSSH's ssh-keygen")
    key = Path(folder, name)
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-C", name, "-f", key], check=True)
    return key
