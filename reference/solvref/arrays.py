"""The file format of trained models: named arrays and JSON metadata in one NumPy archive."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from solvdata.errors import DamagedFileError
from solvdata.files import atomic

_METADATA_KEY = "about"


def write_archive(path: Path, arrays: Mapping[str, Any], metadata: Mapping[str, Any]) -> None:
    """Write an archive atomically, and uncompressed because `predict` reads it at every start.

    Parameters
    ----------
    path : Path
        The ``.npz`` file.
    arrays : mapping of str to ndarray
        The arrays, by key.
    metadata : mapping
        JSON-serialisable values.
    """
    contents = {_METADATA_KEY: np.array(json.dumps(metadata).encode()), **arrays}
    with atomic(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez(file, **contents)


def read_archive(path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Read a file that `write_archive` wrote.

    Parameters
    ----------
    path : Path
        The ``.npz`` file.

    Returns
    -------
    arrays : dict of str to ndarray
    metadata : dict

    Raises
    ------
    DamagedFileError
        If the file is missing or corrupt.
    """
    try:
        with np.load(path) as archive:
            arrays = dict(archive)
        return arrays, json.loads(arrays.pop(_METADATA_KEY).item())
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise DamagedFileError(
            f"{path} is missing or damaged ({error}). Reinstall solvbench."
        ) from None
