"""Whether a file is named for its package and version."""

import pytest

from forge_hooks.dependencies.naming import is_npm_file_of, is_python_file_of


@pytest.mark.parametrize(
    "path",
    [
        "/@s/a/-/a-1.0.0.tgz",
        "/api/npm/repo/@s/a/-/@s/a-1.0.0.tgz",
        "/@s%2fa/-/a-1.0.0.tgz",
        "/@s/a/download/@s/a-1.0.0.tgz",
        "/download/@s/a/1.0.0/0123abcd",
        "/api/v4/groups/7/-/packages/npm/@s/a/-/@s/a-1.0.0.tgz",
        "/@s/a/-/1.0.0/a-1.0.0.tgz",
        "/~/11/@s/a/1.0.0.tgz",
    ],
)
def test_the_layouts_of_npm_registries(path):
    assert is_npm_file_of(path, "@s/a", "1.0.0")
    assert not is_npm_file_of(path, "@s/a", "1.0.1")
    assert not is_npm_file_of(path, "@s/b", "1.0.0")
    assert not is_npm_file_of(path, "@t/a", "1.0.0")
    assert not is_npm_file_of(path, "a", "1.0.0")


@pytest.mark.parametrize(
    ("file", "version"),
    [
        ("A.B-1.0.0.tar.gz", "1.0"),
        ("a_b-1.0%2Bcpu-cp311-none-any.whl", "1.0+cpu"),
        ("a_b-1.0-1-py3-none-any.whl", "1.0.0"),
        ("a-b-1.0-beta2.zip", "1.0b2"),
        ("a-b-2024.01.tar.gz", "2024.1"),
        ("a_b-1.0.cygwin-x86.tar.gz", "1.0"),
        ("a_b-2_1.0_3-py3-none-any.whl", "2!1.0.post3"),
        ("a_b-1.1g.zip", "1.1g"),
        ("a_b-1.0.win32-py2.7.exe", "1.0"),
    ],
)
def test_the_spellings_of_python_files(file, version):
    assert is_python_file_of(file, "a-b", version)
    assert not is_python_file_of(file, "a", version)
    assert not is_python_file_of(file, "a-b", "1.0.post1")
