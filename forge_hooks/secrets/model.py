"""A secret that the search has found."""

from typing import NamedTuple


class Secret(NamedTuple):
    name: str
    """What it is, for a message: "a private key"."""
    start: int
    """Its offset in the file's text."""
    value: str
    """Equal for two copies of one secret, however they are quoted or wrapped. It must never be shown or stored."""
    is_password: bool = False
    """Only its place shows that it is a secret, so the search would not find a copy of it in another file."""

    def __repr__(self) -> str:
        return f"<{self.name} at {self.start}>"
