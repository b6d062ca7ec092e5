"""CombiSolv-QM: one or more files in the layout of CombiSolv-Exp."""

from pathlib import Path

import pandas as pd

from . import combisolv


def read(*paths: Path) -> pd.DataFrame:
    """Read and concatenate the files `paths`."""
    return pd.concat(map(combisolv.read, paths))


def build_structures(source: pd.DataFrame) -> pd.DataFrame:
    """Correct the nitrous oxide of `source`, whose pentavalent nitrogen RDKit cannot parse."""
    return source[["solute", "solvent"]].replace({"N#N=O": "N#[N+][O-]"})
