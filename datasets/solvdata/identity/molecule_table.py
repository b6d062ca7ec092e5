"""The stored table of all molecules in the data sets."""

import pandas as pd

from solvdata.io import parquet
from solvdata.stored_tables import TABLES_DIRECTORY


def molecules(columns: list[str] | None = None) -> pd.DataFrame:
    """Load the table that has one row for each molecule of any data set.

    Parameters
    ----------
    columns : list of str, optional
        The columns to read. The default is all.

    Returns
    -------
    DataFrame
        ``molecule_id``, ``smiles``, ``group``, ``feature_smiles``, ``formula``, ``elements``,
        ``atoms`` (the count, hydrogens included), and ``solute_in`` and ``solvent_in`` (names of
        data sets). Lists are separated by spaces.
    """
    return parquet.read_parquet(TABLES_DIRECTORY / "molecules.parquet", columns)
