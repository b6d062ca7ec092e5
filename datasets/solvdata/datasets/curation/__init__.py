"""Curation: from the source files to the stored molecule table, source rows and folds."""

from .build import build_tables
from .output import CuratedTables, find_changed_files, write_tables

__all__ = ["CuratedTables", "build_tables", "find_changed_files", "write_tables"]
