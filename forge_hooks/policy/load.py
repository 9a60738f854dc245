"""Reads a policy file: decodes, parses and validates it."""

import binascii
import contextlib
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from forge_hooks.errors import PolicyError, UsageError
from forge_hooks.policy.guards import SHARED_FILE, SHARED_FILES
from forge_hooks.policy.model import POLICY_FILE, Policy, SharedPolicy, policy_from_document
from forge_hooks.util.text import decode_text_file
from forge_hooks.version import __version__

MAX_POLICY_BYTES = 1 << 20

_VALIDATION_FOLDERS = ("policy", "codes", "util")
"""They hold everything that decides whether a policy is valid."""


ReadFile = Callable[[str], bytes | None]
"""Reads a file by its path from the policy's folder. None if it is absent."""


def load_policy(
    data: bytes, name: str = POLICY_FILE, state_dir: Path | None = None, read: ReadFile = lambda path: None
) -> Policy:
    """Parse and validate, and join the shared policy if there is one.

    Valid policies are cached in `state_dir`, since the validator and cryptography are slow to import.
    """
    document = parse_policy(data, name)
    copy = [read(path) for path in SHARED_FILES] if "shared" in document else []
    # The cached content is compared whole, since even hashlib is slow to import. The checksum only names it.
    validated = _validation_rules() + b"".join(b"%d\n%b" % (len(part or b""), part or b"") for part in (data, *copy))
    cached = state_dir and state_dir / "valid-policies" / f"{binascii.crc32(validated):08x}"
    if cached is None or not _has_content(cached, validated):
        from forge_hooks.policy.validate import validate

        text = decode_policy(data, name)
        validate(document, text, name)
        if copy:
            _validate_with_copy(document, text, name, copy)
        if cached:
            with contextlib.suppress(OSError):
                cached.parent.mkdir(parents=True, exist_ok=True)
                cached.write_bytes(validated)
    return _joined(document, copy[0] or b"") if copy else policy_from_document(document)


def _validate_with_copy(own: dict[str, Any], text: str, name: str, copy: list[bytes | None]) -> None:
    from forge_hooks.policy.shared_validation import validate_joined, validate_shared, verify_signature

    content, signature = copy
    if content is None or signature is None:
        missing = SHARED_FILES[copy.index(None)]
        fix = "run `forge-hooks policy update`, and commit both files in .forge-hooks/"
        raise PolicyError(f"the policy has [shared], but {missing} is missing", fix, path=missing)
    verify_signature(content, signature, own["shared"]["keys"])
    validate_shared(parse_policy(content, SHARED_FILE), decode_policy(content, SHARED_FILE), SHARED_FILE)
    validate_joined(_joined(own, content), text, name)


def _joined(own: dict[str, Any], content: bytes) -> Policy:
    """`content` is the shared policy's copy, which has passed its own validation."""
    from forge_hooks.policy.join import asks_for_review, join

    own = dict(own)
    source = own.pop("shared")
    document, text = parse_policy(content, SHARED_FILE), decode_policy(content, SHARED_FILE)
    serial, alone = document.pop("serial"), policy_from_document(document)
    shared = SharedPolicy(
        url=source["url"],
        keys=tuple(source["keys"]),
        id=alone.id,
        serial=serial,
        text=text.replace("\r\n", "\n"),
        lockfiles=alone.lockfiles,
        forbidden=alone.scope.forbidden,
        reviewers=frozenset(reviewer.name for reviewer in alone.reviewers),
        asks_for_review=asks_for_review(document),
        warn=alone.warn,
    )
    return policy_from_document(join(own, document))._replace(shared=shared)


def load_policy_file(file: Path, name: str = POLICY_FILE, state_dir: Path | None = None) -> Policy:
    """A file that does not exist means the defaults."""
    data = read_policy_file(file, name)
    return Policy() if data is None else load_policy(data, name, state_dir, files_in(file.parent))


def files_in(folder: Path) -> ReadFile:
    return lambda path: read_policy_file(folder / path, path)


def load_named_policy(file: str | os.PathLike[str] | None, state_dir: Path | None = None) -> Policy | None:
    """The policy that a user named, which has to exist."""
    if file is None:
        return None
    if not os.path.exists(file):
        raise UsageError(f"there is no policy file {os.fspath(file)}", "check its path")
    return load_policy_file(Path(file), os.fspath(file), state_dir)


def read_policy_file(file: Path, name: str = POLICY_FILE) -> bytes | None:
    try:
        with open(file, "rb") as stream:
            return stream.read(MAX_POLICY_BYTES + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise PolicyError(f"cannot read {name}: {error.strerror}", path=name) from error


def refuse_oversized(size: int, name: str) -> None:
    if size > MAX_POLICY_BYTES:
        raise PolicyError(f"{name} is larger than the limit of 1 MiB", "shorten its lists with globs", path=name)


def decode_policy(data: bytes, name: str) -> str:
    refuse_oversized(len(data), name)
    try:
        return decode_text_file(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise PolicyError(f"{name} is not UTF-8 text", "save it as UTF-8", path=name, line=line) from error


def parse_policy(data: bytes, name: str) -> dict[str, Any]:
    import tomli

    text = decode_policy(data, name)
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        conflicted = re.search(r"(?m)^<{7} ", text)
        cause = "it contains conflict markers" if conflicted else error.msg
        raise PolicyError(
            f"{name} is not valid TOML: {cause}", f"correct line {error.lineno} of {name}", path=name, line=error.lineno
        ) from error
    except (RecursionError, ValueError) as error:
        raise PolicyError(f"{name} cannot be read: {error}", f"simplify {name}", path=name) from error


def _has_content(file: Path, content: bytes) -> bool:
    try:
        return file.read_bytes() == content
    except OSError:
        return False


@cache
def _validation_rules() -> bytes:
    """Part of the cache key, so that a policy is validated again whenever a rule changes."""
    package = Path(__file__).parent.parent
    files = [file for folder in _VALIDATION_FOLDERS for file in os.scandir(package / folder) if file.is_file()]
    stamps = sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)
    return f"# {__version__} {binascii.crc32(repr(stamps).encode())}\n".encode()
