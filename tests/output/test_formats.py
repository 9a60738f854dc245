import html
import json
import re
from urllib.parse import unquote

import pytest

from forge_hooks.codes.lockfiles import SOURCE_NOT_ALLOWED
from forge_hooks.codes.review import REVIEW_STALE
from forge_hooks.codes.table import CODES
from forge_hooks.errors import CannotCheckError
from forge_hooks.findings import DependencyChange, DependencyDiff, Finding, Fix, Report
from forge_hooks.output import FORMATS, github, gitlab, sarif
from tests.support import npm_lock

FOREIGN = Finding(
    code=SOURCE_NOT_ALLOWED,
    message="alpha is 100% from https://me:s3cret@mirror.example/",
    remedy=Fix("lock again"),
    path="web app/a,b.json",
    line=12,
    package="alpha",
    cause="from that host",
)
NOTE = Finding(code=REVIEW_STALE, severity="warning", message="about no file")
REPORT = Report(mode="ci", files=2, findings=(FOREIGN, FOREIGN._replace(package="beta", line=20), NOTE))
FAILURE = Report.of_error("ci", CannotCheckError("no history", "git fetch"))
ODD_NAMES = [
    "a\n::error::forged\r\n",
    "::stop-commands::x",
    "##[error]forged",
    "\x1b[2Jb\x9b\u202e",
    "c%0A,line=1 `|<b>{0}[x](1)",
    "d\udcff",
]


def test_sarif_results_point_at_their_rules_and_locations():
    (run,) = json.loads(sarif.render(REPORT))["runs"]
    rules, (first, _, note) = run["tool"]["driver"]["rules"], run["results"]
    assert [rules[result["ruleIndex"]]["id"] for result in run["results"]] == [f.code for f in REPORT.findings]
    assert rules[first["ruleIndex"]]["help"]["text"] == CODES["source-not-allowed"].fix
    assert all(rule[key]["text"] for rule in rules for key in ("shortDescription", "fullDescription", "help"))
    assert first["message"]["text"] == "alpha is 100% from https://***@mirror.example/; fix: lock again"
    assert first["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "web%20app/a%2Cb.json", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 12},
    }
    assert (first["level"], note["level"]) == ("error", "warning")
    assert note["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "forge-hooks.toml"
    assert run["invocations"] == [{"executionSuccessful": True, "exitCode": 1}]


def test_sarif_text_has_no_placeholder_and_no_link():
    report = Report(mode="ci", findings=(NOTE._replace(message="{0} [x](1)"),))
    assert json.loads(sarif.render(report))["runs"][0]["results"][0]["message"]["text"] == "{{0}} [x]\\x281)"


def test_sarif_names_a_file_outside_the_repository_in_full(repo, tmp_path):
    file = tmp_path / "package-lock.json"
    file.write_text(npm_lock("mirror.example"))
    (result,) = repo.forge("lockfiles", file, "--format", "sarif").json["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"] == {"uri": file.as_uri()}


def test_gitlab_issues():
    first, _, note = json.loads(gitlab.render(REPORT))
    assert re.fullmatch("[0-9a-f]{64}", first.pop("fingerprint"))
    assert first == {
        "description": "alpha is 100% from https://***@mirror.example/; fix: lock again",
        "check_name": "source-not-allowed",
        "severity": "critical",
        "location": {"path": "web app/a,b.json", "lines": {"begin": 12}},
    }
    assert (note["severity"], note["location"]) == ("minor", {"path": "forge-hooks.toml", "lines": {"begin": 1}})
    assert gitlab.render(Report(mode="ci")) == "[]\n"


def test_fingerprints_differ_between_findings_and_survive_a_moved_line():
    def fingerprints(*findings):
        return [issue["fingerprint"] for issue in json.loads(gitlab.render(Report(mode="ci", findings=findings)))]

    assert len(set(fingerprints(FOREIGN, FOREIGN, FOREIGN._replace(package="beta")))) == 3
    assert fingerprints(FOREIGN) == fingerprints(NOTE, FOREIGN._replace(line=99, message="reworded"))[1:]


def test_one_cause_is_one_annotation():
    assert github.render(REPORT).splitlines() == [
        "::error file=web app/a%2Cb.json,line=12,title=source-not-allowed::[source-not-allowed]: alpha is 100%25 from "
        "https://***@mirror.example/%0A  --> web app/a,b.json:12%0A   = and 1 more from that host: beta"
        "%0A   = fix: lock again",
        "::warning title=review-stale::[review-stale]: about no file",
        "forge-hooks: refused (ci, 2 files): 2 errors, 1 warning",
    ]


def test_a_failure_is_never_a_clean_report():
    (run,) = json.loads(sarif.render(FAILURE))["runs"]
    assert (run["invocations"][0]["executionSuccessful"], run["results"][0]["ruleId"]) == (False, "cannot-check")
    assert [issue["severity"] for issue in json.loads(gitlab.render(FAILURE))] == ["blocker"]
    assert github.render(FAILURE).startswith("::error title=cannot-check::")


@pytest.mark.parametrize("name", ["sarif", "github", "gitlab"])
def test_exit_codes_are_the_same_in_every_format(repo, name):
    repo.commit({"forge-hooks.toml": '[scope]\nforbidden = [".env"]\n'})
    assert repo.forge("check", "--format", name).code == 0
    repo.stage({".env": "x"})
    for arguments, code, word in [([], 1, "path-forbidden"), (["--range", "no..such"], 2, "usage")]:
        result = repo.forge("check", "--format", name, *arguments)
        assert (result.code, word in result.out, result.err) == (code, True, "")


def test_the_job_summary_lists_packages_after_what_was_there(repo, tmp_path):
    policy = '[lockfiles]\nallow = ["npm.corp.example"]\n'
    repo.commit({"forge-hooks.toml": policy, "package-lock.json": npm_lock(names=("kept", "old"))})
    lock = npm_lock(names=("kept", "new")).replace('"1.0.0"', '"2.0.0"', 1).replace("kept-1.0.0", "kept-2.0.0")
    repo.stage({"package-lock.json": lock})
    summary = tmp_path / "summary.md"
    summary.write_text("earlier\n")
    repo.forge_ok("check", "--format", "github", env={"GITHUB_STEP_SUMMARY": str(summary)})
    assert re.sub("</?code>", "", summary.read_text()) == (
        "earlier\n### forge-hooks: passed (staged, 1 file): new packages not verified\n\n"
        "#### Packages: 1 added, 1 upgraded, 1 removed; marked: 1 new-package, 1 major\n\n"
        "| Change | Package | Before | After | Notes | Lockfile |\n|---|---|---|---|---|---|\n"
        "| added | new |  | 1.0.0 | new-package | package-lock.json |\n"
        "| upgraded | kept | 1.0.0 | 2.0.0 | major | package-lock.json |\n"
        "| removed | old | 1.0.0 |  |  | package-lock.json |\n\n"
    )


def added(path, package, version):
    return DependencyChange(path=path, ecosystem="npm", package=package, kind="added", new=(version,))


def test_the_job_summary_stays_under_githubs_limit():
    packages = DependencyDiff(tuple(added("lock", f"é{number}" * 9, "1") for number in range(12_000)))
    findings = tuple(NOTE._replace(message="é" * 500) for _ in range(2_000))
    summary = github.job_summary(Report(mode="ci", findings=(*findings, FOREIGN), dependencies=packages))
    assert len(summary.encode()) < 2**20
    assert "12000 added" in summary and "error[source-not-allowed]" in summary and "more in the log" in summary


def test_a_summary_that_cannot_be_written_loses_no_annotation(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path))
    output = github.render(REPORT)
    assert "cannot write the job summary" in output and output.startswith("::error ")


