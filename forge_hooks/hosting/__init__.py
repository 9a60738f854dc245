"""Asks GitHub, Gitea or Forgejo about pull requests and their reviews. It decides nothing."""
