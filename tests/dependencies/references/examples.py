"""Small files of each format with references."""

import json

from forge_hooks.dependencies.reading import read_lockfile
from tests.lockfiles.support import digest, snapshot

WORKFLOW = ".github/workflows/ci.yml"
PRE_COMMIT = ".pre-commit-config.yaml"
DIGEST = f"sha256:{digest()}"


def workflow(*uses):
    return "on: push\njobs:\n  test:\n    steps:\n" + "".join(f"      - uses: {each}\n" for each in uses)


def hooks(url, rev):
    return f"repos:\n  - repo: {url}\n    rev: {rev}\n    hooks:\n      - id: lint\n"


def chart(repository, version="1.0.0"):
    return f"name: app\ndependencies:\n  - name: db\n    version: '{version}'\n    repository: '{repository}'\n"


def pom(url, section="repositories", item="repository"):
    return f"<project>\n<{section}><{item}>\n<url>{url}</url>\n</{item}></{section}>\n</project>\n"


def submodule(url):
    return f'[submodule "lib"]\n\tpath = lib\n\turl = {url}\n'


IMAGES = {
    "Dockerfile": lambda image: f"FROM {image} AS base\n",
    "compose.yaml": lambda image: f"services:\n  db:\n    image: {image}\n",
    WORKFLOW: lambda image: f"jobs:\n  test:\n    container: {image}\n",
    ".gitea/workflows/ci.yml": lambda image: f"jobs:\n  a:\n    services:\n      db:\n        image: {image}\n",
    "action.yml": lambda image: f"runs:\n  using: docker\n  image: docker://{image}\n",
    ".gitlab-ci.yml": lambda image: f"test:\n  services:\n    - name: {image}\n",
    ".circleci/config.yml": lambda image: f"jobs:\n  test:\n    docker:\n      - image: {image}\n",
    "bitbucket-pipelines.yml": lambda image: f"pipelines:\n  default:\n    - step:\n        image: {image}\n",
    ".woodpecker/test.yaml": lambda image: f"steps:\n  - name: test\n    image: {image}\n",
    ".devcontainer/devcontainer.json": lambda image: f'{{\n// ours\n"image": {json.dumps(image)},\n}}\n',
    PRE_COMMIT: lambda image: f"repos:\n- repo: local\n  hooks:\n  - language: docker_image\n    entry: {image} lint\n",
}

REPOSITORIES = {
    WORKFLOW: lambda host, ref: workflow(f"https://{host}/acme/tool@{ref}"),
    "action.yaml": lambda host, ref: f"runs:\n  steps:\n    - uses: https://{host}/acme/tool/sub@{ref}\n",
    ".gitlab-ci.yml": lambda host, ref: f"include:\n  - component: {host}/acme/tool/lint@{ref}\n",
    PRE_COMMIT: lambda host, ref: hooks(f"https://{host}/acme/tool", ref),
    "prek.toml": lambda host, ref: f'[[repos]]\nrepo = "https://{host}/acme/tool"\nrev = "{ref}"\n',
}

ADDRESSES = {
    ".gitmodules": submodule,
    "pom.xml": pom,
    "app/pom.xml": lambda url: pom(url, "pluginRepositories", "pluginRepository"),
    "build.gradle": lambda url: f"repositories {{\n  maven {{\n    url '{url}'\n  }}\n}}\n",
    "settings.gradle.kts": lambda url: f'pluginManagement {{ repositories {{ maven("{url}") }} }}\n',
    "Chart.yaml": chart,
    "Chart.lock": chart,
}


def read(path, text, **others):
    lock = read_lockfile(snapshot({path: text, **others}), path)
    assert not lock.unreadable, lock.unreadable.cause
    return lock


def found(path, text):
    """Each reference as `name version`, or as its address if it has no name."""
    return [f"{each.name} {each.version}".strip() or each.address for each in read(path, text).artifacts]
