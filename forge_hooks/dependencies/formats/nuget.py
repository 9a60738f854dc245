"""Reads NuGet's packages.lock.json, versions 1 to 3. It records a hash for each package, and no source."""

from forge_hooks.dependencies.hashes import from_base64
from forge_hooks.dependencies.model import Artifact, Lockfile, Table, table_at, text_at
from forge_hooks.dependencies.syntax import json_file

_SHIPPED_WITH_SDK = ("fsharp.core", "microsoft.net.sdk.webassembly.pack", "microsoft.net.illink.tasks")
"""The SDK has its own copy of these, whose hash differs from the registry's and from system to system."""


def read(lock: Lockfile) -> None:
    root = json_file.load(lock)
    lock.expect_version(root.get("version"), newest=3)
    seen = set()
    for packages in _targets(root):
        for name in packages:
            package = table_at(packages, name)
            version, content_hash = text_at(package, "resolved"), text_at(package, "contentHash")
            is_project = text_at(package, "type").lower() == "project" and not version
            if is_project or (name, version, content_hash) in seen:
                continue
            seen.add((name, version, content_hash))
            hashes = (from_base64("sha512", content_hash),) if content_hash else ()
            artifact = Artifact(
                name,
                version,
                "configured",
                "",
                (packages, name),
                hashes,
                hash_at=(package, "contentHash"),
                if_hash_replaced="warning" if name.lower() in _SHIPPED_WITH_SDK else "error",
            )
            lock.artifacts.append(artifact)


def _targets(root: Table) -> list[Table]:
    """The packages of each framework and runtime. Version 3 has these at the root."""
    older = table_at(root, "dependencies")
    newer = [target for target in root.values() if isinstance(target, dict) and "dependencies" in target]
    # Both layouts are read whatever the version, so that neither can hide a package.
    return [*(table_at(older, name) for name in older), *(table_at(target, "dependencies") for target in newer)]
