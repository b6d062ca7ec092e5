"""The repulsive bridge correction, which turns the HNC functional into HNCB.

e^(−Bᵤᵥ) is the product over v′ ≠ v of ωᵥᵥ′ ∗ exp(−4βεᵤᵥ′(σᵤᵥ′/r)¹²). A convolution with ω is a
mean over a sphere. It is evaluated in r, because a transform of the steep factor would ring.
"""

from functools import cache, lru_cache

import numpy as np

from solvref.rism.core import pointwise
from solvref.rism.core.array_types import Array
from solvref.rism.core.grid import Grid
from solvref.rism.core.potential import PairPotential
from solvref.rism.core.sites import SiteClasses

TABLE_STEP = 1e-3


def integrate_bridge_term(potential: PairPotential, grid: Grid, h: Array) -> Array:
    """Compute ∫ (h + 1)(e^(−B) − 1) d³r for each pair of site classes.

    Parameters
    ----------
    potential : PairPotential
        The potential between the row and column sites.
    grid : Grid
        The radial grid.
    h : ndarray of shape (points, row_count, column_count)
        The total correlation functions.

    Returns
    -------
    ndarray of shape (row_count, column_count)
        The integrals in Å³.
    """
    rows, integrals = potential.rows, np.empty(potential.shape)
    for row, (sigma, epsilon) in enumerate(zip(rows.sigma, rows.epsilon, strict=True)):
        weights = _compute_bridge_weights(sigma, epsilon, potential.columns, potential.kt, grid)
        integrals[row] = np.einsum("ij,ij->j", h[: len(weights), row] + 1, weights)
    return integrals


@cache
def _tabulate_core_integral() -> Array:
    """Tabulate ∫ s (1 − exp(−s⁻¹²)) ds, from each multiple of `TABLE_STEP` to s = 4."""
    s = np.arange(4001) * TABLE_STEP
    integrand = -s * np.expm1(-(s.clip(0.1) ** -12))
    # Simpson's parabola over each half of a panel, since scipy.integrate is slow to import.
    ends = np.column_stack([integrand[:-2:2], integrand[2::2]])
    half_panels = TABLE_STEP / 3 * (5 * ends / 4 + 2 * integrand[1::2, None] - ends[:, ::-1] / 4)
    cumulative = np.append(0, half_panels.cumsum())
    return cumulative[-1] - cumulative


@lru_cache(maxsize=512)
def _compute_bridge_weights(
    sigma: float, epsilon: float, solvent: SiteClasses, kt: float, grid: Grid
) -> Array:
    """Compute (e^(−B) − 1) 4πr²Δr for one solute site, where nonzero; (r, solvent classes)."""
    mixed_epsilon = np.sqrt(epsilon * solvent.epsilon)
    core_radii = (sigma + solvent.sigma) / 2 * (4 * mixed_epsilon / kt) ** (1 / 12)
    table = _tabulate_core_integral()
    distances = solvent.distances[solvent.representative_indices]
    r = grid.r[grid.r < distances.max() + core_radii.max() * len(table) * TABLE_STEP]
    factors = np.ones((len(solvent), len(r)))
    pointwise.multiply_bridge_factors(
        distances, core_radii[solvent.classes], table, TABLE_STEP, r, factors
    )
    return np.ascontiguousarray(((factors - 1) * (4 * np.pi * grid.spacing * r**2)).T)
