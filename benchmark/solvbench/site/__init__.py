"""The leaderboards as static pages that work from disk."""

from .pages import build_site

__all__ = ["build_site"]
