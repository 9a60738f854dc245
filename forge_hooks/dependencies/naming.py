"""How the ecosystems spell package names, versions and file names.

Anyone can publish to a public registry, so a trusted host proves little unless the file is named for its package.
"""

import re
from collections.abc import Hashable

_DISTRIBUTION_SUFFIXES = (
    ".whl",
    ".tar.gz",
    ".zip",
    ".tar.bz2",
    ".tar.xz",
    ".tgz",
    ".tar",
    ".egg",
    ".exe",
    ".msi",
    ".rpm",
)
_MAX_VERSION_LENGTH = 100


def python_name(name: str) -> str:
    """The name in the normal form of PEP 503."""
    return re.sub(r"[-_.]+", "-", name).lower()


def python_release(version: str) -> Hashable:
    """Equal for all spellings of one version, such as `1.0` and `v1.0.0`. A local part makes another version."""
    from packaging.version import Version

    try:
        return Version(version)
    except ValueError:
        return version


def nuget_release(version: str) -> Hashable:
    """Equal for all spellings of one version, such as `1.0-RC` and `1.00.0.0-rc+build`."""
    numbers, _, label = version.strip().lower().partition("+")[0].partition("-")
    return ".".join(number.lstrip("0") for number in numbers.split(".")).rstrip("."), label


def split_host(name: str) -> tuple[str, str]:
    """As Docker does: the first segment is a host if it has a dot or a port, or is `localhost`."""
    first, slash, rest = name.partition("/")
    return (first, rest) if slash and ("." in first or ":" in first or first == "localhost") else ("", name)


def matches_go_patterns(module: str, patterns: str) -> bool:
    """Whether a glob in a list such as GOPRIVATE matches the module's path, or a folder above it."""
    from fnmatch import fnmatchcase

    parts = module.split("/")
    globs = (glob.replace("[^", "[!").split("/") for glob in go_patterns(patterns))
    return any(len(glob) <= len(parts) and all(map(fnmatchcase, parts, glob)) for glob in globs)


def go_patterns(listed: str) -> list[str]:
    return [glob.strip().rstrip("/") for glob in listed.split(",") if glob.strip()]


def plain_version(version: str) -> str:
    """An npm version without what the registry ignores: a leading `v` or `=`, and build metadata."""
    return version.partition("+")[0].lstrip("v=")


def is_npm_file_of(path: str, name: str, version: str) -> bool:
    """Whether the path can be this version's tarball, in any registry's layout. True if it names no package at all."""
    # GitLab's group registries have a `/-/` of their own.
    path = _percent_decoded(path).replace("/-/packages/npm/", "/")
    version = plain_version(version)
    folder, divider, file = path.partition("/-/")
    if divider:
        return _ends_with_name(folder, name) and _is_tarball_of(file, name, version)
    before, name_folder, after = path.partition(f"/{name}/")
    if name_folder and _ends_with_name(f"{before}/{name}", name):
        return not version or version in after.removesuffix(".tgz").split("/") or _is_tarball_of(after, name, version)
    if not re.search(r"[/-]\d+\.\d+\.\d", path):
        return True
    scope, _, base = name.rpartition("/")
    scopes = {part for part in path.split("/")[:-1] if part.startswith("@")}
    return scopes <= {scope} and base in path.rpartition("/")[2] and _is_tarball_of(path, name, version)


def _percent_decoded(text: str) -> str:
    if "%" not in text:
        return text
    from forge_hooks.util.addresses import unquote  # Every commit imports this module, and few need that one.

    return unquote(text)


def _ends_with_name(folder: str, name: str) -> bool:
    """Whether the folder is this package's. `/@other/alpha` also ends in `/alpha`, but is another package's."""
    rest = folder.removesuffix(f"/{name}")
    return rest != folder and not rest.rpartition("/")[2].startswith("@")


def _is_tarball_of(file: str, name: str, version: str) -> bool:
    stem = file.rpartition("/")[2].removesuffix(".tgz").removesuffix(".tar.gz").partition("+")[0]
    base = name.rpartition("/")[2]
    if stem == f"{base}-{version}":
        return True
    flat = name.replace("/", "-")
    spellings = ("", f"{base}-", f"{base}-v", f"{flat}-", f"{flat.lstrip('@')}-")
    return not version or any(stem == spelling + version for spelling in spellings)


def is_distribution(file: str) -> bool:
    """Whether the name is that of a wheel, a source distribution or an older kind of Python package."""
    return file.lower().endswith(_DISTRIBUTION_SUFFIXES)


def is_python_file_of(path: str, name: str, version: str) -> bool:
    """Whether the path can be this version's wheel or sdist. True if it is neither. `name` must be normalized."""
    file = _percent_decoded(path.rpartition("/")[2]).lower()
    stem = f"{name.replace('-', '_')}-{version}"
    if version and file.startswith(f"{stem}-") and file.endswith(".whl"):
        return True
    if version[:1].isdecimal() and file in (f"{stem}.tar.gz", f"{name}-{version}.tar.gz"):
        return True
    if not is_distribution(file):
        return True
    if file.endswith(".whl"):
        file = "-".join(file.split("-")[:2])
    start = re.match("[-_.]+".join(map(re.escape, name.split("-"))) + r"[-_](?=v?\d)", file)
    if start is None:
        return False
    rest = file[start.end() :]
    return not version or rest == f"{version}.tar.gz" or _leading_release(rest) == _leading_release(version)


def _leading_release(text: str) -> Hashable:
    """The longest version that the text starts with, without its local part. A platform or a suffix may follow it."""
    # Old wheels have `_` in place of `!` and `-`.
    public = re.sub(r"^(\d+)_", r"\1!", text[:_MAX_VERSION_LENGTH].partition("+")[0]).replace("_", "-")
    for word in reversed([*re.finditer(r"\d+|[a-zA-Z]+", public)]):
        release = python_release(public[: word.end()])
        if not isinstance(release, str):
            return release
    return text
