"""The scope gate: path classes, roles and specs."""

import re

import pytest

from forge_hooks.policy.guards import CODEOWNERS_GLOBS, GUARD_FILES
from forge_hooks.policy.limits import PathLimit, TaskScope
from forge_hooks.policy.model import Role, ScopePolicy
from forge_hooks.scope.classifier import Classifier
from tests.support import PROJECT, make_key

SCOPE = ScopePolicy(
    forbidden=("**/.env*", "!**/.env.example"),
    environment=(".omc/project-memory.json", ".claude/", "**/.env.cache"),
    reserved=("docs/legal/**", "!.github/workflows"),
    roles=(Role("docs", ("agent/docs/*",), ("docs/**", ".github/**")), Role("reader", ("agent/*/read",), ())),
)


@pytest.mark.parametrize(
    ("path", "on_main", "under_role"),
    [
        ("docs/a.md", "work", "work"),
        ("DOCS/a.md", "work", "out_of_scope"),
        ("src/a.py", "work", "out_of_scope"),
        ("docs/.ENV", "forbidden", "forbidden"),
        ("docs/.env.cache", "forbidden", "forbidden"),
        ("docs/.env.example", "work", "work"),
        (".omc/project-memory.json", "environment", "environment"),
        (".omc/other", "work", "reserved"),
        (".claude/settings.json", "work", "reserved"),
        (".github/workflows/ci.yml", "work", "reserved"),
        (".lefthook/pre-push/gates.sh", "work", "reserved"),
        (".lefthook.yaml", "work", "reserved"),
        ("Forge-Hooks.toml", "work", "reserved"),
        ("docs/.gitattributes", "work", "reserved"),
        ("docs/node_modules/a/index.js", "work", "reserved"),
        ("docs/Legal/terms.md", "work", "reserved"),
    ],
)
def test_a_path_gets_the_first_class_that_fits(path, on_main, under_role):
    assert Classifier.on_branch(SCOPE, "main").classify(path) == on_main
    assert Classifier.on_branch(SCOPE, "agent/docs/x").classify(path) == under_role


def test_deleting_a_forbidden_path_passes_and_other_deletions_count():
    classifier = Classifier.on_branch(SCOPE, "agent/docs/x")
    assert [classifier.classify(path, deleted=True) for path in (".env", "src/a.py")] == ["work", "out_of_scope"]


def test_lists_that_permit_follow_the_repositorys_case_rule():
    assert Classifier.on_branch(SCOPE, "agent/docs/x", ignore_case=True).classify("DOCS/a.md") == "work"


def test_every_role_of_a_branch_applies():
    assert Classifier.on_branch(SCOPE, "agent/docs/read").classify("docs/a.md") == "out_of_scope"


def test_a_task_only_narrows_a_role():
    task = TaskScope((PathLimit("task", "t", ("docs/a.md", "src/**")),), ())
    classifier = Classifier.on_branch(SCOPE, "agent/docs/x", task)
    assert [path for path in ("docs/a.md", "docs/b.md", "src/a.py") if classifier.classify(path) == "work"] == [
        "docs/a.md"
    ]


ROLE = '[scope.roles.build]\nbranches = ["agent/*"]\npaths = ["src/**"]\nspec = "plan.md"\n'


def test_the_report_splits_the_paths_and_a_warning_passes(repo):
    repo.commit({"forge-hooks.toml": '[scope]\nenvironment = ["*.log"]\n'})
    repo.stage({"a.log": "", "a.py": ""})
    result = repo.check()
    assert (result.code, result.codes("warning")) == (0, {"path-environment"})
    assert {name: paths for name, paths in result.json["scope"].items() if paths} == {
        "work": ["a.py"],
        "environment": ["a.log"],
    }


def test_a_role_is_read_from_the_flag_the_range_and_a_rebase(repo):
    repo.commit({"forge-hooks.toml": ROLE.replace('spec = "plan.md"', "")})
    repo.git("switch", "-c", "agent/x")
    repo.commit({"other": "x"})
    repo.git("-c", "sequence.editor=sed -i.bak s/^pick/edit/", "rebase", "--interactive", "main")
    repo.stage({"other": "y"})
    assert repo.check().codes() == repo.check("--range", "main..agent/x").codes() == {"path-out-of-scope"}
    assert repo.check("--branch", "free").code == 0


