"""The manual's tables of scores, generated from the leaderboard entries."""

from .pages import update_pages

__all__ = ["update_pages"]
