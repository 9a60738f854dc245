"""What differs on Windows. These tests run there, or under Wine through `make test-windows`, and use no sh."""

import shutil

import pytest

from tests.tasks.support import FILES, Project


@pytest.fixture(scope="session")
def _committed(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("committed"))
    project.git("config", "core.autocrlf", "true")  # As Git for Windows's installer sets it.
    project.commit(FILES | {"src/a.py": "a = 1\r\n", "docs/guide.md": "guide\r\n"})
    return project


@pytest.fixture
def project(_committed, tmp_path, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    return Project(shutil.copytree(_committed.path, tmp_path / "Zoë's work 日本"))
