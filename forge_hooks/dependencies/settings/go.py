"""Reads go.mod and go.work: the required modules, and `replace` and `use`, which swap a module for other code."""

import json
import re
from collections.abc import Iterator

from forge_hooks.dependencies.manifests.common import add_requirement
from forge_hooks.dependencies.model import Artifact, Lockfile, UnreadableError

_TOKEN = re.compile(r'//.*|"(?:[^"\\]++|\\.)*+"?|`[^`]*+`?|[()]|(?:[^\s()"`/]|/(?!/))++')


def read(lock: Lockfile) -> None:
    directives = list(_directives(lock.text))
    replaced = {words[0] for verb, words, _ in directives if verb == "replace" and words}
    for verb, words, number in directives:
        if verb == "module" and words:
            lock.own_name = words[0]
        elif verb == "require" and len(words) == 2 and words[0] not in replaced:
            add_requirement(lock, words[0], words[1], number, constraint=words[1])
        elif verb == "use":
            lock.artifacts += [Artifact("", "", "path", word, number) for word in words]
        elif verb == "replace":
            if "=>" not in words[1:-1]:
                raise UnreadableError("a replace directive has no => and target", number)
            module, target = words[0], words[words.index("=>", 1) + 1]
            if words[-2] == "=>":
                lock.artifacts.append(Artifact(module, "", "path", target, number))
            elif _without_major(target) != _without_major(module):
                lock.artifacts.append(Artifact(module, "", "git", "https://" + re.sub(r"/v\d+$", "", target), number))


def _without_major(module: str) -> str:
    """Strip the major version from a module path: `/v2`, or `.v2` on gopkg.in."""
    return re.sub(r"\.v\d+$" if module.startswith("gopkg.in/") else r"/v\d+$", "", module)


def _directives(text: str) -> Iterator[tuple[str, list[str], int]]:
    """Yield each directive's verb, arguments and line number. A line in a `verb ( ... )` block gets that verb."""
    block = ""
    for number, line in enumerate(text.split("\n"), 1):
        words = [_unquoted(word, number) for word in _TOKEN.findall(line) if not word.startswith("//")]
        if not words or words[1:] == ["(", ")"]:
            continue
        if block and words == [")"]:
            block = ""
        elif block:
            yield block, words, number
        elif words[1:] == ["("]:
            block = words[0]
        else:
            yield words[0], words[1:], number


def _unquoted(word: str, number: int) -> str:
    try:
        return str(json.loads(word)) if word[0] == '"' else word.strip("`")
    except ValueError:
        raise UnreadableError("a quoted string cannot be read", number) from None
