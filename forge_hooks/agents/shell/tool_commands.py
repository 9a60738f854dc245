"""The commands of forge-hooks, hook managers and release tools that remove, replace or skip the hooks."""

import os
from collections.abc import Iterator

from forge_hooks.agents.actions import UNKNOWN, Refusal, Write
from forge_hooks.agents.shell.file_commands import unnamed_write
from forge_hooks.agents.shell.git_commands import KEEP_HOOKS_ON_FIX, skip_variable_refusals
from forge_hooks.agents.shell.invocation import Invocation
from forge_hooks.policy.guards import LEFTHOOK_FILES

_SIGNING_COMMANDS = ("approve", "reject", "answer", "waive", "reopen", "override", "run", "import", "upgrades")
_USER_ONLY_COMMANDS = {
    "uninstall": "removes the hooks",
    **dict.fromkeys(("init", "allow", "reviewer add", "reviewer remove"), "changes the policy"),
    **dict.fromkeys(("policy follow", "policy update", "policy sign"), "changes the policy"),
    "task finish": "ends the task",
    **{f"review {verb}": "signs a review" for verb in _SIGNING_COMMANDS},
}
# Hook managers that run the hooks that were there before them, unless they are installed by force.
_CHAINING_MANAGERS = ("pre-commit", "prek")
# Hook managers that take over from the installed hooks, each with the files in which it could call forge-hooks.
_REPLACING_MANAGERS = {
    "husky": (".husky/pre-commit",),
    "husky-init": (),
    "lefthook": LEFTHOOK_FILES,
    "simple-git-hooks": ("package.json", ".simple-git-hooks.json", "simple-git-hooks.json"),
    "overcommit": (".overcommit.yml",),
}
_PYTHON_INSTALLERS = ("pip", "pip3", "pipx", "uv")
_NODE_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
# Programs that commit or push by running git, and pass `--no-verify` on to it.
_GIT_FRONT_ENDS = (
    *("lerna", "release-it", "standard-version", "commit-and-tag-version"),
    *("bumpp", "bumpversion", "bump2version", "bump-my-version", "semantic-release"),
    *("cz", "git-cz", "commitizen", "gt", "hub"),
)


def tool_effects(call: Invocation) -> Iterator[Refusal | Invocation | Write]:
    program, words = call.program, list(call.words)
    own_words = words[: words.index("--")] if "--" in words else words
    if {"--help", "-h", "--version"} & set(own_words):
        return
    if program == "forge-hooks":
        yield from _forge_hooks_effects(call, own_words)
    elif program in _CHAINING_MANAGERS or program in _REPLACING_MANAGERS:
        yield from _hook_manager_refusals(call)
    elif program in _GIT_FRONT_ENDS or program in _NODE_PACKAGE_MANAGERS:
        yield from _front_end_refusals(call)
    elif program in _PYTHON_INSTALLERS and "uninstall" in words and {"forge-hooks", "forge_hooks"} & set(words):
        yield _user_only_refusal(call, f"{program} uninstall would leave the hooks without forge-hooks")
    elif program == "ssh-keygen" and "sign" in words and "forge" in "".join(call.arguments("-n").values("-n")):
        yield _user_only_refusal(call, "ssh-keygen would sign a review")


def _forge_hooks_effects(call: Invocation, own_words: list[str]) -> Iterator[Refusal | Invocation | Write]:
    for command in {" ".join(own_words[1:2]), " ".join(own_words[1:3])} & _USER_ONLY_COMMANDS.keys():
        yield _user_only_refusal(call, f"forge-hooks {command} {_USER_ONLY_COMMANDS[command]}")
    restores = own_words[1:2] == ["undo"] or own_words[1:3] in (["task", "restore"], ["task", "rollback"])
    if restores and "--list" not in own_words:
        yield unnamed_write(call.folder)
    if own_words[1:3] in (["task", "start"], ["task", "run"]):
        yield _user_only_refusal(call, "a new task would replace the open one")._replace(only_if_task_in=call.folder)
        yield call._replace(words=call.words[len(own_words) + 1 :])


def _hook_manager_refusals(call: Invocation) -> Iterator[Refusal]:
    program, arguments = call.program, call.arguments("-c -t --config --hook-type")
    verb = next(iter(arguments.operands), "")
    if verb == "uninstall" or arguments.has("--uninstall"):
        yield _user_only_refusal(call, f"{program} uninstall removes git hooks")
    elif verb == "install" and arguments.has("-f", "--overwrite", "--force"):
        yield _user_only_refusal(call, f"{program} install by force removes the other git hooks")
    elif program in _REPLACING_MANAGERS:
        # Husky and simple-git-hooks install themselves whatever their arguments are.
        installs = program not in ("lefthook", "overcommit") or verb in ("install", "add") or arguments.has("--install")
        if installs and (verb == "init" or not _is_set_up_to_run_forge_hooks(call)):
            yield _user_only_refusal(call, f"{program} would replace the installed git hooks with its own")


def _is_set_up_to_run_forge_hooks(call: Invocation) -> bool:
    """If it is, installing this hook manager switches the gates on, not off."""
    files = (call.folder / name for name in _REPLACING_MANAGERS[call.program])
    return any(os.path.isfile(file) and b"forge-hooks" in file.read_bytes() for file in files)


def _front_end_refusals(call: Invocation) -> Iterator[Refusal]:
    line = " ".join([*call.words, ""]).replace("=", " ")
    for option in (" --no-verify ", " --no-commit-hooks ", "commit-hooks false "):
        if option in line:
            yield Refusal(f"{option.strip()} makes {call.program} skip the git hooks", KEEP_HOOKS_ON_FIX)
    # `HUSKY=0 npm ci` commits nothing, and is how husky is kept from installing itself.
    if call.program in _GIT_FRONT_ENDS or {"version", "publish"} & set(call.words):
        yield from skip_variable_refusals(call.environment)


def _user_only_refusal(call: Invocation, reason: str) -> Refusal:
    from forge_hooks.util.text import quote

    command = " ".join(quote(word.replace(UNKNOWN, "...")) for word in call.words)
    return Refusal(f"{reason}, which an agent may not do", f"if it is needed, ask the user to run: {command}")
