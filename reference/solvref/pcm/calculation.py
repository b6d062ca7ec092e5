"""One solute's energy terms in any reaction field."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from solvdata import constants
from solvdata.cache import hash_source_files
from solvdata.constants import HARTREE
from solvdata.features import continuum
from solvref import chem, pcm
from solvref.pcm import engine
from solvref.pcm.engine.levels import Level, compute_dispersion_energy
from solvref.pcm.engine.scf import ScfSolution, ScfSolver, apply_vacuum_field
from solvref.pcm.engine.solute import Solute

from . import smd
from .cavity import Cavity, ResponseFunction
from .radii import UFF_RADII, get_smd_radii


def compute_code_version() -> dict[str, str]:
    """Identify the code that determines a calculation's numbers, for cache keys.

    Returns
    -------
    dict
        ``code``, a hash of the packages ``pcm`` and ``chem`` at any depth, the physical constants
        and the definitions of the components; and the version of ``pyscf``.

    Raises
    ------
    FileNotFoundError
        If a package has no source file.
    """
    # `engine` lies inside `pcm`, and is listed so that its absence is an error.
    directories = [*pcm.__path__, *engine.__path__, *chem.__path__]
    paths = map(Path, [*directories, constants.__file__, continuum.__file__])
    return {"code": hash_source_files(*paths), "pyscf": version("pyscf")}


class Calculation:
    """A solute's gas-phase solution, with the intermediates that its solvated states reuse.

    Parameters
    ----------
    solute : Solute
        The molecule.
    level : Level
        The level of theory.

    Raises
    ------
    ConvergenceError
        If the self-consistent field does not converge. Every method can raise it too.
    """

    def __init__(self, solute: Solute, level: Level) -> None:
        self._solute, self._level = solute, level
        self._dispersion_energy = compute_dispersion_energy(solute, level)
        self._solver = ScfSolver(solute, level)
        self._gas_solution = self._solver.solve(apply_vacuum_field)
        self._atom_radii = np.empty(0)
        self._cavity: Cavity
        self._changes_cache: dict[tuple[str, bytes, float], list[float]] = {}

    def compute_terms(
        self, field: str, strengths: Sequence[float], smd_name: str = ""
    ) -> dict[str, np.ndarray]:
        """Compute the terms from which the components follow.

        Parameters
        ----------
        field : {"cpcm", "iefpcm", "smd"}
            The reaction field.
        strengths : sequence of float
            Its strengths from 0 to 1, as from `continuum.compute_field_strength`.
        smd_name : str
            The solvent's name in SMD's table, for that field only.

        Returns
        -------
        dict
            An array of shape (len(strengths),) for each of `continuum.CONSTANTS` and
            `continuum.CHANGES`. The changes are in kcal/mol.
        """
        cavity = self._get_cavity(get_smd_radii(smd_name) if field == "smd" else UFF_RADII)
        build_response = (
            cavity.build_conductor_response if field == "cpcm" else cavity.build_dielectric_response
        )
        changes = []
        for strength in strengths:
            key = (field, self._atom_radii.tobytes(), strength)
            if key not in self._changes_cache:  # many SMD solvents have the same cavity
                self._changes_cache[key] = self._compute_changes(cavity, build_response(strength))
            changes.append(self._changes_cache[key])
        constant_terms = {
            "e_gas": self._gas_solution.energy + self._dispersion_energy,
            "kinetic_gas": self._gas_solution.kinetic_energy,
            "area": cavity.area,
            "volume": cavity.volume,
            "cds": smd.compute_cds_energy(self._solute, smd_name) if field == "smd" else 0.0,
        }
        terms = {name: np.full(len(strengths), value) for name, value in constant_terms.items()}
        return terms | dict(zip(continuum.CHANGES, HARTREE * np.array(changes).T, strict=True))

    def compute_components(self, model: str, epsilon: float, smd_name: str = "") -> pd.Series:
        """Compute the 15 components in one solvent.

        Parameters
        ----------
        model : {"cpcm", "cpcm-0.5", "iefpcm", "smd"}
            The solvation model.
        epsilon : float
            The relative permittivity.
        smd_name : str
            The solvent's name in SMD's table, for that model only.

        Returns
        -------
        Series
            In the order and the units of `continuum.COMPONENTS`.
        """
        strength = float(continuum.compute_field_strength(model, epsilon))
        terms = self.compute_terms(continuum.MODELS[model], [strength], smd_name)
        return continuum.compute_components(terms).iloc[0]

    def compute_sigma_profile(self) -> np.ndarray:
        """Compute the σ-profile in a conductor, as `Cavity.compute_sigma_profile` returns it."""
        cavity = self._get_cavity(UFF_RADII)
        response = cavity.build_conductor_response(1.0)
        potential = cavity.compute_potential(self._solve_scf(cavity, response).fitted_density[None])
        return cavity.compute_sigma_profile(self._solute, response(potential)[:, 0])

    def _get_cavity(self, element_radii: np.ndarray) -> Cavity:
        """Return the cavity for these radii. Only the last is cached, as its matrices are large."""
        atom_radii = element_radii[self._solute.atomic_numbers]
        if not np.array_equal(atom_radii, self._atom_radii):
            mol, repulsion = self._solver.mol, self._solver.repulsion
            self._cavity = Cavity(mol, repulsion, element_radii, self._level.sphere_points)
            self._atom_radii = atom_radii
        return self._cavity

    def _solve_scf(self, cavity: Cavity, response: ResponseFunction) -> ScfSolution:
        def apply_field(fitted_densities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            potential = cavity.compute_potential(fitted_densities)
            charges = response(potential)
            return np.sum(charges * potential, axis=0) / 2, cavity.fit_charges(charges)

        return self._solver.solve(apply_field)

    def _compute_changes(self, cavity: Cavity, response: ResponseFunction) -> list[float]:
        """Return `continuum.CHANGES` in hartree."""
        gas, solvated = self._gas_solution, self._solve_scf(cavity, response)
        potential = cavity.compute_potential(
            np.array([gas.fitted_density, solvated.fitted_density])
        )
        [[unpolarised, cross], [_, polarised]] = potential.T @ response(potential) / 2
        polarisation = solvated.energy - gas.energy - polarised
        kinetic_change = solvated.kinetic_energy - gas.kinetic_energy
        return [unpolarised, cross, polarised, polarisation, kinetic_change]
