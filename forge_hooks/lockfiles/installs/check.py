"""The steps for a command: judge its sources, pick its versions, and ask about them as about a manifest's pins."""

from contextlib import closing

from forge_hooks.codes.lockfiles import SOURCE_CREDENTIALS
from forge_hooks.codes.registry import VERSION_TOO_NEW
from forge_hooks.dependencies.install import Install
from forge_hooks.dependencies.model import Artifact, Lockfile
from forge_hooks.dependencies.ranges import pinned_version
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.findings import Finding
from forge_hooks.gate import Context
from forge_hooks.lockfiles.base import Base, FileBase
from forge_hooks.lockfiles.checker import LockfileChecker
from forge_hooks.lockfiles.denied import denials
from forge_hooks.lockfiles.installs.advice import for_a_command
from forge_hooks.lockfiles.installs.sources import CommandSources
from forge_hooks.lockfiles.registry_access import RegistryAccess
from forge_hooks.policy.warn import only_warns
from forge_hooks.util.snapshot import Snapshot


def check_install(install: Install, before: Snapshot, context: Context) -> list[Finding]:
    """`before` shows which packages and sources are already in use."""
    policy, verification = context.policy.lockfiles, context.verification
    rules = LockfileChecker(policy, context.ignore_case)
    files = LockfileSet(install.settings)
    lock = _as_manifest(install)
    base = FileBase(lock.format, [], Base([rules.lockfiles(before)], lambda path: False), is_sample=False)
    old_enough: dict[str | None, str] = {}

    with closing(RegistryAccess(policy, files, verification.give_up_at if verification else None)) as access:
        sources = CommandSources(install, lock, access, policy, rules.trust)
        with_sources = _as_list_of_sources(install, [*lock.artifacts, *sources.to_judge()])
        # A command publishes nothing, so a login in an address is no leak.
        problems = [one for one in rules.problems_in_sources(with_sources, base) if one.code != SOURCE_CREDENTIALS]
        findings = rules.findings({with_sources: problems}, files)
        errors = (finding for finding in findings if finding.severity == "error")
        if verification and all(only_warns(error, context.policy) for error in errors):
            from forge_hooks.lockfiles.installs.versions import Picker
            from forge_hooks.lockfiles.registry_check import verify_packages

            picks = Picker(lock, sources, access, verification).pick_all(install.preferences)
            verified = verify_packages(verification, access, files, picks.packages, base)
            findings += rules.findings({lock: [*picks.unanswered, *verified.problems[lock.path]]}, files)
            lock.requirements, old_enough = picks.requirements, picks.old_enough
    findings += denials([lock], context, may_ignore=False) if policy.deny else ()
    return [
        for_a_command(finding, old_enough.get(finding.package) if finding.code == VERSION_TOO_NEW else None)
        for finding in findings
    ]


def _as_manifest(install: Install) -> Lockfile:
    lock = install.as_empty_file()
    for package in install.packages:
        if package.kind in ("git", "archive"):
            lock.artifacts.append(package)
        else:
            pin = pinned_version(lock.format.ecosystem.purl_type, package.constraint)
            lock.requirements.append(package._replace(version=pin, at=1))
    return lock


def _as_list_of_sources(install: Install, sources: list[Artifact]) -> Lockfile:
    """Like a manifest, a command needs no hash and no commit."""
    lock = install.as_empty_file()
    lock.artifacts = [one._replace(at=1, hashes=None, commit=None, file="", in_manifest=True) for one in sources]
    for option, host in install.tls_switches:
        lock.tls_off(option, 1, host)
    return lock
