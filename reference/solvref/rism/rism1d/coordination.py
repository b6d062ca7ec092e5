"""Coordination numbers: how many sites of the solvent surround a site."""

from dataclasses import dataclass

import numpy as np

from solvref.rism.core.array_types import Array

from .functionals import Correlations

MIN_PEAK_HEIGHT = 1.01  # of g; a lower maximum is not a shell


@dataclass(frozen=True)
class FirstShell:
    """The first solvation shell of one site around another.

    Attributes
    ----------
    site, neighbour : str
        The labels of the central site and of the counted site, as in the CSV table.
    peak_radius : float
        The distance in Å of the first maximum of g that exceeds `MIN_PEAK_HEIGHT`.
    peak_height : float
        The value of g there.
    radius : float
        The distance in Å of the next minimum of g.
    count : float
        The mean number of `neighbour` and its equivalent sites within `radius` of one `site`.
    """

    site: str
    neighbour: str
    peak_radius: float
    peak_height: float
    radius: float
    count: float


def compute_running_numbers(correlations: Correlations) -> Array:
    """Compute n(r) = 4πρ ∫ g s² ds from 0 to r, where ρ is the density of the column's class.

    Parameters
    ----------
    correlations : Correlations
        The functions of a solute or a solvent.

    Returns
    -------
    ndarray of shape (points, row_count, column_count)
        The numbers at ``grid.r``. Sites of the central site's own molecule are not counted.
    """
    grid = correlations.grid
    densities = correlations.density * correlations.potential.columns.weight
    shells = (correlations.h + 1) * (4 * np.pi * grid.spacing * grid.r**2)[:, None, None]
    # The trapezoidal rule, with Euler and Maclaurin's correction at the upper limit.
    integrals = shells.cumsum(axis=0) - shells / 2 - np.gradient(shells, axis=0) / 12
    return np.maximum(integrals, 0) * densities


def find_first_shells(correlations: Correlations) -> tuple[FirstShell, ...]:
    """Find the first shell of each ordered pair of site classes.

    Parameters
    ----------
    correlations : Correlations
        The functions of a solute or a solvent.

    Returns
    -------
    tuple of FirstShell
        A pair whose g has no peak, or no minimum after it, is omitted.
    """
    potential, r = correlations.potential, correlations.grid.r
    running_numbers, shells = compute_running_numbers(correlations), []
    for row, column in np.ndindex(potential.shape):
        g = correlations.h[:, row, column] + 1
        is_rising = np.diff(g) > 0
        peaks = 1 + np.flatnonzero(is_rising[:-1] & ~is_rising[1:] & (g[1:-1] > MIN_PEAK_HEIGHT))
        if not len(peaks) or not is_rising[peaks[0] :].any():
            continue
        radius, _ = _interpolate_extremum(r, g, peaks[0] + is_rising[peaks[0] :].argmax())
        shells.append(
            FirstShell(
                potential.rows.labels[row],
                potential.columns.labels[column],
                *_interpolate_extremum(r, g, peaks[0]),
                radius,
                float(np.interp(radius, r, running_numbers[:, row, column])),
            )
        )
    return tuple(shells)


def _interpolate_extremum(r: Array, g: Array, index: int) -> tuple[float, float]:
    """Return r and g at the vertex of the parabola through the three points around `index`."""
    before, value, after = g[index - 1 : index + 2].tolist()
    offset = (before - after) / (2 * ((before - value) + (after - value)))
    return float(r[index] + offset * (r[1] - r[0])), value - (before - after) * offset / 4
