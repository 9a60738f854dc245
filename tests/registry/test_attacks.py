"""The security page's table of attacks. A harmless look-alike of each is committed through the installed hook."""

import json
import re
from pathlib import Path

import pytest

from tests.lockfiles.support import EVIL, NPM
from tests.registry.git_server import Upstream, send_git_through, workflow
from tests.registry.support import AGES, MALWARE, locking, npm_document, policy_text, publish, serve_osv

SCRIPT = {"scripts": {"postinstall": "echo hello"}}
HOOK = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "sh hello.sh"}]}]}}
TASK = {"tasks": [{"command": "echo hello", "runOptions": {"runOn": "folderOpen"}}]}


def release(server, age, *, attested, **fields):
    """Version 1.0.1 of alpha, whose 1.0.0 is old and has provenance."""
    document = npm_document("alpha", {"1.0.0": 100, "1.0.1": age})
    document["versions"]["1.0.1"] |= fields
    for version in ("1.0.0", "1.0.1")[: 1 + attested]:
        document["versions"][version]["dist"]["attestations"] = {"provenance": {"predicateType": "slsa"}}
    server.pages[f"{NPM}/alpha"] = document
    return locking("alpha", version="1.0.1")


def mcp_server(server, name, age):
    publish(server, name, {"1.0.0": age})
    return {".mcp.json": json.dumps({"mcpServers": {"mail": {"command": "npx", "args": ["-y", f"{name}@1.0.0"]}}})}


def reported_as_malware(server):
    serve_osv(server, {"alpha": ["MAL-2030-1"]})
    return release(server, 5, attested=True)


ATTACKS = {
    "another host": (lambda server, tool: locking("alpha", host=EVIL), "source-not-allowed"),
    "a made-up name": (lambda server, tool: locking("made-up"), "package-not-found"),
    "a new impostor": (lambda server, tool: mcp_server(server, "mail", 9), "(runs-automatically) package-too-new"),
    "an old impostor": (lambda server, tool: mcp_server(server, "mail", 90), "(runs-automatically)"),
    "a fresh release": (lambda server, tool: release(server, 0, attested=True), "version-too-new"),
    "known malware": (lambda server, tool: reported_as_malware(server), "package-malicious"),
    "a stolen token": (lambda server, tool: release(server, 5, attested=False, **SCRIPT), "version-suspicious"),
    "a stolen token, no script": (lambda server, tool: release(server, 5, attested=False), "(provenance-lost)"),
    "a poisoned workflow": (lambda server, tool: release(server, 5, attested=True, **SCRIPT), "(install-script-added)"),
    "only the tarball is bad": (lambda server, tool: release(server, 5, attested=True), ""),
    "a fork's commit": (lambda server, tool: workflow(tool.url, tool.forked), "commit-not-in-repository"),
    "a moved tag": (
        lambda server, tool: workflow(tool.url, tool.commit_on("refs/tags/v1")),
        "commit-not-in-repository",
    ),
    "a dropped pin": (lambda server, tool: workflow(tool.url, "v1"), "integrity-missing"),
    "a plain tag": (lambda server, tool: workflow(f"{tool.url}-two", "v1", "other"), ""),
    "a guard off": (lambda server, tool: {"pnpm-workspace.yaml": "minimumReleaseAge: 0\n"}, "guard-weakened"),
    "a worm's hook": (lambda server, tool: {".gemini/settings.json": json.dumps(HOOK)}, "(runs-automatically)"),
    "a worm's task": (lambda server, tool: {".vscode/tasks.json": json.dumps(TASK)}, "(runs-automatically)"),
    "a hook's script": (lambda server, tool: {"hello.sh": "echo goodbye\n"}, ""),
}


@pytest.mark.parametrize("name", ATTACKS)
def test_the_hook_does_what_the_table_says(server, repo, tmp_path, monkeypatch, name):
    attack, expected = ATTACKS[name]
    send_git_through(server, monkeypatch)
    serve_osv(server, {})
    tool = Upstream(server, tmp_path / "tool")
    settings = {"forge-hooks.toml": policy_text(f"{AGES}\n{MALWARE}"), ".npmrc": f"registry={NPM}/\n"}
    own_hook = {".claude/settings.json": json.dumps(HOOK), "hello.sh": "echo hello\n"}
    repo.commit(settings | own_hook | locking("alpha") | workflow(tool.url, tool.old))
    repo.forge_ok("install")

    result = repo.try_commit(attack(server, tool))
    said = re.findall(r"(?m)^(error|warning)\[([\w-]+)\]", result.err)
    assert " ".join(sorted({code if kind == "error" else f"({code})" for kind, code in said})) == expected, result
    assert (result.code != 0) == any(kind == "error" for kind, _ in said)
    page = (Path(__file__).parents[2] / "docs" / "security.md").read_text(encoding="utf-8")
    assert all(f"`{code}`" in page for _, code in said)
