"""The parser of git's configuration syntax agrees with git."""

import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from forge_hooks.dependencies.model import UnreadableError
from forge_hooks.dependencies.syntax import git_config

PIECES = ['[Submodule "A\\"b"]', "[a.B]", "\nUrl = ", "\nkey", "\\\n", "\\t", '"a; #"', '""', *'\n "\\#;=[ab']


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=10))
def test_what_it_reads_git_reads_alike(pieces):
    text = "[s]\nurl = " + "".join(pieces) + "\n"
    git = subprocess.run(["git", "config", "--file", "-", "--list", "-z"], input=text, capture_output=True, text=True)
    try:
        ours = [setting[:2] for setting in git_config.parse(text)]
    except UnreadableError:
        assert git.returncode != 0
    else:
        assert ours == [entry.partition("\n")[::2] for entry in git.stdout.split("\0")[:-1]]
