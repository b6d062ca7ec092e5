"""Weighs the signs of doubt, so that ±1.645 sigma holds 90% of the errors on held-out rows.

It sees only training rows. They are held out as whole kinds of molecule as well as singly.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit
from sklearn.cluster import KMeans

from solvdata.constants import LEVEL_90, Z_90

from . import doubt
from .kernels import Solutes
from .rows import Rows
from .settings import Settings
from .witness import Witness

KINDS_OF_SOLUTE = 16
_ROWS = 1500  # of a source, that a test takes at most
_WORTH = 300  # rows, as which one of several sources counts at most
_TRUST = 10  # in the starting coefficients, as a number of rows
_ROUNDING = 0.05  # of the quantile loss's corner, in ln error


class HeldOut(NamedTuple):
    """A test on some rows: each was predicted without the rows of its own group."""

    name: str
    weights: np.ndarray
    places: np.ndarray
    errors: np.ndarray
    signs: np.ndarray


def kinds_of(solutes: Solutes) -> np.ndarray:
    """Cluster the solutes by their mean atom features."""
    per_atom = (
        solutes.places["similar atoms"] / np.sqrt(solutes.molecules.encoding.atom_counts)[:, None]
    )
    places = per_atom.round(3)
    count = min(KINDS_OF_SOLUTE, len(np.unique(places[:1000], axis=0)))
    return np.asarray(KMeans(count, n_init=1, random_state=0).fit_predict(places))


def _groupings(
    rows: Rows, solutes: Solutes, sources: np.ndarray
) -> Iterator[tuple[str, float, np.ndarray]]:
    """Each test's name, weight and groups. A row in group -1 is never held out."""
    path, atoms = rows.paths()[1], rows.solutes.encoding.atom_counts
    yield "pair", 0.25, rows.solute * (path.max() + 1) + path
    yield "solute", 0.25, rows.solute
    yield "kind of solute", 0.25, kinds_of(solutes)[rows.solute]
    yield "larger", 0.1, (atoms > np.quantile(atoms, 0.85))[rows.solute] - 1
    if path.any():
        yield "liquid", 0.1, np.where(np.bincount(path)[path] < len(rows) / 3, path, -1)
    if np.ptp(rows.temperature):
        yield "row", 0.05, np.arange(len(rows))
    if sources.max() > 0:
        yield (
            "source",
            0.25,
            np.where(np.bincount(sources + 1)[sources + 1] < len(rows) / 5, sources, -1),
        )


def _sample(
    allowed: np.ndarray, sources: np.ndarray, molecules: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Places, and their weights. A large source agrees with itself better than the next will.

    The rows of one molecule err together, so they count as the root of their number.
    """
    places, weights, worth = [], [], _WORTH if sources.max() > 0 else _ROWS
    for source in np.unique(sources[allowed]):
        own = np.sort(random.permutation(np.flatnonzero(allowed & (sources == source)))[:_ROWS])
        shares = np.bincount(molecules[own])[molecules[own]] ** -0.5
        places.append(own)
        weights.append(shares / shares.sum() * min(len(own), worth))
    return np.hstack(places), np.hstack(weights)


def held_out(
    rows: Rows, y: np.ndarray, inverse: np.ndarray, sources: np.ndarray, settings: Settings
) -> Iterator[HeldOut]:
    """Yield the tests of a process with labels `y`. A row whose source is -1 is never tested."""
    witness, random = Witness(rows, y, inverse, settings), np.random.default_rng(0)
    for name, weight, groups in _groupings(rows, witness.solutes, sources):
        if (allowed := (groups >= 0) & (sources >= 0)).any():
            molecules = groups if name == "liquid" else rows.solute
            places, weights = _sample(allowed, sources, molecules, random)
            yield HeldOut(name, weight * weights, places, *witness.test(places, groups))


def coefficients(tests: list[HeldOut], start: np.ndarray, trust: float = _TRUST) -> np.ndarray:
    """Quantile regression of ln |error| on the signs, held near the coefficients `start`."""
    signs = np.vstack([test.signs for test in tests])
    logs = np.log(np.abs(np.hstack([test.errors for test in tests])) / Z_90 + 1e-3)
    weights = np.hstack([test.weights for test in tests])
    held = np.where(np.arange(len(start)), trust, 1)  # the overall scale is nearly free

    def loss(found: np.ndarray) -> tuple[float, np.ndarray]:
        first, second = doubt.variances(signs, found)
        over = (logs - np.log(first + second) / 2) / _ROUNDING
        losses = _ROUNDING * (np.logaddexp(0, over) - (1 - LEVEL_90) * over)
        pulls = -weights * (expit(over) - (1 - LEVEL_90)) / (first + second)
        slopes, moved = np.append(pulls * first @ signs[:, :-1], pulls @ second), found - start
        return weights @ losses + held * moved @ moved / 2, slopes + held * moved

    directions = doubt.DIRECTIONS.copy()
    # Rows at other temperatures come from sets that agree well with themselves. The next need not.
    directions[doubt.WARM] = any(test.name == "source" for test in tests)
    bounds = Bounds(np.where(directions > 0, 0, -np.inf), np.where(directions < 0, 0, np.inf))
    options = {"ftol": 1e-13, "gtol": 1e-5, "maxcor": 30}
    return np.asarray(minimize(loss, start, jac=True, bounds=bounds, options=options).x)
