"""Symmetrisation of nearly symmetric structures, so that the solver can merge their sites."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

_TOLERANCE = 0.02  # Å: the largest distance between an atom and its image after minimisation


def symmetrise_coordinates(xyz: np.ndarray, atom_classes: np.ndarray) -> np.ndarray:
    """Make every approximate point-group symmetry of a structure exact.

    Parameters
    ----------
    xyz : ndarray of shape (atom_count, 3)
        Coordinates in Å.
    atom_classes : ndarray of shape (atom_count,)
        A symmetry operation may exchange only atoms with equal values.

    Returns
    -------
    ndarray of shape (atom_count, 3)
        Centred coordinates in Å, in an arbitrary orientation.
    """
    centred = xyz - xyz.mean(axis=0)
    # The Gram matrix of the positions is averaged over each orbit of atom pairs.
    pair_indices = np.arange(len(xyz) ** 2).reshape(len(xyz), -1)
    permutations = _find_symmetry_permutations(centred, atom_classes)
    images = np.stack([pair_indices[np.ix_(order, order)] for order in permutations])
    sources = np.broadcast_to(pair_indices, images.shape)
    adjacency = coo_array((np.ones(images.size), (sources.ravel(), images.ravel())))
    _, orbits = connected_components(adjacency, directed=False)
    orbit_means = np.bincount(orbits, (centred @ centred.T).ravel()) / np.bincount(orbits)
    eigenvalues, eigenvectors = np.linalg.eigh(orbit_means[orbits].reshape(pair_indices.shape))
    eigenvalues, eigenvectors = eigenvalues[-3:], eigenvectors[:, -3:]
    # An extent within the tolerance is noise, and its eigenvector is not symmetric.
    coordinates = eigenvectors * np.sqrt(np.where(eigenvalues > _TOLERANCE**2, eigenvalues, 0))
    return np.pad(coordinates, [(0, 0), (0, 3 - coordinates.shape[1])])


def _find_symmetry_permutations(xyz: np.ndarray, atom_classes: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the atom permutation of each rotation or reflection that preserves the structure."""
    radii = np.linalg.norm(xyz, axis=1)
    is_exchangeable = atom_classes[:, None] == atom_classes
    is_exchangeable &= np.abs(radii[:, None] - radii) < _TOLERANCE
    # The images of two reference atoms, and a handedness, determine an operation.
    first = int(radii.argmax())
    second = int(np.linalg.norm(np.cross(xyz[first], xyz), axis=1).argmax())

    def build_frame(i: int, j: int, handedness: int) -> np.ndarray:
        return np.array([xyz[i], xyz[j], handedness * np.cross(xyz[i], xyz[j])])

    candidates = (np.flatnonzero(is_exchangeable[atom]).tolist() for atom in (first, second))
    for i, j, handedness in product(*candidates, (1, -1)):
        operation, _ = orthogonal_procrustes(
            build_frame(first, second, 1), build_frame(i, j, handedness)
        )
        distances = np.where(is_exchangeable, cdist(xyz @ operation, xyz), np.inf)
        if distances.min(axis=1).max() < _TOLERANCE:
            yield distances.argmin(axis=1)
