"""Benchmarks of the RISM solver against the paper's method and ``rism1d``, and all timings."""
