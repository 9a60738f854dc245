"""Finds private keys, tokens and passwords in a file. It refuses nothing, and guesses nothing from entropy."""
