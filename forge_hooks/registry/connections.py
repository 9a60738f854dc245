"""Pools of HTTP connections that use the environment's proxy and the user's certificate authorities."""

import http.client
import io
import math
import socket
import ssl
import threading
import time
import urllib.request
from contextlib import suppress
from contextvars import ContextVar
from functools import cached_property
from typing import Any

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection

from forge_hooks.registry.authorities import authority_files
from forge_hooks.registry.model import NoAnswerError
from forge_hooks.registry.parallel import MAX_THREADS
from forge_hooks.util.addresses import Address, prefix_of, unquote

reading_deadline: ContextVar[float] = ContextVar("reading_deadline", default=math.inf)
"""When this thread stops reading a reply, its headers included, on the clock of `time.monotonic`."""


class Connections:
    def __init__(self) -> None:
        self._pools: dict[tuple[str, str, int | None], urllib3.PoolManager] = {}
        self._lock = threading.Lock()

    def pool_for(self, address: Address) -> urllib3.PoolManager:
        origin = address[:3]
        with self._lock:
            if origin not in self._pools:
                self._pools[origin] = self._new_pool(address)
                self._pools[origin].pool_classes_by_scheme = {"http": _PlainPool, "https": _SecurePool}
            return self._pools[origin]

    def close(self) -> None:
        for pool in list(self._pools.values()):
            pool.clear()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """Shared, since loading the certificates for each connection would take longer than the requests."""
        context = ssl.create_default_context()
        # As curl does. Python 3.13 refuses many companies' authorities for a missing extension, and earlier
        # releases refuse an intermediate one that is trusted without its root.
        context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        for file in authority_files():
            with suppress(OSError):
                if file.is_dir():
                    context.load_verify_locations(capath=file)
                else:
                    context.load_verify_locations(file)
        return context

    def _new_pool(self, address: Address) -> urllib3.PoolManager:
        tls = self._tls if address.secure else None
        proxies = urllib.request.getproxies()
        proxy = proxies.get(address.scheme) or proxies.get("all")
        if not proxy or urllib.request.proxy_bypass(prefix_of(address, ()).place):
            return urllib3.PoolManager(maxsize=MAX_THREADS, ssl_context=tls)
        try:
            url = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
            login = urllib3.make_headers(proxy_basic_auth=unquote(url.auth)) if url.auth else None
            return urllib3.ProxyManager(url.url, proxy_headers=login, maxsize=MAX_THREADS, ssl_context=tls)
        except ValueError:
            fix = "set HTTPS_PROXY to an http:// or https:// address"
            raise NoAnswerError("the proxy that the environment names cannot be used", fix) from None


class _ReaderWithDeadline(io.RawIOBase):
    """A socket's timeout is for each read, so a server that keeps sending a little would never reach it."""

    def __init__(self, stream: Any, connection: socket.socket) -> None:
        self._stream = stream
        self._connection = connection

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> Any:
        seconds = reading_deadline.get() - time.monotonic()
        if seconds <= 0:
            raise TimeoutError
        if seconds < (self._connection.gettimeout() or math.inf):
            self._connection.settimeout(seconds)
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, connection: socket.socket, *arguments: Any, **options: Any) -> None:
        super().__init__(connection, *arguments, **options)
        self.fp = io.BufferedReader(_ReaderWithDeadline(self.fp.detach(), connection))


class _PlainPool(urllib3.HTTPConnectionPool):
    class ConnectionCls(HTTPConnection):
        response_class = _Response


class _SecurePool(urllib3.HTTPSConnectionPool):
    class ConnectionCls(HTTPSConnection):
        response_class = _Response
