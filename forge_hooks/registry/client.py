"""Sends HTTP requests, with limits on time, retries and size, so that no server can stall or exhaust a check."""

import json
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple, TypeVar
from urllib.parse import urljoin

import urllib3
from urllib3 import exceptions

from forge_hooks.registry.connections import Connections, reading_deadline
from forge_hooks.registry.credentials import Credential, login_header
from forge_hooks.registry.model import NoAnswerError
from forge_hooks.util.addresses import Address, Prefix, parse_address, prefix_of
from forge_hooks.version import __version__

T = TypeVar("T")

MAX_REPLY_BYTES = 256 << 20
_LARGE_REPLY_BYTES = 2 << 20
_SILENCE_SECONDS = 10.0
_REQUEST_SECONDS = 60.0
_REDIRECTS = 5
_FAILURES_BEFORE_GIVING_UP = 5

_NOT_FOUND = (404, 410, 451)
_TRIES = {408: 3, 500: 3, 502: 5, 503: 5, 504: 5, 429: 8}
"""For each temporary status. The waits double, so a restart gets 4 seconds to end, and a rate limit 32."""
_HEADERS = {"User-Agent": f"forge-hooks/{__version__}", "Accept-Encoding": "gzip"}


class Reply(NamedTuple):
    url: str
    """Where the reply came from, after any redirects."""
    content_type: str
    body: bytearray
    headers: Mapping[str, str] = {}


class _Request(NamedTuple):
    url: str
    headers: dict[str, str]
    body: bytes | None
    silence_seconds: float
    deadline: float


class Client:
    """Safe to use from several threads. It contacts only addresses that `may_contact` accepts."""

    def __init__(
        self,
        connections: Connections,
        credentials: Sequence[Credential],
        may_contact: Callable[[Address], bool],
        give_up_at: float | None,
        hidden_from: Sequence[Prefix] = (),
    ) -> None:
        """`hidden_from` are servers that must not learn of its requests. A redirect to one means "not found"."""
        self._hidden_from = hidden_from
        self._connections = connections
        self._credentials = credentials
        self._may_contact = may_contact
        self._give_up_at = give_up_at
        self._failures: Counter[str] = Counter()
        self._last_failure: dict[str, NoAnswerError] = {}

    def get(self, url: str, parse: Callable[[Reply], T], accept: str = "*/*") -> T | None:
        """The parsed reply, or None for "not found". Raises NoAnswerError for anything else."""
        return self._request(url, {"Accept": accept}, None, _SILENCE_SECONDS, parse)

    def has(self, url: str) -> bool:
        """Whether there is something at the address. It is not downloaded."""
        return bool(self._request(url, {"Accept": "*/*"}, None, _SILENCE_SECONDS, _exists))

    def may_contact(self, url: str) -> bool:
        try:
            self._permitted(url)
        except NoAnswerError:
            return False
        return True

    def post_json(self, url: str, document: object, parse: Callable[[Reply], T], silence_seconds: float) -> T | None:
        headers = {"Content-Type": "application/json"}
        return self._request(url, headers, json.dumps(document).encode(), silence_seconds, parse)

    def _request(
        self, url: str, headers: dict[str, str], body: bytes | None, silence: float, parse: Callable[[Reply], T]
    ) -> T | None:
        host = _host_of(self._permitted(url))
        # Otherwise each of a thousand packages would wait for a server that is down.
        if self._failures[host] >= _FAILURES_BEFORE_GIVING_UP:
            raise self._last_failure[host]
        deadline = min(time.monotonic() + _REQUEST_SECONDS, self._give_up_at or float("inf"))
        reading_deadline.set(deadline)
        try:
            result = self._follow(_Request(url, _HEADERS | headers, body, silence, deadline), host, parse)
        except NoAnswerError as error:
            if error.status is None or error.status in _TRIES:
                self._last_failure[host] = error
                self._failures[host] += 1
            raise
        self._failures[host] = 0
        return result

    def _permitted(self, url: str) -> Address:
        try:
            address = parse_address(url)
        except ValueError as error:
            raise NoAnswerError(f"the registry's address cannot be used: {error}") from None
        if address.scheme not in ("http", "https") or not self._may_contact(address):
            origin = prefix_of(address, ())
            raise NoAnswerError(
                f"the request leads to {origin}, which the policy does not allow",
                f"if that is your registry, run: forge-hooks allow {origin}",
            )
        return address

    def _follow(self, request: _Request, host: str, parse: Callable[[Reply], T]) -> T | None:
        """Send the request and follow its redirects. Credentials are dropped for good once one leaves the host."""
        first = address = self._permitted(request.url)
        credentials = self._credentials
        for _ in range(_REDIRECTS + 1):
            if address[:3] != first[:3]:
                credentials = ()
            login = login_header(address, credentials)
            try:
                response = self._send(request, address, login)
                try:
                    if not (location := response.get_redirect_location()):
                        return self._read(response, request, host, bool(login), parse)
                finally:
                    _release(response)
            except (exceptions.HTTPError, OSError) as error:
                raise _connection_failure(host, error) from None
            try:
                request = request._replace(url=urljoin(request.url, location))
            except ValueError:
                raise NoAnswerError(f"{host} redirects to an address that cannot be used") from None
            address = self._permitted(request.url)
            if any(server.covers(address) for server in self._hidden_from):
                return None
        raise NoAnswerError(f"{host} redirects more than {_REDIRECTS} times")

    def _send(self, request: _Request, address: Address, login: dict[str, str]) -> urllib3.BaseHTTPResponse:
        """Retry after a temporary status. urllib3 would do this too, but reads such a reply's body without limit."""
        retries = urllib3.Retry(connect=1, read=1, other=0, allowed_methods=None, respect_retry_after_header=False)
        tries = 0
        while True:
            seconds = min(request.silence_seconds, request.deadline - time.monotonic())
            if seconds <= 0:
                raise TimeoutError
            response = self._connections.pool_for(address).urlopen(
                "POST" if request.body else "GET",
                request.url,
                body=request.body,
                headers=request.headers | login,
                redirect=False,
                retries=retries,
                timeout=urllib3.Timeout(connect=min(seconds, 5), read=seconds),
                preload_content=False,
            )
            tries += 1
            if tries >= _TRIES.get(_status_of(response), 1):
                return response
            wait = _seconds_to_wait(response, tries)
            if time.monotonic() + wait >= request.deadline:
                return response
            _release(response)
            time.sleep(wait)

    def _read(
        self,
        response: urllib3.BaseHTTPResponse,
        request: _Request,
        host: str,
        sent_credentials: bool,
        parse: Callable[[Reply], T],
    ) -> T | None:
        if response.status in _NOT_FOUND:
            return None
        if response.status != 200:
            raise _status_failure(host, _status_of(response), sent_credentials)
        body = bytearray()
        with ExitStack() as stack:
            while parse is not _exists and (chunk := response.read1(1 << 18)):
                if len(body) < _LARGE_REPLY_BYTES <= len(body) + len(chunk):
                    stack.enter_context(_one_large_reply_at_a_time)
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    self._failures[host] = _FAILURES_BEFORE_GIVING_UP
                    error = self._last_failure[host] = NoAnswerError(
                        f"the reply of {host} is larger than the limit of {MAX_REPLY_BYTES >> 20} MiB"
                    )
                    raise error
                if self._failures[host] >= _FAILURES_BEFORE_GIVING_UP:
                    raise self._last_failure[host]
            try:
                content_type = response.headers.get("Content-Type", "").lower()
                return parse(Reply(request.url, content_type, body, response.headers))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                raise NoAnswerError(
                    f"the reply of {host} is not in the registry's format; it may be a login page",
                    "check the registry's address, and log in to it or to the network's proxy",
                ) from None


