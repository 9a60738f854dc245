import pytest

from tests.review.hosted.github import REPOSITORY, TOKEN, GitHub
from tests.review.team import Team, forge, lines, policy_text

IN_THE_BROWSER = """
[reviewers.ana]
handles = ["@Ana", "@corp/payments"]
emails = ["ana@corp.example"]
[reviewers.bo]
handles = ["@bo"]
emails = ["bo@corp.example"]
"""


class HostedTeam(Team):
    """Ana, a maintainer, and Bo have no keys. Request 1 is open, from the branch `work`."""

    def __init__(self, folder, keys, github):
        host = f'[reviewers.hub]\nkind = "host"\nkeys = ["{(keys / "spare.pub").read_text().strip()}"]\n'
        policy = policy_text(keys, IN_THE_BROWSER + host, {"lead": "human"}).replace('["lead"]', '["lead", "ana"]')
        super().__init__(folder, keys, policy)
        self.github, self.policy, self.job = github, policy, self.clone("job")
        self.work.git("switch", "--create", "work")
        self.update({"a.txt": lines(l1="new")})

    def update(self, files=None):
        """Commit, if there are files, and push to the request."""
        head = self.work.commit(files) if files else self.work.git("rev-parse", "HEAD")
        self.open_request(1)
        self.github.open(1, head)
        return head

    def try_import(self, *arguments, key="spare"):
        with self.unguarded():
            return forge(self.job, "review", "import", *(arguments or ("--pr", 1)), "--key", self.keys / key)

    def imports(self, records, *arguments):
        result = self.try_import(*arguments)
        assert result.code == 0 and f"Published {records} record" in result.out, result
        return result.out

    def check(self):
        self.work.git("fetch")
        return forge(self.work, "check", "--range", "origin/main..HEAD", "--target", "main")


@pytest.fixture
def github(monkeypatch):
    with GitHub() as server:
        variables = {"GITHUB_API_URL": server.url, "GITHUB_REPOSITORY": REPOSITORY, "GITHUB_TOKEN": TOKEN}
        for name, value in {**variables, "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def team(tmp_path, keys, github):
    return HostedTeam(tmp_path, keys, github)
