"""Finds literal credentials in the files that are made to hold them: by a setting's name, or by its place in a URL."""

import re
from collections.abc import Callable, Iterator

from forge_hooks.dependencies.ecosystems import format_of
from forge_hooks.secrets.model import Secret
from forge_hooks.secrets.names import is_credential_file
from forge_hooks.util.text import words_in

# `NAME=value`, `name: value` and `"name": "value"`, which covers dotenv, INI, TOML, YAML and JSON.
_SETTING = r"""(?<![\w.-])(?P<name>[\w.-]{1,200}+)["']?[ \t]*+[=:][ \t]*+(?=(?P<value>%s))"""
_VALUE = r"""(?:Bearer|Basic) [^\s"']{1,2000}+|"[^"\r\n]{0,2000}+"|'[^'\r\n]{0,2000}+'|[^\s"']{1,2000}+"""

# Files that give a credential in some other way. Each pattern's one group is the credential.
_NETRC = r"""(?<!\S)password\s++("[^"\r\n]*+"|\S++)"""
_OTHER_SYNTAX = {
    ".netrc": _NETRC,
    "_netrc": _NETRC,
    ".yarnrc": r"""(?i)(?:_authToken|_auth|_password)"?[ \t]++([^\s=]\S*+)""",
    "nuget.config": r"""(?i)key=["'](?:[\w.]{0,20}password|https?://[^"']*+)["']\s++value=("[^"]*+"|'[^']*+')""",
    "nix.conf": r"(?m)^(?:extra-)?access-tokens[ \t]*+=[ \t]*+[\w./-]++=(\S++)",
    "config": r"""(?m)^BUNDLE_(?!MIRROR|BUILD|LOCAL|GEM__)\w{1,200}__[^\s"']*+ ++["']?(?:[^\s"':]*+:)?+([^\s"']++)""",
    "composer.json": r""""(?:git(?:hub|lab)-(?:oauth|token)|bearer)"\s*+:\s*+\{\s*+"[^"]*+"\s*+:\s*+("[^"]*+")""",
}

_IN_URL = (
    r"""://[^/\s:@"']*+:([^/\s@"']++)@""",
    r"""://(?=[\w-]{0,200}\d)([\w-]{20,}+)(?::x-oauth-basic|:)?@""",
    r"""://[^\s"'#]{1,200}?/(?:t|token|auth|priv)/(?=[\w-]{0,200}\d)([\w-]{16,}+)/(?!-/)""",
    r"""(?i)\?(?:[\w.=-]{1,100}&){0,10}[\w-]{0,20}(?:token|secret|password)=([^&#\s"']++)""",
)

_CREDENTIAL_WORDS = "password|passwd|passphrase|pass|pwd|pw|secret|token|key|credentials?|pat"
_ENDS_A_DESCRIPTION = (
    "url|uri|endpoint|host|port|domain|file|path|dir|name|id|ids|type|format|prefix|suffix|header|field|param"
    "|length|size|bits|limit|count|ttl|age|expiry|expires|expiration|lifetime|timeout|in|days|hours|minutes|seconds"
    "|ms|mode|method"
    "|algorithm|alg|version|enabled|required|policy|provider|store|storage|issuer|audience|arn|region|user|username|email"
)

_ENDS_A_CREDENTIAL = (
    r"(?:password|passwd|passphrase|(?:\b|db)pass|\bpwd?|secret|token|(?:api|access|secret|private|master) ?key)$"
)
_WORDS_OR_AMOUNT = r"[a-z]{1,15}(?:[_./:-][a-z]{1,15}\d?)*|\d{1,9}[a-z]{0,2}"
"""Under any other name, such as `SORT_KEY` or `TOKEN_DURATION`, such a value is an ordinary setting."""

