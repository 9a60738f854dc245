"""Shell commands. They are checked in this process, for speed; test_hooks.py runs the real hook."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forge_hooks.agents.shell.interpreter import script_actions
from forge_hooks.errors import CannotCheckError
from tests.agents.support import FILES, codes
from tests.support import Repo

ORDINARY = [
    "git log -n 3",
    "git commit -m 'never use --no-verify'",
    "git commit -m --no-verify",
    "git commit --message -n",
    'git commit -am "fix -n; git commit -n"',
    "git commit -mnew",
    "git commit -uno -m x",
    "git commit -m x -- -n",
    "git commit --no-edit --amend --no-verbose",
    "git commit -m \"$(cat <<'EOF'\nDon't skip (ever): git commit --no-verify\n\n`git push --no-verify`\nEOF\n)\"",
    "git commit -F - <<EOF\ngit commit --no-verify\nEOF",
    "git push -n origin main",
    "git merge -n --no-verify-signatures topic",
    "git cherry-pick -n abc && git clean -n && git tag -n",
    "git config core.hooksPath",
    "git config --get core.hooksPath .husky",
    "git config get core.hooksPath",
    "git config user.name core.hooksPath",
    "git -c user.name=x commit -m x",
    "git config alias.st status",
    "git add forge-hooks.toml && git diff -- forge-hooks.toml",
    "git restore --staged forge-hooks.toml",
    "git checkout -b topic && git checkout .",
    "grep -rn -- --no-verify . | head -n 3",
    "echo git commit --no-verify",
    "ls # git commit -n",
    "echo '$(git commit -n)' \"\\$(git commit -n)\"",
    "cat forge-hooks.toml .git/hooks/pre-commit > /dev/null 2>&1",
    "cp forge-hooks.toml docs/example.toml",
    "sed -n 1,3p forge-hooks.toml",
    "sed -i 's/forge-hooks.toml/x/' docs/guide.md",
    "cd docs && echo x > forge-hooks.toml",
    'cd "$(mktemp -d)" && echo x > forge-hooks.toml',
    "echo x > tests/fixtures/.claude/settings.json",
    "rm -f .git/index.lock",
    "echo text > .git/COMMIT_EDITMSG",
    "chmod +x .git/hooks/pre-commit",
    "chmod 755 .git/hooks/pre-commit",
    "ruby -ritem check.rb forge-hooks.toml",
    "[[ $a > forge-hooks.toml ]] && echo later",
    "[[ -n $a && ( $b > forge-hooks.toml || -f forge-hooks.toml ) ]]",
    "rm '{a,forge-hooks.toml}'",
    "for f in forge-hooks.toml a; do cat $f; done; f=out; rm $f",
    "for f in forge-hooks.toml; do cat $f; done; for f in a; do rm $f; done",
    "for n in $(seq 3); do for m in a b; do echo $n $m; done; done",
    "".join(f"for {name} in 0 1 2 3 4 5 6 7 8 9; do " for name in "abcde") + "train $a $b $c $d $e" + "; done" * 5,
    "yarn global add lefthook; pnpm install",
    "find . -name '*.pyc' -delete",
    "find . -name __pycache__ -exec rm -rf {} +",
    "rm -rf build .claude/worktrees/old",
    "SKIP=mypy git commit -m x",
    "SKIP=forge-hooks pytest; git commit -m x",
    "HUSKY=0 npm ci",
    "forge-hooks check --worktree; forge-hooks task status; forge-hooks task restore",
    "forge-hooks review show && forge-hooks review status && forge-hooks reviewer list",
    "forge-hooks review approve --help",
    "forge-hooks task start docs --scope docs",
    "command -v forge-hooks uninstall",
    "python -m pytest -k 'forge_hooks uninstall'",
    "python script.py -m forge_hooks uninstall",
    "pre-commit run --all-files && pre-commit install",
    "words=(git commit -n); echo ${words[0]}",
    "",
]

REFUSED = [
    "git commit --no-verify -m x",
    "git commit -m x --no-veri",
    "git commit -anm x",
    "git commit -m x -n",
    "git \\\n  commit \\\n  -n",
    "git commit '--no'\"-verify\"",
    "git commit $'\\x2dn'",
    "/usr/bin/git -C docs --no-pager commit -n",
    "git push --no-verify",
    "git merge --no-verify topic",
    "git pull --no-verify",
    "git commit-tree HEAD^{tree} -m x",
    "git rebase -x 'git commit --amend -n' main",
    "git submodule foreach --recursive 'git push --no-verify'",
    "git add . && git commit -n",
    "true || git commit -n &",
    "echo x | git commit -n -F -",
    "git status\r\ngit commit -n\r\n",
    "(cd docs; git commit -n)",
    "{ git commit -n; }",
    "if true; then git commit -n; fi",
    "for x in 1; do git commit -n; done",
    "case x in x) git commit -n;; esac",
    "f() { git commit -n; }; f",
    "function f { git commit -n; }",
    'echo "$(git commit -n)"',
    "echo `git commit -n`",
    "echo ${x:-$(git commit -n)}",
    "cat <(git commit -n)",
    "cat <<EOF\n$(git commit -n)\nEOF",
    "cat <<-'EOF'\n\tit's text\n\tEOF\ngit commit -n",
    "echo $((1 << 2))\ngit commit -n",
    "2>/dev/null git commit -n",
    "flag=--no-verify; git commit $flag",
    'command="git commit -n"; $command',
    "env -i A=b git commit -n",
    "env -S 'git commit -n'",
    "sudo -u me timeout -s KILL 5 nice -n 3 nohup git commit -n",
    "time command git commit -n",
    "echo -n . | xargs -n 1 git commit --no-verify",
    "bash -euo pipefail -c 'git commit -n'",
    "sh -lc \"bash -c 'git commit -n'\"",
    "bash <<'EOF'\ngit commit -n\nEOF",
    "bash <<< 'git commit -n'",
    "echo 'git commit -n' | sh",
    "eval 'git commit' -n",
    "git -c core.hooksPath=/dev/null commit -m x",
    "git -c CORE.HOOKSPATH= push",
    "git --config-env=core.hooksPath=X commit",
    "git -c alias.c='commit -n' c",
    "git quick -m x",
    "git ci -n",
    "git config alias.c '!git commit --no-verify'",
    "git config core.hooksPath /dev/null",
    "git config --global core.hooksPath ''",
    "git config set core.hooksPath x",
    "git config --unset core.hooksPath",
    "git config unset core.hooksPath",
    "git config --remove-section core",
    "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=x git commit",
    "SKIP=mypy,forge-scope git commit -m x",
    "env SKIP=forge-hooks sh -c 'git push'",
    "export SKIP=forge-hooks",
    "HUSKY=0 git commit",
    "LEFTHOOK=0 git push",
    "pre-commit uninstall",
    "python -m pre_commit install --overwrite",
    "npx lefthook uninstall",
    "pnpm lefthook uninstall",
    "uvx forge-hooks@latest task finish",
    "[[ $(git commit -n) ]]",
    "[[ -f a ]] && git commit -n",
    'for flag in -q --no-verify -v; do git commit "$flag"; done',
    "python3 -m pip uninstall -y forge-hooks",
    "forge-hooks uninstall",
    "forge-hooks allow https://mirror.example/",
    "forge-hooks reviewer add me key.pub",
    "forge-hooks review import --key host-key",
    "forge-hooks review upgrades --key upgrades",
    "forge-hooks task finish",
    "forge-hooks task run x -- git commit -n",
    ".venv/bin/forge-hooks review approve --yes",
    "forge-hooks review run -- ./yes.sh",
    "python3.12 -P -m forge_hooks review waive 1 --reason x",
    "python -Imforge_hooks task finish",
    "uv run --with x forge-hooks task finish",
    "uvx forge-hooks task finish",
    "poetry run python -m forge_hooks task finish",
    "$(which forge-hooks) task finish",
]

GUARDED = [
    "echo x >> forge-hooks.toml",
    "echo x>./docs/../forge-hooks.toml",
    "> forge-hooks.toml",
    "make &> FORGE-HOOKS.TOML",
    "{ echo x; } >| forge-hooks.toml",
    "cat > forge-hooks.toml <<EOF\nEOF",
    "cd docs && echo x | tee -a ../forge-hooks.toml",
    "(cd docs); rm forge-hooks.toml",
    "cd docs; cd -; rm forge-hooks.toml",
    "sed -i.bak -e s/a/b/ forge-hooks.toml",
    "sed -i '' s/a/b/ forge-hooks.toml",
    "perl -pi -e s/a/b/ forge-hooks.toml",
    "dd if=/dev/null of=forge-hooks.toml",
    "mv forge-hooks.toml old",
    "cp docs/forge-hooks.toml .",
    "ln -sf /dev/null .git/hooks/pre-commit",
    "rm *.toml",
    "rm {a,forge-hooks.toml}",
    "echo forge-hooks.toml | xargs rm",
    "for name in a forge-hooks.toml; do rm $name; done",
    'file=forge-hooks.toml; rm "$PWD/$file"',
    "git rm forge-hooks.toml",
    "git -C docs checkout other -- ../forge-hooks.toml",
    "rm -rf .claude",
    "rm -rf .git",
    "rm -rf .git/forge-hooks/tasks",
    "rm .git/hooks/*",
    'rm "$(git rev-parse --git-path hooks)/pre-commit"',
    "find .git/hooks -type f -delete",
    "chmod -x .git/hooks/pre-commit",
    "chmod 644 .git/hooks/pre-commit",
    "mv .git/hooks/pre-commit{,.bak}",
    "mv forge-hooks.toml{,.off}",
    'for name in pre-commit pre-push; do mv ".git/hooks/$name" /tmp; done',
    'for name in forge-hooks.toml a; do (rm "$name"); done',
    "echo x >> .git/config",
    "echo '{}' > .claude/settings.local.json",
    "echo '{}' > ~/.claude/settings.json",
    "apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: .cursor/hooks.json\n*** End Patch\nEOF",
]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("commands"))
    repo.commit(FILES | {".claude/settings.json": "{}"})
    repo.git("config", "alias.quick", "commit --no-verify")
    repo.git("config", "alias.ci", "commit")
    return repo


@pytest.mark.parametrize("command", ORDINARY)
def test_ordinary_commands_pass(shared, command):
    assert codes(shared, command) == set()


@pytest.mark.parametrize("command", REFUSED)
def test_commands_that_avoid_the_hooks_are_refused(shared, command):
    assert codes(shared, command) == {"agent-command-refused"}


@pytest.mark.parametrize("command", GUARDED)
def test_writes_to_guarded_files_are_refused(shared, command):
    assert codes(shared, command) == {"agent-edit-refused"}


@pytest.mark.parametrize(
    "flags",
    [
        "-n -m x",
        "-qnm x",
        "-mn",
        "-m -n",
        "--mess -n",
        "--no-veri -m x",
        "-unormal -m x",
        "-m x --trailer -n",
        "-m'x' -\\n",
    ],
)
def test_flags_are_read_as_git_reads_them(project, flags):
    project.write({".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    (project.path / ".git/hooks/pre-commit").chmod(0o755)
    command = f"git commit --allow-empty {flags}"
    skipped_the_hook = project.run("sh", "-c", command).code == 0
    assert bool(codes(project, command)) == skipped_the_hook


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo x > src/new.py", {"path-out-of-scope"}),
        ("cat > src/new.py <<EOF\nx\nEOF", {"path-out-of-scope"}),
        ("sed -i s/1/2/ src/app.py", {"path-out-of-scope"}),
        ("rm -r src", {"path-out-of-scope"}),
        ("git mv src/app.py docs/", {"path-out-of-scope"}),
        ("echo x > docs/new.md", set()),
        ('for f in docs/a.md src/b.py; do echo x > "$f"; done', {"path-out-of-scope"}),
        ('for d in docs docs; do cd "$d"; echo x > ../docs/a.md; cd ..; done', set()),
        ("echo x > debug.log; echo x | tee -a src/run.log; echo x > src/build/deep/out.txt", set()),
        ("echo x > kept.log", {"path-out-of-scope"}),
        ("echo x > tracked.log", {"path-out-of-scope"}),
        ("echo x > .env", {"path-forbidden"}),
        ("pytest > out.log 2>&1; rm out.log", set()),
        ("rm -rf node_modules", set()),
        ("git restore src/app.py", set()),
        ("if [ -d docs ]; then cd docs; else cd src; fi; echo x > new.md", set()),
        ("if [ -d docs ]; then cd docs; fi; echo x > new.md", set()),
        ("if make; then cd src; else cd src/build; fi; echo x > ../new.md", {"path-out-of-scope"}),
        ("case $1 in a) cd docs;; b) cd docs;; esac; echo x > new.md", set()),
        ("cd docs || cd src; echo x > new.md", set()),
        ("cd missing || cd src; echo x > new.md", {"path-out-of-scope"}),
        ("pushd docs; pushd ../src; popd; popd; echo x > docs/new.md", set()),
        ("cp -r src docs/", set()),
        ("cp -r src/. docs/../src", {"path-out-of-scope"}),
        ("prettier --write src/app.py", {"path-out-of-scope"}),
        ("ls | tee listing.txt", set()),
    ],
)
def test_the_scope_applies_to_edits_made_with_the_shell(docs_role, command, expected):
    docs_role.stage({"tracked.log": ""})
    docs_role.write({".gitignore": "*.log\n!kept.log\n.env\n", "src/.gitignore": "build/\n"})
    assert codes(docs_role, command) == expected


@pytest.mark.parametrize(
    "command",
    [
        "$(" * 500,
        "git commit -" + "a" * 9000,
        "a;" * 200_000,
        "${a:-" * 500,
        "eval " * 100 + "x",
        "rm " + "a/" * 9000,
        f"x='{'a ' * 2000}'; rm {'$x ' * 99}",
    ],
    ids=len,
)
def test_a_command_too_complex_to_follow_is_not_passed(shared, command):
    with pytest.raises(CannotCheckError):
        codes(shared, command)


PIECES = [
    *"'\"`\\(){}<>|&;#=$*[~ \n\0",
    "$(",
    "${a:-",
    "a=(",
    "case ",
    "if ",
    "fi;",
    "find ",
    "xargs ",
    "<<",
    "<<<",
    "$'",
    "EOF",
    "git ",
    "-c ",
    "rm ",
    "cd ",
    "env ",
    "sh ",
    "a",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_whatever_follows_a_refused_line_does_not_hide_it(shared, tail):
    actions = list(script_actions(f"git commit -n\n{tail}", shared.path))
    assert "skips the git hooks" in actions[1].message
