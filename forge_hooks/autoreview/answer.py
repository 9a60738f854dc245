"""Parses and validates a reviewer's answer. Output with an unclear verdict counts as no answer."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from forge_hooks.review.records.record import FindingText
from forge_hooks.util.json_keys import RepeatedKeyError, unique_keys

MAX_ANSWER_BYTES = 16 << 20
# The manual gives this path, and reviewers pass it to their programs, so moving the file breaks them.
SCHEMA_FILE = Path(__file__).with_name("answer.schema.json")

_MAX_FINDINGS = 1000


class UnusableAnswerError(Exception):
    """The reviewer gave no usable answer. The text is written to follow its name, as in "printed nothing"."""


class Answer(NamedTuple):
    """A reviewer's verdict. It has findings exactly when it did not pass the change."""

    passed: bool
    summary: str
    findings: tuple[FindingText, ...]


@cache
def answer_schema() -> Any:
    return json.loads(SCHEMA_FILE.read_bytes())


def read_answer(output: bytes, hunk_headers: Sequence[str]) -> Answer:
    """Parse the output, which must repeat the packet's hunk headers. Findings keep the reviewer's spelling of paths."""
    document = _parse_json(output)
    if isinstance(document, dict) and document.get("passed") is False:
        document = _repair_rejection(document)
    _validate(document, len(hunk_headers))
    if document["reviewed_hunks"] != list(hunk_headers):
        raise UnusableAnswerError("did not echo the packet's hunks, all and in order, in reviewed_hunks")
    if document["passed"] == bool(document["findings"]):
        raise UnusableAnswerError(
            "passed the change, but has findings" if document["passed"] else "rejected the change with no finding"
        )
    finding_texts = (
        FindingText(finding["path"], finding["line"] and int(finding["line"]), finding["text"].strip())
        for finding in document["findings"]
    )
    return Answer(document["passed"], document["summary"].strip(), tuple(finding_texts))


def _repair_rejection(rejection: dict[str, Any]) -> dict[str, Any]:
    """Drop unknown fields and fill in missing lines. Discarding a rejection would give the change a second chance."""
    kept = {name: value for name, value in rejection.items() if name in answer_schema()["properties"]}
    if isinstance(kept.get("findings"), list):
        kept["findings"] = [
            {"path": finding.get("path"), "line": finding.get("line") or None, "text": finding.get("text")}
            if isinstance(finding, dict)
            else finding
            for finding in kept["findings"][: _MAX_FINDINGS + 1]
        ]
    return kept


def _parse_json(output: bytes) -> Any:
    if not output.strip():
        raise UnusableAnswerError("printed nothing")
    try:
        return json.loads(output, object_pairs_hook=unique_keys)
    except RepeatedKeyError as error:
        raise UnusableAnswerError("gave a JSON key twice") from error
    except (ValueError, RecursionError) as error:
        start = output.strip()[:60].decode("utf-8", "replace")
        raise UnusableAnswerError(
            f"did not print one JSON object and nothing else; its output starts: {start}"
        ) from error


def _validate(document: Any, hunk_count: int) -> None:
    from jsonschema import Draft202012Validator

    # The validator would take minutes over the millions of items that fit in an answer.
    for field, limit in (("findings", _MAX_FINDINGS), ("reviewed_hunks", hunk_count + _MAX_FINDINGS)):
        if isinstance(document, dict) and isinstance(document.get(field), list) and len(document[field]) > limit:
            raise UnusableAnswerError(f"has more than {limit} {field}")
    if error := next(Draft202012Validator(answer_schema()).iter_errors(document), None):
        raise UnusableAnswerError(
            f"gave an answer that does not fit the schema at {error.json_path}: {error.message[-200:]}"
        )
