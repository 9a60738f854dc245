"""One policy for many repositories, with real git and ssh-keygen."""

import json
import os
import re
import sys
import tomllib
from pathlib import Path

import pytest

from forge_hooks import api
from forge_hooks.policy.join import join
from forge_hooks.policy.load import load_policy_file
from forge_hooks.util.globs import Globs
from tests.agents.installs.support import verdict
from tests.events.ci.test_minimal_events import github
from tests.support import PROGRAM, PROJECT, Repo, make_key, npm_lock

COPY, SIGNATURE, OWN = ".forge-hooks/shared.toml", ".forge-hooks/shared.toml.sig", "forge-hooks.toml"
RULES = '[lockfiles]\ndeny = [{ package = "evil" }]\n[scope]\nforbidden = ["dumps/**"]\n'


class Company:
    """The policy's repository, and one that follows it and has a server."""

    def __init__(self, folder, repo, origin):
        self.folder, self.repo, self.origin = folder, repo, origin
        self.keys = {name: make_key(folder, name) for name in ("owner", "lead", "ana", "other")}
        self.source = Repo.create(folder / "policy")

    def reviewer(self, name, key=None):
        return f'[reviewers.{name}]\nkeys = ["{Path(f"{self.keys[key or name]}.pub").read_text().strip()}"]\n'

    def with_review(self, *names):
        return RULES + "".join(map(self.reviewer, names)) + '[review]\nbranches = ["main"]\nmaintainers = ["lead"]\n'

    def publish(self, text, key="owner"):
        self.source.write({"shared.toml": text})
        self.source.forge_ok("policy", "sign", "shared.toml", "--key", self.keys[key])
        self.source.commit()
        return {COPY: self.source.read("shared.toml"), SIGNATURE: self.source.read("shared.toml.sig")}

    def follow(self, key="owner"):
        return self.repo.forge("policy", "follow", self.source.path, f"{self.keys[key]}.pub")

    def start(self, shared=None, own=""):
        copy = self.publish(shared or self.with_review("lead", "ana"))
        self.repo.write({OWN: own})
        assert (followed := self.follow()).code == 0, followed
        self.repo.commit()
        self.repo.git("push", "--set-upstream", "origin", "main")
        self.origin.forge_ok("install", "--server")
        return copy

    def land(self, files=None, approver=None):
        """Push one commit to the server. If that is refused, take it back."""
        self.repo.stage(files)
        if approver:
            self.repo.forge("review", "approve", "--staged", "--yes", "--key", self.keys[approver])
            self.repo.forge("review", "sync")
        self.repo.commit()
        if (pushed := self.repo.try_git("push")).code:
            self.repo.git("reset", "--hard", "origin/main")
        return pushed

    def update(self, text):
        copy = self.publish(text)
        self.repo.forge_ok("policy", "update")
        assert (landed := self.land()).code == 0, landed
        return copy


@pytest.fixture
def company(tmp_path, repo, origin):
    return Company(tmp_path, repo, origin)


def test_ssh_keygen_accepts_the_signature_and_the_serial_rises(company):
    first = tomllib.loads(company.publish(b"\xef\xbb\xbf# Ours\r\n" + RULES.replace("\n", "\r\n").encode())[COPY])
    text = company.publish(RULES)[COPY]
    assert (first["version"], first["serial"]) == (1, 1)
    assert tomllib.loads(text) == first | {"serial": 2}
    company.source.write({"signers": "owner " + Path(f"{company.keys['owner']}.pub").read_text()})
    verify = "ssh-keygen -Y verify -f signers -I owner -n forge-hooks-policy -s shared.toml.sig"
    assert company.source.run(*verify.split(), stdin=text).code == 0


@pytest.mark.parametrize("text", ["[scope]\nforbiden = []\n", 'serial = "1"\n', "[shared]\n", "version = 2\n"])
def test_an_invalid_policy_is_not_signed(company, text):
    company.source.write({"shared.toml": text})
    assert company.source.forge("policy", "sign", "shared.toml", "--key", company.keys["owner"]).code == 2
    assert company.source.read("shared.toml") == text and not (company.source.path / "shared.toml.sig").exists()


