"""Go's module proxy and checksum database."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING
from urllib.parse import quote

from forge_hooks.dependencies.hashes import from_base64
from forge_hooks.dependencies.naming import go_patterns, matches_go_patterns
from forge_hooks.dependencies.ranges import is_prerelease, parse_range, pinned_version
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.dependencies.versions import sort_key
from forge_hooks.registry import user_settings
from forge_hooks.registry.credentials import Credential, in_netrc, in_url
from forge_hooks.registry.go_hashes import computed_hashes
from forge_hooks.registry.model import (
    Answer,
    CannotTellError,
    ListedFile,
    Listing,
    LockedPackage,
    NoAnswerError,
    NotAskedError,
    Offer,
    Release,
    Source,
    Sources,
    Wanted,
)
from forge_hooks.registry.protocols.base import BaseRegistry, hash_pairs, load_json, registry_key, timestamp

if TYPE_CHECKING:
    from forge_hooks.registry.client import Client, Reply

_PUBLIC_PROXY = "https://proxy.golang.org/"
_PUBLIC_DATABASE = "sum.golang.org"
_DATABASE_IN_CHINA = "sum.golang.google.cn"
"""Go knows it as another address of the public one, and asks it through no proxy."""
_RECENT_TAGS = 4


class Registry(BaseRegistry):
    osv_name = "Go"
    public_apis = (_PUBLIC_PROXY, f"https://{_PUBLIC_DATABASE}/", f"https://{_DATABASE_IN_CHINA}/")

    def __init__(self, files: LockfileSet, public_url: str, is_internal: Callable[[str], bool]) -> None:
        # With GONOPROXY=none, a module in GOPRIVATE goes to the company's proxy, and still to nobody else.
        super().__init__(files, public_url, lambda name: is_internal(name) or self._is_listed_in("GOPRIVATE", name))

    def sources(self, package: LockedPackage) -> Sources:
        if self.is_private(package.name):
            raise NotAskedError("GOPRIVATE or GONOPROXY names them")
        if not self._proxies:
            raise NotAskedError("GOPROXY names no proxy", may_ask_osv=True)
        proxies = [Source(url, "user" if self._settings.get("GOPROXY") else "default") for url in self._proxies]
        # Go then fetches from the module's own repository, and no checksum database has to know it.
        may_be_direct = "direct" in self._entries and not self._uses_database(package.name)
        return Sources(proxies, may_be_direct or any(entry.startswith("file:") for entry in self._entries))

    def is_skipped_on_error(self, url: str) -> bool:
        return any(is_skipped and registry_key(one) == registry_key(url) for one, is_skipped in self._entries.items())

    def private_globs(self) -> list[str]:
        """A pattern with no dot in its host, such as `*`, is left out: it would match other ecosystems' packages."""
        globs = []
        for pattern in {*go_patterns(self._patterns("GOPRIVATE")), *go_patterns(self._patterns("GONOPROXY"))}:
            glob = re.sub(r"\[[^]]*\]", "?", pattern)
            if "." in glob.partition("/")[0]:
                globs += [glob] if "/" in glob else []
                # In the policy, only a name with no wildcard covers what is below it.
                globs += [f"{glob}/**"] if "/" not in glob or re.search(r"[*?]", glob) else []
        return globs

    def is_private(self, name: str) -> bool:
        return self._is_listed_in("GONOPROXY", name)

    def credentials(self) -> Iterator[Credential]:
        for url in self._proxies:
            yield from in_url(url)
        yield from in_netrc()

    def osv_version(self, version: str) -> str:
        return version.removeprefix("v")

    def fetch(self, client: "Client", url: str, name: str, wanted: Wanted) -> Mapping[str, Answer]:
        answers: dict[str, Answer] = {}
        goes_on_direct = "direct" in self._entries and registry_key(url) == registry_key(self._proxies[-1])
        for version, files in wanted.items():
            prefix = f"{url}{_escaped(name)}/@v/{_escaped(version)}"
            info = client.get(f"{prefix}.info", partial(_parse_info, version))
            # Go asks for no `.info` of a version whose go.mod alone it needs, so a proxy may have stored none.
            if info or client.has(f"{prefix}.mod"):
                published = timestamp(info and info["Time"])
                if not files:
                    answers[version] = Release([ListedFile("", {}, published)])
                    continue
                hashes = self._recorded_hashes(client, url, name, version) or computed_hashes(client, prefix, files)
                answers[version] = Release([ListedFile(file, hashes[file], published) for file in hashes])
            elif goes_on_direct and not self._database(client, url, name):
                answers[version] = CannotTellError("their proxy lacks them, and GOPROXY goes on to `direct`")
            elif goes_on_direct and (hashes := self._recorded_hashes(client, url, name, version)):
                answers[version] = Release([ListedFile(file, hashes[file]) for file in hashes])
        return answers

    def dates_of_versions(self, client: "Client", url: str, name: str) -> dict[str, float | None]:
        """Those of the first tag and of the last few, since each takes a request."""
        module_url = f"{url}{_escaped(name)}/"
        listed = _tags(client, module_url)
        tags = [tag for tag in listed if re.fullmatch(r"v\d{1,20}\.\d{1,20}\.\d{1,20}(?:\+incompatible)?", tag)]
        tags.sort(key=lambda tag: [int(number) for number in re.findall(r"\d+", tag)])
        return _dates(client, module_url, {*tags[:1], *tags[-_RECENT_TAGS:]})

    def listing(self, client: "Client", url: str, name: str, constraint: str) -> Listing:
        """A package is in the longest module whose path it starts with."""
        parts = name.split("/")
        for module in ("/".join(parts[:end]) for end in range(len(parts), 0, -1)):
            if offers := _offers(client, f"{url}{_escaped(module)}/", constraint):
                return Listing(module, offers)
        return Listing(name, [])

    def _recorded_hashes(self, client: "Client", proxy: str, name: str, version: str) -> dict[str, dict[str, str]]:
        """The hashes in the checksum database. Empty if there is none to ask, or it does not have the module."""
        if not (database := self._database(client, proxy, name)):
            return {}
        lookup = f"{database}lookup/{_escaped(name)}@{_escaped(version)}"
        return client.get(lookup, partial(_parse_lookup, name, version)) or {}

    def _uses_database(self, name: str) -> bool:
        is_off = self._settings.get("GOSUMDB") == "off"
        return not (is_off or self.is_internal(name) or self._is_listed_in("GONOSUMDB", name))

    def _database(self, client: "Client", proxy: str, name: str) -> str | None:
        if not self._uses_database(name):
            return None
        if proxy not in self._databases:
            database = self._database_for(client, proxy)
            self._databases[proxy] = database if database and client.may_contact(database) else None
        return self._databases[proxy]

    def _database_for(self, client: "Client", proxy: str) -> str | None:
        """A private proxy's modules may be private, so the public database is asked only through it."""
        key, _, address = (self._settings.get("GOSUMDB") or _PUBLIC_DATABASE).partition(" ")
        name = key.partition("+")[0]
        if address:
            return address.strip().rstrip("/") + "/"
        if proxy == _PUBLIC_PROXY or name == _DATABASE_IN_CHINA:
            return f"https://{name}/"
        through_proxy = f"{proxy}sumdb/{name}/"
        try:
            return through_proxy if client.has(f"{through_proxy}supported") else None
        except NoAnswerError as error:
            if error.status in (400, 401, 403):
                return None
            raise

    def _is_listed_in(self, variable: str, module: str) -> bool:
        return matches_go_patterns(module, self._patterns(variable))

    def _patterns(self, variable: str) -> str:
        return self._settings.get(variable) or self._settings.get("GOPRIVATE", "")

    @cached_property
    def _databases(self) -> dict[str, str | None]:
        return {}

    @cached_property
    def _entries(self) -> dict[str, bool]:
        """Those of GOPROXY, each with whether `|` follows it. Go then goes on after any error, not only "not found"."""
        entries: dict[str, bool] = {}
        setting = self._settings.get("GOPROXY") or f"{_PUBLIC_PROXY},direct"
        for entry, separator in re.findall(r"([^,|\s]+)\s*([,|]?)", setting):
            if entry in ("direct", "off"):
                return entries | {entry: False}
            entries.setdefault(entry if ":/" in entry else f"https://{entry}", separator == "|")
        return entries

    @cached_property
    def _proxies(self) -> list[str]:
        return [entry for entry in self._entries if ":/" in entry and not entry.startswith("file:")]

    @cached_property
    def _settings(self) -> dict[str, str]:
        """The environment, over what `go env -w` has stored."""
        from platformdirs import user_config_path

        file = user_settings.path_from("GOENV", user_config_path(roaming=True) / "go/env")
        stored = "" if os.environ.get("GOENV") == "off" else user_settings.read_text(file)
        variables = {name: value for name, value in os.environ.items() if name.startswith("GO") and value}
        return dict(re.findall(r"(?m)^(GO\w+)=(.*)$", stored)) | variables


