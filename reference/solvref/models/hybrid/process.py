"""Solves for a Gaussian process's coefficients, with Student's t for noise.

Up to `EXACT_ROWS` it is exact. Further rows come in blocks. Each block corrects what is left of its
errors, given the exact rows, so the time grows about linearly. One block is exact too.
"""

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular

from solvdata.constants import ROOM_TEMPERATURE

from .covariance import covariance
from .rows import GAS, Rows
from .settings import Settings

EXACT_ROWS, BLOCK_ROWS = 7200, 4000
DEGREES_OF_FREEDOM = 4
KINDS = ("gas", "warm or cold", "transfer")
FIRST_NOISE = 5  # times the scale: about the variance of all the noise, outliers included
_CHUNK = 2048  # rows


def kinds(rows: Rows) -> np.ndarray:
    """Into `KINDS`. Each kind comes from other methods of measurement, and has its own noise."""
    return np.where(rows.out_of != GAS, 2, rows.temperature != ROOM_TEMPERATURE)


def noise_scales(rows: Rows, settings: Settings) -> np.ndarray:
    """Return the squared scale of each row's noise, in (kcal/mol)²."""
    return np.array([settings.noise[kind] for kind in KINDS])[kinds(rows)]


def factorise(matrix: np.ndarray, diagonal: np.ndarray | float) -> np.ndarray:
    """Compute the lower Cholesky factor of a symmetric matrix plus a diagonal, in place."""
    matrix[np.diag_indices_from(matrix)] += diagonal
    return cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)


def invert(factor: np.ndarray) -> np.ndarray:
    """Compute the inverse of the matrix that has this Cholesky factor, in place."""
    inverse = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    for start in range(0, len(inverse), _CHUNK):
        own = slice(start, start + _CHUNK)
        inverse[own, start:] += np.tril(inverse[start:, own], -1).T
    return inverse.T


def noise_given(squared_errors: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Each row's variance in the next step of expectation–maximisation for Student's t."""
    return (DEGREES_OF_FREEDOM * scale + squared_errors) / (DEGREES_OF_FREEDOM + 1)


def spread_thinly(rows: Rows, count: int, last: np.ndarray | None = None) -> np.ndarray:
    """Which `count` rows stand for all: a few of every solute and liquid before many of any.

    A solute's share grows with the root of its number of rows, and so does a liquid's. The rows
    marked `last` get less. Solutes with marks get more, as nothing else can stand for them.
    """
    order = np.lexsort((rows.temperature, rows.out_of, rows.into, rows.solute))
    order = np.random.default_rng(0).permutation(order)
    turns = []
    for group in (rows.solute[order], rows.into[order]):
        ranks, sizes = np.empty(len(rows)), np.bincount(group)
        ranks[np.argsort(group, kind="stable")] = np.arange(len(rows))
        turns.append((ranks - (sizes.cumsum() - sizes)[group] + 1) / np.sqrt(sizes[group]))
    turn = np.minimum(*turns) * (1 if last is None else 1 + last[order])
    turn /= 1 + 2 * rows.solutes.encoding.auxiliary_features[rows.solute[order]].any(axis=1)
    # A random part breaks the tie between the many solutes that have one row each.
    turn *= np.random.default_rng(1).uniform(0.5, 1.5, len(rows))
    chosen = np.zeros(len(rows), bool)
    chosen[order[np.argsort(turn, kind="stable")[:count]]] = True
    return chosen


def _robustly(
    matrix: np.ndarray, y: np.ndarray, scale: np.ndarray, reweightings: int
) -> tuple[np.ndarray, np.ndarray]:
    """Compute the coefficients, and the factor of the covariance `matrix` plus the rows' noise."""
    noise, work = FIRST_NOISE * scale, np.empty_like(matrix)
    for _ in range(reweightings + 1):
        np.copyto(work, matrix)
        factor = factorise(work, noise)
        found = cho_solve((factor, True), y, check_finite=False)
        # The scale stands in for the mean's own variance, which would take an inverse.
        noise = noise_given((noise * found) ** 2 + scale, scale)
    return found, factor


class Exact:
    """The process on the rows that it treats exactly. Each solute's rows are together."""

    def __init__(
        self, rows: Rows, y: np.ndarray, scale: np.ndarray, settings: Settings, reweightings: int
    ) -> None:
        self.rows, self._settings, self._reweightings = rows, settings, reweightings
        matrix = covariance(rows, rows, settings)
        self.coefficients, self._factor = _robustly(matrix, y, scale, reweightings)

    def inverse(self) -> np.ndarray:
        """Of the covariance plus the noise."""
        return invert(self._factor.copy(order="F"))

    def correction(
        self, rows: Rows, errors: np.ndarray, scale: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Compute the change in the exact rows' coefficients, and the coefficients of a block."""
        shared = covariance(rows, self.rows, self._settings).T
        loads = solve_triangular(
            self._factor, shared, lower=True, overwrite_b=True, check_finite=False
        )
        matrix = covariance(rows, rows, self._settings) - loads.T @ loads
        found = _robustly(matrix, errors, scale, self._reweightings)[0]
        pull = loads @ found
        return -solve_triangular(self._factor, pull, "T", lower=True, check_finite=False), found
