"""A review record, which is what a reviewer signs, and its JSON form. See docs/reference/formats.md."""

import base64
import json
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal, NamedTuple, get_args

from forge_hooks.git.objects import EXECUTABLE, FILE, OBJECT_ID, SUBMODULE, SYMLINK, decode_name, encode_name
from forge_hooks.util.json_keys import unique_keys

NEWEST_FORMAT_VERSION = 4

Kind = Literal["approve", "reject", "answer", "waive", "reopen", "override", "dismiss"]

MASK_MARK = "0" * 16
"""As long as the part of a hash that names a record's file, so that one look-up finds all masked versions."""

COMPRESSED_START = b'{"version":2,"compressed":"'
_COMPRESSED_END = b'"}'
_MAX_PLAIN_BYTES = (12 << 20) - (8 << 10)  # In base64 and with a signature, this fits the limit for an envelope.
_MAX_UNPACKED_BYTES = 32 << 20
_MAX_VALUES = 1_500_000
"""More than the files that fit in a record have. Parsed, a `[]` takes twenty times its size."""

_MODES = {f"{mode:o}": mode for mode in (FILE, EXECUTABLE, SYMLINK, SUBMODULE)}
_SHA256 = re.compile(r"[0-9a-f]{64}")
_OBJECT_ID = re.compile(OBJECT_ID)
_FINDING_ID = re.compile(r"[0-9a-f]{64}-[1-9][0-9]{0,8}")
_FINGERPRINT = re.compile(r"SHA256:[A-Za-z0-9+/]{43}")
_TEXT = re.compile(r"[^\ud800-\udfff]*")
_NAME = re.compile(r"[^\0\ud800-\udfff]+")
_LAST_TIME = 253402300799  # The end of the year 9999.
_LARGEST_ID = (1 << 63) - 1


class NewerFormatError(ValueError):
    """The record has a format version that only a later release can read."""


class TooLargeError(ValueError):
    """The record is over a size limit."""


@dataclass(frozen=True, slots=True)
class Version:
    """A file's mode and content. None in place of a version means that the file does not exist."""

    mode: int
    sha256: str
    object_id: str = field(default="", compare=False)
    """Git's id for the content. It is only a hint for finding the bytes, which must then match `sha256`."""


def is_masked(version: Version | None) -> bool:
    """Whether it only stands for content that has a secret. See `masking`."""
    return version is not None and version.sha256.startswith(MASK_MARK)


class Edit(NamedTuple):
    """One file before and after a change."""

    old: Version | None
    new: Version | None


class FindingText(NamedTuple):
    """What a reviewer says is wrong, and where. With no line, it is about the whole file."""

    path: str
    line: int | None
    text: str


class OnBehalf(NamedTuple):
    """The review on a hosting service that a host key's record stands for."""

    reviewer: str
    """Their name in the policy."""
    login: str
    request: int
    review: int
    """The service's id for the review."""


@dataclass(frozen=True, kw_only=True)
class Record:
    """An approval, rejection, answer, waiver, reopening, override or dismissal, without its signature."""

    kind: Kind
    repository: str
    """The policy's `id`."""
    target: str
    base: str | None
    """The newest commit of the target's first-parent history that the reviewed change contains."""
    signer: str
    """The key's fingerprint."""
    time: int
    """Seconds since 1970. It comes from the signer's clock, so no check relies on it."""
    files: Mapping[str, Edit]
    findings: tuple[FindingText, ...] = ()
    closes: tuple[str, ...] = ()
    """The ids of the findings that an answer or a waiver closes."""
    seen: tuple[str, ...] = ()
    """The ids of the earlier records that the signer knew of. Records are ordered by this, not by `time`."""
    reason: str = ""
    via: Mapping[str, tuple[Version, ...]] = field(default_factory=dict)
    """For a stacked branch: each file's versions that the signer approved on the branches below, oldest first."""
    on_behalf: OnBehalf | None = None

    @property
    def has_masked_versions(self) -> bool:
        return any(map(is_masked, chain(*self.files.values(), *self.via.values())))

    @property
    def format_version(self) -> int:
        """The lowest format version that can hold this record. A record that claims another is invalid."""
        if self.on_behalf:
            return 4
        if self.has_masked_versions:
            return 3
        return 2 if self.kind == "override" else 1