_VARIABLE = r"\$[{(]|\$[A-Z_][A-Z0-9_]+\b|^\$\w+$|%\w+%|%\(|\{\{|#\{|\benv[.:(]|^__\w+__$|^@\w+@$"
_NOT_A_VALUE = (
    r"^[<\[{(].*[>\]})]$|^[\[{(|>#]+$|\.\.\.|\*\*\*"  # A placeholder in brackets, or the start of a table.
    r"|^(?:\.{0,2}|~)/[\w./-]+$|^[a-z+]+://|\.(?:pem|key|json|txt|p12)$"  # Where the secret is kept.
    r"|^(?:encrypted|vault|workspace|catalog|npm|file|link|github):|^ENC\[|^pk_(?:live|test)_"
    r"|^[~^<>=v]*\d+(?:\.[\dx*]+)+(?:$|[ ,+-])|^[~^<>=]+\d+$|^\d{1,5}$"  # A version or a count.
)
_PLACEHOLDER_SIGN = r"example|sample|dummy|placeholder|redacted|changeme|invalid|fake|your|(.)\1{5}|xxxx"
_PLAIN_WORDS = (
    "a|admin|an|api|app|auth|bar|basic|be|bearer|change|db|default|dev|development|disabled?|do|empty|enabled?|enter|false"
    "|fill|foo|go|goes|guest|here|in|insecure|insert|is|it|key|latest|local|localhost|me|mock|my|mysql|next|nil|no|none"
    "|not|null|oauth|off|on|only|or|pass|passwd|password|please|postgres|put|random|redis|replace|root|safe|secret"
    "|secure|set|some|string|super|test|testing|the|this|to|todo|tbd|token|true|undefined|unsafe|unset|use|user"
    "|username|value|very|with|x|yes"
)
# The longest word that fits is taken for good, so that a failed match costs one pass.
_ONLY_PLAIN_WORDS = rf"(?:{'|'.join(sorted(_PLAIN_WORDS.split('|'), key=len, reverse=True))}|[\W_])*+"


def passwords_in(path: str, text: str) -> Iterator[Secret]:
    """Nothing, unless the path is that of a credential file or of a file that the lockfile gate reads."""
    file_name, file_format = path.rpartition("/")[2].lower(), format_of(path)
    # Workflows and compose files are full of logins to throwaway databases.
    if not ((file_format and not file_format.has_references) or is_credential_file(path)):
        return
    for pattern in _IN_URL:
        yield from _literals("a password in a URL", re.finditer(pattern, text), 1)
    if file_name in _OTHER_SYNTAX:
        yield from _literals("a password or token", re.finditer(_OTHER_SYNTAX[file_name], text), 1)

    names_credential: Callable[[str], bool]
    if file_format is None:
        names_credential = _names_credential_in_environment
    elif file_format.is_manifest or file_name == "pyproject.toml":
        names_credential = _names_credential_in_manifest
    elif file_format.is_settings or file_name.endswith(".properties"):
        names_credential = _names_credential_in_settings
    else:
        return
    settings = (each for each in re.finditer(_SETTING % _VALUE, text) if names_credential(each["name"]))
    if file_format is None:
        settings = (each for each in settings if _can_be_credential(each))
    yield from _literals("a password or token", settings, "value")


def _can_be_credential(setting: re.Match[str]) -> bool:
    value = setting["value"].strip("\"'")
    is_prose = setting[0].rstrip().endswith(":") and setting.string.startswith(" ", setting.end("value"))
    if is_prose and value.isalpha():
        return False
    return bool(re.search(_ENDS_A_CREDENTIAL, _words(setting["name"])) or not re.fullmatch(_WORDS_OR_AMOUNT, value))


def _literals(name: str, matches: Iterator[re.Match[str]], group: int | str) -> Iterator[Secret]:
    for match in matches:
        value = match[group].strip("\"'")
        if _is_literal(value):
            yield Secret(name, match.start(group), value, is_password=True)


def _is_literal(value: str) -> bool:
    """Whether this is the credential itself: not a variable, a placeholder or a well-known default."""
    if re.search(_VARIABLE, value) or re.search(_NOT_A_VALUE, value) or re.search(_PLACEHOLDER_SIGN, value.lower()):
        return False
    return not re.fullmatch(_ONLY_PLAIN_WORDS, value.lower())


def _names_credential_in_environment(name: str) -> bool:
    words = _words(name)
    if re.search(rf"\b(?:public|publishable|site|anon)\b|\b(?:{_ENDS_A_DESCRIPTION})$", words):
        return False
    return re.search(rf"\b(?:{_CREDENTIAL_WORDS})\b|{_ENDS_A_CREDENTIAL}|\bauth(?:orization)?$", words) is not None


def _names_credential_in_settings(name: str) -> bool:
    is_npm_login = name == "_auth"
    return is_npm_login or re.search(r"\b(?:password|token|secret|auth ident|api key)$", _words(name)) is not None


def _names_credential_in_manifest(name: str) -> bool:
    """Most names in a manifest are those of packages and scripts, so only these count."""
    return name.removeprefix("publish-") in ("password", "token", "_password", "_auth", "_authToken")


def _words(name: str) -> str:
    return " ".join(words_in(name))
