"""The five accuracy metrics, named as by Conn et al. (Liquids 2024), and two of uncertainty."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from solvbench.entries.entry import METRICS, Scores, Uncertainty
from solvdata.constants import Z_90
from solvdata.errors import InvalidInputError


def score(observed: ArrayLike, predicted: ArrayLike) -> Scores:
    """Score predictions against labels. An error is predicted − observed.

    Parameters
    ----------
    observed, predicted : array-like of shape (row_count,)
        Finite values in the same unit. Two Series whose indexes have the same labels in different
        orders are aligned by index.

    Returns
    -------
    Scores
        R², and the RMSE, bias, SDEP and MUE in the unit of the inputs.

    Raises
    ------
    InvalidInputError
        If the shapes differ, a value is masked or not finite, or the alignment is ambiguous.
    """
    if isinstance(observed, pd.Series) and isinstance(predicted, pd.Series):
        predicted = _align_series(predicted, observed.index)
    # A masked value becomes NaN, so that the data under the mask is never scored.
    labels, predictions = (
        np.ma.filled(values.astype(float), np.nan)
        if isinstance(values, np.ma.MaskedArray)
        else np.asarray(values, dtype=float)
        for values in (observed, predicted)
    )
    if labels.ndim != 1 or labels.shape != predictions.shape or labels.size == 0:
        raise InvalidInputError(
            "observed and predicted must be one-dimensional, equally long and not empty; "
            f"got the shapes {labels.shape} and {predictions.shape}."
        )
    for name, values in ("observed", labels), ("predicted", predictions):
        if not (is_finite := np.isfinite(values)).all():
            index = is_finite.argmin()
            raise InvalidInputError(f"{name} must be finite; got {values[index]} at index {index}.")
    return score_groups(labels, predictions, np.zeros(len(labels), int))[0]


def score_groups(
    observed: np.ndarray, predicted: np.ndarray, group_codes: np.ndarray
) -> list[Scores]:
    """Score each group of rows.

    Parameters
    ----------
    observed : ndarray of shape (row_count,)
        Finite labels.
    predicted : ndarray of shape (row_count,) or (run_count, row_count)
        Finite predictions in the same unit. The scores of several runs are averaged.
    group_codes : ndarray of int, of shape (row_count,)
        The group of each row, numbered consecutively from 0.

    Returns
    -------
    list of Scores
        One item per group, in the order of the codes.
    """
    order, group_sizes = np.argsort(group_codes, kind="stable"), np.bincount(group_codes)
    observed, predicted = observed[order], np.atleast_2d(predicted)[:, order]
    group_starts = group_sizes.cumsum() - group_sizes

    def compute_means(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, group_starts, axis=-1) / group_sizes

    def compute_variances(values: np.ndarray) -> np.ndarray:
        # Shifted by the group's first value, so that equal values give exactly 0.
        shifted = values - values[..., group_starts].repeat(group_sizes, axis=-1)
        return compute_means((shifted - compute_means(shifted).repeat(group_sizes, axis=-1)) ** 2)

    errors = predicted - observed
    mse = compute_means(errors**2)
    with np.errstate(all="ignore"):
        r2 = 1 - mse / compute_variances(observed)
    bias, mue = compute_means(errors), compute_means(np.abs(errors))
    table = np.array([r2, mse**0.5, bias, compute_variances(errors) ** 0.5, mue]).mean(axis=1)
    return [
        Scores(r2=r2 if math.isfinite(r2) else None, rmse=rmse, bias=bias, sdep=sdep, mue=mue)
        for r2, rmse, bias, sdep, mue in table.T.tolist()
    ]


def aggregate_scores(
    scores: Sequence[Scores], statistic: Callable[[list[float]], Any] = np.mean
) -> Scores:
    """Apply `statistic` to each metric of `scores`. R² is None if any of its values is."""
    columns = {name: [getattr(item, name) for item in scores] for name in METRICS}
    return Scores.parse_data(
        {
            name: None if None in values else float(statistic(values))
            for name, values in columns.items()
        }
    )


def compute_score_sd(scores: Sequence[Scores]) -> Scores | None:
    """Compute the sample standard deviation of each metric of `scores`; None for one item."""
    if len(scores) < 2:
        return None
    return aggregate_scores(scores, lambda values: np.std(values, ddof=1))


def score_uncertainty(errors: np.ndarray, sigma: np.ndarray) -> Uncertainty:
    """Score the calibration of predicted standard deviations.

    Parameters
    ----------
    errors : ndarray of shape (row_count,)
        Predicted minus observed values.
    sigma : ndarray of shape (row_count,)
        The predicted standard deviations, in the same unit.

    Returns
    -------
    Uncertainty
        Its CRPS is that of a normal distribution (Gneiting and Raftery 2007), and equals the
        absolute error where sigma is 0.
    """
    z = errors / np.maximum(sigma, 1e-12)
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    crps = errors * (2 * special.ndtr(z) - 1) + sigma * (2 * density - 1 / np.sqrt(np.pi))
    return Uncertainty(
        inside_90=float(np.mean(np.abs(errors) <= Z_90 * sigma)), crps=float(crps.mean())
    )


def is_permutation(index: pd.Index, other: pd.Index) -> bool:
    """Return whether `index` and `other` have the same labels in different orders."""
    if index.equals(other):
        return False
    return index.value_counts(dropna=False).to_dict() == other.value_counts(dropna=False).to_dict()


def _align_series(predicted: pd.Series, index: pd.Index) -> pd.Series:
    if not is_permutation(predicted.index, index):
        return predicted
    # A Series that was built from an array has a default index, which identifies no row.
    if not index.is_unique or predicted.index.equals(pd.RangeIndex(len(predicted))):
        raise InvalidInputError(
            "observed and predicted have the same index in different orders, so their alignment "
            "is ambiguous. Put them in one order, or pass arrays."
        )
    return predicted.loc[index]
