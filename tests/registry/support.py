"""Builds registries' documents, and runs the lockfile gate with verification."""

import json
from datetime import UTC, datetime, timedelta

from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.lockfiles.registry_access import RegistryAccess
from forge_hooks.policy.load import load_policy
from forge_hooks.registry.model import LockedPackage
from forge_hooks.registry.verification import verification_for
from tests.lockfiles.support import (
    NO_LIST,
    NPM,
    check_change,
    check_files,
    codes,
    npm_lock,
    package,
    snapshot,
    sri,
    tarball,
)

OSV = "https://osv.example"
HOSTS = ("npm", "index", "files", "crates", "proxy", "gems", "composer", "git")
ALLOW = f"allow = {json.dumps([f'{name}.example' for name in HOSTS])}"
AGES = 'min_age = "3d"\nmin_package_age = "30d"'
MALWARE = f'malware = true\nosv = "{OSV}"'


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).strftime("%Y-%m-%dT%H:%M:%SZ")


def policy_text(verify="", lockfiles=ALLOW):
    return f"version = 1\n[lockfiles]\n{lockfiles}\n[lockfiles.verify]\n{verify}\n"


def findings(files, verify="", lockfiles=ALLOW, *, before=None, strict=True, warn=()):
    """Audit the files, or check the change from `before`. The two texts are the bodies of the policy's tables."""
    policy = load_policy(f"warn = {json.dumps(warn)}\n{policy_text(verify, lockfiles)}".encode()).lockfiles
    verification = verification_for(policy, None, is_enforcing=strict)
    if before is None:
        return check_files(snapshot(files), None, policy, verification=verification).findings
    changed = sorted(path for path in {*before, *files} if before.get(path) != files.get(path))
    return check_change(snapshot(before), snapshot(files), changed, policy, verification=verification).findings


def verdict(*arguments, **options):
    return codes(findings(*arguments, **options))


def registries_for(files):
    """Where the first package of the first file would be looked up. Nothing is contacted."""
    lockfiles = LockfileSet(snapshot(files), lambda path: False)
    lock = lockfiles.get(next(iter(files)))
    first = next(artifact for artifact in lock.artifacts if artifact.version)
    artifacts = [artifact for artifact in lock.artifacts if artifact.name == first.name]
    registry = RegistryAccess(NO_LIST, lockfiles, None).registry_of(lock.format.ecosystem)
    sources = registry.sources(LockedPackage(lock, first.name, first.version, artifacts))
    return [source.url.rstrip("/") for source in sources.registries]


def locking(*names, version="1.0.0", host=NPM, **fields):
    return {"package-lock.json": npm_lock({name: package(name, version, host, **fields) for name in names})}


def npm_document(name, ages=None, host=NPM, **fields):
    """`ages` maps each version to its age in days, or to None for no date."""
    ages = ages or {"1.0.0": 100}
    versions = {one: {"dist": {"tarball": tarball(name, one, host), "integrity": sri(name)}, **fields} for one in ages}
    times = {version: days_ago(age) for version, age in ages.items() if age is not None}
    return {"name": name, "versions": versions, "time": times}


def publish(server, name, ages=None, host=NPM, **fields):
    server.pages[f"{host}/{name.replace('/', '%2F')}"] = npm_document(name, ages, host, **fields)


def serve_osv(server, records, page_size=100):
    """`records` maps a package's name to the ids of its records."""

    def result(query):
        start = int(query.get("page_token", 0))
        ids = records.get(query["package"]["name"], [])
        page = {"vulns": [{"id": one} for one in ids[start : start + page_size]]} if ids else {}
        return page | ({"next_page_token": str(start + page_size)} if start + page_size < len(ids) else {})

    def answer(handler):
        handler.reply({"results": [result(query) for query in json.loads(handler.body)["queries"]]})

    server.pages[f"{OSV}/v1/querybatch"] = answer


def osv_queries(server):
    batches = (json.loads(request.body)["queries"] for request in server.requests if request.body)
    return [(*query["package"].values(), query["version"]) for batch in batches for query in batch]
