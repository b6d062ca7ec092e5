"""Reference calculations with PySCF's own SCF and PCM."""

from dataclasses import replace
from typing import Any

import numpy as np
from pyscf import dft, mp

from solvdata.constants import BOHR, HARTREE
from solvdata.errors import ConvergenceError
from solvref.chem.conformers import molecule
from solvref.chem.optimisation import minimise_energy
from solvref.pcm.engine.levels import Level, build_orbital_mol, get_atom_grids
from solvref.pcm.engine.solute import Solute
from solvref.pcm.radii import UFF_RADII


def _build_kohn_sham(
    solute: Solute, level: Level, fine_grid: bool, density_fitting: bool = False
) -> Any:
    mol = build_orbital_mol(solute, level)
    method = dft.KS(mol, xc=level.functional)
    if not fine_grid:
        method.grids.atom_grid = get_atom_grids(mol, level)
    return method.density_fit(level.fitting_basis) if density_fitting else method


def _compute_energy(method: Any, level: Level, initial_density: np.ndarray | None = None) -> float:
    energy = float(method.kernel(initial_density))
    if not method.converged:
        raise ConvergenceError("PySCF's SCF did not converge.")
    if level.pt2:
        pt2 = mp.MP2(method).set_frozen().run()
        energy += float(np.dot(level.pt2, (pt2.e_corr_os, pt2.e_corr_ss)))
    return energy


def compute_cpcm_energy(
    solute: Solute, level: Level, epsilon: float, fine_grid: bool, density_fitting: bool = False
) -> float:
    """Compute C-PCM's solvation free energy.

    Parameters
    ----------
    solute : Solute
        The molecule.
    level : Level
        The level of theory.
    epsilon : float
        The relative permittivity.
    fine_grid : bool
        Use PySCF's default integration grid instead of the level's.
    density_fitting : bool
        Use the level's auxiliary basis set instead of exact integrals.

    Returns
    -------
    float
        In kcal/mol.
    """
    gas = _build_kohn_sham(solute, level, fine_grid, density_fitting)
    solvated = _build_kohn_sham(solute, level, fine_grid, density_fitting).PCM()
    if density_fitting:
        solvated.with_df = gas.with_df
    solvated.with_solvent.method, solvated.with_solvent.eps = "C-PCM", epsilon
    solvated.with_solvent.radii_table = UFF_RADII
    gas_energy = _compute_energy(gas, level)
    return (_compute_energy(solvated, level, gas.make_rdm1()) - gas_energy) * HARTREE


def optimise_geometry(smiles: str, solute: Solute, level: Level) -> Solute:
    """Find the nearest gas-phase minimum.

    Parameters
    ----------
    smiles : str
        The molecule.
    solute : Solute
        Its initial geometry.
    level : Level
        A level of theory without PT2.

    Returns
    -------
    Solute
    """
    density_matrix = None

    def compute_energy_and_gradient(xyz: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal density_matrix
        method = _build_kohn_sham(replace(solute, xyz=xyz * BOHR), level, fine_grid=False)
        energy, density_matrix = _compute_energy(method, level, density_matrix), method.make_rdm1()
        return energy, method.nuc_grad_method().set(grid_response=True).kernel()

    _, xyz = minimise_energy(compute_energy_and_gradient, molecule(smiles), solute.xyz / BOHR)
    return replace(solute, xyz=xyz * BOHR)
