"""The rules that need only one file and the policy. They work on artifacts, so they apply to every format."""

from collections.abc import Iterator

from forge_hooks.codes.lockfiles import (
    INTEGRITY_MALFORMED,
    INTEGRITY_MISSING,
    INTEGRITY_WEAK,
    SOURCE_CREDENTIALS,
    SOURCE_INSECURE,
    SOURCE_MALFORMED,
    SOURCE_MISMATCH,
    SOURCE_NOT_ALLOWED,
    SOURCE_OUTSIDE_REPO,
    SOURCE_UNPINNED,
)
from forge_hooks.codes.model import Code
from forge_hooks.dependencies.display import displayable
from forge_hooks.dependencies.ecosystems import Ecosystem
from forge_hooks.dependencies.hashes import MALFORMED, WEAK_ALGORITHMS
from forge_hooks.dependencies.model import Artifact, Lockfile, LockfileProblem
from forge_hooks.dependencies.sources import in_repository, is_commit, source_in
from forge_hooks.findings import Fix, Severity
from forge_hooks.lockfiles.messages import suggest_exception
from forge_hooks.lockfiles.trust import Trust, public_registries
from forge_hooks.util.addresses import FORGES, Address, Prefix, VariableError, hide_path_tokens, parse_address
from forge_hooks.util.text import quote

# Completes an address that is relative to the configured registry, so that it can be parsed.
_PLACEHOLDER_REGISTRY = "https://registry.example/"
# conda's channels and Nix's caches can be there. `allow` takes no such address, and there may be no https one.
_STORAGE_SCHEMES = ("s3://", "gcs://", "oci://")


def problem_of(
    artifact: Artifact,
    code: Code,
    text: str,
    cause: str | None,
    advice: str | None = None,
    severity: Severity = "error",
) -> LockfileProblem:
    """A problem of this artifact, located at its hash or at its address."""
    at = artifact.hash_at or artifact.at if code.points_at == "hash" else artifact.at
    address = (artifact.address or artifact.file) + (f"#{artifact.commit}" if artifact.commit else "")
    return LockfileProblem(
        code, text, at, artifact.name, artifact.version, address, severity, Fix(advice), cause, artifact
    )


def allow_command(source: Prefix) -> str:
    return f"forge-hooks allow {quote(str(source))}"


