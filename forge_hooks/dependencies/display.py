"""Makes text from a lockfile fit to be shown."""

import re

from forge_hooks.dependencies.password_options import hide_password_options
from forge_hooks.util.addresses import hide_url_tokens, unquote
from forge_hooks.util.text import ARMOURED_KEY, redact

MAX_SHOWN_LENGTH = 400

# A malformed address may have any character in its password, so this hides more than `redact` does.
_MALFORMED_USER_INFO = r"""(?i)((?:https?|ssh|git|ftp):[/\\]*+)(?!git@|[\w.-]++(?::\d++)?/)[^"]*@"""
_SECRET_WORD = r"""
    token | secret | passw | passphrase | credential | cookie | authorization | bearer
    | (?: api | access | private ) key | (?<! [a-z] ) (?: pass | pwd | pat | key | auth ) (?! [a-z] )
"""
_NAMED_SECRET = rf"""(?xi)
    ( (?<! [\w.-] ) (?! --no- ) (?= [\w.-]*? (?: {_SECRET_WORD} ) )
      (?: (?: -- | _auth | bearer ) [\w.-]*+ \ (?! [-=] )  # An option.
        | [\w.-]++ (?: \\?["'] )? (?: \ =\  | = | :- | :\  | :(?! / ) )  # A variable, field or header.
      ) (?: \\?["'] )? (?: (?: bearer | basic | token ) \  )?+ )
    # The value is no path, variable or call. It ends where another command could start, so that none can be hidden.
    (?! [.~]+/ )
    (?: (?<= ' ) [^'\s]+ | (?! (?-i: \$[{{A-Z_] ) | [\w.]++\( | \\[n"] ) (?: (?! \$\( | \\" ) [^\s"';|&`] )+ )
"""
# After `@`, `#` or an algorithm's name, it is a commit or digest.
_RANDOM_TEXT = r"(?<![@#A-Za-z\d])(?<!sha256:)(?:(?=[A-Za-z]*\d)[A-Za-z\d]{20,}|[\da-f]{8}(?:-[\da-f]{4}){4}[\da-f]{8})"


def displayable(text: str) -> str:
    """The text, cut to a readable length and with its credentials hidden."""
    if len(text) > MAX_SHOWN_LENGTH:
        text = text[:MAX_SHOWN_LENGTH].rpartition(" ")[0] + " ..."
    if "%" in text and "%3a%2f" in text.lower():
        text = unquote(text)
    if ":" not in text and "=" not in text:
        return text
    return hide_url_tokens(redact(re.sub(_MALFORMED_USER_INFO, r"\1***@", text.replace("\\/", "/"))))


def displayable_command(command: str) -> str:
    """On one line, so that padding cannot push its end out of sight."""
    text = "\n".join(" ".join(words) for line in command.splitlines() if (words := line.split()))
    text = hide_password_options(re.sub(ARMOURED_KEY, "***", text[: 10 * MAX_SHOWN_LENGTH]))
    redacted = redact(text.replace("\n", " \\n "))
    masked = re.sub(_RANDOM_TEXT, "***", re.sub(_NAMED_SECRET, r"\1***", redacted))
    # Word by word, since all from an address to a later `@` would be taken for a login.
    shown = " ".join(displayable(word[:MAX_SHOWN_LENGTH]) for word in masked.split())
    return shown if len(shown) <= MAX_SHOWN_LENGTH else f"{shown[:MAX_SHOWN_LENGTH]} ..."
