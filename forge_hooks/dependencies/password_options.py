"""Hides the passwords that only a command line's words give away: `-p` is one for mysql, and not for mkdir."""

import re

_LOGIN = r"""["']?[^\s:"']{0,99}:(?!//)"""
_NAMED = r"(?i:[\w.-]{0,99}(?:pass(?:word|wd|phrase)?|pwd|secret|token))"

# Each pattern starts at a word, and ends where the password starts.
_OF_ANY_PROGRAM = (
    rf"(?:-[uU] +|--(?:proxy-)?user[ =]+){_LOGIN}",
    rf"""(?:--(?!no-){_NAMED} +|{_NAMED}=)(?=["'](?![.~]+/))""",  # In quotes, it can be several words.
    r"(?:[\w./-]{0,99}/)?sshpass(?: +-P +\S+| +-v){0,2} +-v?p *",  # A later `-p` is ssh's port.
)
_BY_PROGRAM = {
    r"mysql\w*|mariadb[\w-]*|7z[arz]?|(?:un)?rar": r"-p(?=\S)",
    r"login|mongo(?:sh|dump|restore|export|import|stat|top|files)?|cqlsh|twine": r"-p[ =]*(?!\d+:\d+\s)",
    r"(?:redis|valkey|keydb)-(?:cli|benchmark)": r"-a +",
    r"sqlcmd|bcp|ipmitool|mosquitto_[ps]ub|(?:un)?zip": r"-P *",
    r"ldap(?:search|add|modify|delete|passwd|whoami)": r"-w *",
    r"keytool|jarsigner": r"-\w*pass +",
    r"smbclient|rpcclient": r"""(?:-U|--user)[ =]*["']?[^\s%]{0,99}%""",
    r"curl": rf"-[a-zA-Z#]{{0,9}}?[uU] *{_LOGIN}",
    r"https?|xh": rf"-a *{_LOGIN}",
}

_NESTED = r"""'[^'\n]*+'|(?<!\\)"(?:\\.|[^"\\\n])*+"|\$\([^()\n]*+\)|`[^`\n]*+`"""
_WORD_OR_END = rf"(?P<end>[;|&\n])|\\\n|(?:\\.|{_NESTED}|[^\s;|&])(?:\\.|{_NESTED}|(?!\\\n)[^\s;|&])*+"
_VARIABLE = r"\$[A-Z_][A-Z\d_]*|\$\{[\w:]+\}|%\w+%"


def hide_password_options(text: str) -> str:
    """A program counts anywhere in its command, since `sudo` or `docker exec` may come first."""
    options: dict[str, None] = {}
    password_at = -1

    def shown(word: re.Match[str]) -> str:
        nonlocal password_at
        if word["end"]:
            options.clear()
            return word[0]
        if password_at < word.start():
            option = re.compile("|".join((*_OF_ANY_PROGRAM, *options))).match(text, word.start())
            password_at = option.end() if option else -1
        if word.start() <= password_at < word.end():
            return text[word.start() : password_at] + _hidden(text[password_at : word.end()])
        name = re.split(r"[/\\(]", word[0].strip("\"'"))[-1].lower().removesuffix(".exe")
        options.update((f"[\"']?{each}", None) for program, each in _BY_PROGRAM.items() if re.fullmatch(program, name))
        return re.sub(_NESTED, _in_nested, word[0])

    return re.sub(_WORD_OR_END, shown, text)


def has_password_option(line: str) -> bool:
    """For a file's line, which may have the command in a string or as a list of words."""
    words = re.sub(r"""[\s"',\[\]]+""", " ", line)
    return hide_password_options(words) != words


def _in_nested(match: re.Match[str]) -> str:
    """What is in quotes may be a script, as for `sh -c`."""
    start = 2 if match[0].startswith("$") else 1
    return match[0][:start] + hide_password_options(match[0][start:-1]) + match[0][-1]


def _hidden(value: str) -> str:
    """A variable stays, and so does a command whose output is the password."""
    inner = value.strip("\"'")
    literal = inner if value.startswith("'") else re.split(r"\$\(|`", inner)[0]
    if not literal or re.fullmatch(_VARIABLE, inner):
        return re.sub(_NESTED, _in_nested, value)
    return value.replace(literal, "***", 1)
