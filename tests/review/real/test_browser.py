"""Review in the browser alone, on a real Gitea. No author or reviewer runs forge-hooks, or has a key."""

import re

from tests.review.team import lines
from tests.support import npm_lock


def test_approve_push_again_dismiss_request_changes_and_merge(gitea, service):
    shop = service()
    number = shop.propose("retry", {"a.txt": lines(l1="first")})
    assert "review-missing" in shop.merge(number)

    shop.review(number, "ana")
    shop.author.write({"a.txt": lines(l1="second")})
    shop.author.git("commit", "--all", "--amend", "--no-edit")
    shop.push_again(number, "--force")
    assert "as ana (via gitea)" in shop.import_reviews()
    assert "review-stale" in shop.merge(number)

    review = shop.review(number, "ana")
    shop.import_reviews()
    gitea.api("POST", f"{shop.path}/pulls/{number}/reviews/{review}/dismissals", message="too early")
    assert shop.import_reviews().count("ended the approval") == 2
    assert "dismissed in the browser" in shop.merge(number)

    shop.review(number, "ana")
    for _ in range(51):  # More than Gitea's largest page.
        shop.review(number, "outsider", "COMMENT")
    shop.review(number, "bo", "REQUEST_CHANGES")
    shop.import_reviews()
    assert "bo (via gitea) rejected a.txt" in shop.merge(number)

    shop.review(number, "bo")
    shop.import_reviews()
    assert shop.merge(number, "squash") is None
    audit = shop.audit()
    assert audit.code == 0 and all(f"by {name} (via gitea)" in audit.text for name in ("ana", "bo")), audit


def test_a_fork_and_a_new_target(gitea, service):
    shop = service()
    gitea.api("POST", f"{shop.path}/forks", "outsider", name=shop.name)
    shop.author.git("remote", "add", "fork", gitea.clone_url(shop.name, "outsider"))
    number = shop.propose("typo", {"a.txt": lines(l2="typo")}, "outsider", "fork")
    shop.review(number, "ana")
    shop.import_reviews()
    assert shop.merge(number) is None and shop.audit().code == 0

    number = shop.propose("moved", {"a.txt": lines(l2="typo", l9="moved")})
    shop.author.git("push", "origin", "origin/main:refs/heads/side")
    gitea.api("PATCH", f"{shop.path}/pulls/{number}", base="side")
    shop.review(number, "ana")
    gitea.api("PATCH", f"{shop.path}/pulls/{number}", base="main")
    assert "from before the target became main" in shop.import_reviews()


def test_a_week_on_three_repositories(company, service):
    services = shop, billing, site = [service(name) for name in ("shop", "billing", "site")]
    assert company.typed == {"policy sign": 1, "policy follow": 3, "install --server": 3}

    def change_policy(edit):
        company.typed.clear()
        company.sign_policy(edit(company.policy.read("shared.toml")))
        for each in services:
            each.update_policy()

    for each in services:
        number = each.propose("feature", {"package-lock.json": npm_lock(names=("alpha", "beta"))})
        each.review(number, "bo")
        each.import_reviews()
        assert each.merge(number) is None

    waiting = billing.propose("waiting", {"a.txt": lines(l5="late")})
    billing.review(waiting, "bo")
    billing.import_reviews()
    change_policy(lambda text: re.sub(r"\[reviewers.bo]\n.*\n.*\n", "", text))
    assert company.typed == {"policy sign": 1}
    assert "review-missing" in billing.merge(waiting)
    billing.review(waiting, "ana")
    assert "@bo does not count" in billing.import_reviews()
    assert billing.merge(waiting, "rebase") is None

    change_policy(lambda text: text.replace("[lockfiles]", '[lockfiles]\ndeny = [{ package = "beta" }]'))
    for each in services:
        each.owner.git("pull")
        assert "approved by bo (via gitea)" in company.type(each.owner, "deps", "--find", "beta")
    assert company.typed == {"policy sign": 1, "deps --find": 3}
    number = shop.propose("remove", {"package-lock.json": npm_lock()})
    shop.review(number, "ana")
    shop.import_reviews()
    assert shop.merge(number) is None
    site.author.git("pull", "origin", "main")
    site.author.commit({"web/package-lock.json": npm_lock(names=("beta",))})
    assert site.author.try_git("push", "origin", "HEAD:refs/heads/again").refused("package-denied")

    for each in services:
        audit = each.audit()
        assert audit.code == 0, audit
