"""The rules on a registry's answers, written once for every ecosystem."""

import math
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from forge_hooks.codes.model import Code
from forge_hooks.codes.registry import (
    AGE_UNKNOWN,
    PACKAGE_MALICIOUS,
    PACKAGE_NOT_FOUND,
    PACKAGE_TOO_NEW,
    REGISTRY_MISMATCH,
    REGISTRY_UNREACHABLE,
    VERSION_TOO_NEW,
    VERSION_WITHDRAWN,
)
from forge_hooks.dependencies.display import displayable
from forge_hooks.dependencies.model import ANY_FILE, LockfileProblem
from forge_hooks.dependencies.versions import sort_keys
from forge_hooks.findings import Fix, Severity
from forge_hooks.lockfiles.messages import LOCK_AGAIN_FIX, exception_end
from forge_hooks.policy.model import Age
from forge_hooks.registry.matching import Match
from forge_hooks.registry.model import LockedPackage, NoAnswerError
from forge_hooks.util.text import join_with_ellipsis

_OUTAGE_DAYS = 2
_VERSIONS_SHOWN = 12
_AGE_RULES = {VERSION_TOO_NEW: ("min_age", "published"), PACKAGE_TOO_NEW: ("min_package_age", "first published")}

_AGE_SETTING_BY_FILE = {
    "package-lock.json": "min-release-age={days} in .npmrc",
    "npm-shrinkwrap.json": "min-release-age={days} in .npmrc",
    "pnpm-lock.yaml": "minimumReleaseAge: {minutes} in pnpm-workspace.yaml",
    "bun.lock": "minimumReleaseAge = {seconds} under [install] in bunfig.toml",
    "deno.lock": '"minimumDependencyAge": {minutes} in deno.json',
    "uv.lock": 'exclude-newer = "{hours} hours" under [tool.uv]',
    "poetry.lock": "solver.min-release-age = {days} in poetry.toml",
    "gemfile.lock": 'BUNDLE_COOLDOWN: "{days}" in .bundle/config',
}
_YARN_AGE_SETTING = "npmMinimalAgeGate: {minutes} in .yarnrc.yml"
_PIP_AGE_SETTING = "pip's --uploaded-prior-to P{days}D, or uv's --exclude-newer P{days}D"


class TooNew(NamedTuple):
    package: LockedPackage
    code: Code
    published: float
    """The date of the version, or for `package-too-new` of the package."""
    age: Age
    history: Mapping[str, float | None]
    is_public: bool


def not_found(package: LockedPackage, hosts: str) -> LockfileProblem:
    fix = (
        "check its name and version, remove it if nobody published it, and lock again; "
        "if it is private, log in to its registry, or keep it from the public one with `internal` in [lockfiles.verify]"
    )
    return problem_about(package, PACKAGE_NOT_FOUND, f"is not on {hosts}", f"not on {hosts}", fix)


def mismatches(package: LockedPackage, match: Match, hosts: str) -> Iterator[LockfileProblem]:
    for file in match.unlisted:
        text = f"has a file that {hosts} does not list for that version" + (f": {file.name}" if file.name else "")
        yield problem_about(package, REGISTRY_MISMATCH, text, "like it", LOCK_AGAIN_FIX)._replace(at=file.artifact.at)
    for file in match.different:
        what = "a repository, commit or hash" if file.hashes[0][0] == "address" else "a hash"
        text = f"has {what} that {hosts} does not list for that version"
        text += f" ({file.name})" if file.name not in ("", ANY_FILE) else ""
        problem = problem_about(package, REGISTRY_MISMATCH, text, "like it", LOCK_AGAIN_FIX)
        yield problem._replace(at=file.artifact.hash_at or file.artifact.at)


def withdrawals(package: LockedPackage, match: Match) -> Iterator[LockfileProblem]:
    if word := next((file.withdrawn for file in match.listed if file.withdrawn), None):
        fix = "move to a version that its publisher still supports"
        yield problem_about(
            package, VERSION_WITHDRAWN, f"is {word} on its registry", f"that are {word}", fix, "warning"
        )


def published_at(match: Match) -> float | None:
    """The date of the newest locked file, since a release can gain files. None if any of them has no date."""
    dates = [file.published for file in match.listed]
    return max(filter(None, dates)) if dates and all(dates) else None


def newest(package: LockedPackage, versions: Iterable[str]) -> str:
    """The highest of the versions, and a pre-release only if there is nothing else. Empty if there is none."""
    versions = list(versions)
    stable = list(filter(_is_stable, versions))
    keys = sort_keys(package.lock.format.ecosystem.version_order, stable or versions)
    return max(keys, key=keys.__getitem__) if keys else "".join((stable or versions)[-1:])


