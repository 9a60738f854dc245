"""Git hooks that judge lockfiles, scope and signed review."""

__version__ = "0.1.0"
