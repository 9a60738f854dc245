"""Reads the images in a Dockerfile: `FROM`, `COPY --from`, `RUN --mount` and the `syntax` comment."""

import re
from collections.abc import Iterator
from itertools import pairwise

from forge_hooks.dependencies.model import Lockfile, UnreadableError
from forge_hooks.dependencies.references.images import add_image
from forge_hooks.dependencies.references.variables import expand

_DIRECTIVE = r"(?i)\s*+#\s*+(syntax|escape|check)\s*+=\s*+(.+)"
_WORD = r"""(?:\{\{[^{}]*+\}\}|\{%[^%]*+%\}|"(?:[^"\\]|\\.)*+"?|'[^']*+'?|\S)++"""
_MAX_STAGES = 1000
_HEREDOC = r"""\d*+<<(-?)["']?([^<"']++)["']?"""


def read(lock: Lockfile) -> None:
    lines = lock.text.split("\n")
    escape = "\\"
    for number, line in enumerate(lines, 1):
        if not (directive := re.fullmatch(_DIRECTIVE, line)):
            break
        if directive[1].lower() == "syntax":
            add_image(lock, directive[2].split()[0] if directive[2].strip() else "", number)
        elif directive[1].lower() == "escape":
            escape = "`" if directive[2].startswith("`") else "\\"
    instructions = list(_instructions(lines, escape))
    arguments: dict[str, str] = {}
    stages: set[str] = {"scratch"}
    # A copy can come from a later stage, and a base image only from an earlier one.
    all_stages = stages | {words[-1].lower() for verb, words, _ in instructions if verb == "FROM" and _has_name(words)}
    if len(all_stages) > _MAX_STAGES:
        raise UnreadableError(f"it has more than {_MAX_STAGES:,} stages")
    has_started = False
    for verb, words, number in instructions:
        operands = [word for word in words if not word.startswith("--")]
        if verb == "ARG" and not has_started:
            defaults = (word.partition("=") for word in words if "=" in word)
            arguments.update((name, expand(_unquoted(value), arguments)) for name, _, value in defaults)
        elif verb == "FROM" and (len(operands) == 1 or (len(operands) == 3 and _has_name(operands))):
            has_started = True
            # An empty default is there to be replaced.
            image = expand(_unquoted(operands[0]), arguments)
            if not image or image.startswith("/") or image.endswith(":"):
                image = expand(_unquoted(operands[0]), {name: value for name, value in arguments.items() if value})
            if not _is_stage(image, stages):
                add_image(lock, image, number)
            stages.update(name.lower() for name in operands[2:])
        elif verb in ("COPY", "RUN"):
            for source in _sources(words):
                if not (source.isdigit() or _is_stage(image := expand(source, arguments), all_stages)):
                    add_image(lock, image, number)


def _instructions(lines: list[str], escape: str) -> Iterator[tuple[str, list[str], int]]:
    """Each instruction's verb, words and first line. Continued lines are joined, and here-documents skipped."""
    parts: list[str] = []
    start = 0
    heredocs: list[tuple[str, str]] = []
    last_line_with = {line.lstrip("\t"): number for number, line in enumerate(lines, 1)}
    for number, line in enumerate([*lines, "\0"], 1):
        if heredocs:
            strips_tabs, end = heredocs[-1]
            if (line.lstrip("\t") if strips_tabs else line) == end:
                heredocs.pop()
            continue
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        start = start if parts else number
        line = line.rstrip(" \t\0")
        parts.append(line.removesuffix(escape))
        if line.endswith(escape):
            continue
        verb, *words = re.findall(_WORD, "".join(parts)) or [""]
        parts = []
        if verb.upper() == "ONBUILD" and words:
            verb, *words = words
        if verb.upper() in ("RUN", "COPY", "ADD"):
            # One that never ends is something else, such as a shift in the shell's arithmetic.
            heredocs = [each for each in _heredocs(words) if last_line_with.get(each[1], 0) > number][::-1]
        yield verb.upper(), words, start


def _heredocs(words: list[str]) -> Iterator[tuple[str, str]]:
    """Each one's `-`, if it strips tabs, and its last line."""
    for word, following in pairwise([*words, ""]):
        if match := re.fullmatch(_HEREDOC, word + following if word.endswith(("<<", "<<-")) else word):
            yield match[1], match[2]


def _has_name(words: list[str]) -> bool:
    return len(words) > 2 and words[-2].upper() == "AS"


def _is_stage(image: str, stages: set[str]) -> bool:
    """`FROM build-${TARGETARCH}` picks one of the stages whose names start that way."""
    start, variable, _ = image.lower().partition("$")
    return any(stage.startswith(start) for stage in stages) if variable and start else image.lower() in stages


def _sources(words: list[str]) -> Iterator[str]:
    for word in words:
        flag, _, value = _unquoted(word).partition("=")
        if not flag.startswith("--"):
            return
        if flag == "--from":
            yield value
        elif flag == "--mount":
            yield from (field[5:] for field in value.split(",") if field.lower().startswith("from="))


def _unquoted(word: str) -> str:
    return word if "{{" in word else re.sub("[\"']", "", word)
