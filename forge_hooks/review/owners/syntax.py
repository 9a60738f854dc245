"""Parses the lines of a CODEOWNERS file. Each host has its own syntax."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple


class Host(StrEnum):
    GITHUB = "GitHub"
    GITLAB = "GitLab"
    GITEA = "Gitea"


class Entry(NamedTuple):
    """A line that gives a pattern its owners."""

    line: int
    pattern: str
    owners: tuple[str, ...]
    is_negated: bool = False
    section: str = ""
    """The GitLab section's name, in lower case."""
    approvals: int = 1
    """How many owners must approve; 0 in an optional section."""


class Problem(NamedTuple):
    """What is wrong with a line, or with the whole file, as the end of a sentence."""

    line: int | None
    text: str


Line = tuple[int, str]

_HOST_BY_FOLDER = {".github": Host.GITHUB, ".gitlab": Host.GITLAB, ".gitea": Host.GITEA, ".forgejo": Host.GITEA}
_PATTERN = re.compile(r"(?:\\.?|[^\s\\])+")
_OWNER = re.compile(r"@@?[\w.-]+(?:/[\w.-]+)*|[^\s@]+@[^\s@]+")
_SECTION = re.compile(r"(?P<optional>\^)?\[(?P<name>[^\]]+)\](?:\[(?P<count>[^\]]*)\])?(?P<owners>\s.*)?")
_GITEA_WORD = re.compile(r"(?:\\.|[^\s\\#])+|#.*")
_GITEA_SECTION = re.compile(r"\[[^\]]+\](?P<owners>\s.*)?")
_EXCLUSION_OR_ROLE = re.compile(r"![^@]*$|[^#]*\s@@")
_LIKE_A_REGEX = re.compile(r"(?:^!?|/)\.[*+]|\\\\\.|\[\^|\|")
_LIKE_A_GLOB = re.compile(r"(?:^!?|/)\*|/$|^/[^.]*$")
_HIDDEN_FILES = (".*", "/.*")
"""Common as globs, though they look like regular expressions."""

_UNSUPPORTED_IN_GLOBS = {
    r"^['\"“]": "quotes are not special in a pattern; escape a space as `\\ `",
    r"\\\\\.|\*\\\.|\|": "only Gitea takes regular expressions, in .gitea/CODEOWNERS",
    r"\\(?:[^\W_]|$)": "a backslash does not separate folders; write `/`",
    r"(?:^|/)\.\.?/|//": "a path in git has no `./`, `../` or `//`",
    r"\{[^{},]*,[^{}]*\}": "braces do not list alternatives; write a line for each",
}
_UNSUPPORTED_ON_GITHUB = {
    r"^\^?\[[^\]]*(?:\](?:\[\d*\])?)?$": "only GitLab has sections, in .gitlab/CODEOWNERS",
    r"^!": "GitHub has no `!`; a later line with no owners leaves a path unowned",
    r"^\\#": "GitHub cannot escape a leading `#`",
    r"^/$": "`/` matches no file on GitHub; write `*`",
}


