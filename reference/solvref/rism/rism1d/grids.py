"""The choice of the default grids. docs/solver-method.md gives their measured errors."""

import math
from bisect import bisect_left

import numpy as np

from solvref.rism.core.array_types import Array
from solvref.rism.core.closures import ClosureRule
from solvref.rism.core.dielectric import Dielectric
from solvref.rism.core.errors import InputError
from solvref.rism.core.grid import Grid
from solvref.rism.core.potential import PairPotential
from solvref.rism.core.sites import SiteClasses

# In Å. Each radius is a multiple of each spacing, with small prime factors for the FFT. There are
# few radii, because the solvent is solved again for each. The last would exceed `Grid`'s limit.
RADII = tuple(5.12 * base * 2**octave for octave in range(6) for base in (4, 5, 6, 7))[:-1]
RADIUS_MARGIN = 14.0  # Å, added to the molecules' combined diameter
SPACINGS = (0.128, 0.08, 0.0512, 0.04, 0.032, 0.0256, 0.02)  # Å, indexed by refinement level
COARSE_SPACINGS = (0.256, 0.16)  # Å: for refinement level 0, and for the others

# The largest slope of βu, in 1/Å, that each level resolves: from alkanes to hydrogen bonds.
_MAX_SLOPES = (12, 28, 32, 70)
_CONTACT_ENERGY = 8.0  # kT: two sites with a stronger Coulomb repulsion never touch
_LARGE_SOLUTE_SITE_COUNT = 20
_VERY_LARGE_SOLUTE_SITE_COUNT = 100
_SMALL_SOLVENT_SITE_COUNT = 4
_LARGE_SOLVENT_SITE_COUNT = 22
_OUTER_SHELL_WIDTH = 5.0  # Å
_MAX_OUTER_SHELL_ENERGY = 0.0015  # kcal/mol
_DECAY_LENGTH = 3.0  # Å: about the distance over which r²h² falls by e in an organic liquid
_DEFAULT_SCREENING_ERROR = 3e-4  # in h between two ions at any r, for a default radius
_MAX_SCREENING_ERROR = 0.01  # in h between two ions at contact, for a caller's radius


def choose_radius(*site_sets: SiteClasses, compressibility: float = 0.0) -> float:
    """Choose the initial grid radius from the molecules' diameters.

    Parameters
    ----------
    *site_sets : SiteClasses
        The solvent's sites, or the solute's and the solvent's.
    compressibility : float
        The solvent's ρkTκ. Correlations are longer-ranged in a more compressible liquid.

    Returns
    -------
    float
        One of `RADII`, in Å.
    """
    margin = RADIUS_MARGIN + min(100 * compressibility**2, 30)
    diameters = [max(molecule.diameter for molecule in sites.molecules) for sites in site_sets]
    min_radius = margin + sum(diameter**1.5 for diameter in diameters) ** (1 / 1.5)
    return next(radius for radius in RADII if radius >= min_radius)


def choose_screening_radius(dielectric: Dielectric, min_radius: float) -> float:
    """Choose the grid radius that contains the ionic atmosphere of a salt solution.

    Parameters
    ----------
    dielectric : Dielectric
        That of a solvent with ions.
    min_radius : float
        A lower bound in Å.

    Returns
    -------
    float
        One of `RADII`, in Å.
    """
    for radius in RADII:
        error = dielectric.estimate_truncation_error(radius, radius)
        if radius >= min_radius and error < _DEFAULT_SCREENING_ERROR:
            return radius
    return RADII[-1]


def check_screening_radius(dielectric: Dielectric, grid: Grid) -> None:
    """Check that a caller's grid is long enough for a salt solution's Debye length.

    Parameters
    ----------
    dielectric : Dielectric
        That of a solvent with ions.
    grid : Grid
        The grid to check.

    Raises
    ------
    InputError
        If the radius is too short.
    """
    if dielectric.estimate_truncation_error(grid.radius, 1) > _MAX_SCREENING_ERROR:
        raise InputError(
            f"The grid's radius, {grid.radius:g} Å, is too short for the Debye length of "
            f"{1 / dielectric.kappa:.3g} Å. Use {choose_screening_radius(dielectric, 0):g} Å, "
            "or omit the grid."
        )


