"""Counts the tests in files, and tells whether a change weakens them. It refuses nothing."""
