"""FlexiSol's solvation free energies: one CSV file, which names its solvents."""

from pathlib import Path

import pandas as pd

from .structures import resolve_named_solvents


def read(path: Path) -> pd.DataFrame:
    """Read the file `path`. Its ``solvent`` is a name."""
    new_names = {"SMILES": "solute", "Solvent": "solvent", r"Value (\kcalpmole)": "dg"}
    return pd.read_csv(path).rename(columns=new_names)


build_structures = resolve_named_solvents
