"""Reading a reviewer's answer. Anything that leaves a doubt about its verdict is no answer."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from forge_hooks.review.record import Remark

MAX_ANSWER_BYTES = 16 << 20
SCHEMA_FILE = Path(__file__).with_name("answer.schema.json")

_MAX_FINDINGS = 1000


class NoAnswerError(Exception):
    """Its text follows the reviewer's name, as in "printed nothing"."""


class Answer(NamedTuple):
    passed: bool
    summary: str
    findings: tuple[Remark, ...]


@cache
def answer_schema() -> Any:
    return json.loads(SCHEMA_FILE.read_bytes())


def read_answer(output: bytes, headers: Sequence[str], paths: Mapping[str, str]) -> Answer:
    """`paths` leads from each path as the packet spells it to git's spelling."""
    document = _parsed(output)
    _validate(document, len(headers))
    if document["reviewed_hunks"] != list(headers):
        raise NoAnswerError("did not echo the packet's hunks, all and in order, in reviewed_hunks")
    if document["passed"] == bool(document["findings"]):
        raise NoAnswerError(
            "passed the change, but has findings" if document["passed"] else "failed it with no finding"
        )
    remarks = []
    for finding in document["findings"]:
        path = paths.get(finding["path"].removeprefix("./"))
        if path is None:
            raise NoAnswerError(f"has a finding about {finding['path'][:200]}, which is not among the packet's files")
        remarks.append(Remark(path, finding["line"] and int(finding["line"]), finding["text"].strip()))
    return Answer(document["passed"], document["summary"].strip(), tuple(dict.fromkeys(remarks)))


def _parsed(output: bytes) -> Any:
    if not output.strip():
        raise NoAnswerError("printed nothing")
    try:
        return json.loads(output, object_pairs_hook=_unique)
    except (ValueError, RecursionError) as error:
        start = output.strip()[:60].decode("utf-8", "replace")
        raise NoAnswerError(f"did not print one JSON object and nothing else; its output starts: {start}") from error


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) != len(pairs):
        raise NoAnswerError("gave a key twice")
    return dict(pairs)


def _validate(document: Any, hunk_count: int) -> None:
    from jsonschema import Draft202012Validator

    # The validator would take minutes over the millions of items that fit in an answer.
    for field, most in (("findings", _MAX_FINDINGS), ("reviewed_hunks", hunk_count + _MAX_FINDINGS)):
        if isinstance(document, dict) and isinstance(document.get(field), list) and len(document[field]) > most:
            raise NoAnswerError(f"has more than {most} {field}")
    if error := next(Draft202012Validator(answer_schema()).iter_errors(document), None):
        raise NoAnswerError(f"broke the answer's schema at {error.json_path}: {error.message[-200:]}")
