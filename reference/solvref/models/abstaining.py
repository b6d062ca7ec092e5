"""A meta-estimator that abstains on rows with missing features."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from solvdata.errors import InvalidInputError


class Abstaining(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """Train a regressor on the rows whose features are all finite, and predict NaN for the others.

    Parameters
    ----------
    estimator : estimator
        The regressor.
    min_row_count : int
        The smallest number of complete rows to train on.
    feature_description : str
        What a complete row has, for the error message when there are too few.

    Attributes
    ----------
    estimator_ : estimator
        The fitted clone of `estimator`.
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        min_row_count: int = 1,
        feature_description: str = "every feature",
    ) -> None:
        self.estimator = estimator
        self.min_row_count = min_row_count
        self.feature_description = feature_description

    def _select_complete_rows(self, X: ArrayLike, **options: Any) -> tuple[np.ndarray, Any]:
        """Return the mask of the complete rows, and those rows. A DataFrame stays a DataFrame."""
        values = validate_data(self, X, ensure_all_finite=False, **options)
        is_complete = np.isfinite(values).all(axis=1)
        return is_complete, (X if isinstance(X, pd.DataFrame) else values)[is_complete]

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train a clone of `estimator` on the complete rows.

        Parameters
        ----------
        X : array-like of shape (row_count, feature_count)
            The features, with NaN or infinity for a missing one.
        y : array-like of shape (row_count,)
            The labels, which must be finite.

        Returns
        -------
        self
        """
        is_complete, features = self._select_complete_rows(X)
        labels = column_or_1d(y, dtype=float, warn=True)
        check_consistent_length(is_complete, labels)
        if invalid_count := np.count_nonzero(~np.isfinite(labels)):
            raise InvalidInputError(
                f"{invalid_count} of the {len(labels)} training labels are NaN or infinite."
            )
        if is_complete.sum() < self.min_row_count:
            raise InvalidInputError(
                f"Only {is_complete.sum()} of the {len(is_complete)} training rows have "
                f"{self.feature_description}; the model needs {self.min_row_count}."
            )
        self.estimator_ = clone(self.estimator).fit(features, labels[is_complete])
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the complete rows.

        Parameters
        ----------
        X : array-like of shape (row_count, feature_count)
            The features.

        Returns
        -------
        ndarray of shape (row_count,)
            The predictions, with NaN for each incomplete row.
        """
        check_is_fitted(self)
        is_complete, features = self._select_complete_rows(X, reset=False, ensure_min_samples=0)
        predictions = np.full(len(is_complete), np.nan)
        if is_complete.any():
            predictions[is_complete] = self.estimator_.predict(features)
        return predictions

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
