"""Builds small lockfiles in memory, and runs the lockfile gate on them."""

import base64
import hashlib
import json
from types import SimpleNamespace

from packageurl.validate import DEFINITIONS_BY_TYPE

from forge_hooks.engine.enforcement import enforce
from forge_hooks.gate import Context
from forge_hooks.lockfiles import gate
from forge_hooks.policy.model import LockfilePolicy, Policy
from forge_hooks.util.snapshot import MemorySnapshot

NPM = "https://npm.example"
INDEX = "https://index.example/simple"
FILES = "https://files.example/packages"
EVIL = "https://elsewhere.example"
COMMIT = "0123456789abcdef0123456789abcdef01234567"
POLICY = LockfilePolicy(allow=("npm.example", "index.example", "files.example", "https://github.com/acme/"))
NO_LIST = LockfilePolicy()


def public(ecosystem):
    """The address of the public registry."""
    return DEFINITIONS_BY_TYPE[ecosystem].default_repository_url.rstrip("/")


def sri(seed="a", algorithm="sha512"):
    return f"{algorithm}-{base64.b64encode(hashlib.new(algorithm, seed.encode()).digest()).decode()}"


def digest(seed="a", algorithm="sha256"):
    return hashlib.new(algorithm, seed.encode()).hexdigest()


def tarball(name, version="1.0.0", host=NPM):
    return f"{host}/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"


def package(name, version="1.0.0", host=NPM, /, **fields):
    node = {"version": version, "resolved": tarball(name, version, host), "integrity": sri(name), **fields}
    return {key: value for key, value in node.items() if value is not None}


def npm_lock(packages, root=None, **fields):
    flat = {
        key if key.startswith(("packages/", "..")) else f"node_modules/{key}": node for key, node in packages.items()
    }
    return json.dumps({"lockfileVersion": 3, "packages": {"": root or {}, **flat}, **fields}, indent=2)


def yarn_lock(names, host=NPM):
    return "# yarn lockfile v1\n\n" + "".join(
        f'"{name}@^1":\n  version "1.0.0"\n  resolved "{tarball(name, host=host)}"\n  integrity {sri(name)}\n\n'
        for name in names
    )


def snapshot(files):
    return MemorySnapshot({path: text.encode() if isinstance(text, str) else text for path, text in files.items()})


def check_files(files, paths, policy, **options):
    return _enforced(gate.check_files(files, paths, Context(Policy(lockfiles=policy), **options)))


def check_change(before, after, paths, policy, merged=(), **options):
    edit = SimpleNamespace(before=before, after=after, files=[SimpleNamespace(path=path) for path in paths])
    return _enforced(gate.check_change(edit, Context(Policy(lockfiles=policy), earlier=merged, **options)))


def _enforced(report):
    return report._replace(findings=list(enforce(report, Policy()).findings))


def audited(files, policy=POLICY):
    return check_files(snapshot(files), None, policy).findings


def outcome(before, after, policy=POLICY, merged=()):
    paths = sorted(path for path in {*before, *after} if before.get(path) != after.get(path))
    return check_change(
        snapshot(before),
        snapshot(after),
        paths,
        policy,
        merged=[snapshot(side) for side in merged],
        list_dependencies=True,
    )


def codes(findings):
    """The distinct codes, sorted and joined by spaces. A warning's code is in parentheses."""
    return " ".join(
        sorted({finding.code if finding.severity == "error" else f"({finding.code})" for finding in findings})
    )


def verdict(path, text, policy=POLICY):
    """The codes from an audit of one file."""
    return codes(audited({path: text}, policy))


def change(path, old, new, policy=POLICY):
    """The codes from an edit of one file."""
    return codes(outcome({path: old}, {path: new}, policy).findings)
