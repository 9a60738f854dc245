"""Counts one file's tests, assertions and skips. The result is only a warning, so regular expressions are enough."""

import re
from collections import Counter
from typing import NamedTuple


class Language(NamedTuple):
    suffixes: str
    test: str
    skip: str
    comment: str = r"//[^\n]*|(?<![^\s])/\*(?:[^*]|\*(?!/))*+(?:\*/)?"
    has_inline_tests: bool = False
    """Its tests may be in any source file."""


_JS_BLOCK = r"(?:it|test|describe|context|suite|specify)"
_LANGUAGES = (
    Language(
        "py",
        r"^[ \t]*(?:async )?def test\w*",
        r"\b(?:mark|unittest|pytest)\.(?:skip|xfail|expectedFailure)\w*|\.skipTest\(|^[ \t]*@skip\w*|\braise SkipTest"
        r"|\b__test__ = False|\bcollect_ignore\w*",
        comment=r"#[^\n]*",
    ),
    Language(
        "js jsx mjs cjs ts tsx mts cts",
        r"(?<![\w.$])(?:[xf]?it|x?test|specify|Deno\.test|t\.test)(?:\.\w+){0,3}[ ]?[(`]",
        rf"\b{_JS_BLOCK}(?:\.\w+)?\.(?:skip|skipIf|only|fixme|failing)\b|(?<![\w.$])(?:x{_JS_BLOCK}|fit|fdescribe)\("
        r"|\b(?:this|t)\.skip\(",
    ),
    Language("go", r"^func (?:\([^)\n]*\) )?(?:Test|Fuzz)(?!Main\b)\w*\(", r"\b(?:t|T\(\))\.Skip(?:f|Now)?\("),
    Language("rs", r"#\[(?:\w+::)?(?:test|rstest|test_case)\b", r"#\[ignore\b", has_inline_tests=True),
    Language(
        "java kt scala groovy",
        r"@(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b",
        r"@(?:Disabled\w*|Ignore)\b|@Test\([^)\n]*enabled ?= ?false",
    ),
    Language(
        "cs fs",
        r"\[<?(?:Fact|Theory|Test|TestCase|TestMethod)\b",
        r"\[<?Ignore\b|\bSkip ?= ?\"|\bAssert\.(?:Ignore|Inconclusive)\(",
    ),
    Language(
        "rb",
        r"^[ \t]*(?:def test_|(?:x?it|specify|test|scenario)[ (]+[\"'{d])",
        r"^[ \t]*(?:skip\w*|pending|xit|xdescribe|xcontext|fit|fdescribe)\b(?! ?=)",
        comment=r"#(?!\{)[^\n]*",
    ),
    Language(
        "php",
        r"\bfunction test\w*\(|#\[Test\]|^[ \t]*(?:it|test)\(",
        r"\bmarkTest(?:Skipped|Incomplete)\(|->(?:skip|only)\(",
    ),
    Language("swift", r"\bfunc test\w*\(|@Test\b", r"\bXCTSkip\w*\(|\.disabled\("),
    Language("c cc cpp cxx", r"^[ \t]*(?:TEST(?:_[FP]|_CASE)?|SCENARIO)\(", r"\bGTEST_SKIP\(|\bDISABLED_\w"),
    Language("exs", r"^[ \t]*test \"", r"@(?:module)?tag :skip", comment=r"#(?!\{)[^\n]*"),
    Language("dart", r"^[ \t]*test(?:Widgets)?\(", r"\bskip: (?!false)|@Skip\b"),
    Language("bats", r"^@test ", r"^[ \t]*skip\b", comment=r"#[^\n]*"),
)
_BY_SUFFIX = {suffix: language for language in _LANGUAGES for suffix in language.suffixes.split()}

_TEST_PATH = (
    r"(?:^|[/._-])(?i:tests?|specs?|testing|e2e|conftest)[/._-]|[A-Za-z0-9](?:Tests?|Spec|IT)[./]|\.cy\.|\.bats$"
)
_ASSERTION = (
    r"^[ \t]*(?:assert|refute)\w* (?!=)|\b(?:assert|refute|XCTAssert|ASSERT_|EXPECT_)\w*!?[ ]?[({<]"
    r"|\b(?:assert|Assert|require)\.(?!resolve)\w+\(|\bexpect(?:Exception\w*)?[ ]?[({]|\b(?:REQUIRE|CHECK)\("
    r"|\bpytest\.(?:raises|warns)\(|\.assert_\w+\(|\.[Ss]hould\b|\bt\.(?:Error|Fatal|is|equal|deepEqual|ok|true)f?\("
)

