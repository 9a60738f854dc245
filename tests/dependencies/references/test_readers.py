"""What each reader finds in a file as people write it, and what it makes of bad input."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_hooks.dependencies.reading import read_lockfile
from tests.dependencies.references.examples import (
    ADDRESSES,
    IMAGES,
    PRE_COMMIT,
    REPOSITORIES,
    WORKFLOW,
    chart,
    found,
    hooks,
    pom,
    read,
    workflow,
)
from tests.lockfiles.support import COMMIT, NO_LIST, change, codes, outcome, snapshot, sri, verdict

FILES = [
    *((path, write("db:1")) for path, write in IMAGES.items()),
    *((path, write("github.com", "v1")) for path, write in REPOSITORIES.items()),
    *((path, write("https://corp.example/lib")) for path, write in ADDRESSES.items()),
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "# syntax=docker/dockerfile:1\nfrom --platform=$BUILDPLATFORM a:1 as x\nFROM x",
            ["docker/dockerfile 1", "a 1"],
        ),
        ('ARG V="1"\nARG BASE=a:${V}\nFROM $BASE\nARG V=2\nFROM b:$V', ["a 1", "b 1"]),
        ("ARG HOST=\nFROM ${HOST}a:${V:-1}", ["a 1"]),
        ("FROM \\\n# comment\n\n  a:1 \\\n", ["a 1"]),
        ("FR\\\nOM a:1", ["a 1"]),
        ("# escape=`\nFROM a:1\nRUN dir c:\\\nFROM `\n b:1", ["a 1", "b 1"]),
        ("FROM a:1\nRUN <<-'END' python\nFROM b:1\n\tEND\nFROM c:1", ["a 1", "c 1"]),
        ('FROM a:1\nRUN echo "a <<END" $((1<<2))\nFROM c:1', ["a 1", "c 1"]),
        ("FROM scratch\nCOPY --from=0 a b\nCOPY --link --from=b:1 a b\nCOPY --from=z a b\nFROM scratch AS z", ["b 1"]),
        ("FROM scratch\nRUN --mount=type=bind,from=b:1,target=/b echo --from=c:1", ["b 1"]),
        ("FROM a:1 AS a\nFROM a AS build-arm\nFROM build-$TARGETARCH", ["a 1"]),
        ("FROM a:1\nRUN echo $(( 1 <<2 ))\nFROM c:1", ["a 1", "c 1"]),
        ("FROM a:1\nRUN cat << END\nfrom b.example/c\nEND\nFROM c:1", ["a 1", "c 1"]),
        ("FROM a AS a", ["a"]),
        ("from pathlib import Path", []),
    ],
)
def test_dockerfiles(text, expected):
    assert found("Dockerfile", text) == expected


def test_compose_files_with_anchors_defaults_and_built_images():
    text = """
x-db: &db {image: "db:${DB_VERSION:-1}"}
services:
  one: {<<: *db, ports: !reset []}
  two: {<<: [*db], image: "cache:2"}
  app: {image: app, build: {additional_contexts: {base: "docker-image://base:3"}}}
  worker: {image: app}
  local: {image: made-by-script, pull_policy: never}
"""
    assert found("docker-compose.yml", text) == ["db 1", "cache 2", "base 3"]


def test_a_workflows_steps_matrix_and_comments():
    text = f"""
jobs:
  shared: {{uses: acme/flows/.github/workflows/a.yml@v1}}
  test:
    strategy: {{matrix: {{db: [1, 2], include: [{{db: 3}}]}}}}
    container: {{image: "db:${{{{ matrix.db }}}}"}}
    steps:
      - uses: ./local
      - uses: $/local
      - &step
        uses: acme/tool@{COMMIT} # tag=v2.1
        with: {{uses: not/this@v1}}
      - *step
"""
    assert found(WORKFLOW, text) == ["acme/flows v1", "acme/tool v2.1", "db 1", "db 2", "db 3"]
    tool = read(WORKFLOW, text).artifacts[1]
    assert (tool.address, tool.commit) == ("https://github.com/acme/tool", COMMIT)


def test_gitlab_pipelines():
    text = """
spec: {inputs: {}}
---
variables: {DB: "db:1"}
include:
  - local: a.yml
  - {project: acme/flows, ref: v1, file: a.yml}
  - component: $CI_SERVER_FQDN/acme/parts/lint@1.0
  - component: $CI_SERVER_FQDN/$CI_PROJECT_PATH/own@$CI_COMMIT_SHA
  - https://gitlab.com/acme/flows/-/raw/v2/b.yml
.base: {image: $DB, services: ["cache:2"]}
test:
  image: !reference [.base, image]
  services: !reference [.base, services]
own: {image: "$CI_REGISTRY_IMAGE:latest"}
"""
    assert found(".gitlab-ci.yml", text) == ["db 1", "cache 2", "b.yml v2", "acme/flows v1", "acme/parts 1.0"]
    assert verdict(".gitlab-ci.yml", text, NO_LIST) == ""
    assert verdict(".gitlab-ci.yml", "include: {project: acme/flows, file: a.yml}") == "(source-unpinned)"
    remote = "include:\n  - remote: https://gitlab.com/acme/flows/-/raw/main/b.yml\n"
    assert (
        change(".gitlab-ci.yml", f"{remote}    integrity: {sri(algorithm='sha256')}\n", remote) == "integrity-missing"
    )


def test_gradle_scripts():
    text = """
