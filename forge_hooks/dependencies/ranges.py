"""Each ecosystem's ranges of versions, such as `^1.2` or `>=1,<2`. A library is imported only when it is needed."""

import re
from collections.abc import Callable
from contextlib import suppress

Range = Callable[[str], bool]
"""Whether a version is in the range."""

_MAX_LENGTH = 1000
_SPACE_AFTER_OPERATOR = r"(?<=[<>=^~])\s*+v?(?=[\d*xX])|(?<![\w.+-])v(?=\d)"
_PINNED = {
    "npm": r"[=v]*+(\d+\.\d+\.\d+(?:-[\w.-]+)?)",
    "pypi": r"===?\s*+([^\s,*]+)",
    "cargo": r"=\s*+(\d+\.\d+\.\d+(?:-[\w.-]+)?)",
    "gem": r"=?\s*+(\d[\w.]*)",
    "composer": r"=*+v?(\d+\.\d+\.\d+(?:-\w+)?|dev-[^#\s]+)",
    "golang": r"(v\d+\.\d+\.\d+(?:[-+][\w.+-]+)?)",
}


def pinned_version(purl_type: str, constraint: str) -> str:
    """The one version that the constraint names. Empty for a range."""
    match = re.fullmatch(_PINNED[purl_type], constraint.strip())
    return match[1] if match else ""


def parse_range(purl_type: str, constraint: str) -> Range | None:
    """None if the text is no range, such as a tag. Python's and RubyGems' ranges include pre-releases."""
    if len(constraint) > _MAX_LENGTH:
        return None
    try:
        contains = _PARSERS[purl_type](constraint.strip())
    except (ValueError, AttributeError):  # univers derives its error for a bad requirement from the second.
        return None

    def contains_if_valid(version: str) -> bool:
        with suppress(ValueError):
            return contains(version)
        return False

    return contains_if_valid


def is_prerelease(purl_type: str, version: str) -> bool:
    if purl_type == "pypi":
        return re.search(r"(?i)\d[-_.]?(?:a|b|c|rc|pre|dev)", version.partition("+")[0]) is not None
    if purl_type == "composer":
        return re.search(r"(?i)dev|\d[-_.]?(?:a|b|rc)", version) is not None
    return re.search("[A-Za-z]" if purl_type == "gem" else r"^[^+]*-", version) is not None


def _npm(constraint: str) -> Range:
    from semantic_version import NpmSpec, Version

    plain = re.sub(_SPACE_AFTER_OPERATOR, "", constraint.replace("~>", "~"))
    spec = NpmSpec(" ".join(plain.split()) or "*")
    return lambda version: bool(spec.match(Version(version.removeprefix("v")).truncate("prerelease")))


def _cargo(constraint: str) -> Range:
    """As npm's, but a bare version has an implied caret."""
    return _npm(" ".join(re.sub(r"^(?=\d[^*]*$)", "^", part.strip()) for part in constraint.split(",")))


def _composer(constraint: str) -> Range:
    """As npm's, but `1.2` is a version, `~1.2` allows 1.9, and stability is not part of the range."""
    from semantic_version import Version

    plain = re.sub(_SPACE_AFTER_OPERATOR, "", re.sub(r"@\w+| as .*", "", constraint)).replace(",", " ")
    plain = re.sub(r"(?<=\d)-(?:alpha|beta|RC|rc)[\d.]*", "", re.sub(r"\|+", " || ", plain))
    excluded = set(re.findall(r"!=(\S+)", plain))
    plain = re.sub(r"~(\d+)\.(\d+)(?![.\d])", r">=\1.\2 \1.x", re.sub(r"!=\S+", "", plain))
    contains = _npm(re.sub(r"(?<![^\s])(\d+\.\d+)(?!\S)(?! - )", r"\1.0", plain) if " - " not in plain else plain)

    def contains_release(version: str) -> bool:
        release = str(Version.coerce(version.removeprefix("v")).truncate())
        return release not in excluded and contains(release)

    return contains_release


def _python(constraint: str) -> Range:
    from packaging.specifiers import SpecifierSet

    alternatives = [SpecifierSet(",".join(map(_from_poetry, one.split(",")))) for one in constraint.split("||")]
    return lambda version: any(one.contains(version, prereleases=True) for one in alternatives)


def _from_poetry(clause: str) -> str:
    """Poetry also has `^1.2`, `~1.2`, `*` and a bare version."""
    match = re.fullmatch(r"\s*+([\^~]?)\s*+((\d+(?:\.\d+)*)\S*)\s*+", clause)
    if not match:
        return clause.strip().removeprefix("*")
    operator, version, release = match.groups()
    numbers = release.split(".")
    first_nonzero = next((index for index, number in enumerate(numbers) if int(number)), len(numbers) - 1)
    fixed = numbers[: first_nonzero + 1] if operator == "^" else numbers[:2]
    return f">={version},=={'.'.join(fixed)}.*" if operator else f"=={version}"


def _rubygems(constraint: str) -> Range:
    from univers.gem import GemRequirement, GemVersion

    requirement = GemRequirement(*(part.strip() for part in (constraint or ">= 0").split(",")))
    return lambda version: bool(requirement.satisfied_by(GemVersion(version)))


_PARSERS: dict[str, Callable[[str], Range]] = {
    "npm": _npm,
    "pypi": _python,
    "cargo": _cargo,
    "gem": _rubygems,
    "composer": _composer,
    "golang": _npm,
}
