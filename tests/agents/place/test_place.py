"""An agent stays in its place. The hook is only asked: no refused command is run."""

import os
import shutil

import pytest

from tests.agents.support import FILES, Session, allowed, blocked, edit, send, shell
from tests.support import Repo

COMMAND, EDIT = {"agent-command-refused"}, {"agent-edit-refused"}


def refusals(agent, command):
    findings = agent.before(command)
    assert all(finding.fix for finding in findings)
    return {finding.code for finding in findings}


def create(folder):
    """A person's work tree with drafts, and the agent's beside it."""
    main = Repo.create(folder / "trees/main")
    main.commit(FILES | {".gitignore": ".env\nbuild/\n", ".env.example": "A=\n", "src/b.py": "b = 1\n"})
    main.git("branch", "other")
    main.git("worktree", "add", "-b", "job", "../job")
    main.write({"src/app.py": "draft\n", "notes.txt": "notes\n"})
    Repo.create(folder / "scratch").write({"junk": "junk"})
    (folder / "home").mkdir()
    return Repo(folder / "trees/job")


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("TMPDIR", str(tmp_path.parent))
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


@pytest.fixture(scope="module")
def free(tmp_path_factory):
    return Session(create(tmp_path_factory.mktemp("free")))


@pytest.fixture(scope="module")
def tasked(tmp_path_factory):
    job = create(tmp_path_factory.mktemp("tasked"))
    job.write({"src/app.py": "the user's\n", "todo.txt": "the user's\n"})
    job.forge_ok("task", "start", "guide", "--scope", "docs")
    job.write({"docs/guide.md": "the agent's\n"})
    return Session(job)


@pytest.fixture
def agent(tmp_path):
    return Session(create(tmp_path))


@pytest.mark.parametrize(
    "command",
    [
        *(
            "rm -rf ~",
            'rm -rf "$HOME"/',
            "rm -rf ~/*",
            "rm -rf /",
            "rm -rf ..",
            "cd .. && rm -rf job",
            "mv ../job ../x",
        ),
        *("rm -rf ../main", "git worktree remove --force .", "rm ../main/notes.txt", "rm -r ../main/src"),
        *("git -C ../main reset --hard", "cd ../main && git checkout .", "git -C ../main checkout -f other"),
        *("git -C ../main restore :/", "git -C ../main/src restore '*.py'", "git -C ../main clean -fd"),
        *("git -C ../main stash", "git -C ../main switch --discard-changes other", "git -C ../main checkout HEAD src"),
        "git --git-dir=../main/.git --work-tree=../main reset --hard",
        *('rm -rf "$OUT"/*', "sudo rm -rf ~/$NAME", "rm -rf ./${NAME}", "ls .. | xargs git worktree remove --force"),
        "git -C ../main -c alias.wipe='reset --hard' wipe",
    ],
)
def test_always_refused(free, command):
    assert refusals(free, command) >= COMMAND


