"""A file of countless short entries is below the size limit, and would still fill the memory."""

import pytest

from forge_hooks.dependencies.syntax import json_file, toml_file, yaml_file
from tests.lockfiles.support import audited


@pytest.mark.parametrize(
    ("parser", "path", "template", "entry"),
    [
        (yaml_file, "pnpm-lock.yaml", "lockfileVersion: '9.0'\nx:\n%s", "  key%d: a\n"),
        (yaml_file, "pnpm-lock.yaml", "lockfileVersion: '9.0'\nx: [%s]", "item%d, "),
        (json_file, "package-lock.json", '{%s "lockfileVersion": 3, "packages": {}}', '"key%d": 1,'),
        (toml_file, "Cargo.lock", "version = 4\n%s", "key%d = 1\n"),
    ],
)
def test_too_many_entries(monkeypatch, parser, path, template, entry):
    def messages(count):
        text = template % "".join(entry % number for number in range(count))
        return [finding.message for finding in audited({path: text})]

    monkeypatch.setattr(parser, "MAX_ENTRIES", 20)
    assert messages(15) == []
    assert messages(21) == [f"{path} cannot be read: it contains more than 3,000,000 entries"]
