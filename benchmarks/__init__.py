"""Speed, as ratios between whole processes that take turns in one run: `make bench`."""
