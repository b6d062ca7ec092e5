"""COSMO-RS free energies in one, two or three solvents: one CSV file."""

from pathlib import Path

import pandas as pd

from solvdata.schema import INPUT_COLUMNS

_PLAUSIBLE_RANGE = (-60, 10)  # kcal/mol
_COLUMN_NAMES = {
    "can_smiles_solute": "solute",
    "can_smiles_solvent1": "solvent",
    "can_smiles_solvent2": "cosolvent",
    "mol_frac_solvent2": "cosolvent_fraction",
    "mol_frac_solvent3": "third_fraction",
    "T_K": "temperature",
    "DGsolv_cosmors": "dg",
}


def read(path: Path) -> pd.DataFrame:
    """Read the file `path`, without the structure of any third solvent."""
    column_types = {"can_smiles_solvent2": str, "T_K": float}
    table = pd.read_csv(path, usecols=list(_COLUMN_NAMES), dtype=column_types)
    return table.rename(columns=_COLUMN_NAMES).fillna({"cosolvent_fraction": 0.0})


def build_structures(source: pd.DataFrame) -> pd.DataFrame:
    """Set aside the failed calculations of `source`, and its mixtures of three solvents."""
    cases = [
        (~source["dg"].between(*_PLAUSIBLE_RANGE), "a failed calculation"),
        (source["third_fraction"].notna(), "three solvents, and a row holds two"),
    ]
    return source.filter(INPUT_COLUMNS).assign(reason=pd.Series("", source.index).case_when(cases))
