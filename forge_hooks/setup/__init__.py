"""Setting a repository up: its policy, its hooks, and the search for what is wrong with them."""