def encode_record(record: Record) -> bytes:
    """The JSON payload. Its keys are spelled out, so that renaming a field cannot change the stored format."""
    files = [
        {"path": escape_name(path), "old": _version_json(edit.old), "new": _version_json(edit.new)}
        for path, edit in sorted(record.files.items())
    ]
    document: dict[str, object] = {
        "version": record.format_version,
        "kind": record.kind,
        "id": record.repository,
        "target": escape_name(record.target),
        "base": record.base,
        "signer": record.signer,
        "time": record.time,
        "files": files,
        "findings": [
            {"path": escape_name(finding.path), "line": finding.line, "text": finding.text}
            for finding in record.findings
        ],
        "closes": record.closes,
        "seen": record.seen,
        "reason": record.reason,
    }
    if record.via:
        document["via"] = [
            {"path": escape_name(path), "versions": [*map(_version_json, versions)]}
            for path, versions in sorted(record.via.items())
        ]
    if record.on_behalf:
        reviewer, login, request, review = record.on_behalf
        document["on_behalf"] = {"reviewer": reviewer, "login": login, "request": request, "review": review}
    plain = json.dumps(document, separators=(",", ":")).encode()
    if len(plain) <= _MAX_PLAIN_BYTES:
        return plain
    return COMPRESSED_START + base64.b64encode(zlib.compress(plain)) + _COMPRESSED_END


def decode_record(payload: bytes) -> Record:
    """Parse and validate a JSON payload. Raises ValueError, whose text says what is wrong with it."""
    if payload.startswith(COMPRESSED_START):
        payload = _unpack(payload)
    if len(payload) > _MAX_VALUES and sum(map(payload.count, b"[{,")) > _MAX_VALUES:
        raise TooLargeError(f"it has more than the limit of {_MAX_VALUES:,} values")
    try:
        document = json.loads(payload.decode(), object_pairs_hook=unique_keys)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
    version = _number(document.get("version") if isinstance(document, dict) else None, "version", 1)
    if version > NEWEST_FORMAT_VERSION:
        raise NewerFormatError(f"it has format version {version}, which needs a newer forge-hooks")
    _require_keys(
        {"via": [], "on_behalf": None} | document,
        "via on_behalf version kind id target base signer time files findings closes seen reason",
    )
    if document["kind"] not in get_args(Kind):
        raise ValueError("its kind is unknown")
    record = Record(
        kind=document["kind"],
        repository=_text(document["id"], "id"),
        target=_parse_name(document["target"]),
        base=None if document["base"] is None else _text(document["base"], "base", _OBJECT_ID),
        signer=_text(document["signer"], "signer", _FINGERPRINT),
        time=_number(document["time"], "time", 0),
        files=unique_keys([_parse_file(item) for item in _list(document["files"])]),
        findings=tuple(map(_parse_finding, _list(document["findings"]))),
        closes=tuple(_text(item, "closes", _FINDING_ID) for item in _list(document["closes"])),
        seen=tuple(_text(item, "seen", _SHA256) for item in _list(document["seen"])),
        reason=_text(document["reason"], "reason"),
        via=unique_keys([_parse_via(item) for item in _list(document.get("via", []))]),
        on_behalf=_parse_on_behalf(document["on_behalf"]) if "on_behalf" in document else None,
    )
    if version != record.format_version:
        raise ValueError(f"a record of its kind has format version {record.format_version}")
    _require_consistent(record)
    return record


def _unpack(payload: bytes) -> bytes:
    packed = base64.b64decode(payload.removeprefix(COMPRESSED_START).removesuffix(_COMPRESSED_END), validate=True)
    try:
        plain = zlib.decompressobj().decompress(packed, _MAX_UNPACKED_BYTES + 1)
    except zlib.error as error:
        raise ValueError("its compressed data is damaged") from error
    if len(plain) > _MAX_UNPACKED_BYTES:
        raise TooLargeError("unpacked, it is larger than the limit of 32 MiB")
    return plain


