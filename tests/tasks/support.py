"""A small project for testing task commands."""

import os
import stat
import subprocess
import sys

from tests.support import PROGRAM, UNMEASURED, Repo

POLICY = """
[scope]
forbidden = ["**/.env*", "!**/.env.example"]
environment = [".omc/project-memory.json"]
reserved = ["deploy/**"]

[scope.roles.docs]
branches = ["agent/docs/*"]
paths = ["docs/**", "README.md"]

[scope.roles.planned]
paths = ["src/**"]
spec = "docs/plan.md"
"""
FILES = {
    "forge-hooks.toml": POLICY,
    ".gitignore": "*.log\nbuild/\n",
    "src/a.py": "a = 1\n",
    "src/b.py": "b = 1\n",
    "docs/guide.md": "guide\n",
    "README.md": "readme\n",
}


class Project(Repo):
    """A repository with shortcuts for `forge-hooks task`."""

    def task(self, *arguments, **options):
        return self.forge("task", *arguments, **options)

    def ok(self, *arguments, **options):
        return self.forge_ok("task", *arguments, **options)

    def start(self, *flags, name="t"):
        return self.ok("start", name, *(flags or ("--scope", "src")))

    def status(self, *arguments):
        return self.task("status", *arguments, "--format", "json")

    def finish(self, *arguments, **options):
        return self.task("finish", *arguments, "--format", "json", **options)

    def run_task(self, script, *flags, name="t"):
        return self.task("run", name, "--format", "json", *(flags or ("--scope", "src")), "--", "sh", "-c", script)

    def spawn(self, *arguments, program=(PROGRAM,), **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        argv = [*program, "task", *arguments]
        return subprocess.Popen(argv, cwd=self.path, start_new_session=True, **(pipes | options))

    def running(self, script, *flags, name="t"):
        """Start a `task run` that runs `script`, then waits for its standard input to close."""
        command = ("sh", "-c", f"{script}; echo ready; exec cat")
        process = self.spawn("run", name, *(flags or ("--scope", "src")), "--", *command)
        assert process.stdout.readline() == b"ready\n"
        return process

    def sh(self, script):
        result = self.run("sh", "-ec", script)
        assert result.code == 0, result

    def patched(self, prelude, *arguments):
        """Run a task command in a process that runs `prelude` first."""
        program = f"import sys\nfrom forge_hooks.cli.main import main\n{prelude}\nsys.exit(main(sys.argv[1:]))"
        return self.run(sys.executable, "-c", program, "task", *arguments, env=UNMEASURED)

    @property
    def state(self):
        return self.path / ".git/forge-hooks/tasks"

    def files_and_index(self):
        """Everything in the work tree and the index, for comparing before and after."""
        return contents(self.path), self.git("ls-files", "--stage", "-z")

    def quarantined(self):
        saved = contents(self.state / "quarantine")
        return {(path.partition("/")[2], data) for path, (_, data) in saved.items() if data is not None}


def contents(root):
    files = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for file in (os.path.join(folder, name) for name in (*folders, *names) if name != ".git"):
            mode, data = os.lstat(file).st_mode, None
            if stat.S_ISLNK(mode):
                data = os.fsencode(os.readlink(file))
            elif stat.S_ISREG(mode):
                with open(file, "rb") as stream:
                    data = stream.read()
            files[os.path.relpath(file, root)] = (mode, data)
    return files


def split(result):
    """The non-empty classes of a JSON report's `scope`."""
    return {name: paths for name, paths in result.json["scope"].items() if paths}
