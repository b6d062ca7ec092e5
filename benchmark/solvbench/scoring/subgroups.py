"""Scores on subgroups of a task's test rows, which show where a model fails."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from scipy import sparse

import solvdata
from solvbench.tasks.task import Task

from .bootstrap import resample_error_metrics

GROUPING_TITLES = {
    "similarity": "Similarity to the nearest training solute",
    "size": "Size of the solute",
    "solute": "Solute seen in training",
    "solvent": "Water or not",
}
# Lower bounds, by label. The similarity is Tanimoto's, of Morgan fingerprints of radius 2.
SIMILARITY_BINS = {"under 0.4": 0, "0.4 to 0.6": 0.4, "0.6 to 0.8": 0.6, "0.8 to 1": 0.8}
SIZE_BINS = {
    "1 to 5 heavy atoms": 0,
    "6 to 10 heavy atoms": 6,
    "11 to 20 heavy atoms": 11,
    "21 to 30 heavy atoms": 21,
    "over 30 heavy atoms": 31,
}
# Subgroups overlap, and two that differ by one row reveal its error to within the rounding times
# their size. On a restricted task, these limits make that at least 0.5 in the labels' unit.
RESTRICTED_MIN_PAIRS = 50
RESTRICTED_DECIMALS = 2

_WATER = "O"
_GENERATOR = GetMorganGenerator(radius=2, fpSize=2048)
_BLOCK_SIZE = 256  # test solutes per matrix product, which bounds the memory
_SCORE_COLUMNS = [
    "rmse",
    "rmse_low",
    "rmse_high",
    "rmse_sd",
    "mue",
    "bias",
    "squared_error_fraction",
]


def score_subgroups(task: Task, predicted: np.ndarray, *, intervals: bool = True) -> pd.DataFrame:
    """Score each subgroup of `assign_subgroups`. An abstention counts as the training mean.

    Parameters
    ----------
    task : Task
        The task that was predicted.
    predicted : ndarray of shape (run_count, test_row_count)
        The predictions in the task's order and unit, with NaN for an abstention.
    intervals : bool
        Compute the intervals, which take most of the time. Without them, their columns are NaN.

    Returns
    -------
    DataFrame
        One row per subgroup that has test rows: ``grouping``, ``subgroup``, ``row_count``,
        ``solute_count``, ``rmse`` with its 95% interval (``rmse_low``, ``rmse_high``) and its
        standard deviation over runs (``rmse_sd``), ``mue``, ``bias``, and the subgroup's part of
        all squared errors (``squared_error_fraction``). Scores are means over runs.

        On a restricted task, scores have `RESTRICTED_DECIMALS` decimals, the bias is NaN, and so
        are all scores of a subgroup with fewer than `RESTRICTED_MIN_PAIRS` pairs.
    """
    arrays = task.scoring_arrays
    errors = arrays.fill_abstentions(predicted) - arrays.observed
    solute_codes = pd.factorize(task.get_test_rows()["solute"])[0]
    squared_error_sum = np.sum(errors**2)
    records = []
    for grouping, labels in assign_subgroups(task).items():
        for label, indices in labels.groupby(labels, observed=True).groups.items():
            record: dict[str, Any] = {
                "grouping": grouping,
                "subgroup": label,
                "row_count": len(indices),
                "solute_count": len(np.unique(solute_codes[indices])),
            }
            pair_count = len(np.unique(arrays.pair_codes[indices]))
            if not task.ref.restricted or pair_count >= RESTRICTED_MIN_PAIRS:
                record |= _score_errors(errors[:, indices])
                if intervals:
                    record |= _compute_rmse_bounds(
                        errors[:, indices], arrays.cluster_codes[indices]
                    )
                if squared_error_sum:
                    fraction = np.sum(errors[:, indices] ** 2) / squared_error_sum
                    record["squared_error_fraction"] = fraction
            records.append(record)
    columns = ["grouping", "subgroup", "row_count", "solute_count", *_SCORE_COLUMNS]
    table = pd.DataFrame(records).reindex(columns=columns)
    return table.assign(bias=np.nan).round(RESTRICTED_DECIMALS) if task.ref.restricted else table


def assign_subgroups(task: Task) -> pd.DataFrame:
    """Assign each test row to one subgroup of each grouping. No label is used.

    Parameters
    ----------
    task : Task
        The task. Each test row is compared with the training solutes of its own fold.

    Returns
    -------
    DataFrame of shape (test_row_count, 4)
        One categorical column per item of `GROUPING_TITLES`. A solute is ``"seen"`` if it, a
        stereoisomer or a tautomer is in the training rows. A solvent is ``"water"`` if either
        phase is pure water, and an ``"aqueous mixture"`` if water is one of two components.
    """
    return _assign_subgroups(task).copy()


@lru_cache(maxsize=32)
def _assign_subgroups(task: Task) -> pd.DataFrame:
    rows = task.get_test_rows().reset_index(drop=True)
    training_solutes = [fold.train["solute"].unique() for fold in task.folds]
    solutes = pd.Index(np.concatenate([rows["solute"].unique(), *training_solutes])).unique()
    sizes, bit_lists = zip(*map(_describe_solute, solutes), strict=True)
    identities = solvdata.identify(pd.DataFrame({"solute": solutes, "solvent": _WATER}))
    group_codes = pd.factorize(identities["solute_group"])[0]
    row_solutes = solutes.get_indexer(rows["solute"])

    is_training = np.zeros((len(training_solutes), len(solutes)), bool)
    is_seen = np.zeros_like(is_training)
    for fold, smiles in enumerate(training_solutes):
        is_training[fold, solutes.get_indexer(smiles)] = True
        is_seen[fold] = np.isin(group_codes, group_codes[is_training[fold]])
    nearest = _compute_nearest_similarities(bit_lists, rows["solute"].nunique(), is_training)

    row_indices = rows["fold"].to_numpy(), row_solutes
    return pd.DataFrame(
        {
            "similarity": _assign_bins(nearest[row_indices], SIMILARITY_BINS),
            "size": _assign_bins(np.array(sizes)[row_solutes], SIZE_BINS),
            "solute": pd.Categorical.from_codes(1 - is_seen[row_indices], ["seen", "unseen"]),
            "solvent": _classify_solvents(rows),
        }
    )


@lru_cache(maxsize=100_000)
def _describe_solute(smiles: str) -> tuple[int, list[int]]:
    """Return the heavy atom count, and the indices of the fingerprint's set bits."""
    molecule = Chem.MolFromSmiles(smiles)
    return molecule.GetNumHeavyAtoms(), list(_GENERATOR.GetFingerprint(molecule).GetOnBits())