def test_an_update_needs_no_review_anywhere_and_nothing_rides_along(company, repo, tmp_path):
    company.start()
    repo.forge_ok("install")
    base = repo.git("rev-parse", "HEAD")
    company.publish(company.with_review("lead"))
    repo.forge_ok("policy", "update")
    repo.stage({"code.py": "x\n"})
    assert [each["path"] for each in repo.check().json["findings"]] == ["code.py"]
    assert repo.try_commit({"code.py": None}).code == 0
    repo.git("push", "origin", "HEAD:refs/heads/update")
    repo.forge_ok("review", "status")
    head = repo.git("rev-parse", "HEAD")
    request = {"head": {"sha": head, "ref": "update"}, "base": {"sha": base, "ref": "main"}}
    job = github(company.origin.clone(tmp_path / "job"), "pull_request_target", {"pull_request": request})
    assert (checked := job.check()).code == 0 and checked.json["head"] != base, checked
    repo.git("push")
    assert "up to date" in repo.forge_ok("policy", "update").out


def test_no_copy_but_a_later_signed_one_lands_even_with_approval(company, repo):
    old = company.start()
    new = company.update(company.with_review("lead"))
    another_policy = company.publish('id = "lax"\n')
    by_another_key = company.publish(new[COPY], "other")
    tampered = {COPY: new[COPY].replace("evil", "good")}
    for files in (old, another_policy, by_another_key, tampered, {COPY: None}, {SIGNATURE: None}, {SIGNATURE: "x"}):
        assert company.land(files, approver="lead").refused("policy-invalid"), files


def test_update_takes_no_older_or_foreign_copy(company, repo):
    company.start(RULES)
    copy = company.update(RULES)
    company.source.git("reset", "--hard", "HEAD^")
    assert "from serial 2 to 1" in repo.forge("policy", "update").err
    company.publish(RULES, "other")
    assert "not in `shared.keys`" in repo.forge("policy", "update").err
    assert repo.read(COPY) == copy[COPY]


def test_a_tampered_copy_that_got_in_stops_every_check_until_it_is_restored(company, repo):
    copy = company.start()
    repo.commit({COPY: copy[COPY].replace("evil", "good")})
    repo.stage({"code.py": "x\n"})
    assert {repo.forge(command).refused("policy-invalid") for command in ("check", "lockfiles", "doctor")} == {True}
    repo.forge_ok("policy", "update")
    repo.stage({"code.py": None})
    assert repo.check().code == 0


def test_changing_the_key_or_leaving_needs_a_maintainer(company, repo):
    company.start()
    company.publish(company.with_review("lead", "ana"), "other")
    for approver in (None, "ana", "lead"):
        assert company.follow("other").code == 0
        pushed = company.land(approver=approver)
        assert pushed.code == 0 if approver == "lead" else pushed.refused("review-missing"), pushed
    leaving = {OWN: repo.read(OWN).partition("[shared]")[0], COPY: None, SIGNATURE: None}
    assert company.land(leaving).refused("review-missing")
    assert company.land(leaving, approver="lead").code == 0


def test_one_signature_removes_a_leaver_and_the_audit_sees_the_policy_of_its_time(company, repo):
    own = company.reviewer("ana") + '[review]\nmaintainers = ["ana"]\n'
    company.start(own=own)
    assert company.land({"a.py": "1\n"}, approver="ana").code == 0
    repo.stage({"b.py": "1\n"})
    repo.forge_ok("review", "approve", "--staged", "--yes", "--key", company.keys["ana"])
    repo.git("rm", "--force", "b.py")
    company.update(company.with_review("lead"))
    assert company.land({"b.py": "1\n"}, approver="ana").refused("review-missing")
    assert "ana" in repo.forge_ok("audit").out
    repo.commit({"b.py": "1\n"})
    assert repo.forge("audit", "HEAD~3..HEAD").code == 1


