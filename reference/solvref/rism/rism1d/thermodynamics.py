"""A solvent's pressure, partial molar volumes and Kirkwood–Buff integrals.

Matrices over site classes are scaled as `solvref.rism.core.sites` describes.
"""

import numpy as np

from solvdata.constants import AVOGADRO, KJ_PER_KCAL
from solvref.rism.core.array_types import Array
from solvref.rism.core.fluids import Fluid
from solvref.rism.core.potential import compute_long_range_coulomb_in_k

from .functionals import Correlations
from .transform import integrate_over_volume, transform_to_k

MPA_PER_ENERGY_DENSITY = KJ_PER_KCAL * 1e27 / AVOGADRO  # converts kcal/mol/Å³ to MPa


def compute_pressure(correlations: Correlations) -> float | None:
    """Compute the pressure by Singer and Chandler's free-energy route.

    With X = ρω̂ĉ and the closure's term b,
    βP = ρ + ½ρ² Σ∫ (½h² − b − c) d³r − ½ ∫ [ln det(1 − X) + tr X(1 − X)⁻¹] d³k/(2π)³.
    Under DRISM, X has the uncorrected ω̂, as in ``rism1d``.

    Parameters
    ----------
    correlations : Correlations
        A solvent's own functions.

    Returns
    -------
    float or None
        The pressure in MPa. None if det(1 − X) is not positive at every k, which only DRISM with a
        permittivity below XRISM's allows.
    """
    grid, potential, density = correlations.grid, correlations.potential, correlations.density
    exponent = correlations.gamma - potential.compute_short_range(grid.r)
    local_terms = correlations.h**2 / 2 - correlations.closure.compute_hnc_deviation(exponent)
    local_sum = np.vdot(potential.pair_weights, integrate_over_volume(local_terms, grid))
    # The solvent is neutral, so the long-ranged part of c cancels in `c_integral`.
    real_space_term = density * (density * local_sum - correlations.c_integral) / 2

    sites = potential.rows
    coulomb = compute_long_range_coulomb_in_k(grid.k) / potential.kt
    c_in_k = transform_to_k(correlations.h - correlations.gamma, grid)
    c_in_k -= np.multiply.outer(coulomb, np.outer(sites.charge, sites.charge))
    c_in_k *= np.sqrt(potential.pair_weights)
    x = density * sites.compute_omega(grid.radius, grid.points) @ c_in_k
    complement = np.eye(len(sites)) - x
    signs, log_determinants = np.linalg.slogdet(complement)
    if signs.min() <= 0:
        return None
    traces = np.trace(np.linalg.solve(complement, x), axis1=1, axis2=2)
    reciprocal_term = grid.k**2 @ (log_determinants + traces) / (4 * np.pi * grid.radius)
    beta_pressure = density + real_space_term - reciprocal_term
    return float(beta_pressure * potential.kt * MPA_PER_ENERGY_DENSITY)


def _integrate_c_by_species(correlations: Correlations) -> Array:
    """Return ĉ(0) in Å³, summed over the sites of two molecules; (species_count, species_count)."""
    sites = correlations.potential.rows
    site_counts = np.array([correlations.count_sites(i) for i in range(len(sites.molecules))])
    return site_counts @ correlations.c_integrals @ site_counts.T


def compute_partial_molar_volumes(correlations: Correlations, solvent: Fluid) -> Array:
    """Compute Vᵢ = kTκ (1 − Σⱼ ρⱼ ĉᵢⱼ(0)), with the short-ranged c.

    Parameters
    ----------
    correlations : Correlations
        The solvent's own functions.
    solvent : Solvent or Mixture
        The solvent.

    Returns
    -------
    ndarray of shape (species_count,)
        In Å³ per molecule.
    """
    densities = np.array([species.density for species in solvent.species])
    relative_volumes = 1 - _integrate_c_by_species(correlations) @ densities
    return relative_volumes / (densities @ relative_volumes)


def compute_kirkwood_buff_integrals(correlations: Correlations, solvent: Fluid) -> Array:
    """Compute Gᵢⱼ = ∫ hᵢⱼ d³r from the Ornstein–Zernike equation of the species at k = 0.

    The short-ranged c decays within the grid, whereas r²h may still oscillate at its radius.

    Parameters
    ----------
    correlations : Correlations
        The solvent's own functions.
    solvent : Solvent or Mixture
        The solvent.

    Returns
    -------
    ndarray of shape (species_count, species_count)
        In Å³ per molecule.
    """
    densities = np.array([species.density for species in solvent.species])
    c = _integrate_c_by_species(correlations)
    integrals = np.linalg.solve(np.eye(len(c)) - c * densities, c)
    if solvent.ionic_strength:
        # The limit k → 0 of the Coulomb term −4πβqq/k², by the Sherman–Morrison formula.
        charges = np.array([each.molecule.charge * each.is_ion for each in solvent.species])
        response = charges + integrals @ (densities * charges)
        integrals -= np.outer(response, response) / (densities * charges @ response)
    return (integrals + integrals.T) / 2
