"""The limits that roles and tasks put on a change."""

from typing import NamedTuple

from forge_hooks.policy.model import Role
from forge_hooks.util.globs import Globs


class PathLimit(NamedTuple):
    """The paths that one role or one task may change. With no paths it is read-only."""

    kind: str
    """Either "role" or "task"."""
    name: str
    paths: tuple[str, ...]
    spec: str | None = None

    @classmethod
    def of_role(cls, role: Role) -> "PathLimit":
        return cls("role", role.name, role.paths, role.spec)

    @property
    def spec_path(self) -> str | None:
        """The role's spec file, spelled as git spells a path."""
        return self.spec and self.spec.replace("\\", "/").removeprefix("./").lstrip("/")

    def names(self, path: str) -> bool:
        """Whether a glob spells out the file's name, as `.env` and `**/.env*` do, and `app` and `**` do not."""
        names = [glob.rpartition("/")[2] for glob in self.paths]
        return Globs([name for name in names if name.strip("*")]).matches(path.rpartition("/")[2])

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class TaskScope(NamedTuple):
    """The limits and the `environment` list that an open task recorded when it started."""

    limits: tuple[PathLimit, ...]
    environment: tuple[str, ...]
