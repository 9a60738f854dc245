"""What a repository's settings make tools do: the protections that they keep on, and the commands that they start."""
