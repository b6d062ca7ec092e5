"""A disk cache with one checksummed vector of features for each molecule."""

import hashlib
import io
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import rdkit

from solvdata.cache import Cache
from solvdata.errors import DamagedFileError
from solvdata.files import atomic

_CHECKSUM_SIZE = hashlib.sha256().digest_size


class MoleculeFeatureCache(Cache[np.ndarray]):
    """Features that depend only on a molecule, keyed by its SMILES.

    Each molecule has its own file. So the cost of a request does not grow with the cache, and
    concurrent folds cannot overwrite each other's results.

    Parameters
    ----------
    protocol : mapping
        Everything else that determines the features. RDKit's version is added to it.
    """

    def __init__(self, protocol: Mapping[str, Any]) -> None:
        protocol = {**protocol, "rdkit": rdkit.__version__}
        super().__init__("features", protocol, ".vector", _read_vector, _write_vector)

    def compute_vectors(
        self, molecules: Iterable[str], compute_vector: Callable[[str], np.ndarray]
    ) -> list[np.ndarray]:
        """Read the cached vectors, and compute and cache those that are missing or corrupt.

        Parameters
        ----------
        molecules : iterable of str
            Canonical SMILES.
        compute_vector : callable
            Computes the features of one SMILES.

        Returns
        -------
        list of ndarray of shape (feature_count,)
        """
        vectors, is_writable = [], True
        for smiles in molecules:
            if (vector := self.get(smiles)) is None:
                vector = compute_vector(smiles)
                if is_writable:
                    self.put(smiles, vector)
                    # A full disk is reported only once.
                    is_writable = self.get_path(smiles).is_file()
            vectors.append(vector)
        return vectors


def _compute_checksum(content: bytes, path: Path) -> bytes:
    """Include the cache key, so that another molecule's or featuriser's file is rejected too."""
    return hashlib.sha256(f"{path.parent.name}/{path.name}".encode() + content).digest()


def _read_vector(path: Path) -> np.ndarray:
    file_content = path.read_bytes()
    checksum, content = file_content[:_CHECKSUM_SIZE], file_content[_CHECKSUM_SIZE:]
    if checksum != _compute_checksum(content, path):
        raise DamagedFileError(f"{path} does not match its checksum.")
    return np.lib.format.read_array(io.BytesIO(content))


def _write_vector(vector: np.ndarray, path: Path) -> None:
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, vector, allow_pickle=False)
    content = buffer.getvalue()
    with atomic(path) as temporary_path:
        temporary_path.write_bytes(_compute_checksum(content, path) + content)
