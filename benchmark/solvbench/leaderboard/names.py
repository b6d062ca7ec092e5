"""Checks that an entry's name is a unique and portable file name."""

import re
from pathlib import Path

from solvbench.entries.entry import EntryRecord
from solvbench.errors import EntryError

from .paths import BOARD_FILE, build_entry_path

type NameIndex = dict[str, list[Path]]

# Git cannot check out a repository on Windows if it holds a file of such a name.
_WINDOWS_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def build_name_index(root: Path) -> NameIndex:
    """Return the entries' paths relative to `root`, by their names in lower case."""
    name_index: NameIndex = {}
    for path in root.glob("*/*/*.json"):
        if path.name != BOARD_FILE:
            name_index.setdefault(path.stem.lower(), []).append(path.relative_to(root))
    return name_index


def check_name(name: str, name_index: NameIndex) -> None:
    """Reject a name that is reserved on Windows, or differs from another only in case.

    Parameters
    ----------
    name : str
        The model's name.
    name_index : NameIndex
        The existing entries, from `build_name_index`.
    """
    if _WINDOWS_DEVICE_NAME.match(name):
        raise EntryError(f"the name {name} is reserved on Windows")
    for path in name_index.get(name.lower(), []):
        if path.stem != name:
            raise EntryError(
                f"the name {name} would overwrite another model's entry, {path.as_posix()}, "
                "on a case-insensitive file system"
            )


def find_name_conflict(entry: EntryRecord, root: Path, name_index: NameIndex) -> Path | None:
    """Find another model's file that submitting an entry would overwrite.

    Parameters
    ----------
    entry : EntryRecord
        An entry that is stored outside `root`.
    root : Path
        The `leaderboards/` directory.
    name_index : NameIndex
        Its entries, from `build_name_index`.

    Returns
    -------
    Path or None
        The conflicting file, relative to `root`.
    """
    destination = build_entry_path(root, entry.task.name, entry.model.name)
    for path in name_index.get(entry.model.name.lower(), []):
        if path.stem != entry.model.name:
            return path
        if root / path == destination and EntryRecord.load(destination).model != entry.model:
            return path
    return None
