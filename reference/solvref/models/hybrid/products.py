"""Sums over all the known rows, for each asked solute in each asked liquid.

The covariance is never formed. Its liquids' part is summed over each known solute's rows first, so
the cost is that of the solutes' kernels, however many liquids are asked for.
"""

import numpy as np

from . import doubt
from .kernels import Solutes, linear_inputs, mixed_kernels
from .rows import Rows, warmths
from .settings import Settings

_SOLUTES_AT_ONCE = 64  # whose kernels stay in the processor's cache


def _product(inputs: np.ndarray, table: np.ndarray) -> np.ndarray:
    """`inputs`ᵀ `table`, without holding all the inputs in double precision at once."""
    total = np.zeros((inputs.shape[1], table.shape[1]))
    for own in (slice(start, start + 1024) for start in range(0, len(table), 1024)):
        total += inputs[own].astype(float).T @ table[own]
    return total


class _Sums:
    """Weighted sums over each known solute's rows: a sparse matrix, without SciPy's import."""

    def __init__(self, solute: np.ndarray, path: np.ndarray, weights: np.ndarray) -> None:
        used, width = weights != 0, path.max() + 1
        pairs, pair = np.unique((solute * width + path)[used], return_inverse=True)
        self._weights = np.bincount(pair, weights[used]).astype(weights.dtype)
        self._path = pairs % width
        solutes, self._solute = np.unique(pairs // width, return_inverse=True)
        self._places = np.full(solute.max() + 2, -1)
        self._places[solutes] = np.arange(len(solutes))
        # Those with a weight. A slice spares the copy where that is all of them.
        self.solutes = slice(None) if len(solutes) > solute.max() else solutes

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """From (paths, columns) to (`solutes`, columns)."""
        found = np.empty((values.shape[1], self._places.max() + 1), values.dtype)
        for column, sums in zip(values.T, found, strict=True):  # each stays in the cache
            sums[:] = np.bincount(self._solute, column.take(self._path) * self._weights)
        return found.T

    def pick(self, sums: np.ndarray, solutes: np.ndarray) -> np.ndarray:
        """Select the rows of known `solutes`, with zeros for those that have none and for -1."""
        found, places = np.zeros((len(solutes), sums.shape[1])), self._places[solutes]
        found[places >= 0] = sums[places[places >= 0]]
        return found


class Products:
    """The covariance with the `known` rows times their `coefficients`, as a callable."""

    def __init__(self, known: Rows, coefficients: np.ndarray, settings: Settings) -> None:
        (self._paths, path), terms = known.paths(), warmths(known.temperature)
        self._solutes, self._settings = Solutes.of(known.solutes, settings, np.float32), settings
        self._means = [_Sums(known.solute, path, coefficients * term) for term in terms]
        self._rows, self._slopes = (
            _Sums(known.solute, path, np.square(term, dtype=np.float32)) for term in terms[:2]
        )

    def __call__(self, solutes: Solutes, paths: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Compute the correction, its evidence, and the distance to the nearest known solute.

        The first is (solutes, warmths, liquids), and the second (2, solutes, 3, paths).
        """
        twins = self._solutes.molecules.places_of(solutes.molecules)
        mixed = mixed_kernels(self._paths.liquids, paths.liquids, self._settings)
        means, tables = np.empty((len(twins), len(self._means), len(paths.liquids))), []
        for warmth, own in enumerate(self._means):
            # For each of the solutes' kernels: what it multiplies, for each of the liquids.
            table = [own(self._paths.across(kernel)) for kernel in mixed[:, warmth]]
            means[:, warmth] = self._without_distances(solutes, twins, own, table)
            sized = table[3] * self._solutes.size[own.solutes, None]
            tables.append((own.solutes, table[2], sized.astype(np.float32)))
        *by_phases, by_slope = doubt.like_paths(paths, self._paths, self._settings)
        rows, slopes = self._rows(np.hstack(by_phases)), self._slopes(by_slope)
        evidence = np.empty((2, len(twins), rows.shape[1] + slopes.shape[1]), np.float32)
        evidence[0] = np.hstack([self._rows.pick(rows, twins), self._slopes.pick(slopes, twins)])

        nearest = np.empty(len(twins))
        for start in range(0, len(twins), _SOLUTES_AT_ONCE):
            here = solutes.take(some := slice(start, start + _SOLUTES_AT_ONCE))
            by_atoms, decay = here.matern("similar atoms", self._solutes)
            by_vector = here.matern("similar vector", self._solutes)[0]
            for warmth, (known, of_vector, of_atoms) in enumerate(tables):
                means[some, warmth] += by_vector[:, known] @ of_vector
                means[some, warmth] += by_atoms[:, known] @ of_atoms * here.size[:, None]
            alike = doubt.alike(decay)
            evidence[1, some] = np.hstack([alike @ rows, alike[:, self._slopes.solutes] @ slopes])
            nearest[some] = -np.log(decay.max(axis=1))
        return means, evidence.reshape(2, len(twins), -1, len(paths)), nearest

    def _without_distances(
        self, solutes: Solutes, twins: np.ndarray, own: _Sums, table: list[np.ndarray]
    ) -> np.ndarray:
        """(solutes, liquids): the share of the dot products, and of the kernel ``same``."""
        found = own.pick(table[4], twins) * solutes.molecules.encoding.atom_counts[:, None] ** 2
        parts = (linear_inputs(side.molecules) for side in (solutes, self._solutes))
        for (kernel, mine, factors), (_, theirs, _) in zip(*parts, strict=True):
            found += mine * factors @ _product(theirs[own.solutes], table[kernel])
        return found