def _compute_nearest_similarities(
    bit_lists: Sequence[list[int]], test_solute_count: int, is_training: np.ndarray
) -> np.ndarray:
    """Compute each test solute's highest similarity to the training solutes of each fold.

    The test solutes come first in `bit_lists`. `is_training` has the shape (fold_count,
    solute_count), and the result (fold_count, test_solute_count).
    """
    bit_counts = np.array(list(map(len, bit_lists)))
    bits = sparse.csr_array(
        (np.ones(bit_counts.sum()), np.concatenate(bit_lists), np.append(0, bit_counts.cumsum()))
    )
    blocks = []
    for start in range(0, test_solute_count, _BLOCK_SIZE):
        block = slice(start, min(start + _BLOCK_SIZE, test_solute_count))
        shared_counts = bits @ bits[block].T.toarray()
        similarities = shared_counts / (bit_counts[:, None] + bit_counts[block] - shared_counts)
        blocks.append([similarities[mask].max(axis=0) for mask in is_training])
    return np.hstack(blocks)


def _classify_solvents(rows: pd.DataFrame) -> pd.Categorical:
    phases = rows.reindex(columns=["solvent", "cosolvent", "solvent2"]).astype(object)
    has_water = phases == _WATER
    is_water = (has_water["solvent"] & phases["cosolvent"].isna()) | has_water["solvent2"]
    codes = np.select([is_water, has_water.any(axis=1)], [0, 1], 2)
    return pd.Categorical.from_codes(codes, ["water", "aqueous mixture", "not water"])


def _assign_bins(values: np.ndarray, lower_bounds: dict[str, Any]) -> pd.Categorical:
    codes = np.digitize(values, list(lower_bounds.values())) - 1
    return pd.Categorical.from_codes(codes, list(lower_bounds), ordered=True)


def _score_errors(errors: np.ndarray) -> dict[str, float]:
    """Score `errors`, of shape (run_count, row_count)."""
    run_rmses = np.sqrt(np.mean(errors**2, axis=1))
    return {
        "rmse": run_rmses.mean(),
        "rmse_sd": run_rmses.std(ddof=1) if len(run_rmses) > 1 else np.nan,
        "mue": np.abs(errors).mean(),
        "bias": errors.mean(),
    }


def _compute_rmse_bounds(errors: np.ndarray, cluster_codes: np.ndarray) -> dict[str, float]:
    if not (metrics := resample_error_metrics(np.zeros(errors.shape[1]), errors, cluster_codes)):
        return {}
    interval = metrics["rmse"].compute_interval(correct_skew=True, limits=(0, np.inf))
    return {"rmse_low": interval.low, "rmse_high": interval.high}