def _offers(client: "Client", module_url: str, query: str) -> list[Offer]:
    """The proxy resolves a pin, a branch or a commit, and "latest" for a module that has no tag."""
    is_range = not pinned_version("golang", query) and re.match(r"$|[<>]|v\d+(?:\.\d+)?$", query)
    if is_range and (tags := _tags(client, module_url)):
        return _tagged_offers(client, module_url, [tag for tag in tags if pinned_version("golang", tag)])
    address = f"{module_url}@latest" if is_range else f"{module_url}@v/{_escaped(query)}.info"
    info = client.get(address, partial(_parse_info, query))
    return [Offer(str(info["Version"]), timestamp(info["Time"]), tags=(query,))] if info else []


def _tagged_offers(client: "Client", module_url: str, tags: list[str]) -> list[Offer]:
    """The newest version's go.mod lists the retracted ones. Only the last few get a date: each takes a request."""
    tags = [tag for tag in tags if sort_key("semver", tag) is not None]
    tags = [tag for tag in tags if not tag.endswith("+incompatible")] or tags
    tags.sort(key=lambda tag: (not is_prerelease("golang", tag), sort_key("semver", tag)))
    if not tags:
        return []
    go_mod = client.get(f"{module_url}@v/{_escaped(tags[-1])}.mod", lambda reply: reply.body.decode(errors="replace"))
    directives = " ".join(re.findall(r"(?m)^\s*retract\b\s*(\([^)]*|.*)", re.sub(r"//.*", "", go_mod or "")))
    spans = re.findall(r"\[\s*(v[^\s,]+)\s*,\s*(v[^\s\]]+)|(v[^\s\]]+)", directives)
    retracted = list(filter(None, (parse_range("golang", one or f">={low} <={high}") for low, high, one in spans)))
    dates = _dates(client, module_url, tags[-_RECENT_TAGS:])
    return [Offer(tag, dates.get(tag), any(contains(tag) for contains in retracted)) for tag in tags]


