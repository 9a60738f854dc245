"""The policy's schema, with the model's defaults and the codes that may be excused. `make docs` writes it."""

import json

from forge_hooks.codes.table import CODES
from forge_hooks.dependencies.ecosystems import ECOSYSTEMS
from forge_hooks.policy import model
from forge_hooks.policy.validate import SCHEMA_FILE

MODELS = {
    "lockfiles": model.LockfilePolicy,
    "verify": model.VerifyPolicy,
    "scope": model.ScopePolicy,
    "roles": model.Role,
    "reviewers": model.Reviewer,
    "review": model.ReviewPolicy,
    "rules": model.Rule,
}


def update(table, name=None):
    for key, value in table.get("properties", {}).items():
        default = MODELS[name]._field_defaults.get(key) if name in MODELS else None
        value.pop("default", None)
        if key in MODELS and "$ref" not in value:
            inner = value.get("items") or value.get("additionalProperties") or value
            update(inner, key)
        elif default not in (None, ()):
            value["default"] = default
        if key == "deny":
            value["items"]["properties"]["ecosystem"]["enum"] = sorted(
                {each.purl_type for each in ECOSYSTEMS if each.has_packages}
            )
        if key == "except":
            excusable = [code for code in CODES.values() if code.gate == name and code.may_be_excused]
            value["items"]["properties"]["code"]["enum"] = excusable
    return table


def schema():
    return json.dumps(update(json.loads(SCHEMA_FILE.read_bytes())), indent=2) + "\n"
