"""Saves uncommitted work around an agent's commands, and puts it back for `forge-hooks undo`. It needs no task."""
