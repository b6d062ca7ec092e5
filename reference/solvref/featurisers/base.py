"""The base classes of all featurisers."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, DTypeLike
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags

import solvdata
from solvdata import schema
from solvdata.errors import InvalidInputError

from .conditions import WithConditions, standardise_inputs


def convert_features(values: ArrayLike, dtype: DTypeLike) -> np.ndarray:
    """Copy `values` to an array of `dtype`, with NaN for the masked entries of a masked array."""
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(dtype), np.nan)
    return np.array(values, dtype)


class Featuriser(TransformerMixin, BaseEstimator):
    """A transformer from pairs to features. A subclass defines `names` and `compute`.

    It never uses a label. `fit` learns only which conditions the training rows have; their columns
    are then appended as by `WithConditions`. Any other condition is refused.

    Attributes
    ----------
    dtype : type
        The floating-point type of the features.
    """

    dtype: ClassVar[type] = np.float64
    _with_conditions: WithConditions | None = None

    @property
    def names(self) -> Sequence[str]:
        """The names of the features."""
        raise NotImplementedError(f"{type(self).__name__} must list its features in `names`.")

    def compute(self, pairs: pd.DataFrame) -> ArrayLike:
        """Compute the features.

        Parameters
        ----------
        pairs : DataFrame
            The canonical SMILES of ``solute`` and ``solvent``, with a range index.

        Returns
        -------
        array-like of shape (row_count, feature_count)
            NaN where a pair has no value.
        """
        raise NotImplementedError(f"{type(self).__name__} must define compute(pairs).")

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        """Record which conditions the training rows have.

        Parameters
        ----------
        X : DataFrame
            ``solute``, ``solvent`` and any conditions.
        y : array-like, optional
            Ignored.

        Returns
        -------
        self
        """
        rows = standardise_inputs(X, self, schema.CONDITIONS)
        has_conditions = bool(schema.get_conditions(rows))
        self._with_conditions = WithConditions(clone(self)).fit(rows) if has_conditions else None
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        """Compute the features of each row.

        Parameters
        ----------
        X : DataFrame
            ``solute``, ``solvent`` and any of the conditions that the training rows had.

        Returns
        -------
        ndarray of shape (row_count, feature_count)
            NaN where a row has no value.
        """
        if self._with_conditions:
            rows = standardise_inputs(X, self, self._with_conditions.conditions_)
            return np.asarray(self._with_conditions.transform(rows))
        pairs = self._extract_pairs(X)
        expected_shape = (len(pairs), len(self.get_feature_names_out()))
        if pairs.empty:
            return np.empty(expected_shape, self.dtype)
        features = convert_features(self.compute(pairs), self.dtype)
        if features.shape != expected_shape:
            raise InvalidInputError(
                f"{type(self).__name__}.compute must return the shape {expected_shape}, a row for "
                f"each pair and a column for each name; got {features.shape}."
            )
        return features

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return the names of the columns of `transform`. `input_features` is ignored."""
        if self._with_conditions:
            return self._with_conditions.get_feature_names_out()
        return np.array(self._list_column_names(), dtype=object)

    def _list_column_names(self) -> Sequence[str]:
        return self.names

    def _extract_pairs(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return the argument for `compute`, refusing every condition."""
        rows = solvdata.canonicalise_pairs(standardise_inputs(X, self))
        return rows[list(schema.PAIR_COLUMNS)].reset_index(drop=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags


class Preloading(Featuriser):
    """A featuriser that caches its tables or results in memory, where forked folds share them."""

    def preload(self, X: pd.DataFrame) -> None:
        """Fill the caches. `solvbench.evaluate` calls this before it forks the folds.

        Parameters
        ----------
        X : DataFrame
            The inputs of every row of the task.
        """
        liquid_columns = X.filter(schema.MOLECULE_COLUMNS).columns.drop("solute")
        tables = (
            X[["solute", name]].set_axis(schema.PAIR_COLUMNS, axis=1) for name in liquid_columns
        )
        self.transform(pd.concat(tables).dropna().drop_duplicates())
