"""The only code that imports pygit2 or starts git. Importing this package does neither."""
