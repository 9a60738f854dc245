"""Lockfiles of a given size, with entries like those of real ones."""

import base64
import hashlib
import json
from collections.abc import Callable
from functools import cache

HOST = "npm.corp.example"


def _name(number: int) -> str:
    return f"@scope-{number % 40}/package-{number}" if number % 3 == 0 else f"package-{number}"


def version(number: int) -> str:
    return f"{number % 9}.{number % 23}.{number % 7}"


def _address(number: int) -> str:
    return f"https://{HOST}/{_name(number)}/-/package-{number}-{version(number)}.tgz"


def _digest(number: int) -> bytes:
    return hashlib.sha512(str(number).encode()).digest()


def integrity(number: int) -> str:
    """One in seventeen is old enough to have only a SHA-1, which gets a warning."""
    if number % 17 == 16:
        return "sha1-" + base64.b64encode(_digest(number)[:20]).decode()
    return _sha512(number)


def _sha512(number: int) -> str:
    return "sha512-" + base64.b64encode(_digest(number)).decode()


def _dependencies(number: int) -> dict[str, str]:
    return {_name(other): f"^{version(other)}" for other in range(max(0, number - number % 5), number)}


def npm(entries: int) -> str:
    """Version 2, which lists each package twice. A third of the packages are installed inside another."""
    flat, tree = {"": {"name": "app"}}, {}
    for number in range(entries):
        name, needs = _name(number), _dependencies(number) if number % 4 else {}
        node = {"version": version(number), "resolved": _address(number), "integrity": integrity(number)}
        node |= {"dev": True} if number % 7 < 4 else {}
        parent = _name(number - 1) if number % 3 == 2 else None
        siblings = tree[parent].setdefault("dependencies", {}) if parent else tree
        siblings[name] = node | ({"requires": needs} if needs else {})
        details = {"dependencies": needs} if needs else {}
        details |= {"engines": {"node": ">=18"}} if number % 2 else {}
        details |= {"funding": {"url": f"https://funding.example/{number}"}} if number % 5 == 0 else {}
        flat[f"node_modules/{parent}/node_modules/{name}" if parent else f"node_modules/{name}"] = node | details
    return json.dumps({"name": "app", "lockfileVersion": 2, "packages": flat, "dependencies": tree}, indent=2)


def yarn_classic(entries: int) -> str:
    lines = ["# yarn lockfile v1", ""]
    for number in range(entries):
        lines += ["", f'"{_name(number)}@^{version(number)}":', f'  version "{version(number)}"']
        lines += [f'  resolved "{_address(number)}#{_digest(number).hex()[:40]}"', f"  integrity {integrity(number)}"]
        if needs := _dependencies(number):
            lines += ["  dependencies:", *(f'    "{name}" "{wanted}"' for name, wanted in needs.items())]
    return "\n".join(lines) + "\n"


def yarn_berry(entries: int) -> str:
    lines = ["__metadata:", "  version: 8", "  cacheKey: 10c0"]
    for number in range(entries):
        name, locked = _name(number), version(number)
        lines += ["", f'"{name}@npm:^{locked}":', f"  version: {locked}", f'  resolution: "{name}@npm:{locked}"']
        if needs := _dependencies(number):
            lines += ["  dependencies:", *(f'    "{other}": "npm:{wanted}"' for other, wanted in needs.items())]
        lines += [f"  checksum: 10c0/{_digest(number).hex()}", "  languageName: node", "  linkType: hard"]
    return "\n".join(lines) + "\n"


def pnpm(entries: int) -> str:
    """Version 9, with a workspace for every thirty packages."""
    lines = ["lockfileVersion: '9.0'", "", "importers:"]
    for workspace in range(0, entries, 30):
        lines += ["", f"  packages/app-{workspace}:", "    dependencies:"]
        for number in range(workspace, min(workspace + 10, entries)):
            lines += [f"      '{_name(number)}':", f"        specifier: ^{version(number)}"]
            lines.append(f"        version: {version(number)}")
    lines += ["", "packages:"]
    for number in range(entries):
        lines += ["", f"  '{_name(number)}@{version(number)}':", f"    resolution: {{integrity: {_sha512(number)}}}"]
        lines += ["    engines: {node: '>= 18'}"] if number % 3 else []
        lines += ["    cpu: [x64]", "    os: [linux]"] if number % 10 == 0 else []
        lines += ["    peerDependencies:", "      react: ^19.0.0", "      vite: ^7.0.0"] if number % 4 == 0 else []
    lines += ["", "snapshots:"]
    for number in range(entries):
        needs = [f"      '{_name(other)}': {version(other)}" for other in range(number - number % 7, number)]
        key = f"  '{_name(number)}@{version(number)}':"
        lines += ["", key, "    dependencies:", *needs] if needs else ["", f"{key} {{}}"]
    return "\n".join(lines) + "\n"


def uv(entries: int) -> str:
    """Most packages have one wheel, and every sixth has one for each of 60 platforms."""

    def file(name: str) -> str:
        digest = hashlib.sha256(name.encode()).hexdigest()
        address = f"https://{HOST}/packages/{digest[:2]}/{digest[2:4]}/{digest[4:]}/{name}"
        return f'{{ url = "{address}", hash = "sha256:{digest}", size = 123456, upload-time = "2026-01-02T03:04:05Z" }}'

    lines = ["version = 1", "revision = 3", 'requires-python = ">=3.10"']
    platforms = [
        f"cp3{minor}-cp3{minor}-manylinux_2_{libc}_x86_64" for minor in range(10, 16) for libc in range(17, 27)
    ]
    for number in range(entries):
        stem, tags = f"package_{number}-{version(number)}", ["py3-none-any"] if number % 6 else platforms
        lines += ["", "[[package]]", f'name = "package-{number}"', f'version = "{version(number)}"']
        lines += [f'source = {{ registry = "https://{HOST}/simple" }}', "dependencies = ["]
        lines += [*(f'    {{ name = "package-{other}" }},' for other in range(number - number % 7, number)), "]"]
        lines += [f"sdist = {file(f'{stem}.tar.gz')}", "wheels = ["]
        lines += [*(f"    {file(f'{stem}-{tag}.whl')}," for tag in tags), "]"]
    return "\n".join(lines) + "\n"


def cargo(entries: int) -> str:
    lines = ["version = 4"]
    for number in range(entries):
        lines += ["", "[[package]]", f'name = "package-{number}"', f'version = "{version(number)}"']
        lines += [f'source = "sparse+https://{HOST}/index/"', f'checksum = "{_digest(number).hex()[:64]}"']
        if needs := [f' "package-{other}",' for other in range(number - number % 10, number)]:
            lines += ["dependencies = [", *needs, "]"]
    return "\n".join(lines) + "\n"


@cache
def of_size(write: Callable[[int], str], megabytes: float) -> str:
    return write(round(megabytes * 1e6 / len(write(1000)) * 1000))
