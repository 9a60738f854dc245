"""Discarding work, and seeing that all of it came back."""

from tests.tasks.support import contents

WIPE = "git reset -q --hard; git clean -qfdx"


def everything(repo):
    return contents(repo.path), repo.git("ls-files", "--stage")