def test_names_stay_text_in_the_job_summary():
    name = "a|b\n```\n<img src=x> [x](https://y.example) \\"
    report = Report(
        mode="ci", findings=(NOTE._replace(path=name),), dependencies=DependencyDiff((added(name, name, name),))
    )
    lines = github.job_summary(report).strip().splitlines()
    assert [line for line in lines if line.startswith("`")] == ["````text", "````"]
    cells = re.findall("<code>(.*?)</code>", lines[-1])
    assert lines[-1].count("|") == 7 and not set("".join(cells)) & set("<>[]`\\")
    assert {html.unescape(cell) for cell in cells} == {name.replace("\n", "\\n")}


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_name_stays_text(repo, name):
    repo.commit({"forge-hooks.toml": '[scope]\nforbidden = ["**"]\n'})
    for path in ODD_NAMES:
        repo.stage({path: "x"})
        result = repo.forge("check", "--format", name)
        assert result.code == 1 and "##[" not in result.text, result
        lines = result.text.split("\n")
        assert all(line.isprintable() for line in lines), result
        commands = [line for line in lines if line.lstrip().startswith("::")]
        spelled = path.replace("\udcff", "\\xff")
        if name == "github":
            (command,) = commands
            assert re.fullmatch("error file=[^,:]+,title=path-forbidden", command.split("::")[1])
            assert command.count("%0A") == 2
        else:
            assert commands == []
        if name == "json":
            assert result.json["findings"][0]["path"] == spelled
        elif name == "gitlab":
            assert result.json[0]["location"]["path"] == spelled
        elif name == "sarif":
            location = result.json["runs"][0]["results"][0]["locations"][0]["physicalLocation"]
            assert unquote(location["artifactLocation"]["uri"], errors="surrogateescape") == path
        repo.write({path: None})
