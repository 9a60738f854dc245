"""Builds the artifact of a container image, from its name or from the arguments of `docker run`."""

import re

from forge_hooks.codes.lockfiles import SOURCE_MALFORMED
from forge_hooks.dependencies.hashes import MALFORMED, from_labelled
from forge_hooks.dependencies.model import Artifact, Lockfile, Pinning, Position
from forge_hooks.dependencies.naming import split_host
from forge_hooks.dependencies.references.common import masked

_MOVING_TAG = r"(?:latest|main|master|develop|dev|edge|nightly|next|canary)(?:-\D*)?"
_IMAGE = r"((?:[\w.-]++(?::\d++)?/)?[\w./-]++)(?::([\w.$-]++))?(?:@([\w:$]++))?"
_DOCKER_FLAGS = (
    r"--(?:rm|init|interactive|tty|detach|privileged|read-only|publish-all|quiet|no-healthcheck|oom-kill-disable"
    r"|sig-proxy|use-api-socket|disable-content-trust|replace)"
)
_DOCKER_HUB = ("", "docker.io", "index.docker.io", "registry-1.docker.io", "registry.hub.docker.com")


def add_image(lock: Lockfile, written: str, at: Position) -> None:
    """Record `[host/]path[:tag][@digest]`. One on this machine is not fetched from anywhere."""
    text = masked(lock, written, at)
    literal, variable, _ = text.partition("$")
    if variable and not re.search(r"[:@][^/]*$", literal):
        return
    if not (match := re.fullmatch(_IMAGE, text, re.ASCII)):
        if not variable:
            advice = "write it as HOST/PATH:TAG"
            lock.report(
                SOURCE_MALFORMED, f"{text} is not the name of an image", at, advice, address=text, severity="warning"
            )
        return
    name, tag, digest = match.groups("")
    hashes = tuple(each for each in from_labelled(digest) if each != MALFORMED)
    pinning: Pinning = "version" if tag and not re.fullmatch(_MOVING_TAG, tag) else "moving"
    pinning = "pinned" if hashes else "variable" if variable else pinning
    host, path = split_host(name)
    if host.partition(":")[0] in ("localhost", "127.0.0.1"):
        return
    if host.lower() in _DOCKER_HUB:
        host, name = "docker.io", path.removeprefix("library/")
        path = name if "/" in name else f"library/{name}"
    image = Artifact(name, "" if "$" in tag else tag, "image", f"https://{host}/{path}", at, hashes or None)
    lock.artifacts.append(image._replace(pinning=pinning, purl_type="image", in_manifest=True))


def add_container(lock: Lockfile, arguments: list[str], at: Position) -> None:
    """Record the image among the arguments of `docker run`. Nearly all of its options take a value."""
    words = iter(arguments)
    for word in words:
        if not word.startswith("-"):
            add_image(lock, word, at)
            return
        if re.fullmatch(r"--[\w-]++|-[ditPq]*+[a-zA-Z]", word) and not re.fullmatch(_DOCKER_FLAGS, word):
            next(words, None)
