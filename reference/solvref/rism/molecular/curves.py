"""Radial functions of the solvent around each atom of a solute, and their integrals.

Each curve is summed over the solvent's sites. docs/rism.md defines them.
"""

import numpy as np
import pandas as pd

from solvdata.constants import COULOMB
from solvref import rism
from solvref.chem.conformers import molecule
from solvref.rism.rism1d.functionals import Correlations

from .parameters import find_equivalent_atoms

ENERGY_CURVES = ("gf", "excluded", "crowded", "repulsion", "dispersion", "potential")
COUNT_CURVES = ("sites", "charges", "donors", "acceptors")
CURVES = (*ENERGY_CURVES, *COUNT_CURVES)
INTEGRALS = (*CURVES, "volume")
SAMPLE_DISTANCES = 0.4 * np.arange(1, 25)  # Å: the centres of the triangular sampling kernels
_SWITCHING_DISTANCE = 3.0  # Å: a site at this distance has the weight ½ in a count's integral
_MAX_POLAR_HYDROGEN_SIGMA = 1.5  # Å: the hydrogens on N, O and S have a smaller σ


def _compute_curves(correlations: Correlations) -> np.ndarray:
    """Return `CURVES` per Å, with the shape (curves, grid points, site classes)."""
    potential, r = correlations.potential, correlations.grid.r[:, None]
    solvent_sites, g = potential.columns, correlations.h + 1
    shell_density = 4 * np.pi * correlations.density * r**2
    hnc, kh, gf = correlations.sfeds
    c6 = 4 * potential.kt * potential.epsilon * potential.sigma**6 * solvent_sites.weight
    repulsion = np.einsum("ruv,uv->ru", g, c6 * potential.sigma**6) / r**12
    dispersion = -np.einsum("ruv,uv->ru", g, c6) / r**6
    q = solvent_sites.charge
    is_donor = (solvent_sites.sigma < _MAX_POLAR_HYDROGEN_SIGMA) & (q > 0)
    site_weights = np.column_stack([q, np.ones_like(q), np.abs(q), q * is_donor, q**2 * (q < 0)])
    charge, *counts = np.moveaxis(g @ (site_weights * solvent_sites.weight[:, None]), -1, 0)
    averages = shell_density * np.array([repulsion, dispersion, COULOMB * charge / r, *counts])
    return np.concatenate([[gf, kh - gf, hnc - kh], averages])


def _integrate_curves(
    correlations: Correlations, compressibility: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return `INTEGRALS` (sites, integrals) and the samples (sites, curves, distances)."""
    curves, grid = _compute_curves(correlations), correlations.grid
    potential = correlations.potential
    r, site_weights = grid.r, potential.columns.weight
    offsets = np.abs(r - SAMPLE_DISTANCES[:, None]) / SAMPLE_DISTANCES[0]
    kernels = np.maximum(1 - offsets, 0) * grid.spacing
    switching = 1 / (1 + (r / _SWITCHING_DISTANCE) ** 6)
    windows = [np.ones_like(r)] * len(ENERGY_CURVES) + [switching] * len(COUNT_CURVES)
    integrals = np.einsum("cru,cr->uc", curves, windows) * grid.spacing
    tail = correlations.tail_integrals @ site_weights
    for name in ("gf", "dispersion"):
        integrals[:, CURVES.index(name)] += correlations.density * potential.kt * tail
    short_range_c = (correlations.h - correlations.gamma) @ site_weights
    c_integral = 4 * np.pi * grid.spacing * r**2 @ short_range_c - tail
    integrals = np.column_stack([integrals, -compressibility * c_integral])
    site_classes = potential.rows.classes
    return integrals[site_classes], np.moveaxis(kernels @ curves, -1, 0)[site_classes]


def compute_atom_table(solution: rism.Solution, smiles: str) -> pd.DataFrame:
    """Decompose a solution by atom, averaging over each group of equivalent atoms.

    Parameters
    ----------
    solution : Solution
        The solved solute.
    smiles : str
        The solute.

    Returns
    -------
    DataFrame
        One row per group. ``atom`` is the group's first index in
        `solvref.chem.conformers.molecule`, and ``count`` is its size. ``heavy`` is the ``atom`` of
        the group that a hydrogen is bonded to, and else equals ``atom``. Then follow ``element``,
        the force-field parameters and `INTEGRALS`. A cell of ``samples`` has the shape
        (len(CURVES) * len(SAMPLE_DISTANCES),).
    """
    mol = molecule(smiles)
    groups = find_equivalent_atoms(mol)
    first_indices, group_sizes = np.unique(groups, return_counts=True)
    averaging = (groups == first_indices[:, None]) / group_sizes[:, None]
    integrals, samples = _integrate_curves(
        solution.correlations, solution.solved_solvent.compressibility
    )
    atoms = [mol.GetAtomWithIdx(int(index)) for index in first_indices]
    heavy_atoms = [
        atom.GetNeighbors()[0] if atom.GetAtomicNum() == 1 and atom.GetDegree() else atom
        for atom in atoms
    ]
    site_parameters = [(site.sigma, site.epsilon, site.charge) for site in solution.solute.sites]
    means = averaging @ np.hstack([site_parameters, integrals])
    return pd.DataFrame(
        {
            "atom": first_indices,
            "count": group_sizes,
            "heavy": groups[[atom.GetIdx() for atom in heavy_atoms]],
            "element": [atom.GetSymbol() for atom in atoms],
            **dict(zip(("sigma", "epsilon", "charge", *INTEGRALS), means.T, strict=True)),
            "samples": list((averaging @ samples.reshape(len(groups), -1)).astype(np.float32)),
        }
    )


def compute_solvent_descriptors(solved: rism.SolvedSolvent) -> dict[str, float]:
    """Describe a pure solvent by its state and by the integrals around one of its molecules.

    Parameters
    ----------
    solved : SolvedSolvent
        A pure solvent.

    Returns
    -------
    dict
        ``number_density`` (per Å³), ``attraction``, ``compressibility`` (ρkTκ), ``atoms``, and
        ``own_*`` for each of `INTEGRALS` summed over the atoms. ``own_coulomb``, the sum of charge
        times potential in kcal/mol, replaces the potential.
    """
    integrals, _ = _integrate_curves(solved.correlations, solved.compressibility)
    [attraction] = solved.solvent.attraction_factors
    charges = [site.charge for site in solved.solvent.sites]
    totals = dict(zip(INTEGRALS, integrals.sum(axis=0).tolist(), strict=True))
    totals["potential"] = float(integrals[:, CURVES.index("potential")] @ charges)
    return {
        "number_density": solved.solvent.density,
        "attraction": attraction,
        "compressibility": solved.compressibility,
        "atoms": len(charges),
        **{f"own_{name}".replace("potential", "coulomb"): total for name, total in totals.items()},
    }
