"""The files that exist to hold credentials, known by their names."""

_NAMES = frozenset({".env", ".netrc", "_netrc", ".pypirc", ".git-credentials"})


def is_credential_file(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return name in _NAMES or (name.startswith(".env.") and name.endswith(".local"))
