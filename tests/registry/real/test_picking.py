"""The version that an agent's hook judges is the one that the real package manager then installs.

The hook's version is the one that it asks OSV about. One command names many packages, each with the same versions.
"""

import base64
import hashlib
import json
import os
import shlex
import sys

import pytest

from tests.agents.installs.support import verdict
from tests.dependencies.real.support import tar_archive
from tests.real_programs import tools_folder
from tests.registry.real.managers.base import zip_of
from tests.registry.support import MALWARE, days_ago, osv_queries, policy_text, serve_osv

NODE_VERSIONS = {
    "0.1.0": {},
    "0.1.5": {},
    "0.2.0": {},
    "1.0.0": {},
    "1.1.0": {},
    "1.1.1": {"deprecated": "broken"},
    "1.2.0-beta.1": {},
    "1.2.0-beta.2": {},
    "2.0.0": {},
    "2.1.0": {"engines": {"node": ">=999"}},
    "3.0.0": {},
    "3.1.0": {"age": 1},
    "3.2.0": {},
    "4.0.0-rc.1": {},
    "4.0.0-rc.2": {"age": 1},
}
TAGS = {"latest": "3.1.0", "next": "4.0.0-rc.2", "old": "1.0.0"}
NODE_RANGES = (
    *("", "latest", "next", "old", "*", "1.1.1", "=1.0.0", "v1.0.0", "1", "1.x", "^1.0.0", "~1.1.0", "^0.1.0", "^2"),
    *("^3", ">3.1.0", "^1.2.0-beta.1", ">= 1.0.0 < 1.1", "1.0.0 - 1.1.0", "^0.1 || ^1", ">=4.0.0-0", "<=2", "~> 1.0"),
)
BERRY_SETTINGS = "unsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\nnodeLinker: node-modules\n"
PYTHON_VERSIONS = {
    "1.0": {},
    "1.1": {},
    "1.1.post1": {},
    "1.2": {"yanked": True},
    "2.0": {},
    "2.1": {"requires-python": ">=3.99"},
    "2.2": {"tag": "cp27-cp27m-win32"},
    "3.0": {},
    "3.1": {"requires-python": "<3"},
    "4.0": {},
    "4.1": {"age": 1},
    "5.0rc1": {},
}
PYTHON_RANGES = ("", "==1.1", "==1.2", "<2", "~=1.0", "==1.0.*", "<3", "<4", ">=5.0rc1", ">=1,!=4.1", ">=2.0a1", "<5.0")


@pytest.fixture(scope="session")
def tools():
    return tools_folder()


@pytest.fixture
def project(tools, repo, server, home, monkeypatch):
    folders = [str(tools / folder) for folder in ("node/node_modules/.bin", "python/bin")]
    monkeypatch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"]]))
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"):
        monkeypatch.setenv(name.lower(), os.environ[name])
    # The machine's own settings for pip could name more indexes.
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("UV_NO_SYSTEM_CONFIG", "1")
    for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX"):
        monkeypatch.setenv(name, f"{server.url}/simple")
    (home / ".npmrc").write_text(f"registry={server.url}\nupdate-notifier=false\naudit=false\nfund=false\n")
    serve_osv(server, {})
    repo.commit({"forge-hooks.toml": policy_text(MALWARE, f'allow = ["{server.url}"]'), "package.json": "{}"})
    return repo


def publish_tarballs(server, name, tags=TAGS):
    versions, times = {}, {}
    for version, fields in NODE_VERSIONS.items():
        manifest = {"name": name, "version": version} | fields
        archive = tar_archive({"package/package.json": json.dumps(manifest)}, "gz")
        url = f"{server.url}/{name}/-/{name}-{version}.tgz"
        server.pages[url] = archive
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(archive).digest()).decode()
        versions[version] = manifest | {"dist": {"tarball": url, "integrity": integrity}}
        times[version] = days_ago(fields.get("age", 100))
    server.pages[f"{server.url}/{name}"] = {"name": name, "dist-tags": tags, "versions": versions, "time": times}


def publish_wheels(server, name, index="simple", versions=PYTHON_VERSIONS):
    files = []
    for version, fields in versions.items():
        tag, info = fields.get("tag", "py3-none-any"), f"{name}-{version}.dist-info"
        file = f"{name}-{version}-{tag}.whl"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        server.pages[f"{server.url}/files/{file}.metadata"] = metadata
        server.pages[f"{server.url}/files/{file}"] = zip_of(
            {
                f"{info}/METADATA": metadata,
                f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
                f"{info}/RECORD": "",
            }
        )
        listed = {"filename": file, "url": f"/files/{file}", "hashes": {}, "core-metadata": True}
        files.append(listed | {"upload-time": days_ago(fields.get("age", 100))} | fields)
    page = {"meta": {"api-version": "1.1"}, "name": name, "files": files}
    server.pages[f"{server.url}/{index}/{name}/"] = lambda handler: handler.reply(
        page, Content_Type="application/vnd.pypi.simple.v1+json"
    )


