"""The lockfile gate: does every package come from a source we trust, pinned by a hash?"""
