"""Error statistics and size groups for the tables of the studies."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from rdkit import Chem

from solvdata.constants import Z_90

type TableRow = dict[str, Any]  # one row of a study's table, by column name
# The largest heavy-atom count of each size group.
_SIZE_GROUP_LIMITS = {"1 to 7": 7, "8 to 14": 14, "15 to 24": 24, "25 or more": np.inf}


def compute_rmse(errors: ArrayLike) -> float:
    """Compute the root mean square of errors.

    Parameters
    ----------
    errors : array-like of shape (row_count,)
        Predicted minus measured values.

    Returns
    -------
    float
        The RMSE, in the unit of `errors`.
    """
    return float(np.sqrt(np.mean(np.square(errors))))


def summarise_errors(errors: Any, sigma: Any = None) -> TableRow:
    """Summarise prediction errors.

    Parameters
    ----------
    errors : array-like of shape (row_count,)
        Predicted minus measured values.
    sigma : array-like of shape (row_count,), optional
        Predicted standard deviations, in the unit of `errors`.

    Returns
    -------
    dict
        ``rows``, ``rmse`` and ``mue``. With `sigma`, also ``covered``: the fraction of the errors
        inside the 90% interval.
    """
    summary = {
        "rows": len(errors),
        "rmse": compute_rmse(errors),
        "mue": float(np.mean(np.abs(errors))),
    }
    if sigma is not None:
        summary["covered"] = float(np.mean(np.abs(errors) <= Z_90 * sigma))
    return summary


def assign_size_groups(solutes: pd.Series) -> pd.Series:
    """Assign each solute to a size group by its number of heavy atoms.

    Parameters
    ----------
    solutes : Series of shape (row_count,)
        SMILES.

    Returns
    -------
    Series of shape (row_count,)
        Ordered categories, such as ``"8 to 14 atoms"``.
    """
    atom_counts = {smiles: Chem.MolFromSmiles(smiles).GetNumHeavyAtoms() for smiles in set(solutes)}
    labels = [f"{size_range} atoms" for size_range in _SIZE_GROUP_LIMITS]
    return pd.cut(solutes.map(atom_counts), [-1, *_SIZE_GROUP_LIMITS.values()], labels=labels)
