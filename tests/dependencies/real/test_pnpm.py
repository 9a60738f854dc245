"""What pnpm 12 really writes and reads: format 13, a branch's lockfile, and settings in an included file."""

import base64
import hashlib
import json

import pytest

from tests.dependencies.real.support import check, tar_archive, trust

PACKAGES = {
    "pad": {},
    "view": {},
    "kit": {"dependencies": {"left": "npm:pad@1"}, "peerDependencies": {"view": "*"}},
}
LOCKED = {name: ["1.0.0"] for name in PACKAGES}


@pytest.fixture
def install(repo, server, tool):
    for name, fields in PACKAGES.items():
        manifest = {"name": name, "version": "1.0.0", **fields}
        archive = tar_archive({"package/package.json": json.dumps(manifest)}, "gz")
        integrity = f"sha512-{base64.b64encode(hashlib.sha512(archive).digest()).decode()}"
        dist = {"tarball": f"{server.url}/files/{name}/-/{name}-1.0.0.tgz", "integrity": integrity}
        document = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest | {"dist": dist}}}
        server.write({name: json.dumps(document | {"time": {"1.0.0": "2020-01-01T00:00:00Z"}})})
    repo.write({"package.yaml": "dependencies:\n  kit: ^1.0.0\n  view: 1.0.0\n", "net.yaml": f"registry: {server.url}"})

    def run(settings=""):
        repo.write({"pnpm-workspace.yaml": f"include:\n  ./net.yaml: '*'\nupdateNotifier: false\n{settings}"})
        tool("pnpm", "sh", "-c", "pnpm install --lockfile-only")  # Its launcher has no `#!` line.

    return run


def test_converting_to_format_13_changes_no_package(repo, server, install):
    trust(repo, server.url)
    install()
    assert check(repo) == (set(), LOCKED)
    repo.commit()
    install("lockfile:\n  format: v13\n")
    assert '"lockfileVersion": "13.0"' in repo.read("pnpm-lock.yaml")
    assert check(repo) == (set(), {})


def test_a_branchs_lockfile_and_an_included_registry_are_checked(repo, install):
    trust(repo, "https://npm.example/")
    install("gitBranchLockfile: true\n")
    repo.stage()
    findings = repo.forge("check", "--staged", "--format", "json").json["findings"]
    refused = {finding["path"] for finding in findings if finding["code"] == "source-not-allowed"}
    assert refused == {"pnpm-lock.main.yaml", "pnpm-workspace.yaml"}
