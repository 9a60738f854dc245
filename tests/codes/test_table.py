"""The codes, and the rules about findings that no type checker holds."""

import ast
import copy
import pickle

from forge_hooks.codes.table import CODES
from forge_hooks.engine.gates import GATES
from forge_hooks.policy.validate import SCHEMA_FILE
from tests import generated_schema
from tests.support import PROJECT

PACKAGE = PROJECT / "forge_hooks"


def nodes_outside(folder):
    files = (file for file in PACKAGE.rglob("*.py") if file.parent.name != folder)
    return [(file.name, node) for file in files for node in ast.walk(ast.parse(file.read_text()))]


def test_every_code_is_reported_somewhere():
    names = {node.id for _, node in nodes_outside("codes") if isinstance(node, ast.Name)}
    assert [code for code in CODES if code.upper().replace("-", "_") not in names] == []


def test_only_the_engine_changes_a_severity():
    calls = [(name, node) for name, node in nodes_outside("engine") if isinstance(node, ast.Call)]
    replacing = [(name, call) for name, call in calls if ast.unparse(call.func).endswith("replace")]
    assert replacing
    assert [name for name, call in replacing if any(word.arg == "severity" for word in call.keywords)] == []


def test_warn_can_name_exactly_the_gates():
    assert {code.gate for code in CODES.values() if code.may_be_warning} == GATES.keys()


def test_the_schema_has_the_models_defaults_and_the_codes_that_may_be_excused():
    assert SCHEMA_FILE.read_text() == generated_schema.schema(), "run: make docs"


def test_a_code_survives_being_copied():
    code = CODES["registry-unreachable"]
    for same in (copy.deepcopy(code), pickle.loads(pickle.dumps(code))):
        assert (same, same.gate, same.may_be_warning) == ("registry-unreachable", "lockfiles", False)
