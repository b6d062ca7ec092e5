"""Retrieval of source files: from the package, a mirror, the cache or the network."""

import hashlib
import os
import shutil
import tempfile
from pathlib import Path

from solvdata.errors import DamagedFileError, InvalidInputError, LabelsUnavailableError
from solvdata.files import atomic, get_cache_directory

from .catalog import DatasetRecord, SourceFile, get_dataset

EMBEDDED_DIRECTORY = Path(__file__).parents[1] / "embedded"
RETRY_COUNT = 3  # Pooch waits 1, 2 and 3 s before the retries.


def compute_checksum(path: Path) -> str:
    """Return the SHA-256 of the file `path`, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _get_cache_path(filename: str) -> Path:
    return get_cache_directory() / "sources" / filename


def _find_in_mirror(filename: str) -> Path | None:
    if not (mirror := os.environ.get("SOLVBENCH_MIRROR")):
        return None
    directory = Path(mirror).expanduser()
    if not directory.is_dir():
        raise InvalidInputError(f"SOLVBENCH_MIRROR must name a directory; got {mirror!r}.")
    return path if (path := directory / filename).is_file() else None


def find_local_file(filename: str) -> Path | None:
    """Return the source file `filename` from the package, the mirror or the cache, or None."""
    if (embedded_path := EMBEDDED_DIRECTORY / filename).is_file():
        return embedded_path
    cache_path = _get_cache_path(filename)
    return _find_in_mirror(filename) or (cache_path if cache_path.is_file() else None)


def is_available_locally(name: str) -> bool:
    """Test whether the labels of the data set `name` can be loaded without the network."""
    return all(find_local_file(file.name) for file in get_dataset(name).files)


def copy_to_cache(path: Path | str, filename: str) -> Path:
    """Copy `path` into the cache as `filename`, with default permissions; return the copy."""
    cache_path = _get_cache_path(filename)
    with atomic(cache_path) as temporary_path:
        shutil.copyfile(path, temporary_path)
    return cache_path


def _download_to_cache(file: SourceFile) -> Path:
    import pooch  # slow to import

    # Pooch creates files that only their owner can read, which would break a shared cache.
    with tempfile.TemporaryDirectory() as directory:
        downloader = pooch.create(
            directory,
            "",
            registry={file.name: file.sha256},
            urls={file.name: file.url},
            retry_if_failed=RETRY_COUNT,
        )
        return copy_to_cache(downloader.fetch(file.name), file.name)


def fetch_file(file: SourceFile) -> Path:
    """Return a verified copy of a file: from the mirror, else from the cache, else downloaded.

    Parameters
    ----------
    file : SourceFile
        A file that has a URL and a checksum.

    Returns
    -------
    Path

    Raises
    ------
    DamagedFileError
        If the mirror's copy has the wrong checksum.
    LabelsUnavailableError
        If the download fails.
    """
    if path := _find_in_mirror(file.name):
        if (checksum := compute_checksum(path)) != file.sha256:
            raise DamagedFileError(
                f"{path} has the wrong checksum: expected SHA-256 {file.sha256}, got {checksum}. "
                f"Replace it with an unchanged copy of {file.url}."
            )
        return path
    path = _get_cache_path(file.name)
    try:
        if path.is_file() and compute_checksum(path) == file.sha256:
            return path
        return _download_to_cache(file)
    except (OSError, ValueError) as error:  # OSError from requests, ValueError from Pooch's check
        prefix = f"{path} is damaged. " if path.is_file() else ""
        raise LabelsUnavailableError(
            f"{prefix}Could not download {file.url} to {path.parent}: {error}. No partial file "
            "remains. Check the connection and the free disk space and try again, or put the "
            "file in a directory that SOLVBENCH_MIRROR names."
        ) from error


def fetch_record_files(record: DatasetRecord) -> list[Path]:
    """Return the files that hold a data set's labels, and download those that are missing.

    Parameters
    ----------
    record : DatasetRecord
        The data set, which need not be curated.

    Returns
    -------
    list of Path
        One path for each of ``record.files``.

    Raises
    ------
    LabelsUnavailableError
        If a download fails, or the user has not supplied a restricted file.
    """
    paths = []
    for file in record.files:
        if not (path := fetch_file(file) if file.url else find_local_file(file.name)):
            raise LabelsUnavailableError(
                f"solvbench may not download {record.title}. Get it from {record.url} and run "
                f"`solvbench data add {record.name} {file.name}`."
            )
        paths.append(path)
    return paths
