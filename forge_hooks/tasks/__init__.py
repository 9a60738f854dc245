"""Tasks: a pinned scope, a snapshot of the work tree, and the verdict on what changed since."""
