import shutil

import pytest

from tests.agents.support import FILES, Session, shell
from tests.support import Repo

DRAFTS = """
echo 'my draft, in progress' >> src/app.py
echo 'my notes' > 'notes é.txt'; chmod 700 'notes é.txt'
echo 'only staged' >> docs/guide.md; git add docs; echo 'guide, rewritten since' > docs/guide.md
echo PASSWORD=one > .env; mkdir local; echo PASSWORD=two > local/.netrc
ln -s src link
rm src/old.py
"""


@pytest.fixture(scope="session")
def _clean(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("clean"))
    repo.commit(FILES | {"forge-hooks.toml": "", ".gitignore": ".env\nlocal/\n*.log\n", "src/old.py": "old = 1\n"})
    return repo


@pytest.fixture
def agent(_clean, tmp_path, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    return Session(Repo(shutil.copytree(_clean.path, tmp_path / "work")))


@pytest.fixture
def drafts(agent):
    """The repository, with every kind of uncommitted work."""
    shell(agent.repo, DRAFTS)
    return agent.repo
