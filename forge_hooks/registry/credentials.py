"""Credentials from the user's home folder and environment, each tied to the host that it is stored for."""

import base64
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from forge_hooks.registry.model import NoAnswerError
from forge_hooks.util.addresses import Address, Prefix, parse_address, prefix_of, unquote


class Credential(NamedTuple):
    where: Prefix
    authorization: str
    """The value of the header."""
    any_port: bool = False
    """For a store, such as `.netrc`, whose entries name only a host."""
    header: str = "Authorization"

    def __repr__(self) -> str:
        return f"Credential({self.where})"


def login_header(address: Address, credentials: Sequence[Credential]) -> dict[str, str]:
    """That of the credential with the longest path that covers the address; of equals, the first."""
    usable = (
        credential
        for credential in credentials
        if credential.where.covers(address._replace(port=None) if credential.any_port else address)
    )
    best = max(usable, key=lambda credential: len(credential.where.segments), default=None)
    if best and not (best.authorization.isascii() and best.authorization.isprintable()):
        raise NoAnswerError(f"your credential for {address.host} contains a character that HTTP cannot send")
    return {best.header: best.authorization} if best else {}


def stored_for(url: str, authorization: str, *, any_port: bool = False) -> Iterator[Credential]:
    """The credential for a URL or a bare host. None is yielded if that is not an address."""
    try:
        address = parse_address(url if "://" in url else f"https://{url.removeprefix('//')}")
    except ValueError:
        return
    yield Credential(prefix_of(address, address.segments), authorization, any_port and address.port is None)


def basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode(errors="replace")).decode()


def split_login(url: str) -> tuple[str, str | None]:
    """A URL without its `user:password@`, and the `Authorization` header that this part stands for."""
    scheme, separator, rest = url.partition("://")
    authority, slash, path = rest.partition("/")
    login, _, host = authority.rpartition("@")
    user, _, password = login.partition(":")
    return scheme + separator + host + slash + path, basic(unquote(user), unquote(password)) if login else None


def in_url(url: str) -> Iterator[Credential]:
    """The login in a URL from the user's own settings."""
    bare, authorization = split_login(url)
    if authorization:
        yield from stored_for(bare, authorization)


def in_netrc() -> Iterator[Credential]:
    """The logins in `.netrc`. Its `default` entry is left out, since that would be sent to any host."""
    import netrc

    file = Path(os.environ.get("NETRC") or Path.home() / ("_netrc" if os.name == "nt" else ".netrc"))
    try:
        hosts = netrc.netrc(file).hosts
    except OSError:
        return
    except (netrc.NetrcParseError, ValueError):
        raise NoAnswerError(f"{file.name} cannot be read", f"correct {file}") from None
    for host, (user, _, password) in hosts.items():
        if host != "default":
            yield from stored_for(host, basic(user, password or ""), any_port=True)
