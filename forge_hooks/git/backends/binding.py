"""Imports pygit2. Other modules take it from here, so that its TLS set-up can be skipped."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from forge_hooks import git

# libgit2 needs a file or a folder. It would parse a file at once, but reads a folder only to connect.
_NO_CERTIFICATES = {"SSL_CERT_FILE": os.path.join(__file__, "absent"), "SSL_CERT_DIR": "/"}


@contextmanager
def _certificates_hidden() -> Iterator[None]:
    saved = {name: os.environ[name] for name in _NO_CERTIFICATES if name in os.environ}
    os.environ.update(_NO_CERTIFICATES)
    try:
        yield
    finally:
        for name in _NO_CERTIFICATES:
            del os.environ[name]
        os.environ.update(saved)


def _has_certificates() -> bool:
    paths = ssl.get_default_verify_paths()
    return bool(paths.cafile or paths.capath)


# On a machine with no CA certificates, a plain `import pygit2` crashes.
with nullcontext() if git.load_certificates and _has_certificates() else _certificates_hidden():
    import pygit2

__all__ = ["pygit2"]
