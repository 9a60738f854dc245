"""Reads package managers' command lines, for agents' hooks and for the files that hold such a command."""
