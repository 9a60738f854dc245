"""Reads nuget.config, which names the feeds that packages.lock.json leaves out."""

from forge_hooks.dependencies.model import Artifact, Lockfile, UnreadableError
from forge_hooks.dependencies.sources import address_or_none, location_artifact
from forge_hooks.dependencies.syntax import xml_file
from forge_hooks.dependencies.unknown_keys import read_other_setting

_ABOUT_OTHER_FEEDS = ("activepackagesource", "auditsources", "packagesourcecredentials", "trustedsigners")


def read(lock: Lockfile) -> None:
    root = xml_file.parse(lock.text)
    if root.name.lower() != "configuration":
        raise UnreadableError("its root element is not <configuration>", root.line)
    for section in root.children:
        if section.name.lower() in ("packagesources", "fallbackpackagefolders"):
            for entry in section.children:
                if entry.name.lower() == "add":
                    _read_source(lock, entry)
        elif section.name.lower() not in _ABOUT_OTHER_FEEDS:
            for entry in (section, *section.descendants()):
                _read_other(lock, section, entry)


def _read_other(lock: Lockfile, section: xml_file.Element, entry: xml_file.Element) -> None:
    key = entry.attributes.get("key", entry.name)
    for name, value in (*entry.attributes.items(), ("", entry.text)):
        if name != "key":
            read_other_setting(lock, [section.name, key, name], value, entry.line)


def _read_source(lock: Lockfile, entry: xml_file.Element) -> None:
    for name, value in entry.attributes.items():
        if name.lower() == "value" and value.strip():
            lock.artifacts.append(source := _source(value.strip(), entry.line))
            if _skips_certificate_checks(entry):
                address = address_or_none(source.address)
                lock.tls_off("disableTLSCertificateValidation", entry.line, address.host if address else "")


def _source(location: str, line: int) -> Artifact:
    if location.startswith("%"):  # A variable, which may hold a folder or a URL.
        return Artifact("", "", "index", location, line)
    source = location_artifact("", "", "index", location, line)
    if source.kind != "index":
        return source
    # Azure DevOps has spaces in the names of projects, and NuGet escapes them.
    return source._replace(address=location.replace(" ", "%20"), index_role="extra")


def _skips_certificate_checks(entry: xml_file.Element) -> bool:
    settings = ((name.lower(), value.strip().lower()) for name, value in entry.attributes.items())
    return ("disabletlscertificatevalidation", "true") in settings
