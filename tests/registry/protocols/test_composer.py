import json

import pytest

from tests.registry.protocols.examples import COMPOSER, composer_files, composer_pages, composer_version
from tests.registry.server import status
from tests.registry.support import ALLOW, days_ago, verdict

BEFORE = composer_files(version="0.9.0", content="old")
MOVED = composer_files(owner="new-owner")


def test_a_move_to_a_new_owner_passes_only_if_the_registry_confirms_it(server):
    server.pages.update(composer_pages(composer_version()))
    assert verdict(MOVED, before=BEFORE) == "registry-mismatch source-changed"
    server.pages[f"{COMPOSER}/p2/vendor/alpha.json"] = status(401)
    assert verdict(MOVED, before=BEFORE, strict=False) == "(registry-unreachable) source-changed"
    server.pages.update(composer_pages(composer_version(owner="new-owner")))
    assert verdict(MOVED, before=BEFORE) == ""


def test_the_first_repository_that_has_the_version_decides(server):
    server.pages.update(composer_pages(composer_version(content="other")))
    repositories = [{"type": "composer", "url": url} for url in (COMPOSER, f"{COMPOSER}/second")]
    manifest = json.dumps({"repositories": [*repositories, {"packagist.org": False}]})
    assert verdict(composer_files() | {"composer.json": manifest}) == "registry-mismatch"
    assert not [url for url in server.urls if "second" in url]


def test_a_minified_entry_inherits_from_the_one_before(server):
    newer = composer_version() | {"version": "1.1.0", "abandoned": True}
    server.pages.update(composer_pages(newer, {"version": "1.0.0", "abandoned": "__unset"}, minified="composer/2.0"))
    assert verdict(composer_files()) == ""
    assert verdict(composer_files(version="1.1.0")) == "(version-withdrawn)"


def test_the_authors_own_date_is_not_believed(server):
    server.pages.update(composer_pages(composer_version() | {"time": days_ago(100)}))
    assert verdict(composer_files(), 'min_age = "3d"') == "(age-unknown)"


def test_a_branch_may_have_moved_on_but_not_to_another_repository(server):
    server.pages.update(composer_pages())
    branch = composer_version(version="dev-main", content="later") | {"published-time": days_ago(1)}
    server.pages[f"{COMPOSER}/p2/vendor/alpha~dev.json"] = {"packages": {"vendor/alpha": [branch]}}
    assert verdict(composer_files(version="dev-main", content="later")) == ""
    assert verdict(composer_files(version="dev-main"), 'min_age = "3d"') == "(age-unknown) (not-verified)"
    elsewhere = composer_version(version="dev-main", content="later", owner="acme")
    del elsewhere["source"]
    files = composer_files() | {"composer.lock": json.dumps({"packages": [elsewhere]})}
    assert verdict(files, "", ALLOW.replace("[", '["https://github.com/acme/", ')) == "registry-mismatch"


def test_a_leading_v_does_not_make_another_version(server):
    server.pages.update(composer_pages(composer_version(), composer_version(version="v2.0.0")))
    assert verdict(composer_files(version="v1.0.0")) == verdict(composer_files(version="2.0.0")) == ""


@pytest.mark.parametrize(
    ("entry", "index", "is_asked"),
    [
        ({"only": ["acme/*"]}, {}, False),
        ({"only": ["Vendor/*"]}, {}, True),
        ({"exclude": ["vendor/alpha"]}, {}, False),
        ({}, {"available-packages": ["acme/ui"]}, False),
        ({}, {"available-packages": ["acme/ui"], "available-package-patterns": ["vendor/*"]}, True),
    ],
)
def test_a_repository_is_asked_only_about_the_packages_that_it_serves(server, entry, index, is_asked):
    server.pages.update(composer_pages(composer_version()))
    server.pages[f"{COMPOSER}/own/packages.json"] = {"metadata-url": "/own/%package%.json"} | index
    server.pages[f"{COMPOSER}/own/vendor/alpha.json"] = status(403)
    repositories = [{"type": "composer", "url": f"{COMPOSER}/own"} | entry, {"type": "composer", "url": COMPOSER}]
    files = composer_files() | {"composer.json": json.dumps({"repositories": repositories})}
    assert verdict(files) == ("registry-unreachable" if is_asked else "")


def test_a_package_that_the_manifest_takes_from_git_is_not_called_made_up(server):
    manifest = {"repositories": [{"type": "vcs", "url": "https://github.com/vendor/alpha"}]}
    assert verdict(composer_files() | {"composer.json": json.dumps(manifest)}).startswith("(not-verified)")
    assert server.urls == []


def with_repositories(files, *entries):
    repositories = [{"type": "composer", "url": f"{COMPOSER}/{path}"} | fields for path, fields in entries]
    return files | {"composer.json": json.dumps({"repositories": [*repositories, {"packagist.org": False}]})}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([("own", {}), ("", {})], [("own", {}), ("", {})], "package-not-found source-changed"),
        ([("own", {}), ("", {})], [("own/", {"canonical": False}), ("", {})], "source-changed"),
        ([("own", {}), ("", {})], [("", {}), ("own", {})], "source-changed"),
        ([("own", {}), ("", {})], [("", {})], "source-changed"),
    ],
)
def test_a_namesake_from_another_repository_is_no_move(server, before, after, expected):
    server.pages.update(composer_pages(composer_version(owner="new-owner")))
    own = composer_version(version="0.9.0", content="old")
    server.pages[f"{COMPOSER}/own/packages.json"] = {"packages": {"vendor/alpha": [own]}}
    assert verdict(with_repositories(MOVED, *after), before=with_repositories(BEFORE, *before)) == expected


LISTED = {"packages": {"vendor/alpha": {"1.0.0": composer_version()}}}


@pytest.mark.parametrize(
    "pages",
    [
        {"packages.json": {"packages": {}, "providers-lazy-url": "/p/%package%.json"}, "p/vendor/alpha.json": LISTED},
        {"packages.json": {"packages": [], "includes": {"include/all$1.json": {}}}, "include/all$1.json": LISTED},
        {
            "packages.json": {"providers-url": "/%package%$%hash%", "provider-includes": {"p$%hash%": {"sha256": "1"}}},
            "p$1": {"providers": {"vendor/alpha": {"sha256": "2"}}},
            "vendor/alpha$2": LISTED,
        },
    ],
    ids=["lazy", "includes", "providers"],
)
def test_the_older_kinds_of_index_are_read(server, pages):
    server.pages |= {f"{COMPOSER}/{path}": page for path, page in pages.items()}
    assert verdict(composer_files()) == ""
    assert verdict(composer_files(content="other")) == "registry-mismatch"
    assert verdict(composer_files(name="invented")) == "package-not-found"


def test_an_index_that_includes_itself_cannot_tell(server):
    server.pages[f"{COMPOSER}/packages.json"] = {"includes": {"packages.json": {}}}
    assert verdict(composer_files()) == "(not-verified)"


def test_gitlabs_token_has_its_own_header(server, monkeypatch):
    def guarded(page):
        return lambda handler: handler.reply(page, 200 if handler.headers["PRIVATE-TOKEN"] == "secret" else 401)

    server.pages |= {url: guarded(page) for url, page in composer_pages(composer_version()).items()}
    monkeypatch.setenv("COMPOSER_AUTH", '{"gitlab-token": {"composer.example": "secret"}}')
    assert verdict(composer_files()) == ""
