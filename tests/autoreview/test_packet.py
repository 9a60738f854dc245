"""What an automated reviewer is sent, and how its answer is read."""

import json
import shlex

import pytest

from forge_hooks.autoreview.answer import UnusableAnswerError, read_answer
from forge_hooks.autoreview.related import related_files
from forge_hooks.util.snapshot import MemorySnapshot
from tests.secrets.samples import github_token
from tests.support import HASH, npm_lock

LONG = "".join(f"line_{number} = {number}\n" for number in range(1, 301))


def test_the_diff_is_one_that_git_applies_and_no_attribute_hides(scenario):
    base = {"long.py": LONG, "gone.txt": "x\n", ".gitattributes": "* -diff\n"}
    scenario.start(base, {"long.py": LONG.replace("= 7\n", "= 0\n") + "end", "gone.txt": None, "é.txt": "é\r\n"})
    assert scenario.run("pass").code == 0
    assert scenario.shown["long.py"]["hunks"] == ["@@ -4,7 +4,7 @@", "@@ -298,3 +298,4 @@"]
    assert "150: line_150 = 150\n" in scenario.shown["long.py"]["context"]
    scenario.repo.git("switch", "main")
    for file in scenario.shown.values():
        scenario.repo.git("apply", "--index", stdin=file["diff"])
    assert scenario.repo.git("write-tree") == scenario.repo.git("rev-parse", "topic^{tree}")


def test_the_budget_drops_related_then_context_and_never_cuts_the_diff(scenario):
    scenario.start({"long.py": LONG, "user.py": "import long\n"}, {"long.py": LONG.replace("= 150\n", "= 0\n")})
    steps = []
    budget = 100_000
    while (result := scenario.run("prose", flags=[f"--budget={budget}"])).code == 3:
        call = scenario.calls[-1]
        assert call["size"] <= budget and "+line_150 = 0\n" in scenario.shown["long.py"]["diff"]
        steps.append((call["packet"]["related"], scenario.shown["long.py"]["context"].count("\n")))
        commits = call["packet"]["commits"]
        budget = call["size"] - 1
    assert steps == [(["user.py"], 300), ([], 300), ([], 127), ([], 37), ([], 0), ([], 0)] and commits == []
    assert (result.code, result.codes()) == (1, {"review-split-required"})


def test_an_approval_covers_only_what_was_shown(scenario):
    key = scenario.keys["lead"].read_text()
    hidden = {"config/.env.local": "TOKEN=hunter2\n", "notes.txt": key, "logo.png": b"\0\1\2\xff" * 9}
    scenario.repo.commit(hidden | {".env.example": "TOKEN=\n"})
    result = scenario.run("pass")
    assert result.code == 0 and {finding["path"] for finding in result.json["findings"]} == hidden.keys()
    assert {path for path, file in scenario.shown.items() if file["withheld"]} == hidden.keys()
    assert "hunter2" not in scenario.log.read_text() and key.split("\n")[2] not in scenario.log.read_text()
    assert {finding["path"] for finding in scenario.gate().json["findings"]} == hidden.keys()
    assert scenario.run("pass").code == 0
    assert scenario.run("pass", flags=["--path", "logo.png"]).codes() == {"review-missing"}
    assert len(scenario.calls) == 1


@pytest.mark.parametrize("staged", [False, True])
def test_the_fix_for_a_withheld_file_can_be_pasted(scenario, staged):
    (scenario.repo.stage if staged else scenario.repo.commit)({"logo.png": b"\0\1\2\xff" * 9})
    if not staged:
        scenario.repo.git("switch", "main")
    flags = ["--staged"] if staged else ["--rev", "topic"]
    [finding] = scenario.run("pass", flags=flags).json["findings"]
    words = shlex.split(finding["fix"].partition("forge-hooks ")[2])
    scenario.repo.forge_ok(*words, stdin="y\n", env={"FORGE_HOOKS_KEY": str(scenario.keys["lead"])})
    assert scenario.run("pass", flags=flags).json["findings"] == []


def test_a_rejection_of_a_withheld_file_is_not_retried(scenario):
    scenario.repo.commit({".env": "TOKEN=1\n"})
    assert scenario.run("reject:.env").codes() == scenario.run("pass").codes() == {"review-rejected"}
    assert len(scenario.calls) == 1


