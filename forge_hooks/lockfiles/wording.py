"""From faults to findings: lines, excerpts and whole sentences, with no credentials in any of them."""

import json
import re
from collections.abc import Iterable

from forge_hooks.addresses import unquote
from forge_hooks.findings import Finding
from forge_hooks.lockfiles.entries import Fault, Lockfile
from forge_hooks.text import redact

FROM = "from "
"""Starts the cause of a fault that lies with a source. The source follows, so that each has its own paragraph."""

_LONGEST = 400
_LOCK_AGAIN = "lock again with the package manager, and do not edit the file by hand"
_FIXES = {
    "source-malformed": "write the address as a plain https URL",
    "integrity-missing": "lock it again, against a registry that serves hashes",
    "lockfile-unreadable": "mend or regenerate the file; if it is test data, add it to lockfiles.ignore",
}
# A malformed address may have any character in its password, so this hides more than `redact` does.
_ODD_USER_INFO = r"""(?i)((?:https?|ssh|git|ftp):[/\\]*+)(?!git@|[\w.-]++(?::\d++)?/)[^"]*@"""
_SECRET_SETTING = r"(?i)token|password|auth|username"


def exception_for(code: str, key: str, value: str) -> str:
    """The way out of a finding that is right about the file, and yet meant."""
    entry = f'{{ {key} = {json.dumps(safe(value), ensure_ascii=False)}, code = "{code}", reason = "..." }}'
    return f"add to lockfiles.except in forge-hooks.toml: {entry}"


def findings_of(lock: Lockfile, faults: Iterable[Fault]) -> list[Finding]:
    """One finding for each thing said of a package: forty wheels from one host are one."""
    distinct: dict[tuple[str, ...], Fault] = {}
    for fault in faults:
        detail = "" if fault.name else fault.address
        distinct.setdefault((fault.code, fault.severity, fault.name, fault.version, fault.text, detail), fault)
    located = sorted(((lock.line_of(fault.at), fault) for fault in distinct.values()), key=lambda pair: pair[0])
    if len({fault.cause for _, fault in located if (fault.cause or "").startswith(FROM)}) == 1:
        located = [(line, _from_the_one_source(fault)) for line, fault in located]
    lines = lock.text.split("\n", located[-1][0]) if located else []
    return [_finding(lock, fault, line, lines[min(line, len(lines)) - 1]) for line, fault in located]


def _from_the_one_source(fault: Fault) -> Fault:
    is_plain = fault.name and fault.cause and fault.cause.startswith(FROM) and "/" not in fault.cause
    return fault._replace(cause="from that host") if is_plain else fault


def _finding(lock: Lockfile, fault: Fault, line: int, text: str) -> Finding:
    name = safe(fault.name)
    subject = f"{name} {safe(fault.version)}".strip()
    if not subject and fault.text.startswith(("comes ", "has ", "is ")):
        subject = "a source of packages"
    return Finding(
        gate="lockfiles",
        code=fault.code,
        severity=fault.severity,
        message=f"{subject} {safe(fault.text)}".strip(),
        fix=fault.fix or _FIXES.get(fault.code, _LOCK_AGAIN),
        path=lock.path,
        line=line,
        package=name or None,
        purl=_purl(lock.format.ecosystem, name, fault.version),
        excerpt=_excerpt(lock, fault, text),
        cause=fault.cause,
    )


def _excerpt(lock: Lockfile, fault: Fault, text: str) -> str | None:
    if len(text) > _LONGEST or fault.code.startswith("lockfile-") or not (text := text.strip()):
        return None
    if lock.format.is_settings and re.search(_SECRET_SETTING, text):
        return None
    # A password may be escaped or wrapped in ways that only the format knows.
    if fault.code in ("source-credentials", "source-malformed") and safe(text) == text and "@" in fault.address:
        return None
    return safe(text)


def safe(text: str) -> str:
    """Text from a lockfile, cut to a readable length and with its credentials hidden."""
    if len(text) > _LONGEST:
        text = text[:_LONGEST].rpartition(" ")[0] + " ..."
    if "%" in text and "%3a%2f" in text.lower():
        text = unquote(text)
    if ":" not in text:
        return text
    return redact(re.sub(_ODD_USER_INFO, r"\1***@", text.replace("\\/", "/")))


def _purl(ecosystem: str, name: str, version: str) -> str | None:
    if not re.fullmatch(r"@?\w[\w./~-]*", name, re.ASCII):
        return None
    from packageurl import PackageURL

    namespace, _, base = name.rpartition("/")
    plain_version = version if re.fullmatch(r"[\w.+!-]+", version, re.ASCII) else None
    return PackageURL(ecosystem, namespace or None, base, plain_version).to_string() if base else None