_RUNNER_SETTINGS = (
    r"(?:^|/)(?:pyproject\.toml|\.?pytest\.(?:ini|toml)|tox\.ini|setup\.cfg|noxfile\.py|package\.json|Makefile|[Jj]ustfile"
    r"|(?:jest|vitest|vite|playwright)\.config\.\w+|\.mocharc\.\w+|\.rspec|phpunit\.xml(?:\.dist)?|pom\.xml|Cargo\.toml"
    r"|build\.gradle(?:\.kts)?|\.gitlab-ci\.yml|workflows/[^/]+\.ya?ml)$"
)
_VALUE = r"[= \"',]{1,5}[^\s\"',]*"
_DESELECTION = (
    rf"--(?:deselect|testPathIgnorePatterns|exclude-group|exclude-pattern){_VALUE}"
    rf"|--ignore(?:-glob)?(?={_VALUE}test){_VALUE}"
    r"|(?<![\w-])-[km][= \"',]{1,6}not [\w ]+|--tag ~\w+|--passWithNoTests|\bpassWithNoTests\W{1,4}true"
    r"|(?<=test)[^\n]{0,80}? --?skip[= ]\S+"
    r"|-DskipTests|-Dmaven\.test\.skip|<(?:skipTests|maven\.test\.skip|testFailureIgnore)>true"
    r"|(?<![\w-])-x test\b|\bexclude(?:TestsMatching|Tags)\b[^\n]*|^(?:auto)?tests? = false"
    r"|<exclude>[^<\n]*[Tt]est[^<\n]*"
)
_EXCLUDED_LIST = r"\b(?:testPathIgnorePatterns|testIgnore|norecursedirs)\W{1,6}?(\[[^\]]{0,2000}\]|[^\n\[]+$)"
_EXCLUDED_TESTS = r"\b(?:exclude|ignore)\W{1,4}(\[[^\]]{0,2000}\])"


class Counts(NamedTuple):
    tests: int = 0
    assertions: int = 0
    skips: tuple[str, ...] = ()
    """What skips or deselects tests, once for each time that it is written."""


def may_affect_tests(path: str) -> bool:
    return _test_language(path) is not None or re.search(_RUNNER_SETTINGS, path) is not None


def count_in(path: str, text: str) -> Counts:
    text = text.replace("\r\n", "\n")
    language = _test_language(path)
    if language is None or re.search(_RUNNER_SETTINGS, path):
        return Counts(skips=tuple(_deselections(path, text).elements()))
    text = _without_comments(text, language)
    if not re.search(_TEST_PATH, path):
        # The assertions above the first test belong to the program.
        first = re.search(rf"#\[cfg\(test\)\]\s*mod\b|{language.test}", text)
        text = text[first.start() :] if first else ""
    tests, assertions, skips = (re.findall(each, text, re.M) for each in (language.test, _ASSERTION, language.skip))
    return Counts(len(tests), len(assertions), tuple(skip.strip(" \t(") for skip in skips))


def _test_language(path: str) -> Language | None:
    name = path.rpartition("/")[2]
    language = _BY_SUFFIX.get(name.rpartition(".")[2])
    if language is None or re.search(r"(?:^|/)(?:node_modules|vendor|third_party|(?:__)?fixtures(?:__)?)/", path):
        return None
    if name.endswith(".go"):
        return language if name.endswith("_test.go") else None
    return language if language.has_inline_tests or re.search(_TEST_PATH, path) else None


def _without_comments(text: str, language: Language) -> str:
    """A test that is commented out is removed. Strings are emptied, since they can hold code or a comment's sign."""
    string = r"\"(?:[^\"\\\n]|\\.){0,500}+\"|'(?:[^'\\\n]|\\.){0,500}+'"
    if language.suffixes == "py":
        string = rf'"""(?s:.*?)(?:"""|\Z)|{string}'
    return re.sub(f"({string})|{language.comment}", lambda match: '""' if match[1] else "", text)


def _deselections(path: str, text: str) -> Counter[str]:
    text = re.sub(r"(?m)^[ \t]*(?:#|//).*", "", text)
    found = Counter(re.sub(r"^.* (?=--?skip)", "", each).strip() for each in re.findall(_DESELECTION, text, re.M))
    for listed in re.findall(_EXCLUDED_LIST, text, re.M):
        found.update(name for name in re.findall(r"[^\s\"',\[\]=]+", listed) if not _is_build_folder(name))
    if re.search(r"vite|mocha", path):
        for listed in re.findall(_EXCLUDED_TESTS, text):
            found.update(re.findall(r"[^\s\"',\[\]]*\w\.(?:test|spec)\.[^\s\"',\]]*", listed))
    return found


def _is_build_folder(name: str) -> bool:
    return re.search(r"\b(?:node_modules|dist|build|venv|git|tox|coverage|(?:__)?fixtures(?:__)?)\b", name) is not None
