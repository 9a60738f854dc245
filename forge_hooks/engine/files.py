"""Checks that have no `Change`. They load no git library, since `forge-hooks lockfiles` runs without one."""

from collections.abc import Callable, Sequence

from forge_hooks.engine.enforcement import enforce
from forge_hooks.engine.gates import GATES
from forge_hooks.engine.options import Options
from forge_hooks.findings import Report, combine
from forge_hooks.gate import Context
from forge_hooks.policy.model import Policy
from forge_hooks.registry.verification import verification_for
from forge_hooks.util.snapshot import Snapshot


def check_files(
    files: Snapshot,
    paths: Sequence[str] | None,
    policy: Policy,
    options: Options,
    *,
    ignore_case: bool = False,
    own_host: Callable[[], str | None] = lambda: None,
) -> Report:
    """Check files as they are, old problems included. With no `paths`, all that the policy does not ignore."""
    policy = policy.allowing(options.allow)
    verification = verification_for(policy.lockfiles, options.verify, started=options.started)
    context = Context(policy, ignore_case, earlier=options.earlier, verification=verification, own_host=own_host)
    reports = [load().check_files(files, paths, context) for name, load in GATES.items() if name in options.only]
    return enforce(combine(",".join(options.only), reports), policy)


def check_lockfiles_between(
    before: Snapshot,
    after: Snapshot,
    changed: list[str],
    policy: Policy,
    earlier: Sequence[Snapshot],
    *,
    ignore_case: bool,
    own_host: Callable[[], str | None],
) -> Report:
    """What the lockfile gate says of a task's change. A problem that one of `earlier` has is not new."""
    from forge_hooks.lockfiles.gate import check_between

    verification = verification_for(policy.lockfiles, None)
    context = Context(policy, ignore_case, earlier=earlier, verification=verification, own_host=own_host)
    return enforce(check_between(before, after, changed, context), policy)


def verdict_on(report: Report, policy: Policy) -> Report:
    """The final report, for findings about what no gate sees: a task's conduct, an agent's next step, a reviewer."""
    return enforce(report, policy)
