"""The result of curation, and its comparison with and output to a directory."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from solvdata.datasets.store import hash_table
from solvdata.files import atomic
from solvdata.io import parquet
from solvdata.stored_tables import MANIFEST_FILENAME


@dataclass(frozen=True, slots=True)
class CuratedTables:
    """The files that curation produces for the package's ``tables`` directory.

    Attributes
    ----------
    frames : dict of str to DataFrame
        The Parquet files' content, by relative path.
    manifest : str
        The text of the manifest.
    """

    frames: dict[str, pd.DataFrame]
    manifest: str


def _find_changed_frames(tables: CuratedTables, directory: Path) -> list[str]:
    return [
        relative_path
        for relative_path, frame in tables.frames.items()
        if not (path := directory / relative_path).is_file()
        or hash_table(frame) != hash_table(parquet.read_parquet(path))
    ]


def find_changed_files(tables: CuratedTables, directory: Path) -> list[str]:
    """Return the relative paths of `tables` that are missing from `directory` or differ there."""
    relative_paths = _find_changed_frames(tables, directory)
    if tables.manifest != (directory / MANIFEST_FILENAME).read_text(encoding="utf-8"):
        relative_paths.append(MANIFEST_FILENAME)
    return relative_paths


def write_tables(tables: CuratedTables, directory: Path) -> None:
    """Write `tables` into `directory`, without rewriting a Parquet file of the same content."""
    for relative_path in _find_changed_frames(tables, directory):
        parquet.write_parquet(tables.frames[relative_path], directory / relative_path)
    with atomic(directory / MANIFEST_FILENAME) as temporary_path:
        temporary_path.write_text(tables.manifest, encoding="utf-8")
