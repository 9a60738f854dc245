"""Registries in which `pad` has 1.0.0 and 1.1.0, which are old, and 1.2.0, which is an hour old."""

import json

from forge_hooks.agents.adapters.claude import ClaudeCode
from forge_hooks.agents.before import before_call
from tests.agents.support import call
from tests.lockfiles.support import INDEX, NPM
from tests.registry.protocols.examples import COMPOSER, CRATES, GEMS, PROXY, cargo_line, composer_version, python_file
from tests.registry.support import days_ago, npm_document

AGES = {"1.0.0": 200, "1.1.0": 100, "1.2.0": 1 / 24}
SETTINGS = {
    ".npmrc": f"registry={NPM}\n",
    ".config/pip/pip.conf": f"[global]\nindex-url = {INDEX}\n",
    ".config/uv/uv.toml": f'index-url = "{INDEX}"\n',
    ".cargo/config.toml": f'[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+{CRATES}/"\n',
    ".gemrc": f":sources:\n- {GEMS}\n",
    ".composer/config.json": json.dumps({"repositories": {"packagist": {"type": "composer", "url": COMPOSER}}}),
}


def publish_npm(server, name, ages=AGES):
    tags = {"latest": list(ages)[-1], "stable": next(iter(ages))}
    server.pages[f"{NPM}/{name.replace('/', '%2F')}"] = npm_document(name, ages) | {"dist-tags": tags}


def publish_everywhere(server):
    pages, module = server.pages, f"{PROXY}/git.example/pad/@v"
    for name in ("pad", "create-pad", "@acme/pad"):
        publish_npm(server, name)
    pages[f"{INDEX}/pad/"] = {
        "files": [python_file(f"pad-{one}-py3-none-any.whl", age=age) for one, age in AGES.items()]
    }
    pages[f"{CRATES}/3/p/pad"] = "".join(cargo_line(one, pubtime=days_ago(age)) for one, age in AGES.items())
    pages[f"{GEMS}/info/pad"] = "---\n" + "".join(f"{one} |created_at:{days_ago(age)}\n" for one, age in AGES.items())
    pages[f"{GEMS}/versions"] = "---\n"
    releases = [composer_version("pad", one) | {"published-time": days_ago(age)} for one, age in AGES.items()]
    pages[f"{COMPOSER}/packages.json"] = {"packages": [], "metadata-url": "/p2/%package%.json"}
    pages[f"{COMPOSER}/p2/vendor/pad.json"] = {"packages": {"vendor/pad": releases}}
    pages[f"{module}/list"] = "".join(f"v{one}\n" for one in AGES)
    pages |= {f"{module}/v{one}.info": {"Version": f"v{one}", "Time": days_ago(age)} for one, age in AGES.items()}
    pages[f"{module}/main.info"] = pages[f"{module}/v1.2.0.info"]


def refusals(repo, command):
    event = ClaudeCode(call("Bash", command=command) | {"cwd": str(repo.path)})
    return [finding for finding in before_call(event) if finding.severity == "error"]


def verdict(repo, command):
    return " ".join(dict.fromkeys(finding.code for finding in refusals(repo, command)))
