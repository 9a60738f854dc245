"""All codes by name: for `explain`, SARIF's rules, the policy's lists and the manual."""

from forge_hooks.codes import agents, checks, general, lockfiles, registry, review, scope, setup
from forge_hooks.codes.model import Code

CODES: dict[str, Code] = {
    str(code): code
    for module in (lockfiles, registry, scope, checks, agents, review, setup, general)
    for code in vars(module).values()
    if isinstance(code, Code)
}