def test_modes_and_odd_names_are_shown(scenario):
    scenario.start({"run.sh": "true\n"}, {"bad\udcff\n+x.txt": b"caf\xe9\n"})
    (scenario.repo.path / "run.sh").chmod(0o755)
    scenario.repo.commit()
    assert scenario.run("reject").codes() == {"review-rejected"}
    assert scenario.shown["run.sh"]["diff"].startswith("old mode 100644\nnew mode 100755\n")
    assert scenario.shown["bad\\xff\n+x.txt"]["diff"].endswith("\n@@ -0,0 +1 @@\n+caf\\xe9\n")


def test_a_lockfile_appears_as_its_package_changes(scenario):
    base = {f"{folder}/package-lock.json": npm_lock() for folder in "abc"}
    change = {
        "a/package-lock.json": npm_lock(names=("alpha", "beta")),
        "b/package-lock.json": npm_lock("user:hunter2@mirror.example"),
        "c/package-lock.json": npm_lock().replace('"app"', '"renamed"', 1),
    }
    scenario.start(base, change)
    assert scenario.run("pass").code == 0
    added, moved, other = (scenario.shown[path]["diff"] for path in change)
    assert added.endswith("\n@@ packages @@\n beta: added (new-package)\n+beta 1.0.0 from https://npm.corp.example\n")
    assert "+alpha 1.0.0 from https://***@mirror.example/alpha/-/alpha-1.0.0.tgz sha512:00" in moved
    assert HASH not in added and '+  "name": "renamed",' in other


def test_a_file_with_a_token_is_withheld(scenario):
    scenario.start({"old.py": f'TOKEN = "{github_token()}"\n'}, {"old.py": "TOKEN = None\n", "plain.py": "x = 1\n"})
    scenario.run("pass")
    assert [scenario.shown[path]["withheld"] for path in ("old.py", "plain.py")] == ["secret-like", None]


def related(changed, files):
    return related_files(MemorySnapshot({path: text.encode() for path, text in files.items()}), [changed])


def test_related_python_files():
    files = {
        "src/pkg/core.py": "import os, pkg.util as u\nfrom . import (\n  a,  # b\n)\nfrom ..top import name\n",
        **dict.fromkeys(["src/pkg/util.py", "src/pkg/a.py", "src/pkg/b.py", "src/top/__init__.py"], ""),
        "tests/test_core.py": "\ufefffrom pkg.core import thing\r\n",
        "other.py": "core = 1\n",
    }
    expected = ["src/pkg/util.py", "src/pkg/a.py", "src/top/__init__.py", "tests/test_core.py"]
    assert related("src/pkg/core.py", files) == expected


def test_related_web_files():
    files = {
        "src/ui/index.ts": "import a from '../a.js'\nimport './ui.css'\nconst b = require('@/b')\nimport 'react'\n",
        **dict.fromkeys(["src/a.ts", "src/b.jsx", "src/base.css"], ""),
        "src/ui/ui.css": "@import url(../base.css);",
        "src/main.tsx": 'export * from "./ui"',
        "index.html": '<script src="/src/ui/index.ts?v=1"></script>',
    }
    assert related("src/ui/index.ts", files) == ["src/a.ts", "src/ui/ui.css", "src/b.jsx", "index.html", "src/main.tsx"]
    assert related("src/base.css", files) == ["src/ui/ui.css"]


def test_at_most_twelve_are_related():
    assert len(related("core.py", {f"user{number}.py": "import core" for number in range(20)})) == 12


GOOD = json.dumps({"passed": True, "summary": "é", "reviewed_hunks": [], "findings": []}, ensure_ascii=False, indent=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_answers_in_windows_encodings_are_read(encoding):
    assert read_answer(GOOD.replace("\n", "\r\n").encode(encoding), []) == (True, "é", ())


@pytest.mark.parametrize(
    "output", ["", "[]", f"```json\n{GOOD}\n```", GOOD + GOOD, '{"passed": false,' + GOOD[1:], "[" * 100_000], ids=len
)
def test_ambiguous_output_is_not_an_answer(output):
    with pytest.raises(UnusableAnswerError):
        read_answer(output.encode(), [])


def test_the_fix_for_a_withheld_file_names_the_range_that_was_reviewed(scenario):
    scenario.repo.git("switch", "main")
    start = scenario.repo.git("rev-parse", "HEAD")
    scenario.repo.commit({".env": "TOKEN=1\n"})
    scenario.repo.commit({"app.py": "one = 3\n"})
    (withheld,) = scenario.run("pass", flags=("--rev", f"{start}..HEAD")).json["findings"]
    verb, *arguments = withheld["fix"].partition("forge-hooks review ")[2].split()
    scenario.repo.forge_ok("review", verb, "--yes", "--key", scenario.keys["lead"], *arguments)
    assert scenario.repo.check("--range", f"{start}..HEAD", "--target", "main").code == 0