def test_work_waits_until_the_spec_has_landed(repo):
    repo.commit({"forge-hooks.toml": ROLE})
    repo.git("switch", "-c", "agent/x")
    repo.stage({"src/a.py": "a"})
    assert repo.check().codes() == {"spec-not-approved"}
    repo.stage({"src/a.py": None, "plan.md": "the plan"})
    assert repo.check().code == 0
    planned = repo.commit()
    repo.stage({"src/a.py": "a"})
    assert repo.check().codes() == {"spec-not-approved"}
    repo.git("branch", "--force", "main", planned)
    assert repo.check().code == 0
    repo.commit({"plan.md": "another plan"})
    assert repo.check("--range", "main..HEAD").codes() == {"spec-not-approved"}


def test_a_humans_approval_of_the_spec_lets_work_begin_and_an_agents_does_not(repo, origin, tmp_path):
    lead, bot = make_key(tmp_path, "lead"), make_key(tmp_path, "bot")
    repo.write({"forge-hooks.toml": f'id = "test"\n{ROLE}'})
    repo.forge_ok("reviewer", "add", "lead", f"{lead}.pub")
    repo.forge_ok("reviewer", "add", "bot", f"{bot}.pub", "--agent")
    repo.commit()
    repo.git("push", "origin", "main")
    origin.forge_ok("install", "--server")
    repo.git("switch", "-c", "agent/x")
    repo.commit({"plan.md": "the plan"})
    repo.forge_ok("review", "approve", "--yes", "--key", bot, "plan.md")
    repo.stage({"src/a.py": "a"})
    assert repo.check().codes() == {"spec-not-approved"}
    repo.forge_ok("review", "approve", "--yes", "--key", lead, "plan.md")
    assert repo.check().code == 0
    repo.commit()
    repo.git("push", "origin", "agent/x")
    repo.commit({"plan.md": "another plan"})
    assert repo.try_git("push", "origin", "agent/x").refused("spec-not-approved")


@pytest.mark.parametrize("mode", ["120000", "160000"], ids=["symlink", "submodule"])
def test_a_link_is_classified_as_the_folder_that_it_stands_for(repo, mode):
    lists = '[scope]\nforbidden = ["**/keys/", "certs/*.pem", "**/.env"]\nreserved = ["src/deploy/**"]\n'
    first = repo.commit({"forge-hooks.toml": lists + ROLE.replace('spec = "plan.md"', ""), "target": "src"})
    repo.git("switch", "-c", "agent/x")
    content = first if mode == "160000" else repo.git("rev-parse", "HEAD:target")
    for path in ("src/keys", "certs", "src/deploy", ".github", "src/vendor"):
        repo.git("update-index", "--add", "--cacheinfo", f"{mode},{content},{path}")
    assert {name: paths for name, paths in repo.check().json["scope"].items() if paths} == {
        "forbidden": ["certs", "src/keys"],
        "reserved": [".github", "src/deploy"],
        "work": ["src/vendor"],
    }
    repo.git("commit", "-m", "add the links")
    repo.git("update-index", "--force-remove", "certs", "src/keys")
    assert repo.check().code == 0
    repo.git("commit", "-m", "delete the forbidden links")
    assert repo.check("--range", "main..HEAD").json["scope"]["forbidden"] == ["certs", "src/keys"]


def test_checking_all_files_tells_a_link_from_a_file_named_like_a_forbidden_folder(repo):
    (repo.path / "keys").symlink_to("docs")
    repo.commit({"forge-hooks.toml": '[scope]\nforbidden = ["**/keys/"]\n', "docs/keys": "a plain file"})
    assert repo.check("--all").json["scope"]["forbidden"] == ["keys"]


def test_a_folder_that_replaces_a_permitted_file_is_not_permitted(repo):
    policy = '[scope]\nenvironment = ["memory.json"]\n' + ROLE.replace('"src/**"', '"NEWS", "docs"')
    repo.commit({"forge-hooks.toml": policy.replace('spec = "plan.md"', ""), "NEWS": "", "memory.json": ""})
    repo.git("switch", "-c", "agent/x")
    repo.git("rm", "NEWS", "memory.json")
    repo.stage({"NEWS/conftest.py": "", "memory.json/conftest.py": "", "docs/new.md": ""})
    assert repo.check().json["scope"]["out_of_scope"] == ["NEWS/conftest.py", "memory.json/conftest.py"]


def test_the_docs_list_the_guard_files():
    rows = re.findall(r"(?m)^\| Guard files.*", (PROJECT / "docs/scope-and-tasks.md").read_text(encoding="utf-8"))
    assert {name.rstrip("/") for name in re.findall(r"`(.*?)`", "".join(rows))} == {
        glob.removesuffix("{,/}") for glob in GUARD_FILES if glob not in CODEOWNERS_GLOBS
    }
