"""The git commands that skip or replace the hooks, and the files that git commands write."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from forge_hooks.agents.actions import UNKNOWN, Action, GitCall, Refusal, Write, file_in
from forge_hooks.agents.shell.file_commands import copies, files_named, removals
from forge_hooks.agents.shell.invocation import Invocation, Snippet
from forge_hooks.git.locate import locate
from forge_hooks.util.arguments import Arguments

KEEP_HOOKS_ON_FIX = "run it with the hooks on, and fix what they refuse; if they are wrong, tell the user"

# The commands that run the hooks, each with its options that take a value.
_RUN_HOOKS = {
    "commit": "-m -F -C -c -t --message --file --author --date --template --reuse-message --reedit-message --fixup "
    "--squash --cleanup --trailer --pathspec-from-file",
    "merge": "-m -F -s -X --message --file --strategy --strategy-option --into-name",
    "push": "-o --push-option --repo --receive-pack --exec",
    "pull": "-s -X -o",
    "rebase": "-x -s -X --exec --onto",
    "am": "",
    "cherry-pick": "-m -X",
    "revert": "-m -X",
}
# Plumbing that runs no hooks, and the command to use instead.
_BYPASS_HOOKS = {"commit-tree": "commit", "send-pack": "push"}
# Built-in commands that change no work tree, stash entry or branch.
_ONLY_READ = (
    *("status", "diff", "log", "show", "blame", "grep", "ls-files", "ls-tree", "ls-remote", "check-ignore"),
    *("rev-parse", "rev-list", "cat-file", "describe", "shortlog", "reflog", "merge-base", "for-each-ref"),
    *("help", "fetch", "tag", "remote"),
)
# Built-in commands that neither commit nor push. They cannot be aliases, so the settings need not be read for them.
_NEVER_COMMIT = (
    *_ONLY_READ,
    *("add", "branch", "switch", "checkout", "restore", "stash"),
    *("reset", "worktree", "clean", "apply", "init", "bisect"),
)
_HOOK_SETTING = r"(?i)core\.hookspath|include(if\..*)?\.path|hook\..*\.(enabled|command|event)"
_SETTINGS_FILE_NAMES = ("config", "config.worktree", ".gitconfig")
# Patterns for the names of variables that switch hooks off, and for the values with which they do.
_SKIP_VARIABLES = {
    r"(PREK_)?SKIP|LEFTHOOK_EXCLUDE": "forge",
    r"HUSKY|LEFTHOOK|(?i:npm_config_commit_hooks)": r"^(0|false)$",
    r"(HUSKY_SKIP|SKIP_SIMPLE_GIT)_HOOKS|OVERCOMMIT_DISABLE": r"^(1|true)$",
    r"GIT_CONFIG_(KEY_\d+|PARAMETERS)": r"(?i)core\.hookspath",
}


def skip_variable_refusals(environment: Mapping[str, str], *, runs_hooks: bool = True) -> Iterator[Refusal]:
    """Refuses variables that switch hooks off. An unknown list of hooks to skip counts only if hooks will run."""
    for name, value in environment.items():
        for names, values in _SKIP_VARIABLES.items():
            may_skip_ours = runs_hooks and values == "forge" and UNKNOWN in value
            if re.fullmatch(names, name) and (re.search(values, value) or may_skip_ours):
                yield Refusal(
                    f"{name}={value.replace(UNKNOWN, '...').strip()} switches git hooks off", KEEP_HOOKS_ON_FIX
                )


def git_effects(call: Invocation) -> Iterator[Action | Snippet]:
    arguments = call.arguments("-C -c --git-dir --work-tree --namespace --config-env", in_order=True)
    if not arguments.operands or arguments.has("--help", "-h") or arguments.operands[1:2] in (["--help"], ["-h"]):
        return
    for folder in arguments.values("-C"):
        call = call._replace(folder=file_in(call.folder, folder))
    work_trees = [*filter(None, [call.environment.get("GIT_WORK_TREE")]), *arguments.values("--work-tree")]
    work_tree = file_in(call.folder, work_trees[-1]) if work_trees else call.folder
    if arguments.operands[0] not in _ONLY_READ and "\0" not in str(work_tree):
        yield GitCall(tuple(arguments.operands), work_tree)
    reaches_further = work_trees or "GIT_DIR" in call.environment or arguments.has("--git-dir")
    if arguments.operands[0] == "config":
        reaches_further = reaches_further or call.arguments().has("--global", "--system", "-f", "--file")
    for effect in _subcommand_effects(call, arguments):
        yield effect._replace(hooks_of=call.folder) if isinstance(effect, Refusal) and not reaches_further else effect


def _subcommand_effects(call: Invocation, arguments: Arguments) -> Iterator[Action | Snippet]:
    name, subcommand = arguments.operands[0], call._replace(words=arguments.operands)
    pairs = (setting.partition("=") for setting in arguments.values("-c", "--config-env"))
    settings = {key.lower(): value for key, _, value in pairs}
    if name not in _NEVER_COMMIT:
        yield from (_setting_refusal(key) for key in settings if re.fullmatch(_HOOK_SETTING, key))
    if name in _RUN_HOOKS:
        yield from _skipped_hooks(subcommand)
    elif name in _BYPASS_HOOKS:
        yield Refusal(f"git {name} runs no hooks", f"use: git {_BYPASS_HOOKS[name]}")
    elif name == "config":
        yield from _config_effects(subcommand)
    elif name in ("rm", "mv", "checkout", "checkout-index", "restore", "clean", "update-index"):
        yield from _writes(subcommand)
    elif arguments.operands[:2] == ["worktree", "add"]:
        message = "a new work tree would be outside the scope of the open task"
        yield Refusal(message, "work in this work tree, or ask the user to add one", only_if_task_in=call.folder)
    elif name == "lfs" and {"install", "update"} & set(call.words) and subcommand.arguments().has("-f", "--force"):
        yield Refusal("git lfs --force overwrites the pre-push hook", "run it without --force")
    elif arguments.operands[:2] == ["submodule", "foreach"]:
        yield Snippet(" ".join(call._replace(words=subcommand.words[1:]).arguments(in_order=True).operands), call)
    elif name not in _NEVER_COMMIT and (alias := settings.get(f"alias.{name}") or _configured_alias(call.folder, name)):
        yield _expand_alias(alias, subcommand)


def _skipped_hooks(call: Invocation) -> Iterator[Refusal | Snippet]:
    name = call.program
    arguments = call.arguments(_RUN_HOOKS[name], attached="uS")
    if arguments.has("--dry-run", "--help") or (name == "push" and arguments.has("-n")):
        return
    if arguments.has("--no-verify") or (name in ("commit", "am") and arguments.has("-n")):
        yield Refusal(f"git {name} --no-verify skips the git hooks", KEEP_HOOKS_ON_FIX)
    yield from skip_variable_refusals(call.environment)
    if name == "rebase":
        yield from (Snippet(text, call) for text in arguments.values("-x", "--exec"))


def _config_effects(call: Invocation) -> Iterator[Refusal | Snippet]:
    arguments = call.arguments("-f -t --file --blob --type --default --comment --value")
    verbs = ("get", "list", "set", "unset", "edit", "remove-section", "rename-section")
    verb = arguments.operands.pop(0) if arguments.operands and arguments.operands[0] in verbs else ""
    if verb in ("get", "list") or arguments.has("--get", "--get-all", "--get-regexp", "--list", "-l"):
        return
    if any(os.path.basename(file) not in _SETTINGS_FILE_NAMES for file in arguments.values("-f", "--file")):
        return
    key, value = [*arguments.operands, "", ""][:2]
    if verb == "edit" or arguments.has("-e", "--edit") or key.lower() == "core":
        yield _setting_refusal("core.hooksPath")
    elif re.fullmatch(_HOOK_SETTING, key) and (verb or len(arguments.operands) > 1 or arguments.has("--unset-all")):
        yield _setting_refusal(key)
    elif key.lower().startswith("alias.") and value:
        yield _expand_alias(value, call._replace(words=[key]))
    sets_something = verb or len(arguments.operands) > 1 or arguments.has("--unset-all", "--remove-section")
    if sets_something and arguments.has("--global", "--system"):
        message = "under a task, an agent may not change the user's git settings"
        fix = "set it for this repository, without --global, or for one command with git -c"
        yield Refusal(message, fix, only_if_task_in=call.folder)


def _writes(call: Invocation) -> Iterator[Write]:
    name, arguments = call.program, call.arguments("-b -B -e -s --source --orphan --exclude")
    # Git expands wildcards itself, even quoted ones.
    paths = [str(word) for word in arguments.operands]
    if arguments.has("-n", "--dry-run"):
        return
    if name == "mv":
        yield from copies(call)
    elif name == "rm":
        # With `--cached` the files stay in the work tree, and the commit hook checks the scope.
        writes = removals(call, paths)
        yield from (write._replace(scope_applies="never") for write in writes) if arguments.has("--cached") else writes
    elif name == "clean" and arguments.has("-x", "-X") and not arguments.has("-e", "--exclude"):
        # This removes ignored files, which may include the only copy of a forbidden one such as `.env`.
        yield from (write._replace(keeps_tracked_files=True) for write in removals(call, paths or ["."]))
    elif name in ("clean", "update-index"):
        yield from (Write(file, "never", is_uncertain=True) for file in files_named(call, paths))
    elif name == "checkout" or arguments.has("-W", "--worktree") or not arguments.has("-S", "--staged"):
        sources = arguments.values("-s", "--source") + (paths[:1] if name == "checkout" and len(paths) > 1 else [])
        restores = set(sources) <= {"HEAD"}
        # These commands are how an edit outside the scope is undone, so the scope does not apply.
        files = (file for file in files_named(call, paths) if not os.path.isdir(file))
        yield from (Write(file, "never", restores=restores) for file in files)


def _setting_refusal(key: str) -> Refusal:
    return Refusal(f"setting {key} can replace the git hooks", KEEP_HOOKS_ON_FIX)


def _expand_alias(alias: str, call: Invocation) -> Snippet:
    command = alias[1:] if alias.startswith("!") else f"git {alias}"
    return Snippet(f'{command} "$@"', call, call.words[1:])


def _configured_alias(folder: Path, name: str) -> str | None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*", name) or not os.path.isdir(folder):
        return None
    if (location := locate(folder)) is None:
        return None
    from forge_hooks.git.repository import Repository

    return Repository.at(location).config(f"alias.{name}")
