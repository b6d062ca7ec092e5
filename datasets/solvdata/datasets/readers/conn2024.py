"""Conn et al.'s table: the labels, and 480 feature columns for `load_published_sfeds`."""

from pathlib import Path

import pandas as pd


def read(path: Path) -> pd.DataFrame:
    """Read the molecules and ``dg`` from the file `path`."""
    new_names = {"solute_smiles": "solute", "solvent_smiles": "solvent", "DG": "dg"}
    return pd.read_csv(path, usecols=list(new_names)).rename(columns=new_names)
