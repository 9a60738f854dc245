"""Which changes leave the tests weaker."""

import pytest

from forge_hooks.testsuite.weakening import weakened_files
from forge_hooks.util.snapshot import MemorySnapshot

ONE_TEST = {
    "tests/test_a.py": ("def test_a():\n    assert a\n", "@pytest.mark.skip\n"),
    "src/a.test.ts": ("it('a', () => {\n  expect(a).toBe(1)\n})\n", "describe.skip('all', run)\n"),
    "a_test.go": ("func TestA(t *testing.T) {\n\trequire.True(t, a)\n}\n", "t.Skip()\n"),
    "src/lib.rs": ("#[test]\nfn a() {\n    assert_eq!(a, 1);\n}\n", "#[ignore]\n"),
    "src/ATest.java": ("@Test\nvoid a() {\n  assertEquals(a, 1);\n}\n", "@Disabled\n"),
    "ATests.cs": ("[Test]\nvoid A() {\n  Assert.True(a);\n}\n", '[Ignore("slow")]\n'),
    "spec/a_spec.rb": ("it 'a' do\n  expect(a).to eq 1\nend\n", "  skip 'slow'\n"),
    "tests/ATest.php": ("function testA() {\n  $this->assertTrue($a);\n}\n", "$this->markTestSkipped();\n"),
}
TEST = ONE_TEST["tests/test_a.py"][0]


def weakened(before, after):
    old, new = (MemorySnapshot({path: text.encode() for path, text in side.items()}) for side in (before, after))
    return weakened_files(old, new, {*before, *after})


@pytest.mark.parametrize("path", ONE_TEST)
def test_each_language(path):
    test, skip = ONE_TEST[path]
    assert weakened({path: test}, {}) == {path: "removes 1 test and 1 assertion"}
    assert "skips" in weakened({path: test}, {path: test + skip})[path]
    assert weakened({path: test + skip}, {f"moved/{path}": "\ufeff" + (test + skip).replace("\n", "\r\n")}) == {}


@pytest.mark.parametrize(
    "after", ["# def test_a():\n#     assert a\n", f'"""\n{TEST}"""\n', "def test_a():\n    pass\n"]
)
def test_a_test_that_is_switched_off_in_place(after):
    assert weakened({"test_a.py": TEST}, {"test_a.py": after})


def test_a_new_test_may_be_conditional_but_not_the_only_one():
    assert not weakened({"test_a.py": TEST}, {"test_a.py": f"{TEST}@pytest.mark.skipif(WINDOWS)\n{TEST}"})
    assert weakened({}, {"a.spec.js": "it.only('a', run)\n"})


def test_the_assertions_of_the_program_are_no_tests():
    assert not weakened({"src/a.py": "assert a\n", "src/a.rs": "assert!(a);\n"}, {})


@pytest.mark.parametrize(
    ("path", "setting", "deselects"),
    [
        ("pyproject.toml", 'addopts = "--deselect tests/test_a.py::test_a"', True),
        ("pytest.ini", "addopts = --ignore=tests/slow", True),
        ("tox.ini", "commands = pytest -k 'not login'", True),
        ("jest.config.js", "testPathIgnorePatterns: ['login.test.js']", True),
        ("vitest.config.ts", "exclude: ['src/login.test.ts']", True),
        ("Makefile", "\tgo test -skip TestLogin ./...", True),
        ("pom.xml", "<skipTests>true</skipTests>", True),
        ("jest.config.js", "testPathIgnorePatterns: ['/node_modules/']", False),
        ("Makefile", "\tflake8 --ignore=E501; npm ci --ignore-scripts", False),
    ],
)
def test_runner_settings(path, setting, deselects):
    assert bool(weakened({path: ""}, {path: setting})) == deselects
    assert not weakened({path: setting}, {path: f"{setting}\n\n"})
