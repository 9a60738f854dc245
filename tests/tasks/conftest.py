import pytest

from tests.tasks.support import FILES, Project


@pytest.fixture
def project(tmp_path):
    made = Project.create(tmp_path / "work")
    made.commit(FILES)
    return made


@pytest.fixture(params=["sha1", "sha256"])
def either(request, tmp_path):
    """The project under each backend: only git's plumbing reads SHA-256."""
    made = Project.create(tmp_path / "work", f"--object-format={request.param}")
    made.commit(FILES)
    return made
