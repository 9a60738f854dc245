"""Runs the policy's `[checks]` on a task's work."""
