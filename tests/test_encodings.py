"""Our own inputs are UTF-8. One that is saved as UTF-16 gets an error that says so."""

import pytest


@pytest.mark.parametrize(
    ("file", "command"),
    [("lead.pub", "reviewer add lead lead.pub"), (".claude/settings.local.json", "install --agent claude")],
)
def test_a_utf16_file_is_refused_and_left_as_it_is(repo, file, command):
    content = "{}".encode("utf-16")
    repo.commit({file: content, ".claude/settings.json": content})
    result = repo.forge(*command.split())
    assert result.code == 2 and "UTF-8" in result.err
    assert (repo.path / file).read_bytes() == content