class Rules:
    """Finds the problems of one file: untrusted or malformed sources, misnamed downloads, and missing hashes."""

    def __init__(self, lock: Lockfile, trust: Trust) -> None:
        self._lock = lock
        self._trust = trust

    def problems(self) -> Iterator[LockfileProblem]:
        yield from self._lock.problems
        for setting, at, host in self._lock.tls_switches:
            text = f"{setting} switches TLS checks off" + (f" for {host}" if host else "")
            severity: Severity = "warning" if self._trust.tolerates_insecure_host(host) else "error"
            fix = Fix("remove the setting, and trust the registry's certificate instead")
            yield LockfileProblem(SOURCE_INSECURE, text, at, address=host or setting, severity=severity, fix=fix)
        for artifact in self._lock.artifacts:
            ecosystem = self._lock.ecosystem_of(artifact)
            if artifact.kind == "path":
                yield from self._path_problems(artifact)
            elif artifact.address or artifact.kind != "configured":
                yield from self._address_problems(artifact, ecosystem)
            if ecosystem.has_release_files and not ecosystem.is_file_of(artifact.file, artifact.name, artifact.version):
                yield _misnamed(artifact, artifact.file)
            if artifact.hashes is not None and not artifact.pinning and (hash_problem := _hash_problem(artifact)):
                yield hash_problem

    def _path_problems(self, artifact: Artifact) -> Iterator[LockfileProblem]:
        if in_repository(self._lock.path, artifact.address) is None:
            text = f"is read from {artifact.address}, which is outside the repository"
            fix = "move it into the repository and name it by a relative path, or publish it"
            # A clone on this machine is still read at the tag or commit that the reference names.
            severity: Severity = "warning" if artifact.pinning else "error"
            yield problem_of(artifact, SOURCE_OUTSIDE_REPO, text, "outside the repository", fix, severity)

    def _address_problems(self, artifact: Artifact, ecosystem: Ecosystem) -> Iterator[LockfileProblem]:
        text = artifact.address
        if artifact.kind == "public":
            text = str(public_registries(ecosystem)[0])
        elif artifact.kind == "configured":
            text = _PLACEHOLDER_REGISTRY + text.removeprefix("/")
        try:
            address = parse_address(text)
        except ValueError as error:
            yield self._malformed(artifact, error)
            return
        at = address.token_index()
        token = None if at is None else address.labelled_token()
        if address.has_credentials or (token and token.lower() not in artifact.name.lower()):
            fix = "revoke it, and give the new one through a ${VARIABLE} or the package manager's own login"
            yield problem_of(artifact, SOURCE_CREDENTIALS, "has a password or token in its address", "like it", fix)
        elif at is not None and address.segments[at].lower() not in artifact.name.lower():
            # Only a warning, since a token cannot be told for certain from a random name.
            fix = "if it is one, revoke it, and give the new one through the package manager's own login"
            text = "seems to have an access token in the path of its address"
            yield problem_of(artifact, SOURCE_CREDENTIALS, text, "like it", fix, "warning")
        if not address.secure:
            yield self._insecure(artifact, address, ecosystem)
        if artifact.kind != "configured" and (problem := self._untrusted(artifact, address, ecosystem)):
            yield problem
        if artifact.commit is not None and not is_commit(artifact.commit):
            fix = "name a full commit hash, since a branch or a tag can move"
            yield problem_of(artifact, SOURCE_UNPINNED, "comes from a repository, at no fixed commit", "like it", fix)
        if artifact.kind in ("download", "configured") and not self._is_named_for(artifact, address, ecosystem):
            yield _misnamed(artifact, address.path)

    def _malformed(self, artifact: Artifact, error: ValueError) -> LockfileProblem:
        text = f"has an address that cannot be trusted: {error}"
        exception = suggest_exception(SOURCE_MALFORMED, self._lock.path)
        if isinstance(error, VariableError):
            fix = f"write the host in the file, or {exception}"
            return problem_of(artifact, SOURCE_MALFORMED, text, "set by a variable", fix)
        if artifact.address.startswith(_STORAGE_SCHEMES):
            return problem_of(artifact, SOURCE_MALFORMED, text, "like it", f"if you trust it, {exception}")
        return problem_of(artifact, SOURCE_MALFORMED, text, "like it")

    def _is_named_for(self, artifact: Artifact, address: Address, ecosystem: Ecosystem) -> bool:
        if ecosystem.is_file_of(address.path, artifact.name, artifact.version):
            return True
        # A forge is trusted by owner and repository, and an owner can give files any name.
        return address.on_forge().host in FORGES and "/packages/" not in address.path

    def _insecure(self, artifact: Artifact, address: Address, ecosystem: Ecosystem) -> LockfileProblem:
        text = f"comes from {address.host} over {address.scheme}://, so anyone on the network can alter it"
        source = source_in(ecosystem, artifact, address)
        is_listed = self._trust.tolerates_insecure(address)
        problem = problem_of(artifact, SOURCE_INSECURE, text, None, severity="warning" if is_listed else "error")
        fix = Fix("use https", exception=None if is_listed else allow_command(source))
        return problem._replace(fix=fix, source=source.place)

    def _untrusted(self, artifact: Artifact, address: Address, ecosystem: Ecosystem) -> LockfileProblem | None:
        if pinned_source := self._trust.pin_for(artifact.name, ecosystem):
            if pinned_source.covers(address):
                return None
            pin = displayable(str(pinned_source))
            text = f"comes from {address.host}, and the policy pins it to {pin}"
            advice = f"take it from {pin}" if artifact.in_manifest else f"lock again against {pin}"
            return problem_of(artifact, SOURCE_NOT_ALLOWED, text, f"pinned to {pin}", advice)
        if self._trust.allows(artifact, address, ecosystem):
            return None
        source = source_in(ecosystem, artifact, address)
        text = f"comes from {source.place}, which the policy does not allow"
        fix = Fix(self._other_source_advice(artifact, ecosystem), exception=allow_command(source))
        return problem_of(artifact, SOURCE_NOT_ALLOWED, text, None)._replace(fix=fix, source=source.place)

    def _other_source_advice(self, artifact: Artifact, ecosystem: Ecosystem) -> str:
        if artifact.in_manifest or not ecosystem.has_registry:
            return "use a source that the policy allows"
        return "set your own registry" if self._lock.format.is_settings else "lock again against your registry"


def _misnamed(artifact: Artifact, path: str) -> LockfileProblem:
    text = f"is fetched as {hide_path_tokens(path)}, which is another package or version"
    return problem_of(artifact, SOURCE_MISMATCH, text, None)


def _hash_problem(artifact: Artifact) -> LockfileProblem | None:
    if not artifact.hashes:
        if artifact.if_unhashed is None:
            return None
        text = "has no hash, so any content would be installed"
        return problem_of(artifact, INTEGRITY_MISSING, text, "with no hash", None, artifact.if_unhashed)
    for algorithm, _, _ in artifact.hashes:
        if algorithm and algorithm not in WEAK_ALGORITHMS:
            return None
    if all(each == MALFORMED for each in artifact.hashes):
        return problem_of(
            artifact, INTEGRITY_MALFORMED, "has a hash that is not a valid digest of a known algorithm", "like it"
        )
    fix = "lock it again, against a registry that serves a stronger hash"
    return problem_of(artifact, INTEGRITY_WEAK, "is pinned by SHA-1 or MD5 only", "like it", fix, "warning")