def meaningful_lines(text: str) -> list[Line]:
    """The numbered lines, without comment lines, blank lines and outer white space."""
    lines = enumerate(map(str.strip, re.split(r"\r\n|\r|\n", text)), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


def hosts_of(path: str, lines: Sequence[Line]) -> list[Host]:
    """The hosts whose syntax the file may have, the likeliest first. All three read the root and docs/."""
    if host := _HOST_BY_FOLDER.get(path.partition("/")[0]):
        return [host]
    if any(_SECTION.fullmatch(line) for _, line in lines):
        hosts = [Host.GITLAB]
    elif any(_EXCLUSION_OR_ROLE.match(line) for _, line in lines):
        hosts = [Host.GITLAB, Host.GITHUB]
    else:
        hosts = [Host.GITHUB]
    patterns = [_split(line)[0] for _, line in lines]
    globs = sum(bool(_LIKE_A_GLOB.search(pattern)) for pattern in patterns)
    regexes = [pattern for pattern in patterns if _LIKE_A_REGEX.search(pattern)]
    if regexes in ([], ["/.*"]) or (globs and all(pattern in _HIDDEN_FILES for pattern in regexes)):
        return hosts
    return [Host.GITEA, *hosts] if len(regexes) > globs else [*hosts, Host.GITEA]


def parse(host: Host, lines: Sequence[Line]) -> Iterator[Entry | Problem]:
    """The entries and the problems. A line gives both if only one of its owners is malformed."""
    unreadable = {number for number, line in lines if re.search("[\0\ufffd]", line.partition(" #")[0])}
    yield from (Problem(number, "is skipped: it is not UTF-8 text") for number in unreadable)
    parser = {Host.GITHUB: _github, Host.GITLAB: _gitlab, Host.GITEA: _gitea}[host]
    yield from parser([(number, line) for number, line in lines if number not in unreadable])


def _github(lines: Sequence[Line]) -> Iterator[Entry | Problem]:
    for number, line in lines:
        pattern, rest = _split(line)
        if why := _why_unsupported(pattern, _UNSUPPORTED_ON_GITHUB | _UNSUPPORTED_IN_GLOBS):
            yield Problem(number, f"is skipped: {why}")
            continue
        if (escaped := re.sub(r"(?<!\\)\[", r"\\[", pattern)) != pattern:
            yield Problem(number, "has brackets, which match only themselves, as GitHub has no ranges; write `\\[`")
        owners = _words(rest.partition("#")[0])
        yield from _malformed_owners(number, owners)
        yield Entry(number, escaped, owners)


def _gitlab(lines: Sequence[Line]) -> Iterator[Entry | Problem]:
    defaults = Entry(0, "", ())
    for number, line in lines:
        if heading := _SECTION.fullmatch(line):
            count = (heading["count"] or "1").strip()
            if not re.fullmatch(r"[0-9]{1,9}", count):
                yield Problem(number, f"asks for `{count}` approvals, which is not a number and counts as 1")
                count = "1"
            approvals = 0 if heading["optional"] else max(int(count), 1)
            owners = _gitlab_owners(heading["owners"] or "")
            yield from _malformed_owners(number, owners)
            defaults = Entry(number, "", owners, section=heading["name"].casefold(), approvals=approvals)
        elif line.startswith(("[", "^[")):
            yield Problem(number, "is skipped: it starts with `[`, and is not a heading such as `[Name][2] @owner`")
        else:
            yield from _gitlab_entry(number, line, defaults)


def _gitlab_entry(number: int, line: str, defaults: Entry) -> Iterator[Entry | Problem]:
    written, rest = _split(line)
    pattern, owners = written.removeprefix("!"), _gitlab_owners(rest)
    if why := _why_unsupported(pattern, _UNSUPPORTED_IN_GLOBS):
        yield Problem(number, f"is skipped: {why}")
    elif pattern != written:
        yield defaults._replace(line=number, pattern=pattern, owners=(), is_negated=True)
    else:
        yield from _malformed_owners(number, owners)
        yield defaults._replace(line=number, pattern=pattern, owners=owners or defaults.owners)


def _gitlab_owners(text: str) -> tuple[str, ...]:
    """GitLab has no comments at the end of a line: it takes every owner that it finds there."""
    listed, _, comment = text.partition("#")
    return (*_words(listed), *filter(_OWNER.fullmatch, _words(comment)))


def _gitea(lines: Sequence[Line]) -> Iterator[Entry | Problem]:
    section_owners: tuple[str, ...] = ()
    for number, line in lines:
        if heading := _GITEA_SECTION.fullmatch(line):
            section_owners = _gitea_owners(_gitea_words(heading["owners"] or ""))
            yield from _malformed_owners(number, section_owners)
            continue
        pattern, *words = _gitea_words(line) or [""]
        owners = _gitea_owners(words)
        yield from _malformed_owners(number, owners)
        if owners := owners or section_owners:
            yield Entry(number, pattern.removeprefix("!").removeprefix("/"), owners, pattern.startswith("!"))
        else:
            yield Problem(number, "is skipped: Gitea needs an owner on every line")


def _gitea_words(text: str) -> list[str]:
    """Gitea takes one level of backslashes off before it reads the expression, so a literal dot needs two."""
    return [re.sub(r"\\(.)", r"\1", word) for word in _GITEA_WORD.findall(text) if not word.startswith("#")]


def _gitea_owners(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word if "@" in word else f"@{word}" for word in _words(" ".join(words)))


def _split(line: str) -> tuple[str, str]:
    """The pattern, which ends at the first white space that is not escaped, and the rest of the line."""
    pattern = _PATTERN.match(line)
    assert pattern is not None
    return pattern[0], line[pattern.end() :]


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())


def _why_unsupported(pattern: str, reasons: dict[str, str]) -> str | None:
    return next((reason for form, reason in reasons.items() if re.search(form, pattern)), None)


def _malformed_owners(number: int, owners: Sequence[str]) -> Iterator[Problem]:
    """Such a word stays as an owner whom nobody matches, so that a typing error leaves no path unowned."""
    if word := next((owner for owner in owners if not _OWNER.fullmatch(owner)), None):
        yield Problem(number, f"has the owner `{word}`, which is neither a handle such as @name nor an email address")
