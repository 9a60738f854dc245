"""Recognises access tokens by the prefix and length that their issuers give them."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class TokenFormat(NamedTuple):
    name: str
    prefix: str
    """Plain text, so that most files need no regular expression."""
    rest: str
    """The pattern that follows the prefix. Its one group is the random part."""
    public_beside: tuple[str, ...] = ()
    """In a file with one of these texts, the token is meant to be published."""


class Token(NamedTuple):
    name: str
    start: int
    text: str


_BASE62 = "[A-Za-z0-9]"
_BASE64 = "[A-Za-z0-9_-]"
_SIGNED_URL = ("X-Amz-Credential=", "AWSAccessKeyId=")
_GOOGLE_CLIENT = ("firebase", "Firebase", "FIREBASE", "GOOGLE_APP_ID", "mobilesdk_app_id", "maps.google", "geo.API_KEY")

FORMATS = (
    TokenFormat("a GitHub token", "gh", rf"[pousr]_({_BASE62}{{36}}(?:{_BASE62}{{40}})?)"),
    TokenFormat("a GitHub token", "github_pat_", rf"{_BASE62}{{22}}_({_BASE62}{{59}})"),
    TokenFormat(
        "a GitLab token", "gl", rf"(?:pat|dt|rt|ptt|oas|agent)-({_BASE64}{{20,300}})(?:\.[0-9a-z]{{2,9}}){{0,2}}"
    ),
    TokenFormat("an npm token", "npm_", rf"({_BASE62}{{36}})"),
    TokenFormat("a PyPI token", "pypi-Ag", rf"({_BASE64}{{60,1000}})"),
    TokenFormat("a RubyGems key", "rubygems_", r"([0-9a-f]{48})"),
    TokenFormat("a crates.io token", "cio", rf"({_BASE62}{{32}})(?![+/=])"),
    TokenFormat("a NuGet key", "oy2", r"([a-z0-9]{43})"),
    TokenFormat("a Docker Hub token", "dckr_pat_", rf"({_BASE64}{{27}})"),
    TokenFormat("an AWS access key", "AKIA", r"([A-Z0-9]{16})(?![+/=])", _SIGNED_URL),
    TokenFormat("an AWS access key", "ASIA", r"([A-Z2-7]{16})(?![+/=])", _SIGNED_URL),
    TokenFormat("a Slack token", "xox", rf"[abeprs]-(?:[0-9]{{1,14}}-){{1,3}}({_BASE62}{{24,200}})"),
    TokenFormat("a Slack token", "xapp-", rf"[0-9]-[A-Z0-9]{{9,12}}-[0-9]{{10,14}}-({_BASE62}{{64}})"),
    TokenFormat("a Slack webhook", "hooks.slack.com/services/", rf"T\w{{8,12}}/B\w{{8,12}}/({_BASE62}{{24}})"),
    TokenFormat("a Stripe key", "sk_live_", rf"({_BASE62}{{24,247}})"),
    TokenFormat("a Stripe key", "rk_live_", rf"({_BASE62}{{24,247}})"),
    TokenFormat("an Anthropic key", "sk-ant-", rf"[a-z]{{3,5}}[0-9]{{2}}-({_BASE64}{{80,200}})"),
    TokenFormat("an OpenAI key", "sk-", rf"(?:proj|svcacct|admin)-({_BASE64}{{48,250}})"),
    TokenFormat("an OpenAI key", "sk-", rf"{_BASE62}{{20}}T3BlbkFJ({_BASE62}{{20}})"),
    TokenFormat("a Google API key", "AIza", rf"({_BASE64}{{35}})", _GOOGLE_CLIENT),
    TokenFormat("a Hugging Face token", "hf_", rf"({_BASE62}{{34}})"),
    TokenFormat("a private key", "AGE-SECRET-KEY-1", r"([A-Z0-9]{58})"),
)

_SHORTEST_TOKEN = 20
# A token stands alone, or follows an escape such as `\n` or `%3D`.
_INSIDE_WORD = r"(?<=[A-Za-z0-9+])(?<!\\[nrt])(?<!%[0-9A-F]{2})"
_SPELLED_OUT = (
    r"(?i:example|sample|dummy|placeholder|redacted|changeme|invalid|secret|abcdef|123456|deadbeef)"
    r"|fake|Fake|FAKE|test|Test|TEST|your|Your|YOUR|mock|xxxx|XXXX|(.)\1{5}"
)
# The random parts of the tokens that GitHub's manual shows.
_DOCUMENTED = ("16C7e42F292c6912E7710c838347Ae178B4a", "1B4a2e77838347a7E420ce178F2E7c6912E1")


def tokens_in(text: str) -> Iterator[Token]:
    """The tokens in the text, by issuer. Placeholders and documented examples are left out."""
    for token_format in FORMATS:
        if token_format.prefix not in text:
            continue
        pattern = f"{re.escape(token_format.prefix)}{token_format.rest}(?![A-Za-z0-9_])"
        matches = [match for match in re.finditer(pattern, text) if _is_token(match)]
        if matches and not any(sign in text for sign in token_format.public_beside):
            yield from (Token(token_format.name, match.start(), match[0]) for match in matches)


def hide_tokens(text: str) -> str:
    if len(text) < _SHORTEST_TOKEN:
        return text
    pieces, position = [], 0
    for token in sorted(tokens_in(text), key=lambda token: token.start):
        pieces.append(text[position : token.start])
        position = max(position, token.start + len(token.text))
    return "***".join([*pieces, text[position:]])


def _is_spelled_out(text: str) -> bool:
    """Whether a person typed this in place of a secret: it has a word such as `example`, or a row of one character."""
    return re.search(_SPELLED_OUT, text) is not None


def _is_token(match: re.Match[str]) -> bool:
    random_part = match[1]
    if re.compile(_INSIDE_WORD).match(match.string, match.start()):
        return False
    is_made_of_words = re.fullmatch(r"[a-z_-]+", random_part)
    return not (is_made_of_words or _is_spelled_out(random_part) or random_part.startswith(_DOCUMENTED))
