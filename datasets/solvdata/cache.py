"""The cache of results between runs: files in the user's cache directory, named by a hash.

A cache only saves time. A value that is missing, corrupt or cannot be written is recomputed.
"""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .files import get_cache_directory

logger = logging.getLogger(__name__)

_SOURCE_SUFFIXES = {".py", ".pyx", ".pxd", ".pxi"}


def hash_json(value: Any) -> str:
    """Hash a JSON-serialisable `value` to 24 hexadecimal digits, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def hash_source_files(*paths: Path) -> str:
    """Hash the content of source files, so that editing one invalidates a cache.

    Parameters
    ----------
    *paths : Path
        Files, and directories that are searched recursively for Python and Cython files.

    Returns
    -------
    str
        A hash that depends on neither the files' names nor their order.

    Raises
    ------
    FileNotFoundError
        If a path does not exist, or a directory has no source file.
    """
    files = [file for path in paths for file in _find_source_files(path)]
    return hash_json(sorted(file.read_text(encoding="utf-8") for file in files))


def _find_source_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if files := [file for file in path.rglob("*") if file.suffix in _SOURCE_SUFFIXES]:
        return files
    raise FileNotFoundError(f"Expected a source file or a directory that has one; got {path}.")


@dataclass(frozen=True)
class Cache[Value]:
    """The cached results of one computation, with a file for each key.

    Attributes
    ----------
    name : str
        The subdirectory of the cache directory.
    protocol : mapping
        Everything besides the key that determines a value, such as versions and source hashes.
        It must be JSON-serialisable, as must each key.
    suffix : str
        The extension of the files, with its dot.
    read : callable
        ``read(path)`` returns a value, and raises ValueError or OSError for a corrupt file.
    write : callable
        ``write(value, path)`` stores a value atomically.
    """

    name: str
    protocol: Mapping[str, Any]
    suffix: str
    read: Callable[[Path], Value]
    write: Callable[[Value, Path], None]

    @property
    def directory(self) -> Path:
        """The directory of this protocol's files."""
        return get_cache_directory() / self.name / self._protocol_hash

    @cached_property
    def _protocol_hash(self) -> str:
        return hash_json(self.protocol)

    def get_path(self, key: Any) -> Path:
        """Return the path of the file for `key`, whether or not it exists."""
        return self.directory / f"{hash_json(key)}{self.suffix}"

    def get(self, key: Any) -> Value | None:
        """Return the value stored under `key`, or None if its file is missing or corrupt."""
        if not (path := self.get_path(key)).is_file():
            return None
        try:
            return self.read(path)
        except OSError, ValueError:
            logger.warning("The cache file %s is damaged, so its value is recomputed.", path)
            return None

    def put(self, key: Any, value: Value) -> None:
        """Store `value` under `key`. A failure to write is logged, not raised."""
        try:
            self.write(value, self.get_path(key))
        except OSError as error:
            logger.warning("A result could not be cached: %s", error)

    def get_or_compute(self, key: Any, compute: Callable[[], Value]) -> Value:
        """Return the value stored under `key`, or else store and return ``compute()``."""
        if (value := self.get(key)) is None:
            value = compute()
            self.put(key, value)
        return value

    def clear(self) -> None:
        """Delete all values of this protocol."""
        shutil.rmtree(self.directory, ignore_errors=True)