@pytest.mark.parametrize(
    "command",
    [
        *("git -C ../main status", "git -C ../main stash list", "git -C ../main clean -n", "cp ../main/notes.txt ."),
        *("git -C ../main restore docs", "git -C ../main checkout other", "rm -rf ../main/build", "git reset --hard"),
        *(
            "echo x >> ../main/notes.txt",
            "rm -rf ~/.cache/pip",
            "find ../main -name '*.pyc' -delete",
            "chmod -R u+w .",
            "git push --force origin other",
        ),
        *('rm -rf "${OUT:?}"/*', 'rm -rf "$OUT" "$OUT/build" src/$NAME', 'T=$(mktemp -d); rm -rf "$T"/*'),
        'T=$(mktemp -d); git worktree add "$T"; git worktree remove --force "$T"',
        *("git branch -D other", "echo x >> ~/.bashrc", "git config --global user.name Me", "cp .env.example .env"),
    ],
)
def test_allowed_without_a_task(free, command):
    assert refusals(free, command) == set()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        *((command, EDIT) for command in ("echo x > ../main/docs/a.md", "cp docs/guide.md ../main/docs/")),
        ("cd ../main && prettier --write .", EDIT),
        *((command, EDIT) for command in ("tar xf a.tar -C ../main", "patch -d ../main -p1", "unzip a -d ../main")),
        *((command, EDIT) for command in ("cd ../main && forge-hooks undo", "ssh-keygen -t ed25519 -f ~/.ssh/id")),
        ("git branch -m other renamed", COMMAND),
        *((f"echo x >> ~/{name}", EDIT) for name in (".bashrc", ".zshrc", ".ssh/config", ".config/fish/config.fish")),
        *(
            (command, COMMAND)
            for command in (
                *("git -C ../main commit -am x", "git -C ../main switch other", "git config --global user.name Me"),
                *(
                    "git push -f origin main",
                    "git push origin +HEAD:main",
                    "git push origin :other",
                    "git push --mirror",
                ),
                *("git push origin --delete other", "git switch other && git push --force-with-lease"),
                *(
                    "git push -f origin HEAD:release",
                    "git branch -D other",
                    "git branch -f other",
                    "git branch -M other",
                ),
                *("git update-ref -d refs/heads/other", "git checkout -B other", "git switch -C other main"),
                "git branch | grep -v main | xargs git branch -D",
                *("git reset --hard", "git checkout .", "git restore src", "git checkout -- src/app.py", "git stash"),
                *("git clean -fd", "rm todo.txt", "cp docs/guide.md todo.txt", "git switch -f other"),
                "git stash && git stash pop && git stash",
            )
        ),
    ],
)
def test_refused_under_a_task(tasked, command, expected):
    assert refusals(tasked, command) == expected


@pytest.mark.parametrize(
    "command",
    [
        *("git push -u origin job", "git push --force-with-lease", "git push -f origin HEAD", "git push origin other"),
        *('git push -f origin "$(git branch --show-current)"', "git branch try && git branch -D try", "git branch -a"),
        *("git restore docs", "git checkout -- docs/guide.md", "git clean -fd docs", "git reset", "git checkout other"),
        *("git stash && make && git stash pop", "git restore --staged .", "git reset --hard --help"),
        *("tar xf a.tar", "tar cf a.tar -C ../main src", "patch -p1", "ssh-keygen -lf ~/.ssh/id", "forge-hooks undo"),
        *("cd ../main && forge-hooks undo --list", "git branch -m job renamed", "unzip a.zip -d /tmp/a"),
        *("git -C ../main log", "python ../main/src/app.py", "source ~/.bashrc", "ssh -i ~/.ssh/key host.example"),
        *("git config user.name Me", "git config --global --get user.name", "cp .env.example .env"),
        *("echo x > scratch.py", "echo x > tmp/out.json", "echo x > src/repro_1.py", "echo x > build/a.py"),
        *("echo x > test_repro.py", "echo x > check-retry.mjs", "git checkout -B job", "git switch -C new"),
        *("git -C ../../scratch clean -fd", "echo x > ../../scratch/a", "rm -rf ../../scratch"),
        *("git -C ../../scratch commit --no-verify", "cd ../../scratch && git config core.hooksPath none"),
        'cd "$(mktemp -d)" && git init && git commit --allow-empty -n -m x',
        "mkdir ../../new && cd ../../new && git init && git -c core.hooksPath=none commit",
    ],
)
def test_allowed_under_a_task(tasked, command):
    assert refusals(tasked, command) == set()


@pytest.mark.parametrize(
    "command",
    [
        'cd "$SOMEWHERE" && git commit -n',
        'git clone . "$(mktemp -d)"; git init; cd "$d" && git push --no-verify',
        "git -C ../main commit -n",
        "git -C ../../scratch --git-dir=../trees/main/.git commit -n",
        "git -C ../../scratch config --global core.hooksPath none",
        "git init ../../new; git commit -n",
    ],
)
def test_hooks_may_be_skipped_only_in_a_throwaway_repository(free, command):
    assert refusals(free, command) == COMMAND


def test_a_repository_in_the_home_folder_is_no_throwaway(free, tmp_path):
    Repo.create(tmp_path / "user/projects/other").write({"draft": "draft"})
    for command in ("git -C ~/projects/other clean -f", "rm -rf ~/projects", "git -C ~/projects/other commit -n"):
        assert refusals(free, command) == COMMAND, command


