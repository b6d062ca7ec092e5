"""Gradient-boosted trees on the RDKit descriptors of the solute and the solvent."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import column_or_1d, validate_data

from solvdata.schema import CONDITIONS, QUANTITIES
from solvref.featurisers import Descriptors, WithConditions

from .base import PipelineModel
from .transfers import orient_transfers


class _NonConstantSelector(SelectorMixin, BaseEstimator):
    """Drop the constant columns, which cost time and define no split.

    Unlike ``VarianceThreshold``, it accepts a table in which every column is constant.
    """

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        features = validate_data(self, X, ensure_all_finite="allow-nan")
        is_varying = np.fmax.reduce(features) > np.fmin.reduce(features)
        self.support_ = is_varying if is_varying.any() else np.isfinite(features[0])
        return self

    def _get_support_mask(self) -> np.ndarray:
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class DescriptorTrees(PipelineModel):
    """Histogram gradient boosting on RDKit descriptors, with the same settings on every task.

    An undefined descriptor is a missing value, so the model never abstains. Conditions are
    additional features. Each transfer is learnt in one direction, and negated for the other. A
    mixed solvent has the weighted mean of its components' descriptors.

    Parameters
    ----------
    max_iter : int
        The number of trees.
    learning_rate : float
        The shrinkage of each tree.
    max_leaf_nodes : int
        The maximum number of leaves of a tree.
    min_samples_leaf : int
        The minimum number of rows in a leaf.
    max_features : float
        The fraction of the features that each split considers.
    max_bins : int
        The maximum number of bins of a feature.
    random_state : int or None
        The seed of the feature sampling.
    """

    description = "Gradient-boosted trees on RDKit descriptors of the solute and the solvent."
    quantities = tuple(QUANTITIES)
    uses = tuple(CONDITIONS)

    def __init__(
        self,
        max_iter: int = 300,
        learning_rate: float = 0.1,
        max_leaf_nodes: int = 15,
        min_samples_leaf: int = 5,
        max_features: float = 0.3,
        max_bins: int = 63,
        random_state: int | None = None,
    ) -> None:
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_bins = max_bins
        self.random_state = random_state

    def _build_pipeline(self) -> Pipeline:
        trees = HistGradientBoostingRegressor(early_stopping=False, **self.get_params())
        return make_pipeline(WithConditions(Descriptors()), _NonConstantSelector(), trees)

    def _fit(self, X: pd.DataFrame, y: ArrayLike) -> None:
        rows, signs = orient_transfers(X)
        super()._fit(rows, signs * column_or_1d(y, dtype=float))

    def _predict(self, X: pd.DataFrame) -> np.ndarray:
        rows, signs = orient_transfers(X)
        return signs * super()._predict(rows)
