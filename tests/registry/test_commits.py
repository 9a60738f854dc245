import base64
import re
import threading

import pytest

from forge_hooks.git import other_repository
from forge_hooks.registry import verification
from forge_hooks.registry.commits import remote_of
from tests.lockfiles.support import COMMIT, npm_lock
from tests.registry.git_server import HOST, Upstream, send_git_through, workflow
from tests.registry.server import in_turn, stall, status
from tests.registry.support import ALLOW, findings, verdict

REFUSED = "commit-not-in-repository"
TOOL = f"{HOST}/acme/tool"
LISTING = f"{TOOL}/info/refs?service=git-upload-pack"


@pytest.fixture
def upstream(server, tmp_path, monkeypatch):
    send_git_through(server, monkeypatch)
    return Upstream(server, tmp_path / "upstream")


def pin(commit, earlier=None, **options):
    return verdict(workflow(TOOL, commit), before=workflow(TOOL, earlier) if earlier else {}, **options)


def test_a_forks_commit_is_refused_and_only_commits_are_fetched(upstream):
    assert pin(upstream.new, upstream.old) == ""
    assert pin(COMMIT) == REFUSED
    (finding,) = findings(workflow(TOOL, upstream.forked), before=workflow(TOOL, upstream.old))
    assert (finding.code, finding.line) == (REFUSED, 4) and f"{upstream.forked[:12]}, which is on no" in finding.message
    assert "--package git.example/acme/tool@v1.0.0 --code commit-not-in-repository" in finding.fix
    # Each pack has the three commits of `main`, and so no tree or file.
    counts = {match[1] for reply in upstream.sent if (match := re.search(rb"(?s)PACK\x00{3}\x02(....)", reply))}
    assert counts == {b"\0\0\0\3"}


def test_a_tag_off_the_branches_passes_only_where_that_is_the_custom(upstream):
    first, second = upstream.commit_on("refs/tags/v1"), upstream.commit_on("refs/tags/v2")
    assert [pin(second), pin(second, first), pin(second, upstream.old)] == ["", "", REFUSED]


def test_an_annotated_tags_own_id_stands_for_its_commit(upstream):
    upstream.repo.git("tag", "-m", "release", "v1", upstream.new)
    tag = (upstream.repo.path / ".git/refs/tags/v1").read_text().strip()
    assert pin(tag, upstream.old) == ""


def test_a_commit_below_the_recent_ones_is_found(upstream, monkeypatch):
    monkeypatch.setattr(other_repository, "_RECENT_COMMITS", 1)
    assert pin(upstream.old) == ""


@pytest.mark.parametrize(
    "files",
    [
        lambda commit: {".pre-commit-config.yaml": f"repos: [{{repo: '{TOOL}', rev: '{commit}'}}]"},
        lambda commit: {"requirements.txt": f"tool @ git+{TOOL}@{commit}"},
        lambda commit: {"package-lock.json": npm_lock({"a": {"version": "1.0.0", "resolved": f"git+{TOOL}#{commit}"}})},
    ],
)
def test_hooks_and_git_dependencies_are_looked_up_too(upstream, files):
    assert REFUSED not in verdict(files(upstream.tip)) and REFUSED in verdict(files(upstream.forked))


def test_only_a_found_commit_is_cached_and_an_old_pin_asks_nothing(server, upstream):
    assert [pin(upstream.new), pin(upstream.forked)] == ["", REFUSED]
    server.requests.clear()
    moved = workflow(TOOL, upstream.forked, "other")
    assert [pin(upstream.new), verdict(moved, before=workflow(TOOL, upstream.forked))] == ["", ""]
    assert server.requests == []
    upstream.repo.git("branch", "merged", upstream.forked)
    assert pin(upstream.forked) == ""


@pytest.mark.parametrize("warn", [(), ("lockfiles",)])
def test_an_address_that_the_policy_does_not_allow_is_not_contacted(server, upstream, warn):
    assert pin(upstream.tip, lockfiles="allow = []", warn=warn) == "source-not-allowed"
    assert server.requests == []


def test_a_redirect_is_not_followed(server, upstream):
    for name in ("tool", "tool.git"):
        server.pages[LISTING.replace("tool", name)] = status(301, Location=LISTING.replace("git.", "elsewhere."))
    assert pin(upstream.tip) == "(not-verified)"
    assert all(url.startswith(TOOL) for url in server.urls)


