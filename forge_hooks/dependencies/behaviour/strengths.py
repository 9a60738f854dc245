"""Turns a setting's value into a number that is higher for more protection. 0 is off, and so is what cannot be read."""

import re
import time
from collections.abc import Callable

Strength = Callable[[object], float | None]
"""It gives None for a value that protects, but cannot be compared with others."""

SECOND, MINUTE, DAY = 1, 60, 86400
UNITS = {"ms": 0.001, "mo": 30 * DAY, "s": SECOND, "m": MINUTE, "h": 3600, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}
_MAX_LENGTH = 300
_NUMBER = r"\d{1,12}(?:\.\d{1,12})?"
_PART = rf"({_NUMBER}) ?(ms|mo|[smhdwy])[a-z]*+[ ,]*+"


def as_text(value: object) -> str:
    """A list or table is not spelled out, since YAML aliases can make a small one stand for gigabytes."""
    if isinstance(value, (list, dict)):
        return ("[...]" if isinstance(value, list) else "{...}") if value else str(value)
    return str(value).lower() if isinstance(value, bool) else str(value)[:_MAX_LENGTH]


def word(value: object) -> str:
    return as_text(value).strip().lower()


def ranked(*words: str) -> Strength:
    """For a choice, with the weakest first."""
    return lambda value: words.index(word(value)) if word(value) in words else 0


def if_true(value: object) -> float:
    return word(value) in ("true", "1")


def if_true_or_table(value: object) -> float:
    """For a switch that can also be given as a table of its options."""
    return isinstance(value, dict) or if_true(value)


def if_false(value: object) -> float:
    return word(value) in ("false", "0", "no", "")


def unless_false(value: object) -> float:
    return not if_false(value)


def age(unit: int) -> Strength:
    """For a minimum age, in seconds: a number of this unit, `3 days` or `P3D`. A past date has no fixed age."""

    def seconds(value: object) -> float | None:
        text = word(value)
        if re.fullmatch(_NUMBER, text):
            return float(text) * unit
        if re.match(r"\d{4}-\d\d-\d\d", text):
            return None if text[:10] <= time.strftime("%Y-%m-%d") else 0
        if text.startswith("p"):
            days, _, hours = text[1:].partition("t")
            text = days.replace("m", "mo") + hours
        parts = re.findall(_PART, text) if re.fullmatch(f"(?:{_PART})+(?:ago)?", text) else []
        return sum(float(number) * UNITS[name] for number, name in parts)

    return seconds


def listed(value: object) -> list[str]:
    """The packages in a list, among a table's keys, or in text with commas."""
    items = value if isinstance(value, (list, dict)) else value.split(",") if isinstance(value, str) else ()
    distinct = dict.fromkeys(item for item in items if isinstance(item, str))
    return list(filter(None, map(str.strip, distinct)))


def approved(value: object) -> list[str]:
    """Like `listed`, where a table gives each package a yes or a no, and `true` stands for all packages."""
    if not isinstance(value, dict):
        return ["*"] if if_true(value) else [] if if_false(value) else listed(value)
    answers = {name: each.get("built") if isinstance(each, dict) else each for name, each in value.items()}
    return [*(name for name, answer in answers.items() if if_true(answer)), *listed(value.get("allow", ()))]


def matches_every_package(pattern: str) -> bool:
    """True of `*`, `@*/*` and `npm:*`, and of `!name`, which stands for all the others."""
    name = re.sub(r"^(?:npm|jsr):", "", pattern)
    return name.startswith("!") or ("*" in name and not re.search(r"\w", re.split(r"(?<=\*)@", name)[0]))
