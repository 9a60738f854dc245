import sqlite3
from contextlib import closing

import pytest

from forge_hooks.registry import cache
from tests.lockfiles.support import NPM, sri
from tests.registry.server import status
from tests.registry.support import AGES, MALWARE, locking, publish, serve_osv, verdict


@pytest.fixture
def file(server, home):
    """The cache, after one check."""
    publish(server, "alpha")
    assert verdict(locking("alpha"), AGES) == ""
    server.requests.clear()
    return next(home.rglob("*.sqlite"))


def test_a_known_hash_and_date_are_not_requested_again(server, file):
    assert verdict(locking("alpha"), AGES) == ""
    assert server.urls == []


def test_a_cached_date_counts_while_the_registry_fails(server, file):
    server.pages[f"{NPM}/alpha"] = status(501)
    assert verdict(locking("alpha"), 'min_age = "52w"') == "version-too-new"


def test_a_cached_version_does_not_excuse_another_hash_or_registry(server, file):
    assert verdict(locking("alpha", integrity=sri("other"))) == "registry-mismatch"
    assert verdict(locking("alpha", host="https://files.example")) == "package-not-found"


def test_not_found_is_never_cached(server):
    assert verdict(locking("alpha")) == "package-not-found"
    publish(server, "alpha")
    assert verdict(locking("alpha")) == ""


def test_malware_and_yanks_are_asked_about_again_after_an_hour(server, file, monkeypatch):
    serve_osv(server, {})
    assert verdict(locking("alpha"), MALWARE) == ""
    serve_osv(server, {"alpha": ["MAL-1"]})
    publish(server, "alpha", deprecated="no longer kept")
    assert verdict(locking("alpha"), MALWARE) == ""
    monkeypatch.setattr(cache, "_FRESH_SECONDS", 0)
    assert verdict(locking("alpha"), MALWARE) == "(version-withdrawn) package-malicious"


def overwrite_values(value):
    def damage(file):
        with closing(sqlite3.connect(file)) as database, database:
            database.execute("UPDATE answers SET value = ?", [value])

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(b"not a database" * 100),
        lambda file: file.write_bytes(file.read_bytes()[:5000]),
        lambda file: file.unlink() or file.mkdir(),
        *map(overwrite_values, ["{", "7", "null", '[[["", 3, "x", null]], null]', b"\xff"]),
    ],
)
def test_a_broken_cache_is_ignored(server, file, damage):
    damage(file)
    assert verdict(locking("alpha"), AGES) == ""
    assert len(server.urls) == 1
