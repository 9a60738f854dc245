"""Parses URLs strictly, and compares them with the URL prefixes of a policy.

URL parsers disagree on odd input, and a package manager's may not be ours. So an address is accepted only if all of
them would read it the same way. An error gives the cause and never repeats the address, which may contain a password.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

FORGES = frozenset({"github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "git.sr.ht"})

_DEFAULT_PORTS = {"https": 443, "http": 80, "ssh": 22, "git": 9418}
_PLAIN_HTTPS_URL = re.compile(
    r"https://((?:[a-z0-9]++(?:-[a-z0-9]++)*+\.)++[a-z]++)((?:/[\w@~+-][\w@~+.-]*+)*+/?)", re.ASCII
)
# Below the first folder, a hexadecimal one is a digest, as in the address of every wheel.
_MAY_HAVE_TOKEN = re.compile(
    r"/(?:(?:t|token|auth|priv)/|(?=[^/.]{16})(?!(?<=[^/]/)[0-9a-f]++/)(?=[a-z_-]*+[A-Z0-9])[\w-]{16,}+(?:/|$))"
)
# The other patterns are seldom needed, so `re` compiles them on first use.
_URL = r"(?:(?:git|hg|svn|bzr|sparse|registry)\+)?([a-z]+)://([^/?#]*)([^?#]*)(?:\?([^#]*))?(?:#(.*))?"
_SCP = r"(?:git\+)?(?:ssh://)?([\w.-]+@[\w.-]+):(?!\d+(?:/|$))/?(.*)"
_VARIABLE = r"\$\{\w+(?::?-|\?)?\}|\$[A-Z_][A-Z0-9_]*|%[A-Z_][A-Z0-9_]*%"
_SECRET_PARAMETER = r"(?i)(?:^|&)[\w.-]{0,40}(?:token|secret|password|passwd|signature|key|sig|auth)=([^&]+)"
_SEGMENTS_BEFORE_TOKEN = frozenset({"t", "token", "auth", "priv"})
_TOKEN = r"[\w=+%~-]{8,}+(?:\.[\w=+%~-]{8,}+)*+"
_NAME = r"(?:(?:[A-Z]?[a-z]{2,}+(?:[A-Z][a-z]{2,}+)*+|[A-Z]{2,}+|v)\d{0,3}+(?:[_-]|$)|\d{1,4}+(?:[_-]|$))++"
_TOKEN_STAND_IN = rf"{_VARIABLE}|\*+|<\w+>"
# A line of .npmrc that was joined to the registry's address.
_NPM_LOGIN = r"""(?i)(_(?:authtoken|auth|password)=)([^\s"']+)"""
_HOSTS_WITHOUT_TOKENS = FORGES | {"raw.githubusercontent.com", "codeload.github.com", "api.github.com"}
_NOT_SECRET = frozenset({"", "****", "x-oauth-basic"})
_WELL_KNOWN_USERS = frozenset({"", "git", "aws", "__token__", "oauth2", "oauth2accesstoken", "VssSessionToken"})


class VariableError(ValueError):
    """The host comes from an environment variable, so it is known only where the package manager runs."""


class Address(NamedTuple):
    """A parsed URL or git remote. A password in it is noted in `has_credentials`, and not kept."""

    scheme: str
    """The transport: `git+https` is `https`."""
    host: str
    port: int | None
    """None for the scheme's default port."""
    path: str
    query: str = ""
    fragment: str = ""
    has_credentials: bool = False

    @property
    def secure(self) -> bool:
        return self.scheme in ("https", "ssh")

    @property
    def segments(self) -> tuple[str, ...]:
        return tuple(filter(None, self.path.split("/")))

    def token_index(self) -> int | None:
        """The position of the first path segment that looks like an access token."""
        if self.host in _HOSTS_WITHOUT_TOKENS or not ("=" in self.path or _MAY_HAVE_TOKEN.search(self.path)):
            return None
        return next(_token_indexes(self.segments), None)

    def labelled_token(self) -> str | None:
        """A token that the path itself calls one, as in `/t/TOKEN/`, so that it is no guess."""
        if self.token_index() is None:
            return None
        segments = self.segments
        return next((segments[at] for at in _token_indexes(segments) if _is_labelled_token(segments, at)), None)

    def without_login(self) -> "Address":
        """Without the segments that only say who is asking: `/t/TOKEN`, `/t/$VARIABLE` or `/$NAME_TOKEN`."""
        if self.host in _HOSTS_WITHOUT_TOKENS or not re.search(r"/(?:t|token|auth|priv)/|/\$", self.path):
            return self
        segments = self.segments
        for at, segment in enumerate(segments):
            is_stand_in = re.fullmatch(_TOKEN_STAND_IN, segment) is not None
            if _follows_label(segments, at) and (is_stand_in or _is_labelled_token(segments, at)):
                return self._replace(path="/" + "/".join((*segments[: at - 1], *segments[at + 1 :])))
            if is_stand_in and "TOKEN" in segment.upper():
                return self._replace(path="/" + "/".join((*segments[:at], *segments[at + 1 :])))
        return self

    def on_forge(self) -> "Address":
        """Rewrite the address of a forge's archive or API as one below the repository. Others are unchanged."""
        if self.host not in ("codeload.github.com", "api.github.com", "codeberg.org", "gitlab.com"):
            return self
        parts = self.segments
        if self.host == "codeload.github.com":
            return self._replace(host="github.com")
        if self.host == "api.github.com" and parts[:1] == ("repos",):
            return self._replace(host="github.com", path="/" + "/".join(parts[1:]))
        if self.host == "codeberg.org" and parts[:3] == ("api", "v1", "repos"):
            return self._replace(path="/" + "/".join(parts[3:]))
        if self.host == "gitlab.com" and parts[:3] == ("api", "v4", "projects") and parts[4:5] == ("repository",):
            return self._replace(path=f"/{unquote(parts[3])}/-/archive")
        if self.host == "gitlab.com" and parts[-2:] == ("repository", "archive.tar.gz"):
            return self._replace(path="/" + "/".join((*parts[:-2], "-", "archive")))
        return self


class Prefix(NamedTuple):
    """An `allow` or `pin` entry. Its `str` is the spelling to write in a policy."""

    scheme: str
    host: str
    port: int | None
    segments: tuple[str, ...]

    @property
    def secure(self) -> bool:
        return self.scheme in ("https", "ssh")

    def covers(self, other: "Prefix | Address") -> bool:
        """Whether `other` is at or below this prefix.

        An address may use any scheme. An insecure prefix also permits insecure transport, so only another covers it.
        """
        if isinstance(other, Prefix):
            return (self.secure <= other.secure) and self._contains(other)
        if self._contains(other):
            return True
        if self.host in FORGES:
            return self._contains(other.on_forge())
        return self.host == other.host and self._contains(other.without_login())

    def _contains(self, other: "Prefix | Address") -> bool:
        if self.host != other.host or self.port != other.port:
            return False
        return not self.segments or self._comparable_path(self.segments) == self._comparable_path(
            other.segments[: len(self.segments)]
        )

    def _comparable_path(self, segments: tuple[str, ...]) -> str:
        """Forges ignore letter case, and git servers a final `.git`."""
        path = "/".join(segments).removesuffix(".git")
        return path.lower() if self.host in FORGES else path

    @property
    def place(self) -> str:
        """Host, port and path without the scheme, for messages."""
        return "/".join((self.host if self.port is None else f"{self.host}:{self.port}", *self.segments))

    def __str__(self) -> str:
        return f"{self.scheme}://{self.place}/"


def parse_address(text: str) -> Address:
    """Parse a URL, or git's `user@host:path`. Raises ValueError with the cause."""
    if plain := _PLAIN_HTTPS_URL.fullmatch(text):
        return Address("https", plain[1], None, plain[2])
    if "\\" in text:
        raise ValueError("it contains a backslash")
    if " " in text or not text.isprintable():
        raise ValueError("it contains white space or a control character")
    if scp := re.fullmatch(_SCP, text):
        text = f"ssh://{scp[1]}/{scp[2]}"
    url = re.fullmatch(_URL, text, re.IGNORECASE | re.ASCII)
    if not url:
        raise (
            VariableError("it is set by a variable")
            if re.match(_VARIABLE, text)
            else ValueError("it is not a full URL")
        )
    scheme, path, query = url[1].lower(), url[3], url[4] or ""
    if scheme not in _DEFAULT_PORTS:
        raise ValueError("its scheme is not https, http, ssh or git")
    user_info, _, authority = url[2].rpartition("@")
    if not re.fullmatch(r"[\w.~%!$&'()*+,;=:{}-]*", user_info, re.ASCII):
        raise ValueError("the part before its host is ambiguous")
    host, port = _host_and_port(authority)
    _check_path(path)
    secret = _is_secret(user_info, scheme, text) or _has_secret_parameter(query)
    return Address(scheme, host, None if port == _DEFAULT_PORTS[scheme] else port, path, query, url[5] or "", secret)


def parse_prefix(text: str) -> Prefix:
    """Parse an `allow` or `pin` entry: a URL, or a bare host with or without a path. Raises ValueError."""
    address = parse_address(text if "://" in text or re.fullmatch(_SCP, text) else f"https://{text}")
    if address.has_credentials:
        raise ValueError("it contains a password or token")
    if address.query or address.fragment:
        raise ValueError("a prefix has no query or fragment")
    if "*" in address.path:
        raise ValueError("a prefix has no wildcards: it covers everything below it")
    return prefix_of(address, address.segments)


def prefix_of(address: Address, segments: tuple[str, ...]) -> Prefix:
    """The prefix with the address's host and these path segments. A prefix for ssh is canonical with https."""
    scheme = "https" if address.scheme == "ssh" and address.port is None else address.scheme
    if segments and segments[-1] != ".git":
        segments = (*segments[:-1], segments[-1].removesuffix(".git"))
    return Prefix(scheme, address.host, address.port, segments)


def unquote(text: str) -> str:
    """Decode percent escapes, importing urllib only if there are any."""
    if "%" not in text:
        return text
    from urllib.parse import unquote as decode

    return decode(text)


def hide_url_tokens(text: str) -> str:
    """Hide what looks like an access token in the path of each URL in the text."""
    text = re.sub(_NPM_LOGIN, r"\1***", text)
    # The punctuation after a URL belongs to the file or the sentence.
    return re.sub(r"""(?<=://)[^\s"'?#]*[^\s"'?#:,;.)\]}>]""", lambda url: hide_path_tokens(url[0]), text)


def hide_path_tokens(location: str) -> str:
    """Hide what looks like an access token in `host/path` or `/path`."""
    host, *segments = re.sub(_NPM_LOGIN, r"\1***", location).split("/")
    for index in () if host in _HOSTS_WITHOUT_TOKENS else list(_token_indexes(segments)):
        segments[index] = "***"
    return "/".join((host, *segments))


def credentials_in(text: str) -> set[str]:
    """The logins and tokens that an address contains, to tell a new one from one that is already known."""
    try:
        address = parse_address(text)
    except ValueError:
        return set()
    credentials = {address.labelled_token() or ""}
    if address.has_credentials:
        credentials.update(re.findall(r"://([^/?#]*)@", text), re.findall(_SECRET_PARAMETER, address.query))
    return credentials - {""}


def _follows_label(segments: Sequence[str], index: int) -> bool:
    return index > 0 and segments[index - 1] in _SEGMENTS_BEFORE_TOKEN


def _is_labelled_token(segments: Sequence[str], index: int) -> bool:
    """A folder can be named `auth` too, so what follows it must not be a name made of words."""
    segment = segments[index]
    if login := re.search(_NPM_LOGIN, segment):
        return not re.fullmatch(_TOKEN_STAND_IN, login[2])
    if not (_follows_label(segments, index) and re.fullmatch(_TOKEN, segment, re.ASCII)):
        return False
    return not re.fullmatch(_NAME, segment) and (bool(re.search(r"\d", segment)) or _looks_random(segment))


def _token_indexes(segments: Sequence[str]) -> Iterator[int]:
    """Some registries take a token in the path, before the package. Hashes and ids are common there too."""
    for index, segment in enumerate(segments):
        if _is_labelled_token(segments, index):
            yield index
        elif re.search(r"\d\.\d|@", segment):
            return
        elif not re.fullmatch(r"[\w-]{16,}", segment, re.ASCII):
            continue
        elif _follows_label(segments, index) and re.search(r"\d", segment):
            yield index
        elif re.fullmatch(r"[0-9a-fA-F]+", segment):
            if index == 0 and len(segment) not in (40, 64):  # Those are the lengths of commit ids and digests.
                yield index
        elif _looks_random(segment):
            yield index


def _looks_random(segment: str) -> bool:
    """A name is made of words and numbers. Random text falls into runs of about two characters."""
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", segment)
    length = sum(map(len, runs))
    separators = len(segment) - length
    return separators <= 2 + len(segment) // 24 and length < 3 * len(runs)


def _host_and_port(authority: str) -> tuple[str, int | None]:
    if "$" in authority:
        raise VariableError("its host is set by a variable")
    match = re.fullmatch(r"(\[[0-9a-f:]+\]|[\w-]+(?:\.[\w-]+)*)(?::(\d{1,5}))?", authority, re.IGNORECASE | re.ASCII)
    if not match or int(match[2] or 0) > 65535:
        raise ValueError("its host is not a plain ASCII name with an optional port")
    host = match[1].lower()
    if host.startswith("[") or re.fullmatch(r"\d+|0x[0-9a-f]*", host.rpartition(".")[2]):
        host = _numeric_host(host)
    elif "xn--" in host:
        try:
            host.encode().decode("idna")
        except UnicodeError:
            raise ValueError("its host is not valid Punycode") from None
    return host, int(match[2]) if match[2] else None


def _numeric_host(host: str) -> str:
    """Browsers and Node read `0x7f.1` and `2130706433` as IP addresses, where other parsers see names."""
    import ipaddress

    try:
        canonical = f"[{ipaddress.IPv6Address(host[1:-1])}]" if host[0] == "[" else str(ipaddress.IPv4Address(host))
    except ValueError:
        canonical = ""
    if canonical != host:
        raise ValueError("its host is an IP address in an unusual spelling")
    return host


def _check_path(path: str) -> None:
    decoded = unquote(unquote(path))
    if "\\" in decoded:
        raise ValueError("it contains an encoded backslash")
    if re.search(r"/\.\.?(?:[/;]|$)", decoded):
        raise ValueError("its path holds a dot segment")


def _is_secret(user_info: str, scheme: str, text: str) -> bool:
    """Whether the part before the `@` contains a password or token, and not only a user name or variable."""
    user, _, password = re.sub(_VARIABLE, "", user_info).partition(":")
    if password not in _NOT_SECRET:
        return True
    if scheme == "ssh" or user in _WELL_KNOWN_USERS or user == "****":
        return False
    # A user name alone is often a token, except before a hidden password and in the clone URLs that forges offer.
    is_login = ":" in user_info or text.startswith("git+") or ".git" in text or "/_git/" in text
    looks_random = len(user) >= 20 and not re.fullmatch(r"[A-Za-z.-]+|.*%40.*", user)
    return looks_random or not is_login or password == "x-oauth-basic" or bool(re.match(r"gh[pousr]_|glpat-", user))


def _has_secret_parameter(query: str) -> bool:
    return bool(query) and any(re.sub(_VARIABLE, "", value) for value in re.findall(_SECRET_PARAMETER, query))
