"""Reads the charts that a Helm chart depends on, in Chart.yaml and Chart.lock."""

import re

from forge_hooks.codes.registry import NOT_VERIFIED
from forge_hooks.dependencies.manifests.common import tables
from forge_hooks.dependencies.model import Artifact, Lockfile
from forge_hooks.dependencies.references.common import add_source, documents, strings


def read(lock: Lockfile) -> None:
    for chart in tables(documents(lock), "dependencies"):
        name, version = (next(strings(chart, key), ("", 1))[0] for key in ("name", "version"))
        # A range is an ordinary way to ask for a chart, and Chart.lock settles it.
        is_open = not re.search(r"[1-9]", version) and not version.startswith("0") and not lock.sibling("Chart.lock")
        pinning = "moving" if is_open else "version"
        for repository, at in strings(chart, "repository"):
            if repository.startswith(("@", "alias:")):
                text = f"comes from {repository}, whose address is in each user's own settings"
                lock.report(NOT_VERIFIED, text, at, "write the repository's address", name, repository, "warning")
                lock.artifacts.append(Artifact(name, version, "configured", "", at))
            elif repository.startswith("file://"):
                lock.artifacts.append(Artifact(name, version, "path", repository.removeprefix("file://"), at))
            else:
                # Helm reaches an OCI registry over https, and that is how a policy lists it.
                location = re.sub(r"^oci://", "https://", repository)
                add_source(lock, name, version, "index", location, at, pinning=pinning)


read_lock = read
