"""Applies the gate's rules to the packages that a command would install, before any file records them."""
