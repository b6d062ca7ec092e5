"""How alike two rows are.

The covariance is a weighted sum of products: a kernel between the solutes, one between the liquids,
and one of the `warmths` of each row. A transfer enters as the difference of its two liquids.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from solvdata.constants import WATER
from solvref.surrogate import auxiliary_features, compute_distances

from .rows import WET_OCTANOL, Molecules, Rows
from .settings import Settings

# The first two are dot products. All but ``similar vector`` grow with the molecules, as the
# surrogate's errors do.
SOLUTE_KERNELS = ("vector", "atoms", "similar vector", "similar atoms", "same")
_CONSTANT = 2.0  # kcal/mol, beside the solute's vector
_USUAL_ATOMS = 7
_PATHS_AT_ONCE = 64
# How far a mark moves the features, in units in which a usual atom moves them by 1.
_MARKS = np.where(
    np.arange(auxiliary_features.AUXILIARY_FEATURE_COUNT) < len(auxiliary_features.STEREO_FEATURES),
    1.0,
    6.0,
)


def solute_places(
    solutes: Molecules, settings: Settings, dtype: type = float
) -> dict[str, np.ndarray]:
    """Compute the inputs of the Matérn kernels, a row for each solute."""
    found = solutes.encoding
    evened = np.divide(found.features, np.sqrt(settings.feature_spread), dtype=dtype)
    evened /= np.sqrt(found.atom_counts, dtype=dtype)[:, None]
    return {
        "similar vector": solutes.vectors / np.sqrt(settings.vector_spread),
        "similar atoms": evened,
    }


def linear_inputs(solutes: Molecules) -> Iterator[tuple[int, np.ndarray, np.ndarray | float]]:
    """Yield the inputs of the dot products in blocks: kernel index, values, squared factors."""
    yield 0, solutes.vectors, 1.0
    yield 0, np.ones((len(solutes), 1)), _CONSTANT**2
    yield 1, solutes.encoding.features, 1.0
    yield 1, solutes.encoding.auxiliary_features, _MARKS**2


class Solutes(NamedTuple):
    """Solutes, ready for the kernels."""

    molecules: Molecules
    places: dict[str, np.ndarray]
    norms: dict[str, np.ndarray]  # squared
    size: np.ndarray  # the scale of ``similar atoms``

    @classmethod
    def of(cls, molecules: Molecules, settings: Settings, dtype: type = float) -> Self:
        """`dtype` is that of ``similar atoms``, the costly one. Predicting can do with singles."""
        places, norms = solute_places(molecules, settings, dtype), {}
        for name, values in places.items():
            values /= settings.lengths[f"solute, {name}"]
            norms[name] = np.einsum("ij,ij->i", values, values)
        size = np.sqrt(norms["similar atoms"] * molecules.encoding.atom_counts)
        return cls(molecules, places, norms, size * settings.lengths["solute, similar atoms"])

    def take(self, rows: slice) -> Self:
        """Select a slice of the solutes."""
        places, norms = ({name: own[name][rows] for name in own} for own in self[1:3])
        return type(self)(self.molecules.take(rows), places, norms, self.size[rows])

    def matern(self, name: str, others: Self) -> tuple[np.ndarray, np.ndarray]:
        """Compute the Matérn correlation (1 + d) exp(−d) with the `others`, and exp(−d) alone."""
        apart = compute_distances(self.places[name], others.places[name], others.norms[name])
        decay = np.negative(apart)
        np.exp(decay, out=decay)
        apart += 1
        return np.multiply(apart, decay, out=apart), decay

    def same(self, others: Self) -> np.ndarray:
        """Test which of these solutes is identical to which of the `others`."""
        return others.molecules.places_of(self.molecules)[:, None] == np.arange(len(others.size))

    def kernels(self, others: Self) -> Iterator[np.ndarray]:
        """In the order of `SOLUTE_KERNELS`, each (these, others)."""
        linear = np.zeros((2, len(self.size), len(others.size)))
        parts = zip(linear_inputs(self.molecules), linear_inputs(others.molecules), strict=True)
        for (kernel, here, factors), (_, there, _) in parts:
            linear[kernel] += np.multiply(here, factors, dtype=float) @ there.T
        yield from linear
        yield self.matern("similar vector", others)[0]
        yield self.matern("similar atoms", others)[0] * self.size[:, None] * others.size
        yield self.same(others) * np.square(self.molecules.encoding.atom_counts)[:, None]

    def variances(self) -> np.ndarray:
        """(kernels, solutes): each solute with itself."""
        linear, atoms = np.zeros((2, len(self.size))), self.molecules.encoding.atom_counts
        for kernel, values, factors in linear_inputs(self.molecules):
            linear[kernel] += np.sum(np.square(values, dtype=float) * factors, axis=1)
        return np.array([*linear, np.ones(len(atoms)), self.size**2, atoms**2])


def liquid_places(liquids: Molecules, settings: Settings) -> dict[str, np.ndarray]:
    """Compute the inputs of the exponential kernels, a row for each liquid."""
    # A component counts as much as solutes differ in it. The first is nearly the same in every
    # solvent, and would drown the others.
    spread = np.minimum(settings.vector_spread, max(settings.vector_spread[1:]))
    evened = liquids.encoding.features / np.sqrt(settings.feature_spread)
    return {
        "similar vector": (liquids.vectors - settings.centre) * spread,
        "similar atoms": np.hstack([evened, liquids.encoding.auxiliary_features * _MARKS])
        / liquids.encoding.atom_counts[:, None],
    }


def liquid_kernels(these: Molecules, those: Molecules, settings: Settings) -> dict[str, np.ndarray]:
    """By name, each (these, those)."""
    here, there = (liquid_places(side, settings) for side in (these, those))
    bulk = (np.log(side.encoding.atom_counts / _USUAL_ATOMS) for side in (these, those))
    decaying = {
        name: np.exp(
            -compute_distances(here[name], there[name]) / settings.lengths[f"liquid, {name}"]
        )
        for name in here
    }
    return decaying | {
        "any": np.ones((len(these), len(those))),
        "water": np.outer(these.names == WATER, those.names == WATER) * 1.0,
        "wet": np.outer(these.names == WET_OCTANOL, those.names == WET_OCTANOL) * 1.0,
        "vector": here["similar vector"] @ there["similar vector"].T,
        "bulk": np.outer(*bulk),
        "same": (these.names[:, None] == those.names) * 1.0,
    }


def mixed_kernels(these: Molecules, those: Molecules, settings: Settings) -> np.ndarray:
    """(solutes' kernels, warmths, these, those): what goes with each kernel between solutes."""
    kernels = liquid_kernels(these, those, settings)
    weights = [[settings.weights[first][second] for second in kernels] for first in SOLUTE_KERNELS]
    return np.tensordot(np.array(weights), np.array(list(kernels.values())), (1, 0))


def own_kernels(rows: Rows, settings: Settings) -> np.ndarray:
    """(solutes' kernels, warmths, rows): `mixed_kernels` between each row's phases and the same."""
    (paths, path), parts = rows.paths(), []
    for start in range(0, len(paths), _PATHS_AT_ONCE):
        own = paths.take(slice(start, start + _PATHS_AT_ONCE))
        loads = own.across(np.eye(len(own.liquids)))
        parts.append(np.sum(loads @ mixed_kernels(own.liquids, own.liquids, settings) * loads, -1))
    return np.concatenate(parts, axis=-1)[..., path]


def liquid_variances(liquids: Molecules, settings: Settings) -> np.ndarray:
    """(solutes' kernels, liquids): `mixed_kernels` between each liquid and itself, at 298 K."""
    parts = (
        liquids.take(slice(i, i + _PATHS_AT_ONCE)) for i in range(0, len(liquids), _PATHS_AT_ONCE)
    )
    return np.hstack([mixed_kernels(own, own, settings)[:, 0].diagonal(0, 1, 2) for own in parts])