# This bounds memory by the size of one reply, however many requests run side by side.
_one_large_reply_at_a_time = threading.Lock()


def _exists(reply: Reply) -> bool:
    return True


def _release(response: urllib3.BaseHTTPResponse) -> None:
    """Return the connection to its pool. It is closed first if some of the reply is unread."""
    response.close()
    response.release_conn()


def _host_of(address: Address) -> str:
    return prefix_of(address, ()).place


def _status_of(response: urllib3.BaseHTTPResponse) -> int:
    """GitHub reports a rate limit as 403 too."""
    is_limited = "Retry-After" in response.headers or _has_no_requests_left(response)
    return 429 if response.status == 403 and is_limited else response.status


def _has_no_requests_left(response: urllib3.BaseHTTPResponse) -> bool:
    return response.headers.get("X-RateLimit-Remaining") == "0"


def _seconds_to_wait(response: urllib3.BaseHTTPResponse, tries: int) -> float:
    try:
        asked = urllib3.Retry().get_retry_after(response)
        if asked is None and _has_no_requests_left(response):
            asked = max(int(response.headers.get("X-RateLimit-Reset", "")) - time.time(), 1)
    except (exceptions.InvalidHeader, ValueError, OverflowError):
        asked = None
    return 0.125 * 2.0**tries if asked is None else asked


def _status_failure(host: str, status: int, sent_credentials: bool) -> NoAnswerError:
    fix = None
    if status in (401, 403):
        fix = (
            f"{host} refused the credentials in your home folder or environment; renew them"
            if sent_credentials
            else f"log in to {host} with your package manager; credentials in the repository are never used"
        )
    return NoAnswerError(f"{host} answered with HTTP status {status}", fix, status=status)


def _connection_failure(host: str, error: BaseException) -> NoAnswerError:
    """urllib3's own messages are not used, since they repeat the address, which may contain a token."""
    if isinstance(error, exceptions.MaxRetryError) and error.reason:
        error = error.reason
    if isinstance(error, exceptions.ProxyError):
        return NoAnswerError(f"the connection to {host} through the proxy failed", "check HTTPS_PROXY and NO_PROXY")
    if isinstance(error, exceptions.SSLError):
        fix = "if it uses your own certificate authority, add that to the system's, or name it in SSL_CERT_FILE"
        return NoAnswerError(f"the TLS connection to {host} failed, or its certificate is not trusted", fix)
    if isinstance(error, exceptions.NewConnectionError):
        return NoAnswerError(f"cannot connect to {host}")
    if isinstance(error, exceptions.TimeoutError | TimeoutError):
        return NoAnswerError(f"{host} did not answer in time")
    return NoAnswerError(f"the reply of {host} is broken or incomplete")
