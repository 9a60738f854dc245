import pytest

from tests.review.team import KINDS, Team, policy_text
from tests.support import make_key


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name in (*KINDS, "spare"):
        make_key(folder, name)
    return folder


@pytest.fixture
def team(tmp_path, keys):
    return Team(tmp_path, keys)


@pytest.fixture
def team_with(tmp_path, keys):
    """A team whose `[review]` table goes on with the given text."""
    return lambda review: Team(tmp_path, keys, policy_text(keys, review))
