"""The little of YAML that Yarn writes, read without the cost of the full parser.

Nothing is refused here. Whatever is not plainly nested `key: value` lines is left to the full parser.
"""

import re

from forge_hooks.lockfiles.syntax.limits import MAX_CONTAINERS
from forge_hooks.lockfiles.syntax.mapping import Mapping

# Printable ASCII: in quotes all but `"` and `\`, and outside them all but `#` and `:`.
_QUOTED = r"[ !#-\[\]-~]"
_BARE = r'[!"$-9;-~]'
_KEY = rf'"({_QUOTED}{{0,999}}+)"|(\w{_BARE}{{0,999}}+)'
_VALUE = rf'"({_QUOTED}*+)"|([\w.^~(]{_BARE}*+(?: {_BARE}++)*+)'
_PAIR = re.compile(rf"((?:  ){{0,9}}+)(?:{_KEY}):(?: (?:{_VALUE}))?", re.ASCII)
_COMMENT = re.compile(r"#[ -~]*+")


def parse(text: str) -> Mapping | None:
    if text.count("\n") >= MAX_CONTAINERS:
        return None
    node = root = Mapping()
    opened = [root]
    indent = ""
    for number, line in enumerate(text.split("\n"), 1):
        if not (pair := _PAIR.fullmatch(line)):
            if line and not _COMMENT.fullmatch(line):
                return None
            continue
        spaces, quoted_key, key, quoted, value = pair.groups()
        if spaces != indent:
            if not node or len(spaces) > len(indent):
                return None
            del opened[len(spaces) // 2 + 1 :]
            node, indent = opened[-1], spaces
        if (key := key or quoted_key) in node or key == "<<":
            return None
        node.lines[key] = number
        if value or quoted is not None:
            node[key] = value or quoted
        else:
            opened.append(child := Mapping())
            node[key] = child
            node, indent = child, indent + "  "
    return root if node else None
