"""Reads Gradle's verification-metadata.xml: the hash of each file, and the settings that let files go unchecked."""

import re

from forge_hooks.codes.lockfiles import INTEGRITY_MISSING, INTEGRITY_WEAK
from forge_hooks.codes.model import Code
from forge_hooks.dependencies.hashes import from_hex
from forge_hooks.dependencies.model import Artifact, Lockfile, LockfileProblem, UnreadableError
from forge_hooks.dependencies.syntax import xml_file
from forge_hooks.dependencies.syntax.xml_file import Element
from forge_hooks.findings import Fix, Severity

_ALGORITHMS = ("md5", "sha1", "sha256", "sha512")
_SELECTORS = ("group", "name", "version", "file")
_KIND_OF_DOCUMENTATION = "(?:sources|javadoc|src)"
# The text of a file pattern that ends in sources or documentation. Editors download those, and no build runs them.
_DOCUMENTATION = (
    rf"[\w.*+^\[\]\\-]*?(?:{_KIND_OF_DOCUMENTATION}|\({_KIND_OF_DOCUMENTATION}(?:\|{_KIND_OF_DOCUMENTATION})*\))"
    r"(?:\[\.\]|\\?\.)(?:jar|zip)\$?"
)


def read(lock: Lockfile) -> None:
    root = xml_file.parse(lock.text)
    if root.name != "verification-metadata":
        raise UnreadableError("its root element is not <verification-metadata>", root.line)
    if schema := re.search(r"dependency-verification-(\d[\d.]*)\.xsd", root.attributes.get("xsi:schemaLocation", "")):
        lock.expect_version(schema[1], newest=1)
    lock.fixes[INTEGRITY_MISSING] = "run: gradle --write-verification-metadata sha256"
    lock.fixes[INTEGRITY_WEAK] = lock.fixes[INTEGRITY_MISSING]
    # Gradle goes by an element's name more than by its place, so all are looked at.
    component = artifact = root
    checksums: dict[int, tuple[Element, Element, list[Element]]] = {}
    for element in root.descendants():
        if element.name in _ALGORITHMS or element.name in ("also-trust", "pgp"):
            if artifact is root:
                raise UnreadableError(f"<{element.name}> is outside an <artifact>", element.line)
            checksums[id(artifact)][2].append(element)
        elif element.name == "artifact":
            artifact = element
            checksums[id(artifact)] = component, artifact, []
        elif element.name == "component":
            component, artifact = element, root
        else:
            _read_setting(lock, element)
    lock.artifacts += [_artifact(*entry) for entry in checksums.values()]


def _artifact(component: Element, artifact: Element, checksums: list[Element]) -> Artifact:
    module, file = component.attributes, artifact.attributes.get("name", "")
    if not (file and "group" in module and "name" in module and "version" in module):
        raise UnreadableError("an <artifact> has no name, or its <component> no group, name or version", artifact.line)
    hashes, algorithm = [], ""
    for checksum in checksums:
        if checksum.name != "pgp":
            algorithm = algorithm if checksum.name == "also-trust" else checksum.name
            hashes.append(from_hex(algorithm, checksum.attributes.get("value", "")))
    has_alternative = any(checksum.name == "also-trust" for checksum in checksums)
    return Artifact(
        f"{module['group']}:{module['name']}",
        module["version"],
        "configured",
        "",
        artifact.line,
        tuple(hashes),
        None if checksums and not hashes else "error",  # A signature can stand in for a hash.
        checksums[-1].line if checksums else None,
        file,
        # Repositories serve different copies of a module's description.
        may_gain_hashes=_ALGORITHMS if has_alternative and file.endswith((".pom", ".module")) else (),
        content_group="" if file.endswith((".pom", ".module")) else "jar",  # Many jars are empty, or republished.
    )


def _read_setting(lock: Lockfile, element: Element) -> None:
    if element.name == "verify-metadata" and "".join(element.text_parts).lower() != "true":
        # Gradle takes even a space around the word for "false".
        text = "verify-metadata is off, so the files that list a module's dependencies are not checked"
        _report(lock, element, INTEGRITY_MISSING, text, "warning", "set it to true")
    elif element.name == "trust" and not re.fullmatch(_DOCUMENTATION, element.attributes.get("file", "")):
        text = f"a <trust> rule leaves these files unchecked: {_selection(element)}"
        severity: Severity = "error" if _selects_everything(element) else "warning"
        _report(lock, element, INTEGRITY_MISSING, text, severity, "remove the rule, and record their hashes")
    elif element.name == "trusted-key":
        scopes = (each for each in (element, *element.descendants()) if each.attributes.keys() & _SELECTORS)
        for scope in scopes:
            text = f"the key {element.attributes.get('id', '')} may sign these files: {_selection(scope)}"
            severity = "error" if _selects_everything(scope) else "warning"
            fix = "check that the key is their publisher's, and trust it for that publisher's group only"
            _report(lock, scope, INTEGRITY_WEAK, text, severity, fix)


def _report(lock: Lockfile, element: Element, code: Code, text: str, severity: Severity, fix: str) -> None:
    problem = LockfileProblem(code, text, element.line, address=text, severity=severity, fix=Fix(fix), cause="like it")
    lock.problems.append(problem)


def _selection(rule: Element) -> str:
    selectors = [f'{key}="{rule.attributes[key]}"' for key in _SELECTORS if key in rule.attributes]
    is_pattern = rule.attributes.get("regex", "").lower() == "true"
    return " ".join(selectors or ["all"]) + (" (as a pattern)" if is_pattern else "")


def _selects_everything(rule: Element) -> bool:
    """Whether the rule names nothing but wildcards and `jar`. Running its pattern could take for ever."""
    patterns = " ".join(rule.attributes.get(key, "") for key in _SELECTORS)
    return not re.search(r"\w", re.sub(r"\\\w|\w-\w|jar", "", patterns))
