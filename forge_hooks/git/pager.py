"""Shows text in the pager that the user has set for git."""

import os
import signal
import sys

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.repository import Repository
from forge_hooks.git.shell import run_in_shell

_GIT_DEFAULTS = {"LESS": "FRX", "LV": "-c"}
"""What git sets for its pager, so that it shows colours and leaves the text on the screen."""


def page(repo: Repository, text: str) -> bool:
    """Returns False if the text may not have been shown: there is no pager, or it failed."""
    try:
        pager = repo.git.line("var", "GIT_PAGER")
    except CannotCheckError:
        return False
    if not pager or pager == "cat":
        return False
    data = text.encode(sys.stdout.encoding, "backslashreplace")
    # Ctrl-C belongs to the pager while it runs. Ending here would leave it in control of the terminal.
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return not run_in_shell(pager, input=data, env=_GIT_DEFAULTS | dict(os.environ))
    finally:
        signal.signal(signal.SIGINT, previous)
