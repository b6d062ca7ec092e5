"""Force-field parameters for each atom of a molecule given as SMILES."""

import numpy as np
import pandas as pd
from rdkit import Chem

from solvdata.constants import BOHR
from solvref.chem.conformers import (
    copy_with_coordinates,
    generate_conformers,
    parse_molecule_or_ion,
)
from solvref.chem.spin import count_unpaired_electrons
from solvref.chem.xtb import Gfn2Calculator

from . import amber
from .amber import ParameterError

PROTOCOL = {
    "conformer": "lowest MMFF94 energy of 5 from ETKDG and a straightened one",
    "lennard_jones": "GAFF 1.81; UFF for the elements that it lacks",
    "charges": "AM1-BCC at that geometry; GFN2-xTB for radicals and the elements that AM1 lacks",
}
# The distance of the minimum in Å and the well depth in kcal/mol, from RDKit's copy of UFF.
_UFF_PARAMETERS = {
    "He": (2.362, 0.056),
    "B": (4.083, 0.180),
    "Ne": (3.243, 0.042),
    "Si": (4.295, 0.402),
    "Ar": (3.868, 0.185),
    "Ge": (4.280, 0.379),
    "Kr": (4.141, 0.220),
    "Sn": (4.392, 0.567),
    "Xe": (4.404, 0.332),
    "Hg": (2.705, 0.385),
    "Pb": (4.297, 0.663),
    "Rn": (4.765, 0.248),
}
ELEMENTS = sorted(
    amber.AM1_ELEMENTS | set(_UFF_PARAMETERS), key=Chem.GetPeriodicTable().GetAtomicNumber
)


def parameterise_molecule(smiles: str) -> pd.DataFrame:
    """Compute a molecule's geometry, Lennard-Jones parameters and charges by `PROTOCOL`.

    Parameters
    ----------
    smiles : str
        A neutral molecule or a polyatomic ion.

    Returns
    -------
    DataFrame
        One row per atom, in the order of `solvref.chem.conformers.parse_molecule_or_ion`. The
        columns are ``element``, ``type`` (the GAFF type, or the element), ``sigma`` (Å),
        ``epsilon`` (kcal/mol), ``charge`` (e), and ``x``, ``y`` and ``z`` (Å).

    Raises
    ------
    ParameterError
        If an element or an atom type is not supported.
    MissingDependencyError
        If AmberTools is missing, or if the charges need tblite and it is missing.
    """
    mol = parse_molecule_or_ion(smiles)
    elements = [atom.GetSymbol() for atom in mol.GetAtoms()]
    if unsupported := sorted(set(elements) - set(ELEMENTS)):
        raise ParameterError(
            f"{smiles} has {' and '.join(unsupported)}; RISM supports {', '.join(ELEMENTS)}."
        )
    amber.find_antechamber()  # fail before the conformer search
    xyz = generate_conformers(smiles, 5)[0]
    mol = copy_with_coordinates(mol, xyz)
    if len(elements) == 1:
        atom_types, charges = amber.assign_atom_types(mol), np.zeros(1)
    elif count_unpaired_electrons(mol) or not amber.AM1_ELEMENTS.issuperset(elements):
        atom_types = amber.assign_atom_types(mol)
        charges = Gfn2Calculator(mol, xyz / BOHR).compute_charges(xyz / BOHR)
    else:
        atom_types, charges = amber.run_am1_bcc(mol)
    atoms = pd.DataFrame({"element": elements, "type": atom_types})
    atoms["type"] = atoms["type"].mask(atoms["element"].isin(_UFF_PARAMETERS), atoms["element"])
    parameters_by_type = amber.read_lennard_jones_parameters() | {
        element: (r_min / 2 ** (1 / 6), epsilon)
        for element, (r_min, epsilon) in _UFF_PARAMETERS.items()
    }
    if untyped := sorted(set(atoms["element"][~atoms["type"].isin(parameters_by_type)])):
        raise ParameterError(f"GAFF has no atom type for the {' and '.join(untyped)} of {smiles}.")
    sigma_and_epsilon = [parameters_by_type[atom_type] for atom_type in atoms["type"]]
    values = np.column_stack([sigma_and_epsilon, equalise_charges(mol, charges), xyz])
    columns = ["sigma", "epsilon", "charge", "x", "y", "z"]
    return atoms.join(pd.DataFrame(values, columns=columns).astype("float32"))


def find_equivalent_atoms(mol: Chem.Mol) -> np.ndarray:
    """Group the atoms that are topologically equivalent.

    Bond orders, formal charges and isotopes are ignored, so a nitro group's oxygens are equivalent.

    Parameters
    ----------
    mol : Mol
        A molecule with explicit hydrogens.

    Returns
    -------
    ndarray of shape (atom_count,)
        For each atom, the index of the first atom that is equivalent to it.
    """
    graph = Chem.RWMol(mol)
    for atom in graph.GetAtoms():
        atom.SetFormalCharge(0)
        atom.SetIsotope(0)
    for bond in graph.GetBonds():
        bond.SetBondType(Chem.BondType.SINGLE)
        bond.SetIsAromatic(False)
    ranks = list(Chem.CanonicalRankAtoms(graph, breakTies=False, includeChirality=False))
    return np.array([ranks.index(rank) for rank in ranks])


def equalise_charges(mol: Chem.Mol, charges: np.ndarray) -> np.ndarray:
    """Average charges over equivalent atoms, and shift them so that they sum to the net charge.

    Parameters
    ----------
    mol : Mol
        A molecule with explicit hydrogens.
    charges : ndarray of shape (atom_count,)
        In e.

    Returns
    -------
    ndarray of shape (atom_count,)
        In e.
    """
    group_means = pd.Series(charges).groupby(find_equivalent_atoms(mol)).transform("mean")
    return group_means.to_numpy() - np.mean(charges) + Chem.GetFormalCharge(mol) / len(charges)