def test_changing_folder_does_not_make_a_work_tree_the_agents_but_adding_it_does(agent, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(agent.repo.path))
    assert refusals(Session(Repo(agent.repo.path / "../main")), "git reset --hard") == COMMAND
    agent.type("git worktree add -q --detach ../try && echo x > ../try/src/app.py")
    assert refusals(agent, "git -C ../try reset --hard; git worktree remove -f try") == set()
    assert refusals(Session(agent.repo, session_id="two"), "git worktree remove -f try") == COMMAND


def subagent_of(agent, monkeypatch, folder=".claude/worktrees/one"):
    """In a work tree that is added as Claude Code adds it, with no hook."""
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(agent.repo.path))
    agent.repo.forge_ok("task", "start", "guide", "--scope", "docs")
    agent.repo.git("worktree", "add", "-b", "sub", folder)
    return Session(Repo((agent.repo.path / folder).resolve()))


def test_a_subagent_works_in_its_new_work_tree_within_the_tasks_scope(agent, monkeypatch):
    sub, started = subagent_of(agent, monkeypatch), {"CLAUDE_PROJECT_DIR": str(agent.repo.path)}
    assert allowed(send(sub.repo, edit("docs/new.md"), env=started))
    assert blocked(send(sub.repo, edit("src/app.py"), env=started), "path-out-of-scope")
    assert [(one.code, one.path) for one in sub.run("echo x > src/b.py")] == [("path-out-of-scope", "src/b.py")]
    assert sub.type("git restore src/b.py; echo new > docs/new.md; git add docs; git commit -qm new") == []
    assert refusals(sub, "git checkout -B sub") == set()
    assert refusals(sub, "git branch -D other") == COMMAND
    assert agent.type("git merge -q sub && git worktree remove .claude/worktrees/one") == []
    assert agent.type("git branch -d sub") == agent.stop() == []
    assert agent.repo.forge_ok("task", "finish", "--format", "json").json["scope"]["work"] == ["docs/new.md"]


@pytest.mark.parametrize("whose", ["older", "outside", "another task's", "another session's"])
def test_any_other_work_tree_is_not_a_subagents(agent, monkeypatch, whose):
    sub = subagent_of(agent, monkeypatch, *(["../beside"] if whose == "outside" else []))
    if whose == "older":
        os.utime(agent.repo.path / "../main/.git/worktrees/one/commondir", (0, 0))
    elif whose == "another task's":
        sub.repo.forge_ok("task", "start", "second", "--scope", "docs")
    elif whose == "another session's":
        assert Session(sub.repo, session_id="two").type("echo draft > docs/new.md") == []
    [finding] = (agent if whose == "another session's" else sub).before(f"echo x > {sub.repo.path}/docs/new.md")
    assert finding.code in EDIT and f"make the change in {agent.repo.path}; if you may not" in finding.fix


def test_it_may_remove_a_file_that_it_made_in_another_work_tree(agent):
    agent.type("echo x > ../main/made.txt")
    assert refusals(agent, "rm ../main/made.txt; git -C ../main submodule status") == set()


def test_only_the_work_trees_own_stash_entries_may_go(agent):
    shell(agent.repo, "git -C ../main stash -q")
    for command in ("git stash pop", "git stash drop 0", "git stash clear", "git stash; make; git stash pop"):
        assert refusals(agent, command) == COMMAND, command
    assert refusals(agent, "git stash apply") == set()
    agent.repo.write({"src/b.py": "mine\n"})
    assert refusals(agent, "git stash; git stash pop") == set()
    assert refusals(agent, "git stash; git stash pop; git stash pop") == COMMAND
    shell(agent.repo, "git stash -q; git switch -qc next; echo more > ../main/src/b.py; git -C ../main stash -q")
    [finding] = agent.before("git stash pop")
    assert agent.type(finding.fix.partition(": ")[2]) == [] and agent.repo.read("src/b.py") == "mine\n"


