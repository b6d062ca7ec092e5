"""Fit a model on one fold, and validate its predictions."""

import inspect
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from solvbench.entries.entry import MAX_PREDICTION
from solvbench.errors import ModelError
from solvbench.scoring.metrics import is_permutation
from solvbench.tasks.task import Fold
from solvdata.schema import PAIR_COLUMNS

from .estimators import build_model_error


def fit_and_predict(template: Any, fold: Fold) -> tuple[np.ndarray, np.ndarray | None]:
    """Fit a clone of a model on a fold's training rows, and predict its test rows.

    Parameters
    ----------
    template : object
        An unfitted regressor.
    fold : Fold
        The rows.

    Returns
    -------
    predicted : ndarray of shape (test_row_count,)
        In the unit of the fold's quantity. NaN is an abstention.
    sigma : ndarray of shape (test_row_count,) or None
        The standard deviations, if the model gives them.

    Raises
    ------
    ModelError
        If the model raises an exception, or its output is invalid.
    """
    X_test = fold.test[fold.input_columns].copy()
    try:
        model = clone(template, safe=False)
        model.fit(fold.train[fold.input_columns].copy(), fold.train[fold.quantity.name].copy())
        output, sigma_output = _predict_with_sigma(model, X_test)
    except (Exception, SystemExit) as error:
        raise build_model_error(f"The model failed on fold {fold.index}") from error
    if _was_reordered(X_test, fold.test):
        raise ModelError(
            f"On fold {fold.index}, predict reordered the rows of X in place, so its output cannot "
            "be matched to them. Sort a copy, and return the predictions in the order of X."
        )

    unit = fold.quantity.unit
    predicted = _convert_output(output, fold)
    if (is_too_large := np.abs(predicted) > MAX_PREDICTION).any():
        raise ModelError(
            f"{_describe_first(is_too_large, predicted, fold)} A prediction must be within "
            f"±{MAX_PREDICTION:g} {unit}. To abstain, return NaN."
        )
    if sigma_output is None:
        return predicted, None
    sigma = _convert_output(sigma_output, fold)
    if not np.nan_to_num(sigma).any():  # DummyRegressor accepts return_std, and returns zeros.
        return predicted, None
    if (is_invalid := ~np.isnan(predicted) & ~((sigma >= 0) & (sigma <= MAX_PREDICTION))).any():
        raise ModelError(
            f"{_describe_first(is_invalid, sigma, fold)} A standard deviation must be from 0 to "
            f"{MAX_PREDICTION:g} {unit}."
        )
    return predicted, sigma


def _predict_with_sigma(model: Any, X: Any) -> tuple[Any, Any]:
    """Pass ``return_std`` to the final estimator, since scikit-learn's wrappers may not."""
    estimator, transformers = model, []
    while "return_std" not in inspect.signature(estimator.predict).parameters:
        # A subclass that overrides `predict` may do more than delegate.
        if not (getattr(estimator.predict, "__module__", None) or "").startswith("sklearn."):
            return model.predict(X), None
        if isinstance(estimator, FrozenEstimator):
            estimator = estimator.estimator
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        elif isinstance(estimator, Pipeline):
            *steps, estimator = (step for _, step in estimator.steps)
            transformers += [step for step in steps if step not in (None, "passthrough")]
        else:
            return model.predict(X), None
    for transformer in transformers:
        X = transformer.transform(X)
    output = estimator.predict(X, return_std=True)
    return output if isinstance(output, tuple) and len(output) == 2 else (output, None)


def _was_reordered(X: pd.DataFrame, original_rows: pd.DataFrame) -> bool:
    """Test whether the index or an input column of `X` is a permutation of the original."""
    pairs = [(X.index, original_rows.index)]
    pairs += [(X[name], original_rows[name]) for name in original_rows if name in X]
    for current, original in pairs:
        if not current.equals(original):
            current_texts, original_texts = list(map(str, current)), list(map(str, original))
            if current_texts != original_texts and sorted(current_texts) == sorted(original_texts):
                return True
    return False


def _convert_output(output: Any, fold: Fold) -> np.ndarray:
    """Convert a model's output to floats of shape (test_row_count,), in the order of the rows."""
    prefix, row_count = f"On fold {fold.index}, predict", len(fold.test)
    if isinstance(output, pd.Series | pd.DataFrame):
        output = _align_by_index(output, fold)
    try:
        if np.iscomplexobj(output):
            raise TypeError("got complex values")
        values = np.ma.filled(np.ma.asarray(output, dtype=float), np.nan)
    except (TypeError, ValueError) as error:
        raise ModelError(f"{prefix} must return numbers: {error}") from None
    if values.shape not in [(row_count,), (row_count, 1)]:
        raise ModelError(f"{prefix} must return the shape ({row_count},); got {values.shape}.")
    return np.asarray(values).ravel()


def _align_by_index(output: pd.Series | pd.DataFrame, fold: Fold) -> pd.Series | pd.DataFrame:
    """Restore the order of X, if the index of `output` permutes that of X or its input columns."""
    rows, pair_columns = fold.test, list(PAIR_COLUMNS)
    keys = [
        rows.index,
        pd.MultiIndex.from_frame(rows[fold.input_columns]),
        *(pd.Index(rows[name]) for name in pair_columns),
        *(pd.MultiIndex.from_frame(rows[names]) for names in (pair_columns, pair_columns[::-1])),
    ]
    for key in keys:
        if is_permutation(output.index, key):
            if not key.is_unique:
                raise ModelError(
                    f"On fold {fold.index}, predict returned its rows in another order than X, "
                    "and its index has duplicates."
                )
            output = output.loc[key]
    return output


def _describe_first(mask: np.ndarray, values: np.ndarray, fold: Fold) -> str:
    index = mask.argmax()
    row = fold.test.iloc[index]
    return (
        f"On fold {fold.index}, predict returned {values[index]:g} for {row['solute']} in "
        f"{row['solvent']}."
    )
