"""Tasks, suites and cross-validation splitters."""
