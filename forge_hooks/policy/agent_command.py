"""The command by which an agent's settings start forge-hooks. `install` writes it, and the lockfile gate knows it."""

import re

from forge_hooks.git.locate import STATE_FOLDER
from forge_hooks.policy.agents import AGENTS

NOT_INSTALLED = (
    "forge-hooks is not installed. Install it with pipx install git+URL or from its folder, "
    "then run: forge-hooks install --agent"
)
_PLAIN = r"(?:python3? -m forge_hooks|forge-hooks) (?:hook \w+|install(?: --[\w-]+(?: [a-z-]+)?)*)"


def agent_command(agent: str, variable: str | None, refusal: str | None, *, is_stop: bool) -> str:
    """One command for sh and PowerShell alike: git runs an alias with its own sh on every system.

    `variable` names the project's folder. `refusal` is printf's template, for an agent that hides standard error.
    The script has no quotes, since Windows PowerShell drops double ones. An empty IFS and `set -f` keep paths whole.
    """
    # Not $PWD, which Gemini CLI would replace, unquoted, when it reads its settings.
    folder = f"${{{variable}:-$(pwd)}}" if variable else "$(pwd)"
    git_dir = f"$(git -C {folder} rev-parse --path-format=absolute --git-common-dir 2>/dev/null)"
    program, echo = "${bin}forge-hooks", f"echo {NOT_INSTALLED} {agent}"
    steps = [
        "set -f; IFS=",
        # Starting git again takes a twentieth of the hook's time, so the usual place is tried first.
        f"dir={folder}/.git; test -d $dir || dir={git_dir}",
        f"bin=$dir/{STATE_FOLDER}/bin/; test -x {program} || bin=",
        "cd ./$GIT_PREFIX",
        f"if command -v {program} >/dev/null",
        f"then FORGE_HOOKS_REPLY=json {program} hook {agent} && exit",
        f"else printf {refusal} $({echo}); exit" if refusal else f"else {echo} >&2",
        "fi",
        # Without forge-hooks the event is still unread. Refusing every stop would keep the agent working for ever.
        *(["grep -Eq stop_hook_active.:.?true && exit"] if is_stop else []),
        "exit 2",
    ]
    # In sh the variable is empty, and `exit` keeps the last status.
    return f"git -c 'alias.forge-hooks=!{'; '.join(steps)}' forge-hooks; exit $LASTEXITCODE"


def is_own_command(command: str) -> bool:
    """Whether it runs forge-hooks and nothing else. It is compared whole, since any command can mention forge-hooks."""
    if "forge" not in command:
        return False
    variable = re.search(r"\$\{(\w+):-", command)
    refusal = re.search(r"else printf ([\w{}:,%\\]++) ", command)
    return re.fullmatch(_PLAIN, command) is not None or any(
        command == agent_command(agent, variable and variable[1], refusal and refusal[1], is_stop=is_stop)
        for agent in AGENTS
        for is_stop in (False, True)
    )