def test_a_leavers_approval_does_not_land_behind_the_update_in_one_push(company, repo):
    company.start()
    repo.stage({"b.py": "1\n"})
    repo.forge_ok("review", "approve", "--staged", "--yes", "--key", company.keys["ana"])
    repo.git("rm", "--force", "b.py")
    company.publish(company.with_review("lead"))
    repo.forge_ok("policy", "update")
    repo.commit()
    assert company.land({"b.py": "1\n"}).refused("review-missing")


@pytest.mark.parametrize("name", ["lockfiles", "package-denied"])
@pytest.mark.parametrize("is_shared", [False, True])
def test_only_the_shared_warn_excuses_the_shared_deny(company, repo, name, is_shared):
    warn = f'warn = ["{name}"]\n'
    company.start(warn * is_shared + RULES, own=warn + '[lockfiles]\ndeny = [{ package = "own" }]\n')
    repo.forge_ok("install")
    assert verdict(repo, "npm install own") == ""
    assert verdict(repo, "npm install evil") == ("" if is_shared else "package-denied")
    script = "import pathlib, sys; pathlib.Path('package.json').write_text(sys.argv[1])"
    manifest = json.dumps({"dependencies": {"evil": "1.0.0"}})
    task = repo.forge("task", "run", "add", "--scope", "package.json", "--", sys.executable, "-c", script, manifest)
    repo.stage({"package.json": manifest})
    assert verdict(repo, "npm install") == ("" if is_shared else "package-denied")
    results = [task, repo.forge("check"), repo.forge("check", "--all"), repo.forge("lockfiles")]
    repo.git("commit", "--no-verify", "--message", "Add")
    results += [repo.forge("audit"), repo.try_git("push", "--dry-run"), repo.try_git("push", "--no-verify")]
    for result in results:
        assert "package-denied" in result.text and (result.code == 0) == is_shared, result


def test_the_repository_cannot_excuse_the_shared_rules(company, repo):
    company.start(
        company.with_review("lead") + '[[review.rules]]\nwhen = "new-package"\nreviewers = ["lead"]\n',
        own='warn = ["lockfiles", "scope", "review"]\n[scope]\nforbidden = ["own/**", "!dumps/**"]\n'
        '[lockfiles]\nignore = ["**"]\nexcept = [{ package = "evil" }]\n'
        + company.reviewer("ana")
        + '[review]\nbranches = ["!main"]\nexempt = ["**"]\noverride = ["ana"]\nself_approval = true\n',
    )
    repo.stage({"dumps/db": "x", "own/x": "x", "package-lock.json": npm_lock(names=["evil"])})
    result = repo.check()
    assert result.codes() == {"package-denied", "path-forbidden", "review-missing"}
    assert [each["path"] for each in result.json["findings"] if each["severity"] == "warning"] == ["own/x"]
    assert repo.check("--all").codes() == {"package-denied", "path-forbidden"}
    assert repo.forge("lockfiles").refused("package-denied")
    assert "package-denied" in {each.code for each in api.check_change(repo.path, policy=repo.path / OWN).findings}
    repo.git("reset", "--hard")
    assert company.land({"package-lock.json": npm_lock()}, approver="ana").refused("review-missing")
    review = load_policy_file(repo.path / OWN).review
    assert (review.override, review.self_approval) == ((), None)
    shown = " ".join(repo.forge_ok("policy", "show").out.split())
    for row in (f'"dumps/**" # {COPY}', f'"own/**" # {OWN}', 'exempt[] = "**" # not in force', "= 3 # default"):
        assert row in shown


def test_joining():
    own = {"reviewers": {"ana": {"keys": ["own"], "paths": []}}, "lockfiles": {"allow": ["a"], "public": True}}
    shared = {"id": "x", "reviewers": {"ana": {"keys": ["k"]}}, "lockfiles": {"allow": ["b"], "public": False}}
    assert join(own, shared) == {"reviewers": shared["reviewers"], "lockfiles": {"allow": ["a", "b"], "public": False}}
    joined = join({"scope": {"forbidden": ["t/x.pem", "!a.pem"]}}, {"scope": {"forbidden": ["**/*.pem", "!t/**"]}})
    forbidden = Globs(joined["scope"]["forbidden"])
    assert list(filter(forbidden.restricts, ["a.pem", "t/x.pem", "t/y.pem"])) == ["a.pem", "t/x.pem"]


