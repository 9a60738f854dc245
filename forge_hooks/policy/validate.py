"""Validates a policy, and says on which line it is wrong."""

import json
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from forge_hooks.errors import PolicyError
from forge_hooks.policy.consistency import Problem, inconsistencies
from forge_hooks.policy.model import POLICY_VERSION, policy_from_document
from forge_hooks.util.text import closest
from forge_hooks.util.toml_offsets import KeyPath, offsets_in
from forge_hooks.version import __version__

SCHEMA_FILE = Path(__file__).with_name("schema.json")

_TYPE_NAMES = {
    "array": "a list",
    "boolean": "true or false",
    "date": "a date without quotes, such as 2027-01-31",
    "integer": "a whole number",
    "object": "a table",
    "string": "a string in quotes",
}


def _check_type(validator: Any, expected: str, value: object, schema: dict[str, Any]) -> Iterator[ValidationError]:
    """JSON has no dates, so the schema calls one a string, as editors expect. Here it must be a TOML date."""
    if schema.get("format") != "date":
        yield from Draft202012Validator.VALIDATORS["type"](validator, expected, value, schema)
    elif type(value) is not date:
        yield ValidationError("not a date", validator_value="date")


# JSON Schema takes 2.0 for an integer; TOML tells the two apart.
_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    validators={"type": _check_type},
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int),
)


def validate(document: dict[str, Any], text: str, name: str) -> None:
    """A policy with `[shared]` is only half of one, so its consistency is checked once the two are joined."""
    raise_first(schema_problems(document), text, name)
    if "shared" not in document:
        raise_first(inconsistencies(policy_from_document(document)), text, name)


def raise_first(problems: Iterable[Problem], text: str, name: str) -> None:
    for problem in problems:
        raise PolicyError(problem.message, problem.fix, path=name, line=_line_of(text, problem.where))


def _line_of(text: str, where: KeyPath) -> int:
    """The line of the key, or if the key is missing, that of the nearest table around it."""
    offsets = offsets_in(text)
    mentions = (
        at for depth in range(len(where), 0, -1) for path, at in offsets.items() if path[:depth] == where[:depth]
    )
    return text.count("\n", 0, next(mentions, 0)) + 1


def schema_problems(document: dict[str, Any]) -> Iterator[Problem]:
    version = document.get("version")
    if type(version) is int and version > POLICY_VERSION:
        yield Problem(
            ("version",),
            f"the policy has format version {version}, and this release reads up to {POLICY_VERSION}",
            "upgrade forge-hooks",
        )
    schema = json.loads(SCHEMA_FILE.read_bytes())
    for error in _Validator(schema).iter_errors(document):
        yield _unknown_key(error, schema) if error.validator == "additionalProperties" else _wrong_value(error)


def _unknown_key(error: Any, schema: dict[str, Any]) -> Problem:
    known = list(error.schema["properties"])
    key = next(key for key in error.instance if key not in known)
    where = (*error.absolute_path, key)
    tables_with_key = [table for table, inner in schema["properties"].items() if key in inner.get("properties", ())]
    if tables_with_key:
        fix = f"move it under [{tables_with_key[0]}]"
    elif key in schema["properties"]:
        fix = "move it to the top level, outside any table"
    else:
        fix = f"did you mean `{closest(key, known)}`? The keys here are: {', '.join(known)}"
    upgrade = f"If it is a key of a later release than {__version__}, upgrade forge-hooks"
    return Problem(where, f"unknown key `{_dotted(where)}`", f"{fix}. {upgrade}")


def _wrong_value(error: ValidationError) -> Problem:
    where = tuple(error.absolute_path)
    key, expected = _dotted(where), error.validator_value
    match error.validator:
        case "type":
            wanted = _TYPE_NAMES[str(expected)]
        case "enum" if isinstance(expected, list):
            suggestion = closest(error.instance if isinstance(error.instance, str) else "", expected)
            return Problem(where, f"`{key}` must be one of: {', '.join(expected)}", f'did you mean "{suggestion}"?')
        case "required" if isinstance(expected, list) and isinstance(error.instance, dict):
            missing = next(name for name in expected if name not in error.instance)
            return Problem(where, f"`{key}` has no `{missing}`", "add it")
        case "pattern" if "versions" in where:
            wanted = "one exact version, not a range"
        case "minimum":
            wanted = f"at least {expected}"
        case "minItems":
            wanted = "a list that is not empty"
        case "pattern" if where[0] == "checks":
            wanted = 'a whole number of seconds, minutes or hours, such as "90s" or "10m"'
        case "pattern":
            wanted = 'a whole number of hours, days or weeks, such as "12h", "3d" or "2w"'
        case "minLength":
            wanted = "a string that is not empty"
        case _:
            wanted = str(expected)
    return Problem(where, f"`{key}` must be {wanted}", f"make it {wanted}")


def _dotted(where: KeyPath) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in where).removeprefix(".")
