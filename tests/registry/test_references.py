"""The registry is asked about the packages that MCP settings, hooks and scripts name."""

import pytest

from tests.dependencies.references.examples import PRE_COMMIT, WORKFLOW, workflow
from tests.dependencies.references.test_packages import MCP, codes, hook_with, script
from tests.dependencies.references.test_packages import server as mcp_server
from tests.lockfiles.support import INDEX, NPM
from tests.registry.support import AGES, findings, locking, publish

NPMRC = {".npmrc": f"registry={NPM}/\n"}


def verdict(*arguments, **options):
    return codes(findings(*arguments, **options))


@pytest.mark.parametrize(
    ("path", "text", "url"),
    [
        (MCP, mcp_server("npx made-up@1.0.0"), f"{NPM}/made-up"),
        (MCP, mcp_server(f"uvx --default-index {INDEX} made-up==1.0"), f"{INDEX}/made-up/"),
        (PRE_COMMIT, hook_with("made-up@1.0.0"), f"{NPM}/made-up"),
        ("tool.py", script("made-up", settings=f'[tool.uv]\nindex-url = "{INDEX}"'), f"{INDEX}/made-up/"),
    ],
)
def test_a_made_up_name_is_refused_once(server, path, text, url):
    files = NPMRC | {path: text}
    assert (verdict(files, before=NPMRC), server.urls) == ("package-not-found", [url])
    assert verdict(files | {path: "\n" + text}, before=files) == ""


def test_a_servers_own_version_is_judged_though_the_project_locks_another(server):
    publish(server, "alpha", {"1.0.0": 100, "1.1.0": 0})
    before = NPMRC | locking("alpha")
    assert verdict(before | {MCP: mcp_server("npx alpha@1.1.0")}, AGES, before=before) == "version-too-new"


def test_tags_of_actions_and_images_ask_nothing(server):
    assert (verdict({WORKFLOW: workflow("acme/a@v1", "docker://db:1")}, before={}), server.urls) == ("", [])
