"""AqSolDB: one CSV file of solubilities in water, in moles per litre of solution."""

from pathlib import Path

import numpy as np
import pandas as pd
from rdkit import Chem, rdBase

from solvdata.constants import WATER
from solvdata.datasets.flags import Flag, build_flags_column

from .structures import convert_imidic_acids

# McGowan's characteristic volume, in cm³/mol: a sum over the atoms, less a constant for each bond.
_ATOM_VOLUMES = {
    "H": 8.71,
    "B": 18.32,
    "C": 16.35,
    "N": 14.39,
    "O": 12.43,
    "F": 10.48,
    "Si": 26.83,
    "P": 24.87,
    "S": 22.91,
    "Cl": 20.95,
    "As": 29.42,
    "Se": 27.81,
    "Br": 26.21,
    "I": 34.53,
}
_BOND_VOLUME = 6.56
# Up to this volume fraction of solute, an error of 20% in its volume moves log S by 0.1 at most.
_MAX_VOLUME_FRACTION = 0.5


def read(path: Path) -> pd.DataFrame:
    """Read the file `path`. A row's ``source`` is its ID, whose letter names a compilation."""
    new_names = {"SMILES": "solute", "Solubility": "log_s", "ID": "source"}
    return pd.read_csv(path).rename(columns=new_names).assign(solvent=WATER)


def compute_mcgowan_volume(smiles: str) -> float:
    """Compute the volume of `smiles` in cm³/mol; NaN if it is invalid or has another element."""
    with rdBase.BlockLogs():
        if (molecule := Chem.MolFromSmiles(smiles)) is None:
            return np.nan
    molecule = Chem.AddHs(molecule)
    atom_volume = sum(_ATOM_VOLUMES.get(atom.GetSymbol(), np.nan) for atom in molecule.GetAtoms())
    return float(atom_volume - _BOND_VOLUME * molecule.GetNumBonds())


def build_structures(source: pd.DataFrame) -> pd.DataFrame:
    """Give each row the pure solute's molarity, and set aside those that cannot be converted."""
    solutes = source["solute"].map(convert_imidic_acids)
    molarities = (1000 / solutes.map(compute_mcgowan_volume)).round(3)
    masks_by_reason = {  # A row gets the first reason that applies.
        "a salt or a mixture": solutes.str.contains(".", regex=False),
        "an invalid structure, or one with a metal or a rare element": molarities.isna(),
        "the solute would be over half of the solution's volume": (
            10 ** source["log_s"] / molarities > _MAX_VOLUME_FRACTION
        ),
    }
    masks_by_flag = {
        Flag.IMIDIC_ACID: solutes != source["solute"],
        Flag.SOURCE_DISCORDANT: source["Group"].isin(["G2", "G4"]),
    }
    cases = [(mask, reason) for reason, mask in masks_by_reason.items()]
    return source[["solvent"]].assign(
        solute=solutes,
        limiting_molarity=molarities,
        reason=pd.Series("", source.index).case_when(cases),
        flags=build_flags_column(masks_by_flag),
    )