repositories {
  mavenCentral()  // maven { url "https://comment.example" }
  maven { name = "x"; url = uri("https://a.example/m2") }
  maven(
    url = "https://b.example/m2"
  ) { credentials { username = "https://not.example" } }
  maven { url "$rootDir/../libs" }
}
publishing { repositories { maven { url = "https://upload.example" } } }
publishing.repositories.maven { url = "https://upload.example" }
pom { url = "https://home.example" }
"""
    assert found("build.gradle.kts", text)[1:] == ["https://a.example/m2", "https://b.example/m2"]
    assert verdict("build.gradle", "repositories { google(); gradlePluginPortal(); mavenCentral() }", NO_LIST) == ""
    assert verdict("build.gradle", 'repositories { maven { url "https://$host/m2" } }') == "(not-verified)"


def test_poms():
    text = """<!DOCTYPE project>
<project xmlns="http://maven.apache.org/POM/4.0.0"><name>S&oslash;ren &amp; Ana</name>
  <properties><host>a.example</host><repo>https://${host}/m2</repo></properties>
  <distributionManagement><repository><url>https://upload.example</url></repository></distributionManagement>
  <profiles><profile><repositories>
    <repository><url> ${repo} </url></repository>
    <repository><url>file://${project.basedir}/lib</url></repository>
    <repository><url>http://blocked.example</url>
      <releases><enabled>false</enabled></releases><snapshots><enabled>false</enabled></snapshots></repository>
  </repositories></profile></profiles>
</project>"""
    assert found("pom.xml", text) == ["https://a.example/m2", "./lib"]
    assert verdict("pom.xml", pom("${from.parent}/m2")) == "(not-verified)"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("Chart.yaml", chart("file://../db"), "source-outside-repo"),
        ("charts/app/Chart.yaml", chart("file://../db"), ""),
        ("Chart.yaml", chart("@stable"), "(not-verified)"),
        ("Chart.yaml", chart("https://index.example", "1.x"), ""),
        ("Chart.yaml", chart("https://index.example", "*"), "(source-unpinned)"),
        (PRE_COMMIT, hooks("meta", ""), ""),
        (PRE_COMMIT, hooks("git@github.com:other/tool.git", "v1"), ""),
        (".gitmodules", '[submodule "a"]\nurl = files.example:a/b.git', ""),
        (".gitmodules", '[submodule "a"]\nurl = ext::sh -c true', "source-malformed"),
        (".gitmodules", '[submodule "a"]\nurl = /srv/a.git', "(source-outside-repo)"),
        ("roles/web/tasks/action.yml", "- name: a task\n", ""),
        (WORKFLOW, "jobs:\n  a: [\n", "lockfile-unreadable"),
        (WORKFLOW, "a: docker ps -f '{{.Id}}'\n\n\n\nb: [\n", "lockfile-unreadable"),
        (WORKFLOW, "a: &a [*a]\n", "lockfile-unreadable"),
        (".gitlab-ci.yml", "image: !!binary ZGI=\n", "lockfile-unreadable"),
    ],
)
def test_verdicts(path, text, expected):
    assert verdict(path, text) == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (WORKFLOW, "jobs:\n{% if tests %}\n  test: {}\n{% endif %}\n"),
        ("compose.yaml", "services:\n  app:\n    image: {{ name }}\n"),
        ("Chart.yaml", "name: {{ .Name }}\n"),
        ("pom.xml", "#set($a = 1)\n<project/>\n"),
        ("devcontainer.json", '{"image": <%= image %>}'),
    ],
)
def test_a_template_is_named_once_and_not_refused(path, text):
    [finding] = outcome({}, {path: text}).findings
    assert (codes([finding]), finding.path) == ("(lockfile-unsupported)", path)
    assert change(path, text, text + "\n") == ""


def test_aliases_may_not_expand_without_bound():
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(30))
    lock = read_lockfile(snapshot({WORKFLOW: f"a0: &a0 [x]\n{levels}"}), WORKFLOW)
    assert "with its aliases expanded" in lock.unreadable.cause


@pytest.mark.parametrize(("path", "text"), FILES)
def test_a_byte_order_mark_and_crlf_change_nothing(path, text):
    assert found(path, "\ufeff" + text.replace("\n", "\r\n")) == found(path, text) != []


PIECES = [
    *"\n \t:-[]{}\"'\\#$@/=<>&*!,",
    "${",
    "{{",
    "<<",
    "FROM ",
    "ARG ",
    "AS",
    "image",
    "&a ",
    "*a",
    "--from=",
    "maven",
]


@given(st.sampled_from(FILES), st.data())
def test_any_edit_gets_a_verdict(file, data):
    path, text = file
    edited = text
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(edited)))
        edited = edited[:start] + data.draw(st.sampled_from(PIECES)) + edited[start + data.draw(st.integers(0, 8)) :]
    findings = outcome({path: text, "action.yml": workflow()}, {path: edited}).findings
    assert all(finding.path == path and finding.message for finding in findings)
