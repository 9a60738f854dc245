"""Words the way out for someone who has typed a command, and has no file to lock again."""

from forge_hooks.codes.lockfiles import PACKAGE_DENIED, SOURCE_INSECURE, SOURCE_MALFORMED, SOURCE_NOT_ALLOWED
from forge_hooks.codes.registry import (
    PACKAGE_MALICIOUS,
    PACKAGE_NOT_FOUND,
    PACKAGE_TOO_NEW,
    REGISTRY_UNREACHABLE,
    VERSION_TOO_NEW,
)
from forge_hooks.dependencies.display import displayable
from forge_hooks.findings import Finding, Fix

_ANOTHER_PACKAGE = "use another package, or do without it"
_ADVICE = {
    PACKAGE_DENIED: "ask for a version or a package that the policy does not deny",
    SOURCE_NOT_ALLOWED: "install it by name, from the registry that the project uses for it",
    SOURCE_INSECURE: "use https, with its certificate checks on",
    SOURCE_MALFORMED: "install it by name, or write the address as a plain https URL",
    PACKAGE_NOT_FOUND: "look up the real name and version in the project's files or the package's documentation",
    PACKAGE_TOO_NEW: "check that it is the package that you mean, and prefer an established one",
    VERSION_TOO_NEW: f"no version is old enough, so {_ANOTHER_PACKAGE}",
    PACKAGE_MALICIOUS: f"do not install it in any other way; {_ANOTHER_PACKAGE}",
    REGISTRY_UNREACHABLE: "try once more, and then go on without it",
}


def for_a_command(finding: Finding, old_enough: str | None) -> Finding:
    """`old_enough` is the version to suggest in place of one that is too new."""
    advice = _ADVICE.get(finding.code, _ANOTHER_PACKAGE)
    if old_enough:
        advice = f"ask for {finding.package} {displayable(old_enough)}, the newest version that passes"
    if exception := finding.remedy.exception or finding.remedy.command:
        remedy = Fix(f"{advice}; if that will not do, ask the user to run", exception)
    elif finding.code == REGISTRY_UNREACHABLE:
        remedy = Fix(f"{advice}, and pass this on to the user: {finding.remedy}")
    else:
        remedy = Fix(f"{advice}; if that will not do, tell the user")
    # A group shows only its first fix, and each package has a version of its own to suggest.
    cause = None if old_enough else finding.cause
    return finding._replace(remedy=remedy, cause=cause, path=None, line=None, excerpt=None, in_sample=False)
