"""The scope gate: which changed paths are the task's work, which did tooling write, which may not be touched."""
