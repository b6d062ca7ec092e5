"""Readers and writers of the stored RISM and PCM tables."""
