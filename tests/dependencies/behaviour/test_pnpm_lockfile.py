import pytest

from tests.lockfiles.support import outcome

LOCK = {"pnpm-lock.yaml": "lockfileVersion: '9.0'\n"}


@pytest.mark.parametrize(("value", "expected"), [("{format: v13}", []), ("false", ["guard-weakened"])])
def test_options_for_the_lockfile_do_not_turn_it_off(value, expected):
    findings = outcome(LOCK, LOCK | {"pnpm-workspace.yaml": f"lockfile: {value}\n"}).findings
    assert [finding.code for finding in findings] == expected