def judged_and_installed(project, server, command, specs):
    """Both by the spec. `specs` maps each package's name to its spec."""
    line = f"{command} {shlex.join(specs.values())}"
    assert verdict(project, line) == ""
    judged = {name: version for _, name, version in osv_queries(server)}
    result = project.run("sh", "-c", line)
    assert result.code == 0, result.text
    manifests = (json.loads(file.read_text()) for file in project.path.glob("node_modules/*/package.json"))
    installed = {manifest["name"]: manifest["version"] for manifest in manifests}
    installed |= dict(folder.stem.split("-") for folder in project.path.glob(".venv/lib/*/site-packages/*.dist-info"))
    return {spec: judged.get(name) for name, spec in specs.items()}, {
        spec: installed[name] for name, spec in specs.items()
    }


@pytest.mark.parametrize(
    "command",
    [
        "npm install",
        "npm install --min-release-age=3",
        "pnpm add",
        "pnpm add --config.minimum-release-age=4320",
        "yarn",
        "yarn-berry 0",
        "yarn-berry 3d",
    ],
)
def test_javascript(project, server, command, tmp_path, tools):
    # Under a minimum age, Yarn 4 itself fails for a tag whose pre-release is too new.
    ranges = [one for one in NODE_RANGES if (command, one) != ("yarn-berry 3d", "next")]
    if command == "yarn":
        (tmp_path / "yarn").symlink_to(tools / "node/node_modules/yarn/bin/yarn.js")
        command = f"{tmp_path}/yarn add --non-interactive --ignore-engines --registry {server.url}"
        command += f" --cache-folder {tmp_path}/cache"
    elif command.startswith("yarn-berry"):
        (tmp_path / "yarn").symlink_to(tools / "node/node_modules/yarn-berry/bin/yarn.js")
        settings = f"npmRegistryServer: {server.url}\nnpmMinimalAgeGate: {command.split()[1]}\n"
        project.commit({".yarnrc.yml": settings + BERRY_SETTINGS, "yarn.lock": ""})
        command = f"{tmp_path}/yarn add"
    specs = {f"p{number}": f"p{number}@{one}".removesuffix("@") for number, one in enumerate(ranges)}
    for name in specs:
        publish_tarballs(server, name)
    for name, latest in {"deprecated": "1.1.1", "engine": "2.1.0", "prerelease": "4.0.0-rc.1"}.items():
        specs[name] = name
        publish_tarballs(server, name, {"latest": latest})
    judged, installed = judged_and_installed(project, server, command, specs)
    assert judged == installed


@pytest.mark.parametrize("command", ["npm install", "pnpm add", "npm update", "pnpm update"])
def test_a_name_that_the_manifest_has(project, server, command):
    publish_tarballs(server, "pad")
    project.write({"package.json": '{"dependencies": {"pad": "1.0.0"}}'})
    assert project.run(command.split()[0], "install").code == 0
    project.commit({"package.json": '{"dependencies": {"pad": "^1.0.0"}}', ".gitignore": "node_modules\n"})
    judged, installed = judged_and_installed(project, server, command, {"pad": "pad"})
    assert judged == installed


@pytest.mark.parametrize(
    "command",
    [
        "pip --python .venv/bin/python install",
        "pip --python .venv/bin/python install --pre",
        "pip --python .venv/bin/python install --uploaded-prior-to P3D",
        "uv pip install",
        "uv pip install --prerelease allow",
        "uv pip install --exclude-newer '3 days'",
        "uv pip install --resolution lowest",
        "uv add",
    ],
)
def test_python(project, server, command):
    assert project.run("uv", "venv", "--python", sys.executable).code == 0
    python = "{}.{}".format(*sys.version_info)
    project.commit({"pyproject.toml": f'[project]\nname = "app"\nversion = "1"\nrequires-python = "=={python}.*"\n'})
    specs = {f"p{number}": f"p{number}{one}" for number, one in enumerate(PYTHON_RANGES)}
    for name in specs:
        publish_wheels(server, name)
    specs["young"] = "young"
    publish_wheels(server, "young", versions={"1.0a1": {}, "1.0b1": {}})
    judged, installed = judged_and_installed(project, server, command, specs)
    assert judged == installed


@pytest.mark.parametrize("command", ["pip --python .venv/bin/python install", "uv pip install"])
def test_an_extra_index(project, server, command):
    assert project.run("uv", "venv", "--python", sys.executable).code == 0
    publish_wheels(server, "pad")
    publish_wheels(server, "pad", "extra", {"0.5": {}})
    judged, installed = judged_and_installed(
        project, server, f"{command} --extra-index-url {server.url}/extra", {"pad": "pad"}
    )
    assert judged == installed
