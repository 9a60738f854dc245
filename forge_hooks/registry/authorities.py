"""Finds the certificate authorities that the user has told a package manager to trust."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from forge_hooks.registry import user_settings
from forge_hooks.registry.model import NoAnswerError
from forge_hooks.registry.user_settings import table

_VARIABLES = (
    "NODE_EXTRA_CA_CERTS",
    "YARN_HTTPS_CA_FILE_PATH",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "PIP_CERT",
    "CARGO_HTTP_CAINFO",
    "COMPOSER_CAFILE",
)
_SETTINGS: tuple[Callable[[], object], ...] = (
    lambda: user_settings.npm().get("cafile"),
    lambda: user_settings.yarn().get("httpsCaFilePath"),
    lambda: (user_settings.pip_of_machine() | user_settings.pip()).get("cert"),
    lambda: table(user_settings.cargo(), "http").get("cainfo"),
    lambda: user_settings.bundler().get("BUNDLE_SSL_CA_CERT"),
    lambda: table(user_settings.composer("config.json"), "config").get("cafile"),
)


def authority_files() -> list[Path]:
    """Each counts for every host, since a company's proxy signs for all of them, OSV included."""
    named: list[object] = [os.environ.get(variable) for variable in _VARIABLES]
    for setting in _SETTINGS:
        with suppress(NoAnswerError):  # A broken file is reported where its own registry is asked.
            named.append(setting())
    files = dict.fromkeys(Path(os.path.expanduser(str(name))) for name in named if name)
    # A relative path would name a file of the repository.
    return [file for file in files if file.is_absolute()]
