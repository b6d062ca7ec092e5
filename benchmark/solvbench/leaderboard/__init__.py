"""Submission, verification and ranking of entries."""
