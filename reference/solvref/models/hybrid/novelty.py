"""How new a solute and a liquid are to a fitted process.

Together they tell as much of a row's error as the process's own variance does, and need no
product with the inverse of its covariance.
"""

import numpy as np

from .kernels import liquid_variances, mixed_kernels
from .rows import Molecules
from .settings import Settings

_RIDGE = 0.2  # in squared features, of which a usual atom has 1


def axes(known: Molecules) -> np.ndarray:
    """(features, features): those along which the `known` solutes' features have equal sums."""
    features = known.encoding.features.astype(float)
    gram = features.T @ features + _RIDGE * np.eye(features.shape[1])
    return np.linalg.cholesky(np.linalg.inv(gram))


def leverage(places: np.ndarray, without: np.ndarray | None = None) -> np.ndarray:
    """(solutes,), from their features times the `axes`. It is large for a rare kind of atom.

    The known solutes at the places `without` are forgotten, by Woodbury's identity.
    """
    found = np.einsum("ij,ij->i", places, places)
    if without is not None:
        shared = without @ places.T
        rest = np.eye(len(without)) - without @ without.T
        found += np.einsum("ij,ij->j", shared, np.linalg.solve(rest, shared))
    return np.asarray(found)


def gaps(liquids: Molecules, known: Molecules, settings: Settings) -> np.ndarray:
    """(solutes' kernels, liquids + 1): the variance of each liquid's difference from another.

    That other is the nearest `known` liquid, or else the gas. The last column is for the gas.
    """
    here, there = (liquid_variances(side, settings) for side in (liquids, known))
    apart = here[:, :, None] + there[:, None] - 2 * mixed_kernels(liquids, known, settings)[:, 0]
    apart[:, liquids.names[:, None] == known.names] = np.inf
    return np.pad(apart.min(axis=2).clip(0, here), ((0, 0), (0, 1)))