def test_commands_edit_only_the_repositorys_own_file(company, repo):
    copy = company.start()
    repo.forge_ok("allow", "https://npm.corp.example/")
    repo.forge_ok("reviewer", "add", "other", f"{company.keys['other']}.pub")
    own = tomllib.loads(repo.read(OWN))
    assert (list(own["reviewers"]), list(own["lockfiles"])) == (["other"], ["allow"]) and repo.read(COPY) == copy[COPY]
    assert "shared policy" in repo.forge("reviewer", "remove", "ana").err
    assert repo.forge("allow", "--package", "evil", "--code", "package-denied", "--reason", "x").code == 2


def test_agents_and_tasks_are_held_to_it(company, repo):
    company.start(RULES)
    writes = [("Write", {"file_path": str(repo.path / path), "content": ""}) for path in (COPY, SIGNATURE, "dumps/a")]
    for tool, arguments in [*writes, ("Bash", {"command": "forge-hooks policy update"})]:
        event = {"hook_event_name": "PreToolUse", "cwd": str(repo.path), "tool_name": tool, "tool_input": arguments}
        answer = repo.forge("hook", "claude", stdin=json.dumps(event))
        assert answer.code == 2 or '"deny"' in answer.out, arguments
    assert repo.forge("task", "run", "t", "--", "sh", "-c", "mkdir dumps; echo > dumps/a").refused("path-forbidden")


def test_a_checkout_with_crlf_is_still_signed(company, repo):
    copy = company.start(RULES)
    repo.write({path: text.replace("\n", "\r\n") for path, text in copy.items()})
    assert "up to date" in repo.forge_ok("policy", "update").out


def test_follow_writes_nothing_unless_it_can(company, repo):
    assert "has no shared.toml" in company.follow().err
    company.publish(RULES)
    assert company.follow("other").code == 2
    key = f"{company.keys['owner']}.pub"
    assert repo.forge("policy", "follow", company.folder / "absent", key).code == 3
    with_password = repo.forge("policy", "follow", "https://bot:hunter2@git.example/policy.git", key)
    assert with_password.code == 2 and "hunter2" not in with_password.text
    assert repo.git("status", "--short") == ""


def test_the_manuals_scheduled_job(company, tmp_path):
    page = (PROJECT / "docs/many-repositories.md").read_text()
    job = re.search(r"(?ms)^## Keeping up to date.*?^```sh\n(.*?)^```", page)[1]
    company.start()
    bot, env = company.origin.clone(tmp_path / "bot"), {"PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}
    copy = company.publish(company.with_review("lead"))
    for _ in range(2):
        assert (ran := bot.run("sh", "-ec", job, env=env)).code == 0, ran
        assert company.origin.git("show", f"main:{COPY}") == copy[COPY].strip()
        assert company.origin.git("rev-list", "--count", "main") == "2"


def test_version_1_stays_readable():
    policy = load_policy_file(Path(__file__).with_name("shared-version-1") / OWN)
    assert (policy.id, policy.shared.serial, policy.scope.forbidden) == ("sample", 1, ("own/**", "dumps/**"))
    assert policy.lockfiles.deny == (("left-pad", ("1.3.1",), "npm", "malware"),)


def test_shared_tags_are_a_review_rule_too():
    own = {"review": {"branches": ["main"], "exempt": ["**"]}}
    assert join(own, {"review": {"tags": ["v*"]}})["review"] == {"branches": ["main"], "tags": ["v*"]}


def test_an_update_names_the_line_of_an_error_in_a_utf_16_policy(repo):
    (repo.path / OWN).write_text("version = 1\n\n[lockfiles]\npublic = 3\n", "utf-16")
    assert f"{OWN}:4" in repo.forge("policy", "update").text
