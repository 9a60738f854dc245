"""Limits on a file's structure, which bound the time and memory needed to read it."""

MAX_DEPTH = 200
MAX_CONTAINERS = 2_000_000
"""The most tables and lists in a file. A real lockfile of the largest size that is read has a quarter as many."""
MAX_ENTRIES = 3_000_000
"""The most keys in a file. In YAML, the items of lists count too."""

TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"
TOO_MANY = f"it contains more than {MAX_CONTAINERS:,} tables and lists"
TOO_MANY_ENTRIES = f"it contains more than {MAX_ENTRIES:,} entries"
