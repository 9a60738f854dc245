"""What is said about a path of each class."""

from forge_hooks.findings import Finding, PathClass
from forge_hooks.scope.classes import Classifier


def finding_for(classifier: Classifier, path: str, path_class: PathClass, fix: str | None) -> Finding | None:
    """None for work. The way out depends on where the path was met, so the caller gives it."""
    if path_class == "work":
        return None
    if path_class == "environment":
        return Finding(
            gate="scope",
            code="path-environment",
            severity="warning",
            path=path,
            message=f"{path} is written by tooling, not by the task",
            fix=fix,
            cause="written by tooling",
        )
    if path_class == "forbidden":
        code, message, cause = "path-forbidden", "the policy forbids committing this path", "forbidden"
    elif path_class == "reserved":
        code, message, cause = "path-reserved", f"it is reserved, and {classifier.limits[0]} is in force", "reserved"
    else:
        limit = classifier.limit_outside(path)
        assert limit
        bounds = f"may change only {', '.join(limit.paths)}" if limit.paths else "is read-only"
        code, message, cause = "path-out-of-scope", f"{limit} {bounds}", f"outside {limit}"
    return Finding(gate="scope", code=code, path=path, message=f"{path} is refused: {message}", fix=fix, cause=cause)
