"""A template that is not valid TOML passes, since nothing can be installed from it."""

import pytest

from tests.lockfiles.support import EVIL, verdict

UNREADABLE = "lockfile-unreadable"
TAGS = "{% if cli %}\n{% endif %}\n"


@pytest.mark.parametrize(
    "text",
    [
        TAGS + '[tool.uv]\ncache-dir = "{{ paths.index }}/{{ paths.sources }}"',
        TAGS + '[project]\ndescription = "An index of resources"\ndependencies = ["llama-index==1"]',
        TAGS + '[tool.coverage.run]\nsource = ["src"]\n[tool.hatch.build.targets.wheel.sources]\nsrc = ""',
        TAGS + f'[tool.uv]\n# index-url = "{EVIL}"\n[tool.uv.sources]\nui = {{ workspace = true }}',
        TAGS + '[tool.poetry.urls]\nsource = "https://github.com/acme/{{ name }}"',
        "[project]\nname = <%= name %>",
        "[project]\nname = ${name}",
    ],
)
def test_a_template_passes(text):
    assert verdict("pyproject.toml", text) == ""


def test_a_tag_excuses_only_an_error_on_its_own_line():
    assert verdict("pyproject.toml", f"[project]\nname = alpha\n{TAGS}") == UNREADABLE


def test_a_template_that_is_valid_is_checked():
    text = f'project.name = "{{{{ name }}}}"\ntool.uv.index-url = "{EVIL}"'
    assert verdict("pyproject.toml", text) == "source-not-allowed"


def test_uv_toml_may_be_a_template_too():
    assert verdict("uv.toml", TAGS + "offline = {{ offline }}") == ""


def test_invalid_toml_without_template_tags_is_unreadable():
    assert verdict("pyproject.toml", "[project]\nname = alpha") == UNREADABLE
