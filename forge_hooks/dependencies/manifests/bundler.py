"""Reads the sources that a Gemfile names. It is Ruby, so only those that are written as literals can be seen."""

import re
from itertools import pairwise, takewhile

from forge_hooks.codes.lockfiles import LOCKFILE_UNSUPPORTED
from forge_hooks.dependencies.ecosystems import format_of
from forge_hooks.dependencies.manifests.common import add_requirement, add_source
from forge_hooks.dependencies.model import Kind, Lockfile, UnreadableError
from forge_hooks.dependencies.sources import address_or_none
from forge_hooks.dependencies.syntax import ruby
from forge_hooks.dependencies.syntax.ruby import VARIABLE, Token
from forge_hooks.util.addresses import FORGES

_KINDS: dict[str, Kind] = {"source": "index", "git": "git", "path": "path"}
_GIT_SOURCES = {
    "github": f"https://github.com/{VARIABLE}.git",
    "gitlab": f"https://gitlab.com/{VARIABLE}.git",
    "bitbucket": f"https://bitbucket.org/{VARIABLE}.git",
    "gist": f"https://gist.github.com/{VARIABLE}.git",
}
_CALLS_WITH_OPTIONS = ("gem", "plugin", "gemspec")
_CALLS = (*_KINDS, *_CALLS_WITH_OPTIONS, "github", "git_source")
_SENDS = ("send", "public_send", "__send__")
_REFER_TO_METHODS = (*_SENDS, "method", "public_method", "alias", "alias_method")
_EVALUATES = ("eval", "instance_eval")
_WORDS_AFTER_ARGUMENTS = ("do", "if", "unless")
_OPENS_BLOCK = ("if", "unless", "case", "begin", "while", "until", "def", "class", "module")
_REMOTE = r"\w++://|[\w.-]++@[\w.-]++:"
_MAX_LENGTH = 1 << 20


def read(lock: Lockfile) -> None:
    if len(lock.text) > _MAX_LENGTH:
        raise UnreadableError(f"it is larger than {_MAX_LENGTH >> 20} MiB")
    gemfile = _Gemfile(lock)
    for statement in ruby.statements(lock.text):
        gemfile.read_statement(statement)
    gemfile.record_requirements()


class _Gemfile:
    """Remembers the open blocks and the shorthands that `git_source` defines, for the statements that follow."""

    def __init__(self, lock: Lockfile) -> None:
        self._lock = lock
        self._git_sources = dict(_GIT_SOURCES)
        self._being_defined: str | None = None
        self._blocks: list[str | None] = []
        """Each open block's registry: "" if it is another kind of source, and None if it sets no source."""
        self._default_registry = ""
        self._gems: list[tuple[Token, str | None, str]] = []

    def read_statement(self, tokens: list[Token]) -> None:
        tokens = _with_direct_calls(tokens)
        self._read_indirect_code(tokens)
        starts = [index for index, pair in enumerate(pairwise(tokens)) if _starts_call(*pair)]
        before_calls = tokens[: starts[0]] if starts else tokens
        self._read_git_source_body(before_calls)
        for key, value in pairwise(before_calls):
            # Options may be kept in a variable, for a later `gem`.
            if key[:2] in (("key", "git"), ("key", "github")) and value.kind == "string":
                self._read_source("", key.text, [value])
        calls = {start: tokens[start + 1 : end] for start, end in pairwise([*starts, len(tokens)])}
        for start, arguments in calls.items():
            self._read_call(tokens[start].text, arguments)
        self._follow_blocks(tokens, calls)

    def _read_indirect_code(self, tokens: list[Token]) -> None:
        """Warn of code that can set a source in a way that is not read."""
        for call, argument in pairwise(token for token in tokens if token[:2] != ("other", "(")):
            method = call.text.removeprefix(".") if call.kind == "word" else ""
            is_literal = argument.kind in ("string", "symbol")
            if method in _REFER_TO_METHODS:
                is_hidden = argument.text in _CALLS or not (is_literal or method == "method")
            elif method == "eval_gemfile":
                is_hidden = not format_of(argument.text) and self._lock.sibling(argument.text) is not None
            else:
                is_hidden = method in _EVALUATES and is_literal and bool(re.search(_REMOTE, argument.text))
            if is_hidden:
                text, fix = f"a source that `{method}` sets is not checked", "write its calls out in this file"
                self._lock.report(LOCKFILE_UNSUPPORTED, text, call.line, fix, "", argument.text, "warning")

    def record_requirements(self) -> None:
        for name, own_registry, constraint in self._gems:
            if registry := self._default_registry if own_registry is None else own_registry:
                add_requirement(self._lock, name.text, "", name.line, registry, constraint)

    def _follow_blocks(self, tokens: list[Token], calls: dict[int, list[Token]]) -> None:
        """Note each gem with the registry that serves it."""
        source: str | None = None
        for index, token in enumerate(tokens):
            mark = token.text if token.kind in ("word", "other") else ""
            if index in calls and mark == "gem":
                self._note_gem([each for each in calls[index] if each[:2] != ("other", "(")])
            elif index in calls and (mark in _KINDS or mark == "github"):
                source = _literal_registry(calls[index]) if mark == "source" else ""
            elif mark in ("do", "{") or (index == 0 and mark in _OPENS_BLOCK):
                self._blocks.append(source)
                source = None
            elif mark in ("end", "}") and self._blocks:
                self._blocks.pop()
        self._default_registry = source or self._default_registry

    def _note_gem(self, arguments: list[Token]) -> None:
        if not arguments or arguments[0].kind != "string":
            return
        registry = next((source for source in reversed(self._blocks) if source is not None), None)
        for index, (previous, token) in enumerate(pairwise(arguments), 1):
            if _ends_arguments(token):
                break
            if token[:2] == ("key", "source"):
                registry = _literal_registry(arguments[index + 1 :])
            elif token.kind == "key" and (token.text in _KINDS or token.text in self._git_sources):
                return
            elif token.kind == "word" and previous.kind == "other" and previous.text in ",*":
                return  # A variable may hold options such as `path`.
        positional = takewhile(lambda token: token.kind != "key" and not _ends_arguments(token), arguments[1:])
        constraint = ", ".join(token.text for token in positional if token.kind == "string")
        self._gems.append((arguments[0], registry, constraint))

    def _read_call(self, method: str, rest: list[Token]) -> None:
        arguments = rest[1:] if rest and rest[0][:2] == ("other", "(") else rest
        if not arguments:
            return
        if method == "git_source":
            self._being_defined = arguments[0].text
            self._read_git_source_body(arguments)
        elif method in _CALLS_WITH_OPTIONS:
            self._being_defined = None
            name = arguments[0].text if arguments[0].kind == "string" and VARIABLE not in arguments[0].text else ""
            keys = [index for index, token in enumerate(arguments) if token.kind == "key"]
            for start, end in pairwise([*keys, len(arguments)]):
                self._read_source(name, arguments[start].text, arguments[start + 1 : end])
        else:
            self._read_source("", method, arguments)

    def _read_git_source_body(self, tokens: list[Token]) -> None:
        if self._being_defined and (urls := list(filter(_is_remote, tokens))):
            self._git_sources[self._being_defined] = urls[0].text
            self._being_defined = None

    def _read_source(self, name: str, option: str, tokens: list[Token]) -> None:
        """`tokens` start with the value of an option or call such as `git`."""
        value = list(takewhile(lambda token: token.kind != "key" and not _ends_arguments(token), tokens))
        if not value or (option not in _KINDS and option not in self._git_sources):
            return
        # Any address in an expression may be the one in use, as in `ENV["SOURCE"] || "https://gems.example"`.
        literals = [token for token in value if _is_remote(token) or (token is value[0] and token.kind == "string")]
        is_joined = any(_extends_string(*pair) for pair in pairwise(value))
        locations = [self._location(option, token.text + (VARIABLE if is_joined else "")) for token in literals]
        known = list(filter(None, map(_known_part, locations)))
        for location in known:
            add_source(self._lock, name, _KINDS.get(option, "git"), location, value[0].line)
        if not known and option != "path" and value[0].kind != "symbol" and value[0].text not in ("nil", "false"):
            self._warn_of_computed_source(name, option, value)

    def _location(self, option: str, text: str) -> str:
        if option in _KINDS or re.match(_REMOTE, text) or text.startswith(VARIABLE):
            return text
        is_repeated = "/" not in text and option in ("github", "gitlab", "bitbucket")
        before, variable, after = self._git_sources[option].rpartition(VARIABLE)
        return f"{before}{f'{text}/{text}' if is_repeated else text}{after}" if variable else after

    def _warn_of_computed_source(self, name: str, option: str, value: list[Token]) -> None:
        text = f"has a `{option}` that Ruby code works out, so it is not checked"
        expression = " ".join(token.text for token in value)
        fix = "write the address as a plain string, or commit the lockfile that records it"
        self._lock.report(LOCKFILE_UNSUPPORTED, text, value[0].line, fix, name, expression, "warning")