def age_unknown(package: LockedPackage, code: Code) -> LockfileProblem:
    """`code` is that of the rule that cannot be applied."""
    setting, verb = _AGE_RULES[code]
    text = f"has no date on its registry for when it was {verb}, so `{setting}` cannot be applied"
    fix = "check its age yourself; list your own packages in `internal` under [lockfiles.verify]"
    return problem_about(package, AGE_UNKNOWN, text, f"with no date for `{setting}`", fix, "warning")


def too_new(of_one_file: Sequence[TooNew]) -> Iterator[LockfileProblem]:
    """The report shows a file's findings of one code as one, so the advice covers all of them."""
    for code, (setting, verb) in _AGE_RULES.items():
        if not (group := [one for one in of_one_file if one.code == code]):
            continue
        advice = _older_versions(group) if code == VERSION_TOO_NEW else "check that it is the package that you mean"
        if not all(one.is_public for one in group):
            advice += "; list your own packages in `internal` under [lockfiles.verify]"
        until = datetime.fromtimestamp(max(one.published + one.age.seconds for one in group), UTC).date()
        for package, _, published, age, *_ in group:
            # Rounded up, since only minutes are shown.
            passes = _date(published + age.seconds + 59)
            text = f"was {verb} on {_date(published)}, and `{setting}` is {age.text}: it will pass from {passes}"
            fix = f"{advice}; or wait, or if it cannot wait, run"
            yield problem_about(package, code, text, "too new", fix)._replace(excusable_until=str(until))


def _older_versions(group: Sequence[TooNew]) -> str:
    older = [f"{one.package.name} {version}" for one in group if (version := _newest_that_passes(one))]
    advice = "use an older version"
    if older:
        advice = f"use the newest version that passes: {displayable(join_with_ellipsis(older, _VERSIONS_SHOWN))}"
    lock = group[0].package.lock
    setting = _minimum_age_setting(lock.path, lock.dialect, group[0].age.seconds)
    return f"{advice} (to have it picked for you, set {setting})" if setting else advice


def _newest_that_passes(one: TooNew) -> str:
    """Of those below the locked version, since a higher one would not meet the same range."""
    package, latest = one.package, time.time() - one.age.seconds
    passing = [version for version, published in one.history.items() if published and published <= latest]
    passing = list(filter(_is_stable, passing)) if _is_stable(package.version) else passing
    if keys := sort_keys(package.lock.format.ecosystem.version_order, [*passing, package.version]):
        return max((each for each in passing if keys[each] < keys[package.version]), key=keys.__getitem__, default="")
    return newest(package, passing)


def _is_stable(version: str) -> bool:
    return re.fullmatch(r"v?\d+(?:\.\d+)*(?:\.post\d+|\+.*)?", version) is not None


def malicious(package: LockedPackage, records: list[str]) -> LockfileProblem:
    fix = (
        "remove it, and treat any machine that installed it as compromised; "
        "if the record is wrong, or about another registry's package, run"
    )
    text = f"is malware, according to OSV: {', '.join(records)}"
    return problem_about(package, PACKAGE_MALICIOUS, text, None, fix)._replace(excusable_until=exception_end())


def unreachable(package: LockedPackage, error: NoAnswerError, is_strict: bool) -> LockfileProblem:
    if is_strict:
        until = date.today() + timedelta(days=_OUTAGE_DAYS)
        command = f"forge-hooks allow --package '**' --code registry-unreachable --until {until} --reason 'outage'"
        fix = Fix("run the check again once the registry answers, or if that cannot wait, run", command)
    else:
        later = "each push asks again, and so does: forge-hooks lockfiles --verify"
        fix = Fix(f"when offline, FORGE_HOOKS_OFFLINE=1 skips the wait; {later}")
    text, cause = f"could not be verified: {error.cause}", f"for which {error.cause}"
    problem = problem_about(
        package, REGISTRY_UNREACHABLE, text, cause, error.fix or "", "error" if is_strict else "warning"
    )
    return problem if error.fix else problem._replace(fix=fix)


def problem_about(
    package: LockedPackage, code: Code, text: str, cause: str | None, fix: str, severity: Severity = "error"
) -> LockfileProblem:
    at = next((one for one in package.artifacts if one.hashes is not None), package.artifacts[0]).at
    return LockfileProblem(code, text, at, package.name, package.version, "", severity, Fix(fix), cause)


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(seconds))


def _minimum_age_setting(path: str, dialect: str, seconds: int) -> str | None:
    """The setting for the package manager that writes this lockfile. None if we know of none."""
    name = path.lower().rpartition("/")[2]
    setting = _AGE_SETTING_BY_FILE.get(name)
    if dialect.startswith("berry"):
        setting = _YARN_AGE_SETTING
    elif name.endswith((".txt", ".in")):
        setting = _PIP_AGE_SETTING
    units = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
    return setting and setting.format(**{unit: math.ceil(seconds / length) for unit, length in units.items()})
