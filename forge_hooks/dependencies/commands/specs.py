"""Reads the packages that a command names, in each ecosystem's spelling."""

import re
from collections.abc import Callable, Iterator

from forge_hooks.dependencies.commands.model import InstallCommand
from forge_hooks.dependencies.commands.table import PACKAGE_MANAGERS, PackageManager
from forge_hooks.dependencies.formats import node
from forge_hooks.dependencies.model import Artifact
from forge_hooks.dependencies.naming import matches_go_patterns, python_name
from forge_hooks.dependencies.reading import read_lockfile
from forge_hooks.dependencies.sources import location_artifact
from forge_hooks.util.snapshot import MemorySnapshot

_ARCHIVES = (".tgz", ".tar", ".tar.gz", ".whl", ".zip", ".gem")


def package_words(command: InstallCommand) -> list[str]:
    manager = PACKAGE_MANAGERS[command.program]
    return [*_operands(command, manager), *command.values(*manager.package_options.split())]


def packages_in(command: InstallCommand, words: list[str]) -> list[Artifact]:
    """A local folder or file is a `path`."""
    return list(_READERS[PACKAGE_MANAGERS[command.program].manifest](command, words))


def _operands(command: InstallCommand, manager: PackageManager) -> list[str]:
    providers, first = command.values(*manager.provider_options.split()), list(command.operands[:1])
    if command.mode in ("run", "fetch-and-run"):
        never_fetches = command.has("--no", "--no-install", "--no-yes") or ("--yes", "false") in command.options
        return [] if never_fetches else providers or first
    if command.mode == "create":
        if command.program == "composer":
            return [*first, *command.operands[2:3]]
        return [*map(_initializer, first)]
    return [*command.operands] if command.mode in ("add", "install", "update") else []


def _initializer(word: str) -> str:
    """`npm create vite` runs create-vite, `@scope` runs @scope/create, and `@scope/app` runs @scope/create-app."""
    name, constraint = node.split_name(word)
    scope, _, base = name.rpartition("/") if "/" in name or name[:1] != "@" else (name, "", "")
    if scope[:1] not in ("", "@"):
        return word
    package = "/".join(filter(None, (scope, f"create-{base}" if base else "create")))
    return f"{package}@{constraint}" if constraint else package


def _by_name(name: str, constraint: str = "", registry: str = "") -> Artifact:
    return Artifact(name, "", "configured", registry, 1, constraint=constraint.strip())


def _node(command: InstallCommand, words: list[str]) -> Iterator[Artifact]:
    for word in words:
        text = node.without_name(word)
        name = word[: len(word) - len(text)].removesuffix("@")
        if re.fullmatch(r"(?:@[\w.~-]+/)?\w[\w.~-]*", word) and not word.endswith(_ARCHIVES):
            name, text = word, ""
        spec = node.parse_dependency(name, text)
        if spec.is_remote:
            yield node.unlocked_artifact(name, spec, 1)
        elif spec.kind == "alias":
            yield _by_name(spec.target, spec.detail)
        elif spec.kind == "range" and name and ":" not in spec.target and not text.endswith(_ARCHIVES):
            yield _by_name(name, spec.target)


def _python(command: InstallCommand, words: list[str]) -> Iterator[Artifact]:
    runs = command.mode in ("run", "fetch-and-run")
    for word in words:
        is_file = word.endswith(_ARCHIVES)
        if (is_file and "://" not in word) or (runs and re.fullmatch(r"python[\d.]*(?:@.*)?", word)):
            continue
        # uv's `ruff@0.5` and Poetry's `django@^5`.
        if short := re.fullmatch(r"([\w.-]+)(?:\[.*\])?(?:[@:]|(?=\^|~[^=]))([^/:@]+)", word):
            yield _by_name(python_name(short[1]), short[2].removeprefix("latest"))
        elif read := read_lockfile(MemorySnapshot({"requirements.txt": word.encode()}), "requirements.txt").artifacts:
            yield from read
        elif name := re.match(r"\w[\w.-]*", word):
            yield _by_name(python_name(name[0]))


def _from_options(command: InstallCommand, words: list[str]) -> list[Artifact] | None:
    """For Cargo and Bundler: the packages, if an option takes them from a repository or a folder."""
    repositories = [*command.values("--git"), *(f"https://github.com/{one}" for one in command.values("--github"))]
    names = [word.partition("@")[0] for word in words] or [""]
    packages = [location_artifact(name, "", "git", url, 1) for name in names for url in repositories]
    return packages if packages or command.has("--path") else None


def _cargo(command: InstallCommand, words: list[str]) -> Iterator[Artifact]:
    if (packages := _from_options(command, words)) is not None:
        yield from packages
        return
    for word in words:
        name, _, constraint = word.partition("@")
        constraint = "".join([constraint.removeprefix("latest"), *command.values("--version", "--vers")])
        # Only for `cargo install` is a whole version exact.
        is_exact = command.mode == "install" and re.fullmatch(r"\d+\.\d+\.\d\S*", constraint)
        yield _by_name(name, f"={constraint}" if is_exact else constraint, "".join(command.values("--registry")[-1:]))


def _rubygems(command: InstallCommand, words: list[str]) -> Iterator[Artifact]:
    if (packages := _from_options(command, words)) is not None:
        yield from packages
        return
    for word in words:
        name, _, constraint = word.partition(":")
        if re.fullmatch(r"[\w.-]+", name) and not name.endswith(_ARCHIVES):
            yield _by_name(name, constraint or ", ".join(command.values("-v", "--version")))


def _composer(command: InstallCommand, words: list[str]) -> Iterator[Artifact]:
    """A version may be a word of its own. PHP and its extensions have no vendor."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if match := re.fullmatch(r"([\w.-]+/[\w.-]+)(?:[:= ](.*))?", word):
            is_version = re.match(r"[\d^~<>=*]|v\d|dev-", following) and not re.match(r"\d[\w.-]*/", following)
            yield _by_name(match[1].lower(), match[2] or (following if is_version else ""))


def _go(command: InstallCommand, words: list[str]) -> Iterator[Artifact]:
    """Without a version, `go install` and `go run` use what go.mod has."""
    variables = dict(command.environment)
    private = variables.get("GONOPROXY") or variables.get("GOPRIVATE", "")
    for word in words:
        path, has_version, query = word.partition("@")
        path = path.removesuffix("/...")
        if (
            not re.match(r"\w[\w-]*\.[\w.-]+/", f"{path}/")
            or query == "none"
            or not (has_version or command.mode == "add")
        ):
            continue
        if matches_go_patterns(path, private) or variables.get("GOPROXY") == "direct":
            yield Artifact(path, "", "git", f"https://{path}", 1)
        else:
            yield _by_name(path, "" if query in ("latest", "upgrade", "patch") else query)


_READERS: dict[str, Callable[[InstallCommand, list[str]], Iterator[Artifact]]] = {
    "package.json": _node,
    "pyproject.toml": _python,
    "Cargo.toml": _cargo,
    "Gemfile": _rubygems,
    "composer.json": _composer,
    "go.mod": _go,
}
