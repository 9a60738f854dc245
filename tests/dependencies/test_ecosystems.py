"""The table of ecosystems."""

import pytest
from packageurl.validate import DEFINITIONS_BY_TYPE

from forge_hooks.dependencies.ecosystems import ECOSYSTEMS, FORMATS, SCRIPT, format_of
from forge_hooks.dependencies.reading import import_reader


@pytest.mark.parametrize("file_format", FORMATS, ids=lambda file_format: file_format.reader)
def test_every_format_has_a_reader_and_is_found_by_its_names(file_format):
    assert callable(import_reader(file_format))
    assert file_format in file_format.ecosystem.formats
    assert file_format.names or file_format.pattern or file_format is SCRIPT
    for name in file_format.names:
        assert format_of(name) is format_of(f"app/{name.upper()}") is file_format


def test_every_ecosystem_is_a_package_url_type_where_one_is_defined():
    assert {each.purl_type for each in ECOSYSTEMS if each.has_registry} - {"terraform"} <= set(DEFINITIONS_BY_TYPE)


@pytest.mark.parametrize(
    ("path", "module"),
    [
        ("pylock.toml", "formats.pylock"),
        ("pylock.dev.toml", "formats.pylock"),
        ("tool.py.lock", "formats.uv"),
        ("Gemfile.lock", "formats.bundler"),
        ("gemfiles/rails_7.gemfile.lock", "formats.bundler"),
        ("requirements-dev.lock", "formats.requirements"),
        ("requirements/base.in", "formats.requirements"),
        ("requirements/README.txt", None),
        ("requirements/other.lock", None),
        ("site/config.toml", None),
        (".github/workflows/chart.yaml", "references.workflow"),
        (".forgejo/workflows/docker-compose.yml", "references.workflow"),
        (".github/workflows/conda-lock.yml", "references.workflow"),
        (".github/dependabot.yml", None),
        ("ci/build.gitlab-ci.yml", "references.gitlab"),
        ("Dockerfile.prod", "references.dockerfile"),
        ("docker/api.Dockerfile", "references.dockerfile"),
        ("src/dockerfile.py", None),
        ("Dockerfile.dockerignore", None),
        ("compose.override.yaml", "references.compose"),
        ("composer.yml", None),
    ],
)
def test_formats_that_are_found_by_a_pattern(path, module):
    file_format = format_of(path)
    assert (file_format and file_format.reader.partition(":")[0]) == module
