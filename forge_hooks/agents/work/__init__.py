"""Saves uncommitted work before an agent's commands, and tells the agent what a command did to it."""