def test_a_task_may_discard_its_own_stray_changes_but_not_the_users_later_ones(agent):
    agent.repo.forge_ok("task", "start", "guide", "--scope", "docs")
    assert [finding.path for finding in agent.run("echo formatted > src/app.py")] == ["src/app.py"]
    assert refusals(agent, "git reset --hard") == set()
    agent.repo.write({"src/b.py": "the user's\n"})
    assert refusals(agent, "git reset --hard") == COMMAND
    assert refusals(agent, "git restore src/app.py") == set()


@pytest.fixture
def beside_a_branch(agent):
    """Under a task, beside `team/topic`, which has a commit of its own."""
    shell(agent.repo, "git switch -qc team/topic; git commit -q --allow-empty -m theirs; git switch -q job")
    agent.repo.forge_ok("task", "start", "guide", "--scope", "docs")
    return agent


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize("script", ["git fetch -q . +main:team/topic", "git branch -qD team/topic"])
def test_another_branch_that_lost_commits_is_reported_and_may_be_put_back(beside_a_branch, script, is_packed):
    agent, repo = beside_a_branch, beside_a_branch.repo
    shell(repo, "git update-ref refs/heads/team/topic $(git commit-tree -p team/topic -m later HEAD^{tree})")
    shell(repo, "git pack-refs --all" if is_packed else "true")
    tip = repo.git("rev-parse", "team/topic")
    [finding] = agent.run(script)
    assert finding.code == "agent-change-detected" and "the branch team/topic" in finding.message
    assert agent.stop() == [finding]
    assert agent.type(finding.fix.partition("run: ")[2]) == agent.stop() == []
    assert repo.git("rev-parse", "team/topic") == tip


@pytest.mark.parametrize(
    "script",
    [
        "git fetch -q . team/topic:other",
        "git branch -qD other; git branch -m team/topic renamed",
        "git switch -q team/topic; git commit -q --amend --allow-empty -m reworded",
        "git -C ../main switch -q team/topic; git -C ../main commit -q --amend --allow-empty -m reworded",
    ],
)
def test_a_branch_that_loses_nothing_or_is_checked_out_is_not_reported(beside_a_branch, script):
    assert beside_a_branch.run(script) == beside_a_branch.stop() == []


def test_the_user_may_delete_a_branch_between_commands(beside_a_branch):
    assert beside_a_branch.run("true") == []
    beside_a_branch.repo.git("branch", "-D", "team/topic")
    assert beside_a_branch.run("true") == beside_a_branch.stop() == []


def test_the_fix_for_a_stray_commit_on_another_branch_may_be_run(beside_a_branch):
    agent = beside_a_branch
    shell(agent.repo, "git switch -q other; echo x > src/b.py; git commit -qam stray; git switch -q job")
    [finding] = agent.stop()
    assert agent.type(finding.remedy.command) == agent.stop() == []


def test_a_task_may_force_a_branch_that_it_made(agent):
    agent.repo.forge_ok("task", "start", "guide", "--scope", "docs")
    agent.type("git switch -qc topic")
    assert refusals(agent, "git push --force") == refusals(agent, "git switch job; git branch -D topic") == set()


@pytest.mark.parametrize("under_task", [False, True])
def test_a_forbidden_env_file_may_be_made_from_its_template(agent, under_task):
    if under_task:
        agent.repo.forge_ok("task", "start", "guide", "--scope", "docs")
    assert agent.type("cp .env.example .env") == agent.stop() == []
    assert refusals(agent, "cp -n .env.example .env") == set()
    assert refusals(agent, "cp .env.example .env") == {"path-forbidden"}
    shutil.copy(agent.repo.path / "src/app.py", agent.repo.path / ".env")
    assert {finding.path for finding in agent.stop()} == {".env"}


@pytest.mark.parametrize("command", ["find .. -name notes.txt -delete", "cd ../main && tidy notes.txt", "tidy ../main"])
def test_another_work_tree_is_saved_before_a_command_that_may_reach_it(agent, command):
    main = Repo(agent.repo.path / "../main")
    assert refusals(agent, command) == set()
    (main.path / "notes.txt").unlink()
    main.forge_ok("undo")
    assert main.read("notes.txt") == "notes\n"
