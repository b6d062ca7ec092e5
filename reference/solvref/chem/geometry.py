"""A solute's gas-phase geometry: the best of several conformers, optimised with GFN2-xTB."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

import solvdata
from solvdata.constants import BOHR
from solvdata.io import parquet
from solvdata.stored_tables import TABLES_DIRECTORY

from .conformers import (
    DEFAULT_CONFORMER_COUNT,
    GeometryError,
    find_changed_bonds,
    generate_conformers,
    molecule,
)
from .optimisation import FORCE_TOLERANCE, estimate_relaxed_energy, minimise_energy
from .xtb import Gfn2Calculator

TABLE_PATH = TABLES_DIRECTORY / "pcm" / "geometries.parquet"
PROTOCOL = {
    "method": "GFN2-xTB",
    "conformers": DEFAULT_CONFORMER_COUNT,
    "optimised": 1,
    "force": FORCE_TOLERANCE,
}


def compute_geometry(smiles: str) -> np.ndarray:
    """Optimise a molecule's lowest conformer with GFN2-xTB.

    The conformers are ranked by their estimated energy after relaxation. If an optimisation fails
    or changes a bond, the next conformer is tried.

    Parameters
    ----------
    smiles : str
        A neutral molecule.

    Returns
    -------
    ndarray of shape (atom_count, 3)
        Centred coordinates in Å, in the order of `solvref.chem.conformers.molecule`.

    Raises
    ------
    GeometryError
        If no conformer gives a minimum with the molecule's bonds.
    """
    mol = molecule(smiles)
    conformers_bohr = [xyz / BOHR for xyz in generate_conformers(smiles)]
    energy_function = Gfn2Calculator(mol, conformers_bohr[0]).compute_energy_and_gradient

    def score_conformer(xyz: np.ndarray) -> float:
        try:
            return estimate_relaxed_energy(energy_function, mol, xyz)
        except GeometryError:
            return np.inf

    if len(conformers_bohr) > 1:
        conformers_bohr.sort(key=score_conformer)
    for initial_xyz in conformers_bohr:  # never empty, so `reason` is bound after the loop
        try:
            _energy, xyz_bohr = minimise_energy(energy_function, mol, initial_xyz)
        except GeometryError as error:
            reason = str(error)
            continue
        xyz = xyz_bohr * BOHR
        if not (changed_bonds := find_changed_bonds(mol, xyz)):
            return (xyz - xyz.mean(axis=0)).round(4)
        reason = f"it becomes another molecule ({', '.join(changed_bonds)})"
    raise GeometryError(
        f"GFN2-xTB finds no gas-phase structure for {smiles}: {reason}. Give one with --xyz."
    )


def read_geometries() -> pd.DataFrame:
    """Read the stored geometries.

    Returns
    -------
    DataFrame
        Indexed by ``solute``. ``xyz`` holds flattened coordinates in Å. ``problem`` is empty, or
        the reason that there is no geometry.
    """
    return parquet.read_parquet(TABLE_PATH).set_index("solute")


def get_geometry(smiles: str) -> np.ndarray:
    """Look up a stored geometry, or else call `compute_geometry`.

    Parameters
    ----------
    smiles : str
        A neutral molecule.

    Returns
    -------
    ndarray of shape (atom_count, 3)
        As from `compute_geometry`.

    Raises
    ------
    GeometryError
        If `compute_geometry` fails now, or failed when the table was built.
    """
    table, key = read_geometries(), solvdata.feature_smiles(smiles)
    if key not in table.index:
        return compute_geometry(key)
    if table.at[key, "problem"]:
        raise GeometryError(table.at[key, "problem"])
    return np.reshape(table.at[key, "xyz"], (-1, 3))


def append_geometries(rows: pd.DataFrame, versions: Mapping[str, str]) -> None:
    """Add geometries to the stored table. Existing rows take precedence.

    Parameters
    ----------
    rows : DataFrame
        The columns ``solute``, ``xyz`` and ``problem``.
    versions : mapping
        The library versions to record.
    """
    table = pd.concat([read_geometries().reset_index(), rows]) if TABLE_PATH.exists() else rows
    table = table.drop_duplicates("solute").sort_values("solute")
    parquet.write_parquet(table, TABLE_PATH, {"protocol": PROTOCOL, "versions": versions})
