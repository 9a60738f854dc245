import os

from forge_hooks.git.disk import stamp_of, walk


def test_the_walk_lists_top_folders_first_and_follows_no_link(tmp_path):
    for path in ("a/deep/one", "b/two", "skipped/three"):
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).touch()
    (tmp_path / "link").symlink_to("a")
    seen = []
    for folder in walk(tmp_path):
        folder.subfolders.pop("skipped", None)
        seen.append((folder.prefix, list(folder.files)))
    assert seen == [("", ["link"]), ("a/", []), ("b/", ["b/two"]), ("a/deep/", ["a/deep/one"])]


def test_a_folder_that_vanishes_during_the_walk_is_skipped(tmp_path):
    (tmp_path / "gone").mkdir()
    folders = walk(tmp_path, strict=True)
    assert next(folders).has("gone")
    (tmp_path / "gone").rmdir()
    assert list(folders) == []


def test_a_stamp_is_of_the_link_or_of_its_target(tmp_path):
    link, target = tmp_path / "link", tmp_path / "target"
    link.symlink_to(target)
    of_the_link = stamp_of(link, follow_links=False)
    assert of_the_link and stamp_of(link) == ""
    target.touch()
    before = stamp_of(link)
    os.utime(target, (0, 0))
    assert stamp_of(link) not in ("", before) and stamp_of(link, follow_links=False) == of_the_link
