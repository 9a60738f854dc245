"""Reads the CLI settings of Terraform and OpenTofu. A mirror that is set there does not show in the lockfile."""

from forge_hooks.dependencies.model import Artifact, Lockfile, Table, text_at
from forge_hooks.dependencies.syntax import hcl
from forge_hooks.dependencies.syntax.mapping import line_of_key
from forge_hooks.dependencies.unknown_keys import read_other_keys


def read(lock: Lockfile) -> None:
    root = hcl.parse(lock.text)
    lock.find_line = line_of_key
    for installation in root.children("provider_installation"):
        for method in installation.blocks:
            lock.artifacts += _installation_sources(method.kind, method.attributes)
    for host in root.children("host"):
        for services in (block.attributes for block in host.children("services")):
            urls = {key: text_at(services, key) for key in ("providers.v1", "modules.v1")}
            lock.artifacts += [Artifact("", "", "index", url, (services, key)) for key, url in urls.items() if url]
    read_other_keys(lock, _as_table(root))


def _as_table(block: hcl.Block) -> Table:
    """A `host` block lists all of a server's services, and only two of them serve packages."""
    inner = [each for each in block.blocks if each.kind.lower() not in ("host", "credentials", "credentials_helper")]
    return {"attributes": block.attributes, "blocks": [{each.kind: _as_table(each)} for each in inner]}


def _installation_sources(method: str, settings: Table) -> list[Artifact]:
    if method == "network_mirror":
        return [Artifact("", "", "index", text_at(settings, "url"), (settings, "url"))]
    if method == "oci_mirror":
        fixed_part = text_at(settings, "repository_template").partition("${")[0]
        return [Artifact("", "", "index", f"https://{fixed_part}", (settings, "repository_template"))]
    if method == "filesystem_mirror":
        return [Artifact("", "", "path", text_at(settings, "path"), (settings, "path"))]
    if method == "dev_overrides":
        return [
            Artifact(provider, "", "path", text_at(settings, provider), (settings, provider)) for provider in settings
        ]
    return []
