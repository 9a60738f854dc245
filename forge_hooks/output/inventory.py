"""The list of `deps --all`: as text, JSON, Markdown and a CycloneDX bill of materials."""

import uuid
from itertools import groupby
from typing import Any

from forge_hooks.dependencies.inventory import Inventory, Package
from forge_hooks.output import json
from forge_hooks.output.markdown import as_code
from forge_hooks.util.text import count, printable
from forge_hooks.version import __version__

_MAX_PADDING = 40
_ALGORITHMS = {"md5": "MD5", "sha1": "SHA-1", "sha256": "SHA-256", "sha384": "SHA-384", "sha512": "SHA-512"}
_HASHED_AS_DOWNLOADED = ("npm", "pypi", "cargo", "gem", "pub", "conda", "image")
"""Others, such as Go and Nix, hash a listing of the files, which nobody could compare with a download."""


def as_text(inventory: Inventory) -> str:
    lines = unreadable_lines(inventory)
    width = max((len(each.name) for each in inventory.packages if len(each.name) <= _MAX_PADDING), default=0)
    for path, packages in groupby(inventory.packages, key=lambda package: package.path):
        lines += [path, *(f"  {each.name:{width}}  {each.version}".rstrip() for each in packages)]
    lines += [*([""] if lines else []), f"forge-hooks: {_totals(inventory)}"]
    return "".join(f"{printable(line)}\n" for line in lines)


def as_markdown(inventory: Inventory) -> str:
    blocks = [f"#### Packages: {_totals(inventory)}\n"]
    blocks += [f"\n**Not read:** {as_code(line)}\n" for line in unreadable_lines(inventory)]
    blocks += ["\n| Package | Version | File |\n|---|---|---|\n"] if inventory.packages else []
    rows = ((each.name, each.version, each.path) for each in inventory.packages)
    return "".join([*blocks, *(f"| {' | '.join(map(as_code, row))} |\n" for row in rows)])


def as_json(inventory: Inventory) -> str:
    packages = [
        {"path": path, "ecosystem": ecosystem, "package": name, "version": version or None, "purl": purl}
        for path, ecosystem, name, version, purl, _ in inventory.packages
    ]
    unreadable = [file._asdict() for file in inventory.unreadable]
    return json.dumps({"version": 1, "packages": packages, **({"unreadable": unreadable} if unreadable else {})})


def as_cyclonedx(inventory: Inventory, project: str) -> str:
    """The same files give the same document."""
    by_release: dict[str, list[Package]] = {}
    for each in inventory.packages:
        reference = each.purl if each.purl and each.version and "@" in each.purl else None
        by_release.setdefault(reference or f"{each.ecosystem}:{each.name}@{each.version}", []).append(each)
    components = [_component(reference, by_release[reference]) for reference in sorted(by_release)]
    return json.dumps(
        {
            "bomFormat": "CycloneDX",
            "specVersion": "1.6",
            "serialNumber": uuid.uuid5(uuid.NAMESPACE_URL, ascii((project, components))).urn,
            "version": 1,
            "metadata": {
                "lifecycles": [{"phase": "pre-build"}],
                "tools": {"components": [{"type": "application", "name": "forge-hooks", "version": __version__}]},
                "component": {"type": "application", "name": project},
            },
            "components": components,
            **({"compositions": [{"aggregate": "incomplete"}]} if inventory.unreadable else {}),
        }
    )


def _component(reference: str, packages: list[Package]) -> dict[str, Any]:
    first = packages[0]
    fields = {
        "type": "container" if first.ecosystem == "image" else "library",
        "bom-ref": reference,
        "name": first.name,
        "version": first.version,
        "purl": first.purl,
        "hashes": _hashes(packages) if first.ecosystem in _HASHED_AS_DOWNLOADED else None,
        "evidence": {"occurrences": [{"location": path} for path in sorted({each.path for each in packages})]},
    }
    return {name: value for name, value in fields.items() if value}


def _hashes(packages: list[Package]) -> list[dict[str, str]]:
    """None for a release of several files, such as wheels, since a component's hashes are those of one."""
    hashes = sorted({each for package in packages for each in package.hashes if each.algorithm in _ALGORITHMS})
    if len({each.algorithm for each in hashes}) < len(hashes):
        return []
    return [{"alg": _ALGORITHMS[each.algorithm], "content": each.digest.hex()} for each in hashes]


def unreadable_lines(inventory: Inventory) -> list[str]:
    return [f"{path} could not be read, so its packages are not all known: {why}" for path, why in inventory.unreadable]


def _totals(inventory: Inventory) -> str:
    releases = {(each.ecosystem, each.name, each.version) for each in inventory.packages}
    totals = f"{count(len(releases), 'package')} in {count(len({each.path for each in inventory.packages}), 'file')}"
    return totals + (f"; {count(len(inventory.unreadable), 'file')} could not be read" if inventory.unreadable else "")