def _with_direct_calls(tokens: list[Token]) -> list[Token]:
    """Rewrite `send(:source, ...)` as `source(...)`."""
    direct: list[Token] = []
    for token in tokens:
        if token[:2] == ("other", ",") and len(direct) > 1 and direct[-1].text in _CALLS:
            start = -3 if len(direct) > 2 and direct[-2][:2] == ("other", "(") else -2
            if direct[start].text.removeprefix(".") in _SENDS and direct[-1].kind in ("symbol", "string"):
                direct[start:] = [direct[-1]._replace(kind="word"), token._replace(text="(")]
                continue
        direct.append(token)
    return direct


def _literal_registry(tokens: list[Token]) -> str:
    """The address that the arguments start with. Empty if code works it out."""
    first = next((token for token in tokens if token[:2] != ("other", "(")), None)
    return first.text if first and _is_remote(first) and VARIABLE not in first.text else ""


def _known_part(location: str) -> str | None:
    """The address up to the folder that code works out. None if that leaves no host, or on a forge no owner."""
    parts = re.fullmatch(r"(\w++://[^/]*+|[^/:]*+:)(.*)", location)
    server, path = parts.groups() if parts else (location, "")
    if VARIABLE in server.rpartition("@")[2]:
        return None
    if VARIABLE not in path:
        return location
    known = server + path.partition(VARIABLE)[0].rpartition("/")[0]
    address = address_or_none(known)
    return known if address and (address.segments or address.host not in FORGES) else None


def _starts_call(token: Token, following: Token) -> bool:
    """A variable of the same name is followed by an operator, a comma or nothing."""
    has_arguments = following.kind != "other" or following.text in "(*%"
    return token.kind == "word" and token.text in _CALLS and has_arguments


def _extends_string(token: Token, following: Token) -> bool:
    """Whether code adds to a string here. Ruby also joins two literals that stand side by side."""
    is_operator = following.kind == "other" and following.text in "+%<"
    return is_operator or token.kind == following.kind == "string"


def _ends_arguments(token: Token) -> bool:
    return token.kind == "word" and token.text in _WORDS_AFTER_ARGUMENTS


def _is_remote(token: Token) -> bool:
    return token.kind == "string" and re.match(_REMOTE, token.text) is not None
