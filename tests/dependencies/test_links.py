"""Settings and requirements behind a symlinked folder."""

import pytest

from forge_hooks.util.snapshot import FolderSnapshot
from tests.lockfiles.support import EVIL, NPM, POLICY, check_change, check_files, codes

FOREIGN, UNREADABLE = "source-not-allowed", "lockfile-unreadable"


def cargo(url):
    return f'[registries.other]\nindex = "sparse+{url}/"'


def folder(root, files):
    """A text that starts with `->` makes a symlink."""
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        if text.startswith("->"):
            (root / path).symlink_to(text[2:])
        else:
            (root / path).write_text(text)
    return FolderSnapshot(root)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({".cargo": "->tools", "tools/config.toml": cargo(NPM)}, ""),
        ({".cargo": "->tools", "tools/config.toml": cargo(EVIL)}, FOREIGN),
        ({".Cargo": "->./tools/", "tools/config": cargo(EVIL)}, FOREIGN),
        ({"app/.cargo": "->..", "config.toml": cargo(EVIL)}, FOREIGN),
        ({"app/.cargo": "->../.cargo", ".cargo/config.toml": cargo(NPM)}, ""),
        ({"app/.bundle": "->../ruby", "ruby/config": f"BUNDLE_MIRROR__ALL: {EVIL}"}, FOREIGN),
        ({".cargo": "->../outside"}, UNREADABLE),
        ({".cargo": "->tools", "tools/other.toml": ""}, UNREADABLE),
        ({".cargo": "->a", "a": "->b", "b/config.toml": cargo(NPM)}, UNREADABLE),
        ({".cargo": "->a/../b", "a": "->c/d", "b/config.toml": cargo(NPM)}, UNREADABLE),
        ({".cargo": "->tools", "tools/config.toml": "->real.toml", "tools/real.toml": ""}, UNREADABLE),
        ({".cargo": "a plain file", "tools/config.toml": cargo(EVIL)}, ""),
    ],
)
def test_a_link_is_followed_or_refused(tmp_path, files, expected):
    before, after = FolderSnapshot(tmp_path / "empty"), folder(tmp_path / "after", files)
    assert codes(check_files(after, None, POLICY).findings) == expected
    assert codes(check_change(before, after, list(files), POLICY).findings) == expected


def test_a_later_edit_behind_the_link_is_checked(tmp_path):
    before, after = (
        folder(tmp_path / side, {".cargo": "->tools", "tools/config.toml": cargo(url)})
        for side, url in (("before", NPM), ("after", EVIL))
    )
    [finding] = check_change(before, after, ["tools/config.toml"], POLICY).findings
    assert (finding.code, finding.path, finding.line) == (FOREIGN, ".cargo/config.toml", 2)
    assert check_change(before, after, ["tools/config.toml"], POLICY._replace(ignore=(".cargo",))).findings == []


@pytest.mark.parametrize(
    "links",
    [
        {"requirements": "->deps"},
        {"app/constraints": "->../short", "short": "->deps"},
        {"requirements.txt": "-r short/prod.txt", "short": "->deps"},
    ],
)
def test_a_requirements_file_behind_a_link_is_checked(tmp_path, links):
    good, bad = ({"deps/prod.txt": f"--index-url {url}"} for url in (NPM, EVIL))
    after = folder(tmp_path / "after", links | bad)
    assert codes(check_files(after, None, POLICY).findings) == FOREIGN
    assert codes(check_change(folder(tmp_path / "unlinked", bad), after, list(links), POLICY).findings) == FOREIGN
    assert codes(check_change(folder(tmp_path / "good", links | good), after, list(bad), POLICY).findings) == FOREIGN
