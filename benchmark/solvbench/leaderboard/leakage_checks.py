"""Tests for predictions that came from the labels, from another fold, or from another entry.

They detect accidents and plain copies. The labels are public, so none detects deliberate fraud.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from solvbench.entries.entry import EntryRecord
from solvbench.scoring.results import MIN_GROUP_PAIRS
from solvbench.tasks.task import Task
from solvdata.schema import DG

from .noise import get_task_noise

# A model cannot agree with measurements much better than they agree with each other.
# The MUE detects a copy of the labels whose RMSE is raised by a few wrong rows.
MIN_RMSE_TO_NOISE = 1 / 3
MIN_MUE_TO_NOISE = 1 / 6

# A fold's errors indicate a leak if both limits are reached. Among the reference entries, the
# largest ratio is 1.43 (with t = 1.9), and the largest t is 4.2 (with a ratio of 1.32).
MAX_FOLD_ERROR_RATIO = 1.5
MAX_FOLD_T_STATISTIC = 5.0
_MIN_UNITS_PER_SIDE = 10
# Splits that assign pairs, or clusters, to folds without regard to chemistry. In the others, such
# as unseen-element, the folds differ in difficulty by design.
_PAIR_SPLITS = ("random", "resampled", "holdout")
_CLUSTER_SPLITS = ("unseen-solute", "unseen-solvent")

# The median distance between two entries' predictions below which one is a copy, in kcal/mol.
# C-PCM with x = 0.5 and IEF-PCM differ by 0.02 kcal/mol; the closest two reference models
# with R² over 0.8 differ by 0.09. Other quantities scale them by their default noise.
COPY_TOLERANCE = 0.005
ACCURATE_COPY_TOLERANCE = 0.05


class FoldContrast(NamedTuple):
    """The errors on what one fold tests, compared with the errors on all other rows.

    Attributes
    ----------
    fold : int
        The fold's index.
    error_ratio : float
        The larger geometric mean of the absolute errors, divided by the smaller.
    t_statistic : float
        The absolute value of Student's t for the two means of the logarithms.
    """

    fold: int
    error_ratio: float
    t_statistic: float


def describe_leakage(entry: EntryRecord, task: Task, predicted: np.ndarray) -> str | None:
    """Test whether an entry's errors indicate that test labels reached the model.

    Parameters
    ----------
    entry : EntryRecord
        The entry.
    task : Task
        The task that it was made on.
    predicted : ndarray of shape (run_count, test_row_count)
        Its predictions in the task's order, with NaN for an abstention.

    Returns
    -------
    str or None
        The evidence, or None if every run is plausible.
    """
    for run, values in enumerate(predicted):
        if evidence := _describe_run_leakage(task, values):
            return f"{evidence} (run {run})" if entry.run_count > 1 else evidence
    return "implausibly close to the labels" if has_scores_below_noise(entry) else None


def _describe_run_leakage(task: Task, predicted: np.ndarray) -> str | None:
    errors = np.abs(predicted - task.scoring_arrays.observed)
    is_covered = ~np.isnan(errors)
    task_noise = get_task_noise(task.name) or 0.0
    if is_covered.sum() >= (MIN_GROUP_PAIRS if task.ref.restricted else 1) and _is_below_noise(
        np.nanmean(errors**2) ** 0.5, np.nanmean(errors), task_noise
    ):
        return "implausibly close to the labels"
    for fold_errors in _split_by_fold(
        task.scoring_arrays.fold_indices[is_covered], errors[is_covered]
    ):
        # A small fold may be easy by chance, so its limits are lower by about 3 standard errors.
        noise = task_noise * (1 - 2 / len(fold_errors) ** 0.5)
        if _is_below_noise(np.mean(fold_errors**2) ** 0.5, fold_errors.mean(), noise):
            return "implausibly close to the labels on a fold"
    for fold, ratio, t_statistic in compute_fold_contrasts(task, predicted):
        if ratio >= MAX_FOLD_ERROR_RATIO and t_statistic >= MAX_FOLD_T_STATISTIC:
            return (
                f"implausible: the errors on the rows that fold {fold} tests differ from the rest "
                f"by a factor of {ratio:.1f}, as when folds share a checkpoint or a trained model"
            )
    return None


def has_scores_below_noise(entry: EntryRecord) -> bool:
    """Return whether the stored errors of `entry` are far below the noise. It needs no labels."""
    # Without the abstentions, a few of which would hide a copy of the labels.
    candidates = [entry.covered_scores or entry.scores, *(run.scores for run in entry.runs)]
    noise = get_task_noise(entry.task.name) or 0.0
    return any(_is_below_noise(scores.rmse, scores.mue, noise) for scores in candidates)


def compute_fold_contrasts(task: Task, predicted: np.ndarray) -> list[FoldContrast]:
    """Compare the errors on each fold's test set with the errors on its training set.

    Both are measured on the entry's test predictions, from whichever fold, so they are equal in
    expectation. If other folds reuse this fold's model, the second set shows training errors.
    The unit of comparison is what the split assigns to folds: a pair, or a whole cluster.

    Parameters
    ----------
    task : Task
        The task that was predicted.
    predicted : ndarray of shape (test_row_count,)
        The predictions in the task's order, with NaN for an abstention.

    Returns
    -------
    list of FoldContrast
        One item per fold that has enough units; none if the folds differ by design.
    """
    arrays, split = task.scoring_arrays, task.name.partition("/")[2]
    errors = np.abs(predicted - arrays.observed)
    is_covered = ~np.isnan(errors)
    if split not in (*_PAIR_SPLITS, *_CLUSTER_SPLITS) or not errors[is_covered].any():
        return []
    row_units = arrays.pair_codes if split in _PAIR_SPLITS else arrays.cluster_codes
    units, unit_codes = np.unique(row_units[is_covered], return_inverse=True)
    # The logarithm limits the influence of outliers, and the offset that of errors near 0.
    errors = errors[is_covered]
    log_errors = np.log(errors + 0.05 * np.median(errors[errors > 0]))
    unit_means = np.bincount(unit_codes, log_errors) / np.bincount(unit_codes)

    contrasts = []
    for fold in range(len(task.fold_names)):
        is_tested = np.isin(units, row_units[arrays.fold_indices == fold])
        tested, others = unit_means[is_tested], unit_means[~is_tested]
        if min(len(tested), len(others)) < _MIN_UNITS_PER_SIDE:
            continue
        difference = abs(tested.mean() - others.mean())
        variance = (tested.var() * len(tested) + others.var() * len(others)) / (len(units) - 2)
        standard_error = np.sqrt(variance * (1 / len(tested) + 1 / len(others)))
        t_statistic = difference / max(standard_error, 1e-12)
        contrasts.append(FoldContrast(fold, float(np.exp(difference)), float(t_statistic)))
    return contrasts


def is_copy(task: Task, predicted: np.ndarray, original: np.ndarray) -> bool:
    """Test whether any run equals one of another entry, up to a shift, slight noise or a few rows.

    Parameters
    ----------
    task : Task
        The task that was predicted.
    predicted, original : ndarray of shape (run_count, test_row_count)
        The new and the existing entry's predictions, with NaN for an abstention.

    Returns
    -------
    bool
    """
    return any(_is_run_copy(task, *runs) for runs in product(predicted, original))


def _is_run_copy(task: Task, predicted: np.ndarray, original: np.ndarray) -> bool:
    arrays = task.scoring_arrays
    is_shared = ~np.isnan(predicted + original)
    if not is_shared.any():
        return False
    predicted, original = predicted[is_shared], original[is_shared]
    observed, folds = arrays.observed[is_shared], arrays.fold_indices[is_shared]
    original_mse = np.mean((original - observed) ** 2)
    is_accurate = len(observed) > 1 and original_mse < observed.var(ddof=1) / 5  # R² over 0.8
    tolerance = ACCURATE_COPY_TOLERANCE if is_accurate else COPY_TOLERANCE
    tolerance *= task.quantity.default_noise / DG.default_noise
    if _compute_median_deviation([predicted - original]) >= tolerance:
        return False
    # All models that ignore the solute predict one constant for the commonest solvent.
    return all(
        _compute_median_deviation(_split_by_fold(folds, values)) > 0
        for values in (predicted, original)
    )


def _split_by_fold(sorted_folds: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
    return np.split(values, np.flatnonzero(np.diff(sorted_folds)) + 1) if len(values) else []


def _compute_median_deviation(groups: list[np.ndarray]) -> float:
    """Compute the median distance of a value from its group's median."""
    deviations = np.concatenate([values - np.median(values) for values in groups])
    return float(np.median(np.abs(deviations)))


def _is_below_noise(rmse: float, mue: float, noise: float) -> bool:
    return bool(rmse < MIN_RMSE_TO_NOISE * noise or mue < MIN_MUE_TO_NOISE * noise)
