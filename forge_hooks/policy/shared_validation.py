"""Validates a shared policy: its signature, its content, and the result of joining it with a repository's own."""

from collections.abc import Sequence

from forge_hooks.errors import PolicyError
from forge_hooks.policy.consistency import Problem, inconsistencies
from forge_hooks.policy.guards import SHARED_FILE
from forge_hooks.policy.join import Document
from forge_hooks.policy.model import Policy, policy_from_document
from forge_hooks.policy.validate import raise_first, schema_problems
from forge_hooks.util import sshsig
from forge_hooks.util.sshkeys import PublicKey, parse_public_key

NAMESPACE = "forge-hooks-policy"
"""Not that of review records, so that neither kind of signature can pass for the other."""


def verify_signature(content: bytes, signature: bytes, keys: Sequence[str]) -> None:
    try:
        trusted = [parse_public_key(key) for key in keys]
    except ValueError as error:
        fix = "paste the whole line of the key's .pub file"
        raise PolicyError(f"a key in `shared.keys` is not usable: {error}", fix) from error
    try:
        signer = _signer(content, sshsig.unarmour(signature))
    except ValueError as error:
        message = f"the signature of {SHARED_FILE} is not valid: {error}"
        fix = "edit and sign it only in its own repository, and then run: forge-hooks policy update"
        raise PolicyError(message, fix, path=SHARED_FILE) from error
    if signer not in trusted:
        message = f"{SHARED_FILE} is signed by the key {signer.fingerprint}, which is not in `shared.keys`"
        fix = "if the policy's owner confirms that key, run: forge-hooks policy follow URL KEYS_FILE"
        raise PolicyError(message, fix, path=SHARED_FILE)


def _signer(content: bytes, signature: bytes) -> PublicKey:
    try:
        return sshsig.verify(signature, content, NAMESPACE)
    except ValueError:
        # Git may check the file out with CRLF line ends.
        return sshsig.verify(signature, content.replace(b"\r\n", b"\n"), NAMESPACE)


def validate_shared(document: Document, text: str, name: str) -> None:
    serial = document.get("serial")
    if type(serial) is not int or serial < 1:
        message = "`serial` must be a whole number, and at least 1"
        raise_first([Problem(("serial",), message, "let `forge-hooks policy sign` write it")], text, name)
    if "shared" in document:
        raise_first([Problem(("shared",), "a shared policy cannot follow another", "remove [shared]")], text, name)
    rules = {key: value for key, value in document.items() if key != "serial"}
    raise_first(schema_problems(rules), text, name)
    policy = policy_from_document(rules)._replace(id="each repository has its own")
    # One that lists no reviewers leaves it to each repository to meet its rules.
    raise_first((each for each in inconsistencies(policy) if policy.reviewers or each.where[0] != "review"), text, name)


def validate_joined(policy: Policy, own_text: str, name: str) -> None:
    problems = (each._replace(message=f"with the shared policy, {each.message}") for each in inconsistencies(policy))
    raise_first(problems, own_text, name)