def _tags(client: "Client", module_url: str) -> list[str]:
    return client.get(f"{module_url}@v/list", lambda reply: reply.body.decode().split()) or []


def _dates(client: "Client", module_url: str, tags: Iterable[str]) -> dict[str, float | None]:
    infos = {tag: client.get(f"{module_url}@v/{_escaped(tag)}.info", partial(_parse_info, tag)) for tag in tags}
    return {tag: timestamp(info["Time"]) for tag, info in infos.items() if info}


def _escaped(text: str) -> str:
    """The protocol writes `A` as `!a`, for servers whose file system ignores case."""
    return quote(re.sub(r"[A-Z]", lambda match: f"!{match[0].lower()}", text), safe="/!+~")


def _parse_info(version: str, reply: "Reply") -> dict[str, object]:
    """Only a query, such as a branch's name, may be answered with another version."""
    info = load_json(reply)
    if re.match(r"v\d+\.\d+\.\d", version) and info["Version"].partition("+")[0] != version.partition("+")[0]:
        raise ValueError("the reply is about another version")
    return {"Version": info["Version"], "Time": info.get("Time")}


def _parse_lookup(name: str, version: str, reply: "Reply") -> dict[str, dict[str, str]]:
    pattern = rf"(?m)^{re.escape(name)} {re.escape(version)}(?:/(go\.mod))? h1:(\S+)$"
    lines = re.findall(pattern, reply.body.decode())
    if not lines:
        raise ValueError("the reply has no line for the module")
    return {file: dict(hash_pairs([from_base64("sha256", digest)])) for file, digest in lines}
