"""Metrics, bootstrap intervals and comparisons, and the `Entry` that holds them."""