def escape_name(name: str) -> str:
    """A path or branch name for JSON: bytes that are not UTF-8, and `%` itself, are written as %XX."""
    return re.sub("[%\udc80-\udcff]", lambda match: f"%{encode_name(match[0])[0]:02X}", name)


def _parse_name(value: Any) -> str:
    """The reverse of `escape_name`. Each name has only one accepted spelling."""
    text = _text(value, "name", _NAME)
    if "%" not in text:
        return text
    name = decode_name(re.sub(rb"%([0-9A-F]{2})", lambda match: bytes([int(match[1], 16)]), text.encode()))
    if escape_name(name) != text:
        raise ValueError("a name in it is escaped wrongly")
    return name


def _require_consistent(record: Record) -> None:
    """Raise ValueError if the fields contradict each other or the record's kind."""
    if not record.files:
        raise ValueError("it lists no file")
    if bool(record.findings) != (record.kind == "reject"):
        raise ValueError("a record has findings if, and only if, it is a rejection")
    if any(finding.path not in record.files for finding in record.findings):
        raise ValueError("a finding is about a file that it does not list")
    if bool(record.closes) != (record.kind in ("answer", "waive")):
        raise ValueError("a record closes findings if, and only if, it is an answer or a waiver")
    if record.kind == "override" and not record.reason.strip():
        raise ValueError("an override needs a reason")
    if record.on_behalf and record.kind not in ("approve", "reject", "dismiss"):
        raise ValueError("a record of its kind cannot be signed on another's behalf")
    if record.kind == "dismiss" and not record.on_behalf:
        raise ValueError("a dismissal must name the review that it ends")


def _version_json(version: Version | None) -> dict[str, str] | None:
    if version is None:
        return None
    return {"mode": f"{version.mode:o}", "sha256": version.sha256, "object": version.object_id}


def _parse_file(item: Any) -> tuple[str, Edit]:
    _require_keys(item, "path old new")
    return _parse_name(item["path"]), Edit(_parse_version(item["old"]), _parse_version(item["new"]))


def _parse_via(item: Any) -> tuple[str, tuple[Version, ...]]:
    _require_keys(item, "path versions")
    return _parse_name(item["path"]), tuple(filter(None, map(_parse_version, _list(item["versions"]))))


def _parse_on_behalf(item: Any) -> OnBehalf:
    _require_keys(item, "reviewer login request review")
    reviewer, login = (_text(item[key], key, _NAME) for key in ("reviewer", "login"))
    request, review = (_number(item[key], key, 1, _LARGEST_ID) for key in ("request", "review"))
    return OnBehalf(reviewer, login, request, review)


def _parse_version(item: Any) -> Version | None:
    if item is None:
        return None
    _require_keys(item, "mode sha256 object")
    if _text(item["mode"], "mode") not in _MODES:
        raise ValueError("a mode in it is not one of git's")
    digest, object_id = _text(item["sha256"], "sha256", _SHA256), _text(item["object"], "object", _OBJECT_ID)
    return Version(_MODES[item["mode"]], digest, object_id)


def _parse_finding(item: Any) -> FindingText:
    _require_keys(item, "path line text")
    line = None if item["line"] is None else _number(item["line"], "line", 1)
    return FindingText(_parse_name(item["path"]), line, _text(item["text"], "text"))


def _require_keys(value: Any, fields: str) -> None:
    if not isinstance(value, dict) or value.keys() != set(fields.split()):
        raise ValueError(f"a part of it does not have exactly the fields: {fields}")


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError("a part of it is not a list")
    return value


def _text(value: Any, key: str, pattern: re.Pattern[str] = _TEXT) -> str:
    if not isinstance(value, str) or not pattern.fullmatch(value):
        raise ValueError(f"a `{key}` in it is malformed")
    return value


def _number(value: Any, key: str, minimum: int, maximum: int = _LAST_TIME) -> int:
    if type(value) is not int or not minimum <= value <= maximum:
        raise ValueError(f"a `{key}` in it is malformed")
    return value
