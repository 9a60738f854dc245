import os

import pytest

from forge_hooks.util.programs import on_path


def test_on_windows_a_program_in_the_current_folder_is_not_taken(tmp_path, monkeypatch):
    installed = tmp_path / "bin"
    installed.mkdir()
    for file in (tmp_path / "git.exe", installed / "git.exe", tmp_path / "ssh-keygen.exe"):
        file.touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", str(installed)]))
    monkeypatch.setattr("sys.platform", "win32")
    assert on_path("git") == str(installed / "git.exe")
    with pytest.raises(FileNotFoundError):
        on_path("ssh-keygen")
