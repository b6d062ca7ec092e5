"""The pure liquid on which a molecule's attraction factor is selected."""

from functools import cache

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdMolDescriptors
from rdkit.Chem.Descriptors import MolWt

import solvdata
from solvdata.constants import AVOGADRO
from solvref import rism
from solvref.chem.conformers import molecule

from .states import UnknownDensityError, build_liquid

_MAX_GAS_HEAVY_ATOMS = 3
_FITTED_ELEMENTS = ("H", "C", "N", "O", "F", "P", "S", "Cl", "Br", "I")
# An overestimated density gives a factor at which the real liquid is unstable. The estimate is
# within 6% for nine solvents of ten, so the reference density is lowered by that much.
_DENSITY_MARGIN = 0.94


def build_reference_liquid(smiles: str) -> rism.Solvent | None:
    """Build a molecule's pure liquid at 298 K, for XRISM.

    Parameters
    ----------
    smiles : str
        The molecule.

    Returns
    -------
    Solvent or None
        The liquid at the solvent table's density, or else at an estimated one. None for a molecule
        outside the table with at most three heavy atoms, such as CO₂, which is treated as a gas.
    """
    try:
        return build_liquid(smiles)
    except UnknownDensityError:
        mol = molecule(smiles)
    if mol.GetNumHeavyAtoms() <= _MAX_GAS_HEAVY_ATOMS:
        return None
    return build_liquid(smiles, _DENSITY_MARGIN * estimate_liquid_density(mol))


def estimate_liquid_density(mol: Chem.Mol) -> float:
    """Estimate a liquid's density at 298 K from volume increments fitted to the solvent table.

    Parameters
    ----------
    mol : Mol
        A molecule with explicit hydrogens.

    Returns
    -------
    float
        In g/cm³.
    """
    volume = float(_count_volume_terms(mol) @ _fit_volume_increments())  # Å³
    return MolWt(mol) / AVOGADRO / (volume * 1e-24)


def _count_volume_terms(mol: Chem.Mol) -> np.ndarray:
    """Count the atoms of each element, the other atoms, the rings and the donors; append a 1."""
    elements = [atom.GetSymbol() for atom in mol.GetAtoms()]
    counts = [elements.count(element) for element in _FITTED_ELEMENTS]
    ring_count, donor_count = rdMolDescriptors.CalcNumRings(mol), rdMolDescriptors.CalcNumHBD(mol)
    return np.array([*counts, len(elements) - sum(counts), ring_count, donor_count, 1])


@cache
def _fit_volume_increments() -> np.ndarray:
    """Return the volume of each term in Å³, by least squares on the relative error."""
    table = solvdata.solvents()
    counts = [_count_volume_terms(Chem.AddHs(Chem.MolFromSmiles(s))) for s in table["smiles"]]
    design_matrix = np.array(counts) * table[["number_density"]].to_numpy()
    return np.linalg.lstsq(design_matrix, np.ones(len(table)))[0]
