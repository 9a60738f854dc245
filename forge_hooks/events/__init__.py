"""From what happened (a commit, a push, a CI event, an agent's action) to the change that is judged."""
