from concurrent.futures import ThreadPoolExecutor

import pytest
import tomli

from forge_hooks.errors import CannotCheckError
from forge_hooks.policy.edit import editing, extend, table
from forge_hooks.util import locks


@pytest.fixture(autouse=True, params=["folders can be locked", "only files can be locked"])
def _file_system(request, monkeypatch, tmp_path_factory):
    def refuse(*_):
        raise PermissionError

    if request.param == "only files can be locked":
        monkeypatch.setattr(locks, "_open_folder", refuse)
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path_factory.mktemp("locks")))


def forbid(root, path):
    with editing(root) as document:
        extend(table(document, "scope"), "forbidden", [path])


def test_concurrent_edits_of_a_new_policy_are_all_kept(tmp_path):
    paths = list("abcdef")
    with ThreadPoolExecutor(len(paths)) as pool:
        list(pool.map(forbid, [tmp_path] * len(paths), paths))
    assert sorted(tomli.loads((tmp_path / "forge-hooks.toml").read_text())["scope"]["forbidden"]) == paths


def test_an_edit_gives_up_on_someone_elses_lock_but_not_on_its_callers(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "_FOLDER_WAIT_SECONDS", 0.05)
    with locks.locked_folder(tmp_path), ThreadPoolExecutor() as pool:
        forbid(tmp_path, "mine")
        with pytest.raises(CannotCheckError, match="locked"):
            pool.submit(forbid, tmp_path, "theirs").result()
    assert tomli.loads((tmp_path / "forge-hooks.toml").read_text())["scope"]["forbidden"] == ["mine"]


def test_a_utf16_policy_can_be_edited(tmp_path):
    file = tmp_path / "forge-hooks.toml"
    file.write_text("# é\nversion = 1\n", "utf-16")
    forbid(tmp_path, "mine")
    assert file.read_text("utf-8").startswith("# é\n")
    assert tomli.loads(file.read_text("utf-8")) == {"version": 1, "scope": {"forbidden": ["mine"]}}
