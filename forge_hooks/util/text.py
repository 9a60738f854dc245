"""Decodes untrusted text, and makes it safe to show on a terminal, paste into a shell or write to a CI log."""

import re
import shlex
from collections.abc import Iterable, Sequence

from forge_hooks.util.tokens import hide_tokens

LOG_COMMAND = re.compile(r"(##(?:vso)?)\[")
"""The start of a command that CI runners execute, wherever it appears in a line of a job's log."""

_NAMED_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
_USER_INFO = re.compile(r"(?<=://)[^/\s\"]+@")
_SECRET_PARAMETER = re.compile(
    r"([?&][\w.-]{0,40}(?:token|secret|password|passwd|signature|credential|key|sig|auth)=)[^&#\s\"']+", re.IGNORECASE
)

SECRET_NAME = r"(?i:token|secret|passw(?:or)?d|credentials?|(?:api|access|private|_)[_-]?key|_auth)"
ARMOURED_KEY = r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z0-9 ]{0,50}-----|\Z)"
_CALLS_IT_SECRET = rf"""
    ( {SECRET_NAME} ["']? (?: = | ["']: \ ? ) | (?i: authorization: \ ?\w+ | bearer ) \  | --key=
    | X-[\w-]{{0,40}}? (?i: token | key | secret ) : \ ?
    | --[\w-]{{0,40}}? (?: {SECRET_NAME} | key ) \  | \ (?: -u | --user ) \ ["']? [^\s:]{{1,99}}: )
"""
_VALUE = r"""( ["']? ) [^\s"',]{6,}"""


def is_utf16(data: bytes) -> bool:
    """Whether the data starts with a UTF-16 byte-order mark."""
    return data.startswith((b"\xff\xfe", b"\xfe\xff"))


def decode_text_file(data: bytes, errors: str = "strict") -> str:
    """Decode UTF-8, or UTF-16 with a byte-order mark. Only for what must open as it is: a policy, a searched file."""
    return data.decode("utf-16" if is_utf16(data) else "utf-8-sig", errors)


def printable(text: str) -> str:
    """Make text safe to print: hide tokens and the credentials in URLs, and escape control characters."""
    return escape_control_characters(redact(text))


def escape_control_characters(text: str) -> str:
    """Escape control characters, bidirectional marks, bytes that are not UTF-8, and CI log commands."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else _escape(char) for char in text)
    return LOG_COMMAND.sub(r"\1\\x5b", text)


def _escape(char: str) -> str:
    code_point = ord(char)
    if 0xDC80 <= code_point <= 0xDCFF:
        return f"\\x{code_point - 0xDC00:02x}"
    if code_point < 0x80:
        return _NAMED_ESCAPES.get(char, f"\\x{code_point:02x}")
    return f"\\u{code_point:04x}" if code_point <= 0xFFFF else f"\\U{code_point:08x}"


def escape_surrogates(text: str) -> str:
    """Escape lone surrogates, which UTF-8 cannot encode and strict JSON parsers reject."""
    return text if text.isascii() else "".join(_escape(c) if "\ud800" <= c <= "\udfff" else c for c in text)


def quote(word: str) -> str:
    """Quote a shell word so that it still works when it is printed through `printable` and then pasted."""
    if escape_control_characters(word) == word:
        return shlex.quote(word)
    raw = word.encode("utf-8", "surrogateescape" if _has_only_byte_surrogates(word) else "surrogatepass")
    return "$'" + "".join(chr(b) if 32 <= b < 127 and b not in b"'\\#" else f"\\x{b:02x}" for b in raw) + "'"


def allow_path_command(path: str, code: str, reason: str, until: str | None = None) -> str:
    """The command that excuses a finding in this file. `--path` takes a glob, so `?` stands for special characters."""
    glob = re.sub(r"^[!-]|[*{}\\]", "?", path)
    ending = f" --until {until}" if until else ""
    return f"forge-hooks allow --path {quote(glob)} --code {code}{ending} --reason {quote(reason)}"


def pathspec(path: str) -> str:
    """Return a quoted pathspec that matches exactly this path, from any folder of the work tree."""
    return quote(f":(top,literal){path}" if path[0] in ":!^" or set(path) & set("*?[\\") else f":/{path}")


def _has_only_byte_surrogates(word: str) -> bool:
    """Whether every surrogate in the word is one that `surrogateescape` made from a byte."""
    return all("\udc80" <= char <= "\udcff" for char in word if "\ud800" <= char <= "\udfff")


def toml_key(name: str) -> str:
    """Return the name as a TOML key, quoted if necessary."""
    if re.fullmatch(r"[A-Za-z0-9_-]+", name):
        return name
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def redact(text: str) -> str:
    """Hide the tokens in the text, and the credentials of every URL."""
    text = hide_tokens(text)
    if "://" not in text:
        return text
    text = _USER_INFO.sub(lambda match: match[0] if match[0] == "git@" else "***@", text)
    return _SECRET_PARAMETER.sub(r"\1***", text)


def hide_passwords(text: str) -> str:
    """Like `redact`, and also hides keys, and a value that a variable, option or header calls a secret."""
    pattern = f"(?x){_CALLS_IT_SECRET}{_VALUE}"
    return re.sub(pattern, r"\1\2***", redact(re.sub(ARMOURED_KEY, "***", text)))


def words_in(name: str) -> list[str]:
    """`npmAuthToken` and `NPM_AUTH_TOKEN` both give npm, auth and token."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def closest(word: str, known: Iterable[str]) -> str:
    """The known word that is most like `word`, for a "did you mean"."""
    import difflib

    return difflib.get_close_matches(word[:100], known, n=1, cutoff=0)[0]


def count(number: int, noun: str) -> str:
    """Return a number with its noun, as in "1 file" and "2 files"."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def join_with_ellipsis(names: Sequence[str], most: int) -> str:
    """Join the first `most` names, as in "a, b, ..."."""
    return ", ".join(names[:most]) + (", ..." if len(names) > most else "")


def join_with_count(names: Sequence[str], most: int) -> str:
    """Join the first `most` names and count the rest, as in "a, b and 3 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
