"""Reads the REST API of the hosting service that a CI job's variables name. The token goes to no other address."""

import json
import re
from collections.abc import Mapping
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import urljoin

from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.registry.client import Client, Reply
from forge_hooks.registry.connections import Connections
from forge_hooks.registry.credentials import stored_for
from forge_hooks.registry.model import NoAnswerError
from forge_hooks.util.addresses import Address, parse_address

_VARIABLES = ("GITHUB_API_URL", "GITHUB_REPOSITORY", "GITHUB_TOKEN")
_VARIABLES_FIX = (
    "set GITHUB_API_URL as in https://git.example/api/v1, GITHUB_REPOSITORY to OWNER/NAME, and GITHUB_TOKEN"
)
_NEXT_PAGE = re.compile(r'<([^<>]+)>\s*;\s*rel="next"')
_MAX_PAGES = 200
_TOKEN_FIX = "give GITHUB_TOKEN a token that can read the repository's pull requests and issues"
_FIXES = {401: _TOKEN_FIX, 403: _TOKEN_FIX, 429: "its rate limit is used up, so run this again later"}


class _Page(NamedTuple):
    content: Any
    next_url: str | None
    total: int
    """How many items all pages have, if the service says."""


class Api:
    """One repository's part of the API."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        values = {name: environment.get(name, "").strip() for name in _VARIABLES}
        if missing := [name for name in _VARIABLES if not values[name]]:
            raise UsageError(f"{missing[0]} is not set, so the hosting service cannot be asked", _VARIABLES_FIX)
        url, self.repository, token = values.values()
        url = url.rstrip("/")
        try:
            self._address = parse_address(url)
            if self._address.scheme not in ("http", "https"):
                raise ValueError("it does not start with https://")
        except ValueError as error:
            raise UsageError(f"GITHUB_API_URL is not a usable address: {error}", _VARIABLES_FIX) from None
        if not re.fullmatch(r"[\w-][\w.-]*/(?!\.+$)[\w.-]+", self.repository, re.ASCII):
            raise UsageError("GITHUB_REPOSITORY is not of the form OWNER/NAME", _VARIABLES_FIX)
        self.is_gitea = url.endswith("/api/v1")
        """True for Forgejo too."""
        self._url = f"{url}/repos/{self.repository}"
        self._connections = Connections()
        self._client = Client(self._connections, [*stored_for(url, f"Bearer {token}")], self._require_own, None)

    def close(self) -> None:
        self._connections.close()

    def get(self, path: str) -> Any:
        """None for "not found"."""
        page = self._page(f"{self._url}/{path}")
        return page and page.content

    def get_all(self, path: str) -> list[Any] | None:
        """The items of all pages, or None for "not found". A part could lack the latest review, so it fails."""
        first_url = url = f"{self._url}/{path}?per_page=100"
        items: dict[int, Any] = {}
        for number in count(1):
            page = self._page(url)
            if page is None and number == 1:
                return None
            if page is None or not isinstance(page.content, list) or number > _MAX_PAGES:
                raise self.failure(f"page {number} of its list is missing, malformed, or past the limit")
            items |= {item["id"]: item for item in page.content}
            # Gitea gives some lists a total, and no links.
            if not (page.next_url or (page.content and len(items) < page.total)):
                break
            url = page.next_url or f"{first_url}&page={number + 1}"
        return list(items.values())

    def failure(self, cause: str, fix: str | None = None) -> CannotCheckError:
        message = f"cannot read the reviews of {self.repository} from {self._address.host}: {cause}"
        return CannotCheckError(message, fix or "check GITHUB_API_URL, and try again")

    def _page(self, url: str) -> _Page | None:
        try:
            return self._client.get(url, self._parse, "application/json")
        except NoAnswerError as error:
            raise self.failure(error.cause, _FIXES.get(error.status or 0, error.fix)) from None

    def _parse(self, reply: Reply) -> _Page:
        link = _NEXT_PAGE.search(reply.headers.get("Link", ""))
        try:
            total = int(reply.headers.get("X-Total-Count", "0"))
            return _Page(json.loads(reply.body), urljoin(reply.url, link[1]) if link else None, total)
        except (ValueError, RecursionError):
            raise self.failure("its reply is not the API's; it may be a login page") from None

    def _require_own(self, address: Address) -> bool:
        """Another server must get no token, and could say that anyone has approved."""
        if address[:3] != self._address[:3]:
            raise self.failure(f"a redirect or a link to the next page leads to another server, on {address.host}")
        return True
