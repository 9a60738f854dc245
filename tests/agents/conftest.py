import pytest

from tests.agents.support import FILES


@pytest.fixture
def project(repo):
    repo.commit(FILES)
    return repo


@pytest.fixture
def docs_role(project):
    project.git("switch", "-c", "agent/docs/one")
    return project
