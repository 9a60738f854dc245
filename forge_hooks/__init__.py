"""Git hooks that check lockfiles, scope and signed review. The names in `__all__` are the API; the rest is private."""

from forge_hooks.version import __version__ as __version__

__all__ = [
    "CannotCheckError",
    "DependencyChange",
    "Finding",
    "ForgeError",
    "PolicyError",
    "Report",
    "UsageError",
    "audit_lockfile",
    "check_change",
    "dependency_changes",
    "run_task",
    "split_paths",
    "task_log",
]

# Not imported from typing: that import is slow, and runs before the command line can handle Ctrl-C.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from forge_hooks.api import audit_lockfile, check_change, dependency_changes, run_task, split_paths, task_log
    from forge_hooks.errors import CannotCheckError, ForgeError, PolicyError, UsageError
    from forge_hooks.findings import DependencyChange, Finding, Report
else:

    def __getattr__(name: str) -> object:
        # Every hook imports this package, so the API is imported only when it is used.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from forge_hooks import api, errors, findings

        return next(getattr(module, name) for module in (errors, findings, api) if hasattr(module, name))
