"""A molecule's RISM sites, from the stored table, the user's cache or a new parameterisation."""

from functools import cache

import numpy as np
import pandas as pd
import rdkit
from rdkit import Chem

from solvdata.io import parquet
from solvdata.stored_tables import TABLES_DIRECTORY
from solvref.chem.conformers import parse_molecule_or_ion
from solvref.chem.ions import standardise_molecule_or_ion
from solvref.rism import HYDROXYL_CORE, MAX_SITES, Molecule, Site
from solvref.shards import ShardCache, Workers

from . import parameters
from .amber import ParameterError
from .ions import build_monatomic_solute
from .symmetry import symmetrise_coordinates

TABLE_PATH = TABLES_DIRECTORY / "sites.parquet"
# cSPC/E, by element: σ in Å, ε in kcal/mol and the charge in e.
_WATER_PARAMETERS = {"O": (3.16572, 0.1553, -0.8476), "H": (1.16572, 0.01553, 0.4238)}
_WATER_ANGLE = np.radians(109.47)


def open_parameter_cache() -> ShardCache:
    """Return the user's cache of parameterised molecules, whose keys are standard SMILES."""
    return ShardCache("sites", parameters.PROTOCOL | {"rdkit": rdkit.__version__})


@cache
def _read_site_table() -> pd.DataFrame:
    table = parquet.read_parquet(TABLE_PATH).set_index("smiles")
    table.attrs = {}  # pandas would copy them on every lookup
    return table


def get_atom_parameters(smiles: str) -> pd.DataFrame:
    """Look up a molecule's force-field parameters, or compute and cache them.

    Parameters
    ----------
    smiles : str
        A neutral molecule or a polyatomic ion.

    Returns
    -------
    DataFrame
        As from `solvref.rism.molecular.parameters.parameterise_molecule`.
    """
    key = standardise_molecule_or_ion(smiles)
    if key in (site_table := _read_site_table()).index:
        return site_table.loc[[key]].reset_index(drop=True)
    if (atom_count := parse_molecule_or_ion(key).GetNumAtoms()) > MAX_SITES:
        raise ParameterError(f"RISM takes at most {MAX_SITES} atoms; {smiles} has {atom_count}.")
    [atoms] = open_parameter_cache().compute_tables(
        parameters.parameterise_molecule, {key: key}, Workers()
    )
    return atoms


def build_molecule_sites(smiles: str, xyz: np.ndarray | None = None) -> Molecule:
    """Build a molecule's sites. All SMILES of one molecule give the same result.

    Parameters
    ----------
    smiles : str
        A neutral molecule or an ion. A monatomic ion has the parameters that it has in a salt.
    xyz : ndarray of shape (atom_count, 3), optional
        Coordinates in Å, in the order of `solvref.chem.conformers.parse_molecule_or_ion`. They
        replace the default geometry and do not change the charges.

    Returns
    -------
    Molecule
    """
    mol = parse_molecule_or_ion(smiles)
    if mol.GetNumAtoms() == 1 and (charge := Chem.GetFormalCharge(mol)):
        return build_monatomic_solute(smiles, mol.GetAtomWithIdx(0).GetSymbol(), charge)
    return build_sites_from_atoms(get_atom_parameters(smiles), xyz)


def build_sites_from_atoms(
    atoms: pd.DataFrame, xyz: np.ndarray | None = None, core: tuple[float, float] = HYDROXYL_CORE
) -> Molecule:
    """Build sites from a table of atoms. Water of any isotopic composition becomes cSPC/E.

    Parameters
    ----------
    atoms : DataFrame
        As from `get_atom_parameters`. The net charge is rounded to an integer.
    xyz : ndarray of shape (atom_count, 3), optional
        Coordinates in Å. By default, the table's coordinates are symmetrised.
    core : tuple of float
        σ in Å and ε in kcal/mol for the atoms whose σ is 0.

    Returns
    -------
    Molecule
    """
    elements = atoms["element"].to_numpy()
    values = atoms[["sigma", "epsilon", "charge"]].to_numpy(dtype=float, copy=True)
    default_xyz = atoms[["x", "y", "z"]].to_numpy(dtype=float, copy=True)
    net_charge = round(values[:, 2].sum())
    if net_charge == 0 and sorted(elements) == ["H", "H", "O"]:
        values = np.array([_WATER_PARAMETERS[element] for element in elements])
        default_xyz[elements == "O"] = 0
        default_xyz[elements == "H"] = [(1, 0, 0), (np.cos(_WATER_ANGLE), np.sin(_WATER_ANGLE), 0)]
    values[values[:, 0] == 0, :2] = core
    values[:, 2] -= values[:, 2].mean() - net_charge / len(values)  # undoes float32's rounding
    if xyz is None:
        atom_classes = np.unique(values, axis=0, return_inverse=True)[1].ravel()
        xyz = symmetrise_coordinates(default_xyz, atom_classes)
    get_mass = Chem.GetPeriodicTable().GetAtomicWeight
    return Molecule(
        [
            Site(f"{element}{number}", sigma, epsilon, charge, position, get_mass(element))
            for number, (element, (sigma, epsilon, charge), position) in enumerate(
                zip(elements, values.tolist(), xyz.tolist(), strict=True), 1
            )
        ]
    )
