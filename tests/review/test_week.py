"""A team's week against a real pre-receive hook, as docs/review.md describes it."""

import re
import shlex
from collections import Counter

from tests.review.team import forge, lines
from tests.support import Repo, npm_lock

SETTINGS = """
branches = ["main", "release/*"]
self_approval = false
override = ["lead"]
tags = ["v*"]"""
NEW_PACKAGE_RULE = '\n[[review.rules]]\nwhen = "new-package"\nhumans = 1\n'
TRIAL = 'warn = ["review"]\n'


class Person:
    """Has a clone and a key, and counts the forge-hooks commands that they type."""

    def __init__(self, week, name, key=None):
        self.name, self.typed = name, week.typed
        self.repo = week.server.clone(week.folder / name)
        self.repo.git("config", "author.email", f"{name}@corp.example")
        if key:
            self.repo.git("config", "user.signingkey", week.keys / key)

    def forge(self, *arguments, code=0):
        self.typed[self.name] += 1
        result = forge(self.repo, *arguments, stdin=b"y\n")
        assert result.code == code, result
        return result

    def commit(self, files, message):
        self.repo.stage(files)
        self.repo.git("commit", "-m", message, "--author", f"{self.name} <{self.name}@corp.example>")
        return self.repo.git("rev-parse", "HEAD")

    def start(self, branch, start="origin/main"):
        self.repo.git("fetch", "--prune")
        self.repo.git("switch", "--force-create", branch, start)

    def propose(self, branch, files):
        self.start(branch)
        self.commit(files, branch)
        self.push("HEAD")

    def push(self, refspec, refused=None):
        result = self.repo.try_git("push", "origin", refspec)
        assert result.refused(refused) if refused else result.code == 0, result
        return result.text

    def clear_inbox(self):
        """Run each command that the inbox prints, and return the signing screens."""
        commands = re.findall(r"(?m)^  forge-hooks (.*)", self.forge("review", "inbox").out)
        return [self.forge(*shlex.split(command)).out for command in commands]

    def edited_policy(self, old, new):
        text = self.repo.read("forge-hooks.toml")
        assert old in text
        return {"forge-hooks.toml": text.replace(old, new, 1)}


