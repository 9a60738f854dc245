"""Keeps an agent in its place: out of other work trees, others' stash entries and branches, and the user's settings."""
