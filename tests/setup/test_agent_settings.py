import errno
import os

from forge_hooks.setup.agent_settings import SettingsFile

NAME = ".claude/settings.local.json"


def test_while_settings_are_saved_git_sees_no_copy_of_them(repo, monkeypatch):
    repo.commit({NAME: "{}\n"})
    seen = []
    monkeypatch.setattr(os, "fsync", lambda _: seen.append(repo.git("status", "--porcelain")))
    SettingsFile(repo.path, NAME).save()
    assert seen == [""]


def test_settings_on_another_disk_than_the_git_directory_are_saved(repo, monkeypatch):
    repo.commit({NAME: "{}\n"})
    replace = os.replace

    def within_one_folder(source, destination):
        if source.parent != destination.parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        replace(source, destination)

    monkeypatch.setattr(os, "replace", within_one_folder)
    settings = SettingsFile(repo.path, NAME)
    settings.document["model"] = "small"
    settings.save()
    assert "small" in repo.read(NAME) and not list(repo.path.rglob("*.tmp"))
