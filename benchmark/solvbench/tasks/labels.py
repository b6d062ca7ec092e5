"""A task's test rows as arrays, built once, so that scoring an entry needs no DataFrame."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

import solvdata
from solvdata.schema import Quantity


@dataclass(frozen=True, eq=False)
class ScoringArrays:
    """The columns of `Task.get_test_rows`, in its order.

    Attributes
    ----------
    observed : ndarray of shape (test_row_count,)
        The labels, in the unit of the task's quantity.
    train_mean : ndarray of shape (test_row_count,)
        The mean training label of each row's fold.
    is_unflagged : ndarray of shape (test_row_count,)
        Whether curation does not flag the row as suspect.
    fold_indices : ndarray of shape (test_row_count,)
        Each row's fold.
    pair_codes, cluster_codes, solvent_codes : ndarray of shape (test_row_count,)
        The index of each row's ``pair_id``, cluster and solvent among the sorted distinct values.
    solvents : list of str
        The sorted SMILES of the solvents.
    solvent_pair_counts : ndarray of shape (solvent_count,)
        The number of distinct pairs of each solvent.
    pair_ids_by_fold : list of (int, list of str)
        Each fold's index, with the ``pair_id`` of its rows.
    """

    observed: np.ndarray
    train_mean: np.ndarray
    is_unflagged: np.ndarray
    fold_indices: np.ndarray
    pair_codes: np.ndarray
    cluster_codes: np.ndarray
    solvent_codes: np.ndarray
    solvents: list[str]
    solvent_pair_counts: np.ndarray
    pair_ids_by_fold: list[tuple[int, list[str]]]

    @classmethod
    def from_rows(cls, test_rows: pd.DataFrame, quantity: Quantity) -> Self:
        """Build the arrays from `test_rows`, whose labels are in the column of `quantity`."""
        by_solvent = test_rows.groupby("solvent")
        pair_counts = by_solvent["pair_id"].nunique()
        by_fold = test_rows["pair_id"].groupby(test_rows["fold"])
        return cls(
            observed=test_rows[quantity.name].to_numpy(),
            train_mean=test_rows["train_mean"].to_numpy(),
            is_unflagged=~solvdata.is_suspect(test_rows["flags"]).to_numpy(),
            fold_indices=test_rows["fold"].to_numpy(),
            pair_codes=pd.factorize(test_rows["pair_id"], sort=True)[0],
            cluster_codes=pd.factorize(test_rows["cluster"], sort=True)[0],
            # NumPy sorts small integer types fastest.
            solvent_codes=by_solvent.ngroup().to_numpy(np.min_scalar_type(len(pair_counts))),
            solvents=pair_counts.index.tolist(),
            solvent_pair_counts=pair_counts.to_numpy(),
            pair_ids_by_fold=[(index, pair_ids.tolist()) for index, pair_ids in by_fold],
        )

    def fill_abstentions(self, predicted: np.ndarray) -> np.ndarray:
        """Replace NaN in `predicted`, of shape (test_row_count,), by the fold's training mean."""
        return np.where(np.isnan(predicted), self.train_mean, predicted)
