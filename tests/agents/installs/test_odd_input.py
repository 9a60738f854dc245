"""A crash would refuse the command, so no spelling of one, and no state of a file, may cause one."""

import random
import shlex

import pytest

from tests.agents.installs.support import verdict

STARTS = """npm i, npx, npm create, npm up, pnpm add, yarn add, bunx, pip install, pip install -r,
    uv add, uvx, uv pip sync, uv run -P, pipx run, poetry add, cargo add, cargo install --git, go get,
    gem install, bundle add, composer require"""
WORDS = (
    *("", "@", "@/", "@a", "a@", "pad@@", "pad@^", "pad@>=", "pad@1.x.3", "pad@||", "pad==", "pad===x", "pad[", "pad:"),
    *("pad@~0", "pad@^0.0", "pad>=1,,", "vendor/pad:@dev", "vendor/pad:~", "vendor/pad:dev-main", "git.example/pad@<"),
    *(
        "git.example/pad@",
        "git.example//",
        "pad:~>",
        "é",
        "a b",
        "a\nb",
        "/",
        ".",
        "..",
        "~",
        "://",
        "https://",
        "git+",
    ),
    *("https://[", "npm:", "jsr:", "file:", "#", "--", "-", "--registry=", "--registry=x", "-i", "--python=3", "-c"),
    *("--before=2020-13-45", "--exclude-newer=P", "--min-release-age=x", "--pip-args='", "--python-version=3.x"),
    *("--prefix=/", "--directory=", "--index=a=", "--version=", "--trusted-host=", "pad", "pad", "9" * 400),
)
FILES = (
    *("package.json", "package-lock.json", ".npmrc", ".yarnrc.yml", "pnpm-workspace.yaml", "pyproject.toml", "uv.lock"),
    *("Cargo.toml", "Gemfile", "composer.json", "go.mod", "requirements.txt", "node_modules/pad/package.json"),
)


def test_odd_words(project):
    choose = random.Random(1).choice
    for start in STARTS.split(",") * 6:
        verdict(project, f"{start.strip()} {shlex.join([choose(WORDS), choose(WORDS)])}")
    assert verdict(project, "npm i '' pad") == "version-too-new"


def test_a_named_package_is_judged_whatever_the_projects_files_hold(project):
    for content in (b"", b"[1]", b"\xff\xfe{\x00", b"<<<<<<< HEAD\n", b'\xef\xbb\xbf{"dependencies": 1, "bin": 2}\r\n'):
        project.write(dict.fromkeys(FILES, content))
        for command in ("npm i", "pnpm add", "uv add", "pip install -r requirements.txt", "cargo add", "bunx"):
            assert verdict(project, f"{command} made-up") == "package-not-found", (content, command)


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize("text", ["on: 1\n2024: x\n", "a: " + "[" * 2000, ALIASES], ids=["keys", "deep", "aliases"])
def test_a_named_package_is_judged_whatever_the_settings_yaml_has(project, text):
    project.commit({"pnpm-workspace.yaml": text})
    assert verdict(project, "pnpm add made-up") == "package-not-found"
