"""Checks what a package manager would install before it runs, and its lockfile right after."""
