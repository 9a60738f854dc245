"""Readers of the files that refer to what is fetched by a tag, a commit or a digest. One module for each format."""
