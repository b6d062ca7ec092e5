"""Save a finished entry without the risk of losing it."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from solvdata.errors import DataError, InvalidInputError

from . import console

if TYPE_CHECKING:
    from solvbench import Entry


def save_entry(entry: Entry, output_path: Path) -> None:
    """Save an entry, or else save it to a temporary directory, as when the disk is full.

    Parameters
    ----------
    entry : Entry
        The entry.
    output_path : Path
        The file to write.

    Raises
    ------
    InvalidInputError
        If `output_path` cannot be written. The message ends with the path that was used instead.
    """
    try:
        entry.save(output_path)
    except (OSError, DataError) as error:
        fallback_path = Path(tempfile.mkdtemp(prefix="solvbench-"), "entry.json")
        entry.save(fallback_path)
        raise InvalidInputError(
            f"{output_path} cannot be written ({error}), so the entry is at {fallback_path}."
        ) from None
    console.print_message(f"Saved {output_path}.")
