"""Turns a lockfile's problems into findings, with line numbers, excerpts and whole sentences, and no credentials."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache

from forge_hooks.codes.lockfiles import INTEGRITY_MISSING, LOCKFILE_UNREADABLE, SOURCE_CREDENTIALS, SOURCE_MALFORMED
from forge_hooks.codes.model import Code
from forge_hooks.dependencies.display import MAX_SHOWN_LENGTH, displayable
from forge_hooks.dependencies.model import Lockfile, LockfileProblem
from forge_hooks.dependencies.password_options import has_password_option
from forge_hooks.findings import Finding, Fix
from forge_hooks.util.package_urls import PackageId
from forge_hooks.util.text import quote

LOCK_AGAIN_FIX = "lock again with the package manager, and do not edit the file by hand"
_DEFAULT_FIXES = {
    SOURCE_MALFORMED: "write the address as a plain https URL",
    INTEGRITY_MISSING: "lock it again, against a registry that serves hashes",
    LOCKFILE_UNREADABLE: "correct or regenerate the file; to leave it unchecked, add it to lockfiles.ignore",
}
_SAMPLE_FIX = Fix("if nobody installs from this file, add its folder to lockfiles.ignore in forge-hooks.toml")
_EXCEPTION_DAYS = 30
_SECRET_SETTING = r"(?i)token|password|auth|username"


def suggest_exception(code: Code, path: str) -> str:
    """The fix for something that a whole file does on purpose: an entry to paste into the policy."""
    entry = f'{{ path = {json.dumps(displayable(path), ensure_ascii=False)}, code = "{code}", reason = "..." }}'
    return f"add to lockfiles.except in forge-hooks.toml: {entry}"


def exception_end() -> str:
    """A day for `--until`, late enough to land a change."""
    from datetime import date, timedelta

    return str(date.today() + timedelta(days=_EXCEPTION_DAYS))


def findings_of(lock: Lockfile, problems: Iterable[LockfileProblem], *, in_sample: bool) -> list[Finding]:
    """One finding for each package and message, in file order. Forty wheels from one refused host give one finding."""
    distinct: dict[tuple[str, ...], LockfileProblem] = {}
    for problem in problems:
        detail = "" if problem.name else problem.address
        distinct.setdefault(
            (problem.code, problem.severity, problem.name, problem.version, problem.text, detail), problem
        )
    joined = _with_allow_commands(distinct.values())
    located = sorted(((lock.line_of(problem.at), problem) for problem in joined), key=lambda pair: pair[0])
    sources = {problem.source for _, problem in located if problem.source}
    is_one_host = len(sources) == 1 and "/" not in min(sources)
    # Cached, since a minified file has all its findings on one long line.
    text_of = cache(lambda line: lock.lines.text_of(line))
    findings = []
    for line, problem in located:
        finding = _finding(lock, problem, line, text_of(line))
        if problem.source:
            finding = finding._replace(cause=f"from {'that host' if is_one_host and problem.name else problem.source}")
        findings.append(finding._replace(in_sample=True, remedy=_SAMPLE_FIX) if in_sample else finding)
    return findings


def _with_allow_commands(problems: Iterable[LockfileProblem]) -> Iterator[LockfileProblem]:
    """The report shows one fix for all problems of one cause, so its `allow` command names all their packages."""
    groups: dict[object, list[LockfileProblem]] = {}
    for number, problem in enumerate(problems):
        if problem.excusable_until:
            groups.setdefault((problem.code, problem.severity, problem.cause or number), []).append(problem)
        else:
            yield problem
    for group in groups.values():
        packages = dict.fromkeys(f"{each.name}@{each.version}" if each.version else each.name for each in group)
        options = " ".join(f"--package {quote(displayable(package))}" for package in packages)
        code, until = group[0].code, group[0].excusable_until
        command = f"forge-hooks allow {options} --code {code} --until {until} --reason 'why it is safe'"
        yield from (problem._replace(fix=Fix(problem.fix.advice, command)) for problem in group)


def _finding(lock: Lockfile, problem: LockfileProblem, line: int, text: str) -> Finding:
    name = displayable(problem.name)
    subject = f"{name} {displayable(problem.version)}".strip()
    if not subject and problem.artifact:
        subject = "a package source"
    own_fix = lock.fixes.get(problem.code) if problem.artifact else None
    fix = problem.fix if any(problem.fix) else Fix(_DEFAULT_FIXES.get(problem.code, LOCK_AGAIN_FIX))
    purl_type = (problem.artifact and problem.artifact.purl_type) or lock.format.ecosystem.purl_type
    has_registry = lock.ecosystem_of(problem.artifact).has_registry
    return Finding(
        code=problem.code,
        severity=problem.severity,
        message=f"{subject} {displayable(problem.text)}".strip(),
        remedy=Fix(own_fix) if own_fix else fix,
        path=lock.path,
        line=line,
        package=name or None,
        package_id=PackageId(purl_type, name, displayable(problem.version)) if has_registry else None,
        excerpt=_excerpt(lock, problem, text),
        cause=problem.cause,
    )


def _excerpt(lock: Lockfile, problem: LockfileProblem, text: str) -> str | None:
    """The line to show under a finding. None if it is too long, or may contain a secret that cannot be hidden."""
    if len(text) > MAX_SHOWN_LENGTH or problem.code.points_at == "file" or not (text := text.strip()):
        return None
    if lock.format.is_handwritten and (re.search(_SECRET_SETTING, text) or has_password_option(text)):
        return None
    # An MCP server's arguments are on another line than the program that gives them their meaning.
    if lock.format.ecosystem.purl_type == "mcp":
        return None
    # A password may be escaped or wrapped in ways that only the format knows.
    if problem.code in (SOURCE_CREDENTIALS, SOURCE_MALFORMED) and displayable(text) == text and "@" in problem.address:
        return None
    return displayable(text)
