"""The GitHub workflows of the manual and of this project, against actionlint and zizmor."""

import shutil

import pytest

from tests.events.ci.recipes import recipe
from tests.real_programs import tools_folder
from tests.support import PROJECT

WORKFLOW = recipe("GitHub Actions")
IMPORT = {"signal": recipe("On GitHub"), "import": recipe("On GitHub", 2)}


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(WORKFLOW, id="recipe"),
        pytest.param(WORKFLOW.partition("jobs:")[0] + recipe("Code scanning"), id="code scanning"),
        *(pytest.param(text, id=name) for name, text in IMPORT.items()),
        pytest.param((PROJECT / ".github/workflows/ci.yml").read_text(), id="our own"),
    ],
)
def test_actionlint_accepts_the_workflow(repo, text):
    # As a local action, its definition and the inputs that the recipe gives it are checked too.
    shutil.copy(PROJECT / "action.yml", repo.path)
    repo.write({".github/workflows/check.yml": text.replace("OWNER/forge-hooks@COMMIT", "./")})
    result = repo.run(tools_folder() / "gitea/bin/actionlint")
    assert result.code == 0, result


def test_zizmor_accepts_the_recipes_and_the_action(repo):
    shutil.copy(PROJECT / "action.yml", repo.path)
    for name, text in {"check": WORKFLOW, **IMPORT}.items():
        repo.write({f".github/workflows/{name}.yml": text.replace("@COMMIT", "@" + "a" * 40)})
    result = repo.run(tools_folder() / "zizmor/bin/zizmor", "--offline", "--strict-collection", ".")
    assert result.code == 0, result