@pytest.mark.parametrize("version", ["0", "2"])
def test_a_server_that_would_send_files_is_only_listed(upstream, monkeypatch, version):
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", f"'protocol.version={version}'")
    assert pin(upstream.old) == ""
    upstream.repo.git("config", "uploadpack.allowFilter", "false")
    upstream.sent.clear()
    assert [pin(upstream.tip), pin(upstream.new)] == ["", "(not-verified)"]
    assert not any(b"PACK" in reply for reply in upstream.sent)


def test_a_repository_that_git_cannot_see_is_not_verified(server, upstream):
    server.pages[LISTING] = status(404)
    assert pin(upstream.tip) == "(not-verified)"


def test_the_users_own_login_is_used(server, upstream, monkeypatch):
    serve, expected = server.pages[LISTING], f"Basic {base64.b64encode(b'ana:a-test-password').decode()}"
    ask = status(401, WWW_Authenticate='Basic realm="git"')
    server.pages[LISTING] = lambda handler: (serve if handler.headers["Authorization"] == expected else ask)(handler)
    assert [pin(upstream.tip), pin(upstream.tip, strict=False)] == ["(not-verified)"] * 2
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'credential.helper=!echo username=ana; echo password=wrong; :'")
    assert [pin(upstream.tip), pin(upstream.tip, strict=False)] == ["registry-unreachable", "(registry-unreachable)"]
    excused = 'except = [{ package = "git.example/acme/tool", code = "registry-unreachable" }]'
    assert pin(upstream.tip, lockfiles=f"{ALLOW}\n{excused}") == ""
    helper = "!echo username=ana; echo password=a-test-password; :"
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", f"'credential.helper={helper}'")
    assert pin(upstream.tip) == ""


def test_a_busy_server_is_asked_again(server, upstream):
    server.pages[LISTING] = in_turn(status(503), server.pages[LISTING])
    assert pin(upstream.tip) == ""


def test_a_silent_server_is_an_outage(server, upstream, monkeypatch):
    server.pages[LISTING] = stall
    monkeypatch.setattr(other_repository, "SILENCE_SECONDS", 0.3)
    assert pin(COMMIT) == "registry-unreachable"
    monkeypatch.setattr(other_repository, "SILENCE_SECONDS", 99)
    monkeypatch.setattr(verification, "_HOOK_SECONDS", 0.3)
    assert pin(COMMIT, strict=False) == "(registry-unreachable)"


def test_repositories_are_asked_side_by_side(server, upstream):
    serve, both_asked, other = server.pages[LISTING], threading.Barrier(2, timeout=9), f"{HOST}/acme/other"
    server.pages[f"{other}/git-upload-pack"] = serve
    for url in (LISTING, LISTING.replace(TOOL, other)):
        server.pages[url] = lambda handler: (both_asked.wait(), serve(handler))
    assert verdict(workflow(TOOL, upstream.tip) | workflow(other, upstream.tip, "other")) == ""


@pytest.mark.parametrize(
    ("location", "urls"),
    [
        ("git+ssh://git@github.com/a/b.git#c", ("https://github.com/a/b", "ssh://git@github.com/a/b")),
        (f"https://codeload.github.com/a/b/tar.gz/{COMMIT}", ("https://github.com/a/b",)),
        ("git+https://ana@git.example:8443/a/b.git@v1?rev=c", ("https://git.example:8443/a/b.git",)),
        ("ana@git.example:a/b", ("ana@git.example:a/b",)),
        ("ssh://-oProxyCommand=x@git.example/a", ("ssh://git.example/a",)),
        ("ssh://-oProxyCommand=x/a", None),
        ("git@git.example:--upload-pack=x", None),
        ("--upload-pack=x", None),
        ("ext::sh -c x", None),
        ("other::https://git.example/a", None),
        ("file:///a", None),
        ("https://git.example/allowed/..@v1", None),
        ("https://git.example/allowed/%2e%2E@v1", None),
        ("ssh://git@git.example:2222/a@git.example:b", ("ssh://git@git.example:2222/a",)),
        ("hg+https://git.example/a", None),
    ],
)
def test_an_address_never_becomes_an_option_or_another_transport(location, urls):
    remote = remote_of(location)
    assert (remote and remote.urls) == urls
