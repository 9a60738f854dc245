"""Parses npm-style package specifiers and turns them into artifacts, for all the JavaScript formats."""

import re
from typing import Literal, NamedTuple

from forge_hooks.dependencies.hashes import Hash
from forge_hooks.dependencies.model import Artifact, Position
from forge_hooks.dependencies.sources import address_or_none, archived_commit, is_commit
from forge_hooks.util.addresses import FORGES, unquote

_SHORTHANDS = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_SHORTHANDS |= {"gist": "gist.github.com", "sourcehut": "git.sr.ht"}


class Spec(NamedTuple):
    """A parsed specifier: what follows a dependency's name, such as `^1.0`, `npm:other@1` or a URL."""

    kind: Literal["range", "alias", "path", "git", "url"]
    target: str
    """The range, the real name, the path or the address."""
    detail: str = ""
    """An alias's range, or a repository's revision."""

    @property
    def is_remote(self) -> bool:
        """Whether it names a git repository or a URL to fetch.

        A protocol from a plugin or a named registry does not count: what it resolves to is locked and checked there.
        """
        return self.kind == "git" or (self.kind == "url" and bool(re.search(r"(?i)^https?:|://", self.target)))


def split_name(text: str) -> tuple[str, str]:
    """Split `@scope/name@rest` into the name and the rest."""
    separator = text.find("@", 1)
    return (text, "") if separator < 0 else (text[:separator], text[separator + 1 :])


def without_name(text: str) -> str:
    """Strip the `name@` that npm 6 sometimes puts before a specifier, but not the user of `git@host.example:path`."""
    return re.sub(r"^(?:@[\w.-]+/)?[\w.-]+@(?![\w-]+\.[\w.-]+:)", "", text) if "@" in text else text


def parse_spec(text: str) -> Spec:
    """Parse a specifier as npm does. An unknown protocol gives a `url`, which the lockfile gate then refuses."""
    if text.startswith("https://") and text.endswith(".tgz") and "#" not in text:
        return Spec("url", text)
    if ":" not in text and "/" not in text and not text.startswith("."):
        return Spec("range", text)
    protocol, colon, rest = text.partition(":")
    protocol = protocol.lower() if colon else ""
    if protocol == "npm":
        name, version_range = split_name(rest)
        is_range = not version_range and re.match(r"[\^~<>=*]|v?\d+(?:$|[. ])|$", name)
        return Spec("range", rest) if is_range else Spec("alias", name, version_range)
    if protocol == "jsr" and rest.startswith("@"):
        name, version_range = split_name(rest)
        return Spec("alias", jsr_name(name), version_range)
    if protocol in ("catalog", "jsr"):
        return Spec("range", text)
    if protocol in ("file", "link", "portal", "workspace", "git+file"):
        return Spec("path", unquote(re.sub(r"^//(?=\.\.?(?:/|$))", "", rest)))
    if re.match(r"\.|~/|/|[A-Za-z]:[/\\]", text):
        return Spec("path", text)
    return _remote_spec(text, protocol)


def parse_dependency(name: str, text: str) -> Spec:
    """Parse a dependency's specifier. `jsr:RANGE` is an alias for the name that JSR's npm registry uses."""
    return parse_spec(f"jsr:{name}" if text.startswith("jsr:") and not text.startswith("jsr:@") else text)


def jsr_name(name: str) -> str:
    """Return a JSR package's name in JSR's npm registry: `@std/fs` becomes `@jsr/std__fs`."""
    return "@jsr/" + name.removeprefix("@").replace("/", "__")


def mentions_url_path(specifier: str, locked_url: str) -> bool:
    """Whether a specifier contains the locked URL's path. The host may be a mirror, and is checked separately."""
    address = address_or_none(locked_url)
    return address is not None and address.path in specifier


def _remote_spec(text: str, protocol: str) -> Spec:
    """Parse a git URL, a shorthand such as `owner/repo`, or a tarball's URL."""
    location, _, fragment = text.partition("#")
    revision = next(
        (word for word in re.split(r"&|::", re.sub("commit[=:]", "", fragment)) if is_commit(word)), fragment
    )
    if protocol in _SHORTHANDS:
        return Spec("git", f"https://{_SHORTHANDS[protocol]}/{location.partition(':')[2].lstrip('/')}", revision)
    if re.fullmatch(r"[^\s/:@]+/[^\s/:@]+", location):
        return Spec("git", f"https://github.com/{location}", revision)
    if ":" not in location:
        return Spec("path", text)
    address = address_or_none(location)
    is_repository = address and (
        address.scheme == "ssh"
        or address.path.endswith(".git")
        or (address.host in FORGES and len(address.segments) == 2)
    )
    if is_repository or protocol == "git" or protocol.startswith("git+") or fragment.startswith("commit="):
        return Spec("git", location, revision)
    return Spec("url", text)


def unlocked_artifact(name: str, spec: Spec, at: Position) -> Artifact:
    """Describe a URL that is requested but not locked. It has no hash or commit, so only its source is checked."""
    return Artifact(name, "", "git" if spec.kind == "git" else "archive", spec.target, at)


def artifact_from_spec(
    name: str, version: str, spec: Spec, at: Position, hashes: tuple[Hash, ...], hash_at: Position, *, is_declared: bool
) -> Artifact:
    """Build the artifact for a path, git or URL specifier.

    `is_declared` says that a manifest asks for this URL. Any other URL must be the registry's file for the package.
    """
    if spec.kind == "path":
        return Artifact(name, version, "path", spec.target, at)
    if spec.kind == "git":
        return Artifact(name, version, "git", spec.target, at, commit=spec.detail)
    if not is_declared:
        return Artifact(name, version, "download", spec.target, at, hashes, "error", hash_at)
    return Artifact(name, version, "archive", spec.target, at, hashes, "error", hash_at, spec.target)


def as_git_archive(spec: Spec) -> Spec:
    """Turn the URL of a forge's archive of one commit into a git specifier.

    Yarn and pnpm fetch git dependencies that way, and may record no hash for them.
    """
    commit = archived_commit(spec.target) if spec.kind == "url" and not spec.target.endswith(".tgz") else None
    return Spec("git", spec.target, commit) if commit else spec


def overridden_name(selector: str) -> str:
    """Return the package that an override's selector applies to: `b` in `a/b`, `**/b`, `a@1>b` and `b@<2`."""
    parts = re.split(r"(?<=[\w*])>(?=[@A-Za-z_])", selector)[-1].split("/")
    is_scoped = len(parts) > 1 and parts[-2].startswith("@")
    return split_name("/".join(parts[-2:]) if is_scoped else parts[-1])[0]