class Week:
    def __init__(self, folder, keys):
        self.folder, self.keys, self.typed = folder, keys, Counter()
        self.server = Repo.create(folder / "server.git", "--bare")
        first = Repo.create(folder / "first")
        first.commit({"app.txt": lines(), "package.json": "{}\n", "package-lock.json": npm_lock()})
        first.git("push", self.server.path, "main")
        self.lead, self.dev = Person(self, "lead", "lead"), Person(self, "dev", "second")
        self.upgrades = Person(self, "upgrades", "bot")

    def trial_period(self):
        lead, dev, keys = self.lead, self.dev, self.keys
        lead.forge("reviewer", "add", "lead", keys / "lead.pub", "--email", "lead@corp.example")
        lead.forge("reviewer", "add", "dev", keys / "second.pub", "--email", "dev@corp.example", "--maintainer")
        lead.forge("reviewer", "add", "upgrades", keys / "bot.pub", "--agent", "--upgrades")
        [policy] = lead.edited_policy('\nbranches = ["main"]', SETTINGS).values()
        lead.commit({"forge-hooks.toml": TRIAL + policy + NEW_PACKAGE_RULE}, "try review")
        lead.push("main")
        assert forge(self.server, "install", "--server").code == 0

        dev.start("main")
        self.unreviewed = dev.commit({"app.txt": lines(l1="habit")}, "habit")
        assert "would be refused" in dev.push("main")

        lead.start("enforce")
        lead.commit(lead.edited_policy(TRIAL, ""), "enforce")
        lead.push("HEAD")
        assert len(dev.clear_inbox()) == 1
        assert "approved by dev" in lead.push("HEAD:main")

    def upgrades_by_the_bot(self):
        bot, lock = self.upgrades, npm_lock().replace("1.0.0", "1.1.0")
        bot.propose("renovate/alpha", {"package-lock.json": lock})
        bot.forge("review", "upgrades")
        assert "approved by upgrades" in bot.push("HEAD:main")

        bot.propose("renovate/beta", {"package-lock.json": npm_lock(names=("alpha", "beta")).replace("1.0.0", "1.1.0")})
        bot.forge("review", "upgrades")
        bot.push("HEAD:main", refused="review-missing")
        [screen] = self.lead.clear_inbox()
        assert "added  beta  1.1.0  new-package" in screen and "integrity" not in screen
        bot.push("HEAD:main")

    def fork_rebase_and_squash(self):
        lead, dev, outsider = self.lead, self.dev, Person(self, "outsider")
        outsider.commit({"app.txt": lines(l1="habit", l10="draft")}, "draft")
        outsider.commit({"app.txt": lines(l1="habit", l10="typo")}, "typo")
        self.server.git("fetch", outsider.repo.path, "HEAD:refs/pull/1/head")
        dev.propose("feature", {"app.txt": lines(l1="habit", l20="feature")})
        dev.push("HEAD:main", refused="review-missing")
        assert len(lead.clear_inbox()) == 2

        lead.start("main")
        lead.repo.git("fetch", "origin", "refs/pull/1/head")
        lead.repo.git("merge", "--squash", "FETCH_HEAD")
        lead.repo.git("commit", "--no-edit")
        assert "approved by lead" in lead.push("main")
        dev.repo.git("pull", "--rebase", "origin", "main")
        assert "approved by lead" in dev.push("HEAD:main")

    def backport_and_release(self):
        lead, dev = self.lead, self.dev
        lead.push("main:refs/heads/release/1")
        dev.start("backport", "origin/release/1")
        dev.repo.git("cherry-pick", "-x", "origin/main")
        dev.push("HEAD")
        [screen] = lead.clear_inbox()
        assert "for release/1" in screen
        dev.push("HEAD:refs/tags/v1.0", refused="history-rewritten")
        dev.push("HEAD:release/1")
        dev.push("HEAD:refs/tags/v1.0")
        dev.push(":refs/tags/v1.0", refused="history-rewritten")

    def outage(self):
        lead = self.lead
        lead.start("main")
        lead.commit({"limits.txt": "raised\n"}, "outage")
        lead.push("main", refused="review-missing")
        lead.forge("review", "override", "--reason", "payments are down")
        assert "warning[review-overridden]" in lead.push("main")

    def someone_leaves(self):
        lead, dev = self.lead, self.dev
        lead.start("leaver")
        lead.forge("reviewer", "add", "new", self.keys / "spare.pub", "--email", "new@corp.example", "--maintainer")
        lead.forge("reviewer", "remove", "dev")
        lead.commit({}, "leaver")
        lead.push("HEAD")
        assert len(dev.clear_inbox()) == 1
        lead.push("HEAD:main")
        assert dev.forge("review", "inbox", code=2).refused("review-signer-unknown")

    def audit(self):
        auditor = Person(self, "auditor")
        steps = auditor.forge("audit", "--format", "json", code=1).json["steps"]
        assert [(step["subject"], step["result"], step["approvers"]) for step in steps[-8:]] == [
            ("habit", "unreviewed", []),
            ("enforce", "approved", ["dev"]),
            ("renovate/alpha", "approved", ["upgrades"]),
            ("renovate/beta", "approved", ["lead"]),
            ("Squashed commit of the following:", "approved", ["lead"]),
            ("feature", "approved", ["lead"]),
            ("outage", "overridden", ["lead"]),
            ("leaver", "approved", ["dev"]),
        ]
        assert "It passes now" in self.lead.forge("review", "approve", "--rev", self.unreviewed).out
        auditor.repo.git("fetch")
        auditor.forge("audit")
        auditor.forge("audit", "--target", "release/1")


def test_a_teams_week(tmp_path, keys):
    week = Week(tmp_path, keys)
    week.trial_period()
    week.upgrades_by_the_bot()
    week.fork_rebase_and_squash()
    week.backport_and_release()
    week.outage()
    week.someone_leaves()
    week.audit()
    assert week.typed == {"lead": 14, "dev": 5, "auditor": 3, "upgrades": 2}
