"""A solvent's susceptibility in the format of AmberTools' 3D-RISM (.xvv).

The format has energies in kT and charges in √(kT Å). Its wavenumbers are the multiples of π/R from
0, and so lie halfway between the solver's.
"""

import logging

import numpy as np
from numpy.typing import ArrayLike
from scipy.fft import dst

from solvdata.constants import COULOMB
from solvref.rism.core.array_types import Array
from solvref.rism.core.dielectric import align_with_dipole
from solvref.rism.core.grid import Grid
from solvref.rism.core.sites import SiteClasses
from solvref.rism.core.threads import limit_blas_threads
from solvref.rism.rism1d import transform
from solvref.rism.rism1d.solvent import SolvedSolvent

from .inp import MIN_TOLERANCE
from .mdl import SIGMA_PER_HALF_RMIN
from .parsing import FilePath
from .sections import write_sections

logger = logging.getLogger(__name__)

RISM1D_DEFAULT_GRID = Grid(16384, 409.6)
_EXTRAPOLATION_MODE_COUNT = 4  # the number of wavenumbers from which k = 0 is extrapolated


def _interpolate_to_amber_k(function: Array, grid: Grid) -> Array:
    """Evaluate a function of the solver's k at Amber's, exactly, by its sine series."""
    function_in_r = transform.transform_to_r(function, grid)
    k = np.arange(1, grid.points) * (np.pi / grid.radius)
    sine_sums = dst(function_in_r * grid.r[:, None, None], type=2, axis=0)[:-1]
    at_zero = transform.integrate_over_volume(function_in_r, grid)
    return np.concatenate([[at_zero], sine_sums * (2 * np.pi * grid.spacing / k)[:, None, None]])


def _interpolate_chi(chi: Array, sites: SiteClasses, grid: Grid) -> Array:
    """Evaluate χ at Amber's k. Only ρĥ is interpolated, because ω̂ is singular in r."""
    result = _interpolate_to_amber_k(chi - sites.compute_omega(grid.radius, grid.points), grid)
    result[0] += np.sqrt(np.outer(sites.multiplicity, sites.multiplicity)) * sites.same_species
    result[1:] += sites.compute_omega(grid.radius, grid.points - 1, first_mode=0.5)
    return result


def _remove_scaling(chi: Array, sites: SiteClasses) -> Array:
    """Convert the symmetric χ to Amber's ω̂ + ρĥ, which has the density of the row's site."""
    return chi * (sites.sqrt_weight[:, None] / sites.sqrt_weight)


def _extrapolate_to_zero(values: Array, k: Array) -> Array:
    """Extrapolate even functions of k, of shape (mode_count, class_count), to k = 0."""
    return np.polyfit((k / k[0]) ** 2, values, len(k) - 1)[-1]


def _compute_charge_response(chi: Array, sites: SiteClasses, charges: Array, k: Array) -> Array:
    """Compute the term of ĥ that a unit solute charge causes at the first wavenumbers `k`."""
    return -4 * np.pi * (charges @ _remove_scaling(chi[: len(k)], sites)) / k[:, None] ** 2


@limit_blas_threads
def write_xvv(solved_solvent: SolvedSolvent, path: FilePath, *, smear: float = 1.0) -> None:
    """Write a solvent's χ and its temperature derivative for ``rism3d.snglpnt``.

    Parameters
    ----------
    solved_solvent : SolvedSolvent
        The solvent. If its grid was the solver's choice, it is solved again on the default grid
        of ``rism1d``.
    path : path-like
        The output file.
    smear : float
        The length in Å at which 3D-RISM splits the Coulomb potential.
    """
    if not solved_solvent.solvent.has_full_attraction:
        logger.warning(
            "%s is for a solvent with a reduced attraction, so the compressibility in it, and the "
            "partial molar volumes that 3D-RISM derives from it, are not the real liquid's.",
            path,
        )
    if solved_solvent.automatic:
        solved_solvent = solved_solvent.on_grid(RISM1D_DEFAULT_GRID, MIN_TOLERANCE)
    solvent, grid = solved_solvent.solvent, solved_solvent.grid
    system, chi = solved_solvent.grid_solution.system, solved_solvent.grid_solution.chi
    sites, permittivity, kappa = system.sites, solved_solvent.permittivity, system.dielectric.kappa
    chi_derivative = solved_solvent.get_temperature_derivatives(grid.radius).chi

    charge_unit = (COULOMB / solvent.kt) ** 0.5
    charges = charge_unit * sites.charge
    molecule_charges = np.array([molecule.charge for molecule in sites.molecules])
    net_charges = charge_unit * molecule_charges[sites.species_indices]
    # 3D-RISM adds the Debye–Hückel part of the response to a charge itself.
    k = grid.k[:_EXTRAPOLATION_MODE_COUNT]
    debye_huckel = 4 * np.pi * np.exp(-((smear * k / 2) ** 2)) / (k**2 + kappa**2)
    response = _compute_charge_response(chi, sites, charges, k)
    response_derivative = _compute_charge_response(chi_derivative, sites, charges, k)
    delta_h0 = _extrapolate_to_zero(
        response + np.outer(debye_huckel, net_charges / permittivity), k
    )
    background = delta_h0
    if solvent.ionic_strength:
        background = delta_h0 - 4 * np.pi * net_charges / (permittivity * kappa**2)

    xyz = np.concatenate([align_with_dipole(molecule).xyz for molecule in sites.molecules])
    kt_kappa = solved_solvent.compressibility / solvent.density
    kt_kappa_derivative = solvent.temperature * solved_solvent.dcompressibility_dt / solvent.density
    sections: dict[str, ArrayLike] = {
        "POINTERS": [grid.points, len(sites), len(sites.molecules)],
        "THERMO": [solvent.temperature, permittivity, kappa, kt_kappa, grid.spacing, smear],
        "ATOM_NAME": [site.name for site in sites.representatives],
        "MTV": sites.multiplicity,
        "NVSP": np.bincount(sites.species_indices),
        "MASS": [site.mass for site in sites.representatives],
        "RHOV": solvent.density * sites.weight,
        "RHOSP": [species.density for species in solvent.species],
        "QV": charges,
        "QSPV": net_charges,
        "EPSV": sites.epsilon / solvent.kt,
        "RMIN2V": sites.sigma / SIGMA_PER_HALF_RMIN,
        "BACKGROUND_CORRECTION": background,
        "DELHV0": delta_h0,
        "COORD": xyz[np.argsort(sites.classes, kind="stable")],
        # Transposed, for Fortran's column-major order.
        "XVV": _remove_scaling(_interpolate_chi(chi, sites, grid), sites).T,
        # rism3d.snglpnt requires these. Each is T ∂/∂T; the first two, of a quantity over kT.
        "THERMO_DT": [kt_kappa_derivative - kt_kappa],
        "DELHV0_DT": _extrapolate_to_zero(response_derivative, k) - delta_h0,
        "XVV_DT": _remove_scaling(_interpolate_to_amber_k(chi_derivative, grid), sites).T,
    }
    write_sections(path, "V0001.001", sections)