def _estimate_max_slope(potential: PairPotential) -> float:
    """Estimate the slope of βu, in 1/Å, beside the narrowest peak of g(r)."""
    sigma = np.maximum(potential.sigma, 0.1)
    coulomb_energy = potential.coulomb_coefficients / sigma
    can_touch = (potential.epsilon * potential.sigma > 0) & (coulomb_energy < _CONTACT_ENERGY)
    return float(((_CONTACT_ENERGY - np.minimum(coulomb_energy, 0)) / sigma * can_touch).max())


def _choose_base_level(potential: PairPotential) -> int:
    """Return the index in `SPACINGS` that a small molecule needs."""
    return bisect_left(_MAX_SLOPES, _estimate_max_slope(potential))


def _build_grid(level: int, radius: float) -> Grid:
    return Grid(round(radius / SPACINGS[min(level, len(SPACINGS) - 1)]), radius)


def _has_small_molecule(solvent_sites: SiteClasses) -> bool:
    """Detect solvents such as water, which are the densest and the cheapest to refine."""
    return min(map(len, solvent_sites.molecules)) <= _SMALL_SOLVENT_SITE_COUNT


def choose_solvent_grid(potential: PairPotential, radius: float, closure: ClosureRule) -> Grid:
    """Choose a solvent's final grid.

    It is finer than a solute's, because its error enters once for each site of every solute.

    Parameters
    ----------
    potential : PairPotential
        The solvent–solvent potential.
    radius : float
        The grid's radius in Å.
    closure : ClosureRule
        The closure. All others have sharper peaks than KH.

    Returns
    -------
    Grid
    """
    level = _choose_base_level(potential) + 1
    if _has_small_molecule(potential.rows) or not closure.is_kh:
        level += 1
    return _build_grid(min(level, len(SPACINGS) - 2), radius)


def choose_solute_grid(potential: PairPotential, radius: float, closure: ClosureRule) -> Grid:
    """Choose a solute's final grid.

    It is finer for a larger solute, because the errors of the sites add up.

    Parameters
    ----------
    potential : PairPotential
        The solute–solvent potential.
    radius : float
        The grid's radius in Å.
    closure : ClosureRule
        The closure. All others have sharper peaks than KH.

    Returns
    -------
    Grid
    """
    level, site_count = _choose_base_level(potential), len(potential.rows.classes)
    if level < 3 and site_count > _LARGE_SOLUTE_SITE_COUNT:
        level += 1
    if level < 3 and _has_small_molecule(potential.columns):
        level += 1
    if site_count > _VERY_LARGE_SOLUTE_SITE_COUNT:
        level += 1
    if not closure.is_kh:
        level += 1
    return _build_grid(level, radius)


def choose_coarse_grid(potential: PairPotential, radius: float) -> Grid:
    """Choose a grid for initial guesses and stability tests.

    Parameters
    ----------
    potential : PairPotential
        The potential to resolve.
    radius : float
        The grid's radius in Å.

    Returns
    -------
    Grid
    """
    spacing = COARSE_SPACINGS[min(_choose_base_level(potential), 1)]
    return Grid(max(16, round(radius / spacing)), radius)


def choose_solute_radius(grid: Grid, h_squared_sfed: Array, solvent_sites: SiteClasses) -> float:
    """Choose the radius at which a solute's correlations have decayed, from a coarse solution.

    The free energies' error is up to twice the integral of `h_squared_sfed` over the outermost
    shell. It is larger in a large solvent, whose correlations oscillate further and whose bridge
    term amplifies them.

    Parameters
    ----------
    grid : Grid
        The coarse solution's grid.
    h_squared_sfed : ndarray of shape (points,)
        2πρkT r² Σh², in kcal/mol/Å.
    solvent_sites : SiteClasses
        The solvent's sites.

    Returns
    -------
    float
        The radius in Å, which is at least the grid's.
    """
    in_outer_shell = grid.r > grid.radius - _OUTER_SHELL_WIDTH
    shell_energy = float(h_squared_sfed[in_outer_shell].sum()) * grid.spacing
    site_count = max(map(len, solvent_sites.molecules))
    max_energy = _MAX_OUTER_SHELL_ENERGY * min(_LARGE_SOLVENT_SITE_COUNT / site_count, 1) ** 3
    min_radius = grid.radius + _DECAY_LENGTH * math.log(max(shell_energy / max_energy, 1))
    return next((radius for radius in RADII if radius >= min_radius), grid.radius)
