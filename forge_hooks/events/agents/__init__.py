"""What a coding agent is about to do, read from its hook's input."""
