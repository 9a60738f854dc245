"""A company on a real Gitea: three repositories with the server hook, set up as the manual says."""

import itertools
import re
from collections import Counter

import pytest

from tests.gitea import PASSWORD, USER, gitea
from tests.real_programs import wait_for
from tests.review.team import forge, lines
from tests.support import PROGRAM, PROJECT, Repo, make_key, npm_lock

__all__ = ["gitea"]

PEOPLE = ("ana", "bo", "dev")
_numbers = itertools.count(1)


def script_under(page, heading):
    return re.search(rf"(?ms)^#+ {heading}\n.*?^```sh\n(.*?)^```", (PROJECT / "docs" / page).read_text())[1]


class Company:
    def __init__(self, gitea, folder, token):
        self.gitea, self.folder, self.token, self.typed = gitea, folder, token, Counter()
        self.key, self.host_key = make_key(folder, "lead"), make_key(folder, "host")
        public = {name: (folder / f"{name}.pub").read_text().strip() for name in ("lead", "host")}
        text = f'[reviewers.lead]\nkeys = ["{public["lead"]}"]\n[reviewers.gitea]\nkind = "host"\n'
        text += f'keys = ["{public["host"]}"]\n[review]\nbranches = ["main"]\nmaintainers = ["lead"]\n'
        text += '[lockfiles]\nallow = ["https://npm.corp.example/"]\n'
        text += "".join(
            f'[reviewers.{name}]\nhandles = ["@{name}"]\nemails = ["{name}@example.org"]\n' for name in PEOPLE
        )
        self.policy_name, self.policy = self.create("policy", {"README": "The shared policy.\n"})
        self.sign_policy(text)

    def create(self, name, files):
        name = f"{name}-{next(_numbers)}"
        self.gitea.api("POST", "/user/repos", name=name)
        repo = Repo.create(self.folder / name)
        repo.git("remote", "add", "origin", self.gitea.clone_url(name))
        repo.commit(files)
        repo.git("push", "--set-upstream", "origin", "main")
        wait_for(lambda: not self.gitea.api("GET", f"/repos/{USER}/{name}")["empty"], "Gitea to see the first push")
        return name, repo

    def type(self, repo, *arguments):
        """The security owner types a command."""
        self.typed[" ".join(arguments[:2])] += 1
        result = forge(repo, *arguments)
        assert result.code == 0, result
        return result.out

    def sign_policy(self, text):
        self.policy.write({"shared.toml": text})
        self.type(self.policy, "policy", "sign", "shared.toml", "--key", self.key)
        self.policy.commit()
        self.policy.git("push")


class Service:
    """One repository. `owner` and `job` are clones, and so is `author`, which has no hooks."""

    def __init__(self, company, name):
        self.company, self.gitea = company, company.gitea
        self.name, self.owner = company.create(name, {"a.txt": lines(), "package-lock.json": npm_lock()})
        self.path = f"/repos/{USER}/{self.name}"
        policy_url = f"{self.gitea.url}/{USER}/{company.policy_name}.git"
        company.type(self.owner, "policy", "follow", policy_url, f"{company.key}.pub")
        self.owner.commit()
        self.owner.git("push")
        company.typed["install --server"] += 1
        assert self.gitea.run("forge-hooks", "install", "--server", cwd=self.gitea.git_folder(self.name)).code == 0
        for person in PEOPLE:
            self.gitea.api("PUT", f"{self.path}/collaborators/{person}", permission="write")
        self.job, self.author = self.clone("job", USER), self.clone("author", "dev")

    def clone(self, purpose, user):
        folder = self.company.folder / f"{self.name}-{purpose}"
        self.owner.git("clone", f"http://{user}:{PASSWORD}@{self.gitea.host}/{USER}/{self.name}.git", folder)
        return Repo(folder)

    def propose(self, branch, files, user="dev", remote="origin"):
        """Returns the pull request's number."""
        self.author.git("fetch")
        self.author.git("switch", "--no-track", "--create", branch, "origin/main")
        self.author.commit(files)
        self.author.git("push", remote, branch)
        head = branch if remote == "origin" else f"{user}:{branch}"
        return self.gitea.api("POST", f"{self.path}/pulls", user, head=head, base="main", title=branch)["number"]

    def push_again(self, number, *options):
        self.author.git("push", *options, "origin", "HEAD")
        head = self.author.git("rev-parse", "HEAD")
        wait_for(lambda: head in self.author.git("ls-remote", "origin", f"refs/pull/{number}/head"), "the request")

    def review(self, number, user, event="APPROVED"):
        return self.gitea.api("POST", f"{self.path}/pulls/{number}/reviews", user, event=event, body="seen")["id"]

    def run_job(self, script, **variables):
        script = f'forge_hooks() {{ "{PROGRAM}" "$@"; }}\n' + script.replace("forge-hooks ", "forge_hooks ")
        result = self.job.run("sh", "-ec", script, env=variables)
        assert result.code == 0, result
        return result.out

    def import_reviews(self):
        script = script_under("enforce.md", "On Gitea or Forgejo").replace("https://git.example", self.gitea.url)
        script = script.replace("OWNER/REPO", f"{USER}/{self.name}").replace("~/host-key", str(self.company.host_key))
        return self.run_job(script, GITEA_TOKEN=self.company.token)

    def update_policy(self):
        self.run_job(script_under("many-repositories.md", "Keeping up to date"))

    def merge(self, number, method="merge"):
        """Press the merge button. Returns what Gitea says against it, or None."""

        def attempt():
            reply = self.gitea.request("POST", f"/api/v1{self.path}/pulls/{number}/merge", json={"Do": method})
            return b"try again later" not in reply.data and reply

        reply = wait_for(attempt, "Gitea to look for conflicts")
        return None if reply.status == 200 else reply.data.decode()

    def audit(self):
        self.owner.git("pull")
        return forge(self.owner, "audit")


@pytest.fixture(scope="session")
def token(gitea):
    for name in (*PEOPLE, "outsider"):
        gitea.api(
            "POST",
            "/admin/users",
            username=name,
            email=f"{name}@example.org",
            password=PASSWORD,
            must_change_password=False,
        )
    return gitea.api("POST", f"/users/{USER}/tokens", name="import", scopes=["read:repository", "read:issue"])["sha1"]


@pytest.fixture
def company(gitea, tmp_path, token):
    return Company(gitea, tmp_path, token)


@pytest.fixture
def service(company):
    return lambda name="shop": Service(company, name)
