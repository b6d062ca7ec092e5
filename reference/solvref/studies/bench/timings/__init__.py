"""Timings of every user-facing command and call, each against a lower bound (docs/speed.md)."""

from .runner import MAX_RATIO, Timing, run_cases, select_cases

__all__ = ["MAX_RATIO", "Timing", "run_cases", "select_cases"]
