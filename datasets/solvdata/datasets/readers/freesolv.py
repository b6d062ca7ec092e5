"""FreeSolv: one CSV file, all in water."""

from pathlib import Path

import pandas as pd


def read(path: Path) -> pd.DataFrame:
    """Read the file `path`, and add water as the ``solvent``."""
    return pd.read_csv(path).rename(columns={"smiles": "solute"}).assign(solvent="O")
