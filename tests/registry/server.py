"""A web server on loopback that also acts as an HTTPS proxy, and so can stand in for any host."""

import datetime
import json
import ssl
import threading
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class Request(NamedTuple):
    url: str
    authorization: str | None
    body: bytes


class Authority:
    """A certificate authority that signs for whichever host is asked for."""

    def __init__(self, folder, has_key_usage=True):
        self._folder = folder
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._lock = threading.Lock()
        self._context = cache(self._new_context)
        signs = x509.KeyUsage(False, False, False, False, False, True, False, False, False)
        self.file = folder / "authority.pem"
        self.file.write_bytes(self._certificate("Test", x509.BasicConstraints(True, None), *[signs][:has_key_usage]))

    def context_for(self, host):
        with self._lock:
            return self._context(host)

    def _new_context(self, host):
        form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        certificate = self._certificate("Server", x509.SubjectAlternativeName([x509.DNSName(host)]))
        (self._folder / "server.pem").write_bytes(self._key.private_bytes(*form) + certificate)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self._folder / "server.pem")
        return context

    def _certificate(self, subject, *extensions):
        now, public = datetime.datetime.now(datetime.UTC), self._key.public_key()
        names = (x509.Name.from_rfc4514_string(f"CN={name}") for name in ("Test", subject))
        day = datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(*names, public, x509.random_serial_number(), now - day, now + day)
        for extension in extensions:
            builder = builder.add_extension(extension, critical=True)
        for key_id in (x509.SubjectKeyIdentifier.from_public_key, x509.AuthorityKeyIdentifier.from_issuer_public_key):
            builder = builder.add_extension(key_id(public), critical=False)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


class Server(ThreadingHTTPServer):
    """`pages` maps a URL to text, bytes, a JSON document, or a function that is given the `Handler` and replies."""

    request_queue_size = 128

    def __init__(self, authority):
        super().__init__(("127.0.0.1", 0), Handler)
        self.authority = authority
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = {}
        self.requests = []
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def urls(self):
        return [request.url for request in self.requests]

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on faulty replies, as they should."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    origin = None

    def do_CONNECT(self):
        host = self.path.removesuffix(":443")
        self.send_response(200)
        self.end_headers()
        self.request = self.server.authority.context_for(host.partition(":")[0]).wrap_socket(self.request, True)
        self.setup()
        self.origin, self.close_connection = f"https://{host}", False

    def do_GET(self):
        url = self.path if "://" in self.path else (self.origin or self.server.url) + self.path
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(Request(url, self.headers.get("Authorization"), self.body))
        page = self.server.pages.get(url)
        if callable(page):
            page(self)
        else:
            self.reply(page or "", status=404 if page is None else 200)

    do_POST = do_GET

    def reply(self, page="", status=200, **headers):
        is_json = isinstance(page, dict)
        body = page if isinstance(page, bytes) else (json.dumps(page) if is_json else page).encode()
        self.send_response(status)
        defaults = {"Content_Type": "application/json" if is_json else "text/html", "Content_Length": len(body)}
        for name, value in (defaults | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def finish(self):
        with suppress(OSError):
            super().finish()
        self.request.close()

    def log_message(self, *arguments):
        pass


def status(code, page="", **headers):
    return lambda handler: handler.reply(page, code, **headers)


def in_turn(*pages):
    """Serve each page once, and then the last for ever."""
    remaining = list(pages)

    def serve(handler):
        page = remaining.pop(0) if len(remaining) > 1 else remaining[0]
        return page(handler) if callable(page) else handler.reply(page)

    return serve


def stall(handler):
    handler.server.stopping.wait()


def endless(chunk, pause=0):
    def serve(handler):
        handler.send_response(200)
        handler.send_header("Connection", "close")
        handler.end_headers()
        while not handler.server.stopping.wait(pause):
            handler.wfile.write(chunk)

    return serve
