"""mix.lock."""

import pytest

from tests.dependencies.formats.examples import CHANGED, MIX, NOT_ALLOWED, OTHER, REPO, UNPINNED, UNREADABLE, A, B
from tests.lockfiles.support import COMMIT, EVIL, digest, outcome, verdict


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (A, OTHER, CHANGED),
        (B, OTHER, CHANGED),
        (f', "{B}"', "", CHANGED),
        (f'"{B}"', "nil", CHANGED),
        ('"hexpm"', '"hexpm:acme"', "(source-changed)"),
        ('"alpha":', '"alpha" =>', ""),
        ('"alpha":', "alpha:", ""),
        (REPO, f"{EVIL}/gamma.git", NOT_ALLOWED),
        (f'"{COMMIT}"', '"main"', UNPINNED),
        (":git", ":other", "(lockfile-unsupported)"),
        ('"1.0.0"', "[]", UNREADABLE),
        ('"gamma":', '"alpha":', UNREADABLE),
    ],
)
def test_edits(old, new, expected):
    assert MIX.after(old, new) == expected


@pytest.mark.parametrize(
    "code",
    ['System.cmd("id", [])', '"#{1 + 1}"', '"a" <> "b"', "~s(a)", '"\\x61"', '"""\na\n"""', ":os.cmd([])", "'a'"],
)
def test_code_is_refused_since_mix_would_run_it(code):
    assert MIX.after('"main"', code) == UNREADABLE
    assert MIX.after("\n}\n", f"\n}}\n{code}") == UNREADABLE


def test_an_old_entry_may_gain_the_outer_checksum():
    old = MIX.edited(f', "hexpm", "{B}"', "")
    assert verdict(*old) == ""
    assert old.after("true]}]}", f'true]}}], "hexpm", "{B}"}}') == ""
    assert verdict("mix.lock", '%{"alpha": {:hex, :alpha, "1.0.0"}}') == "integrity-missing"


def test_an_app_that_another_package_now_supplies_has_moved():
    def lock(package):
        return f'%{{"plug": {{:hex, :{package}, "1.0.0", "{digest(package)}", [], [], "hexpm", "{digest(package)}"}}}}'

    (finding,) = outcome({"mix.lock": lock("plug")}, {"mix.lock": lock("plugg")}).findings
    assert (finding.code, finding.message) == ("source-changed", "plug has moved from hexpm to hexpm's package plugg")
    assert not outcome({"mix.lock": lock("plugg")}, {"mix.lock": lock("plugg").replace("1.0.0", "1.0.1")}).findings
