"""Reads what a GitLab pipeline includes, and the images of its jobs."""

import re

from forge_hooks.dependencies.hashes import MALFORMED, from_sri
from forge_hooks.dependencies.manifests.common import tables
from forge_hooks.dependencies.model import Lockfile, Position, Table
from forge_hooks.dependencies.references.common import (
    add_repository,
    add_source,
    documents,
    pinning_of,
    strings,
    texts_in,
)
from forge_hooks.dependencies.references.images import add_image
from forge_hooks.dependencies.references.variables import expand

_OWN_HOST = r"\$\{?CI_SERVER_(?:FQDN|HOST)\}?/"
_OWN_PROJECT = r"\$\{?CI_PROJECT_PATH\b"
_OWN_IMAGE = r"\$\{?CI_REGISTRY_IMAGE\b"
_NOT_JOBS = ("variables", "include", "spec", "workflow")


def read(lock: Lockfile) -> None:
    for root in documents(lock):
        jobs = [job for name in root if name not in _NOT_JOBS and isinstance(job := root[name], dict)]
        for job in (root, *jobs):
            variables = texts_in(root, "variables") | texts_in(job, "variables")
            for key in ("image", "services"):
                for text, at in strings(job, key, "name") if not _is_reference(job, key) else ():
                    if not re.match(_OWN_IMAGE, image := expand(text, variables)):
                        add_image(lock, image, at)
        for parent in (root, *tables(jobs, "trigger")):
            for url, at in strings(parent, "include"):
                if "://" in url:
                    _read_remote(lock, url, "", at)
            for entry in tables(parent, "include"):
                _read_include(lock, entry)


read_included = read


def _is_reference(job: Table, key: str) -> bool:
    """`!reference [.job, image]` repeats what is read where it is written."""
    value = job.get(key)
    return isinstance(value, list) and (key == "image" or value[-1:] == [key])


def _read_include(lock: Lockfile, entry: Table) -> None:
    for url, at in strings(entry, "remote"):
        _read_remote(lock, url, str(entry.get("integrity", "")), at)
    for project, at in strings(entry, "project"):
        if not re.match(_OWN_PROJECT, project):
            ref, ref_at = next(strings(entry, "ref"), ("", at))
            add_repository(lock, project.strip("/"), "", ref, at, ref_at)
    for component, at in strings(entry, "component"):
        if not re.search(_OWN_PROJECT, component):
            is_on_own_host = re.match(_OWN_HOST, component)
            path, _, ref = re.sub(_OWN_HOST, "", component).partition("@")
            project = path.rpartition("/")[0]
            add_repository(lock, project, "" if is_on_own_host else f"https://{project}", ref, at, at)


def _read_remote(lock: Lockfile, url: str, integrity: str, at: Position) -> None:
    """A commit or a version is known only as a folder of the address."""
    *folders, file = url.partition("?")[0].split("/")
    by_pinning = {pinning_of(folder): folder for folder in folders[3:]}
    hashes = tuple(each for each in from_sri(integrity) if each != MALFORMED)
    pinning = next((each for each in ("pinned", "variable", "version") if each in by_pinning), "moving")
    version = by_pinning.get("pinned") or by_pinning.get("version", "")
    add_source(lock, file, version, "archive", url, at, hashes=hashes or None, pinning="pinned" if hashes else pinning)
