"""Base classes of the reference models."""

from collections.abc import Collection
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from solvdata.errors import InvalidInputError
from solvdata.schema import COSOLVENT, DG, QUANTITIES
from solvref.featurisers import Preloading

from .validation import validate_model_input

if TYPE_CHECKING:  # `mean` measures the benchmark's overhead, so it must import quickly
    from sklearn.pipeline import Pipeline

MIN_TRAINING_ROWS = 10  # for a neural network


class ReferenceModel(RegressorMixin, BaseEstimator):
    """A regressor that validates its input and delegates to a subclass's `_fit` and `_predict`.

    A row with a non-default condition is refused unless that condition is in `uses` or `ignores`.

    Attributes
    ----------
    description : str
        The description in the model's entries.
    outside_data : tuple of str
        The data that the model was trained on, other than a task's rows.
    designed_on : str or None
        The tested rows on which its hyperparameters were chosen.
    quantities : tuple of str
        The names of the quantities that the model can predict.
    uses : tuple of str
        The names of the conditions that the model accounts for.
    ignores : tuple of str
        The names of the conditions that it accepts and disregards, as its entries then state.
    """

    description: ClassVar[str]
    outside_data: ClassVar[tuple[str, ...]] = ()
    designed_on: ClassVar[str | None] = None
    quantities: ClassVar[tuple[str, ...]] = (DG.name,)
    uses: ClassVar[tuple[str, ...]] = ()
    ignores: ClassVar[tuple[str, ...]] = ()

    def _fit(self, X: pd.DataFrame, y: ArrayLike) -> None:
        raise NotImplementedError

    def _predict(self, X: pd.DataFrame) -> np.ndarray:
        raise NotImplementedError

    def _validate_input(self, X: pd.DataFrame) -> pd.DataFrame:
        return validate_model_input(X, self, (*self.uses, *self.ignores))

    def _validate_quantity(self, name: object, origin: str) -> None:
        if name in QUANTITIES and name not in self.quantities:
            raise InvalidInputError(
                f"{type(self).__name__} predicts only {' and '.join(self.quantities)}, but the "
                f"labels of {origin} are {name}. Use a model of any quantity, such as "
                "descriptor-trees or group-contribution."
            )

    def validate_task(self, task_name: str, quantity: str, conditions: Collection[str]) -> None:
        """Refuse a task that the model cannot represent. `solvbench.evaluate` calls this first.

        Parameters
        ----------
        task_name : str
            The task's name, for messages.
        quantity : str
            The name of the quantity that its labels measure.
        conditions : collection of str
            The names of the conditions that its rows have.

        Raises
        ------
        InvalidInputError
            If its quantity is not in `quantities`, or it has mixed solvents and the model does not
            accept them.
        """
        self._validate_quantity(quantity, task_name)
        if COSOLVENT.name in conditions and COSOLVENT.name not in (*self.uses, *self.ignores):
            raise InvalidInputError(
                f"{type(self).__name__} supports only pure solvents, but {task_name} has rows with "
                "a cosolvent. Use a model of mixtures, such as descriptor-trees or "
                "group-contribution."
            )

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        """Train the model.

        Parameters
        ----------
        X : DataFrame of shape (row_count, column_count)
            The SMILES columns ``solute`` and ``solvent``, and any conditions, with the schema's
            names and units.
        y : array-like of shape (row_count,)
            The labels, such as ΔG in kcal/mol. A Series must not be named after a quantity that is
            not in `quantities`.

        Returns
        -------
        self
        """
        rows = self._validate_input(X)
        self._validate_quantity(getattr(y, "name", None), "y")
        check_consistent_length(X, y)
        self._fit(rows, y)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Predict the labels.

        Parameters
        ----------
        X : DataFrame of shape (row_count, column_count)
            Rows as for `fit`.

        Returns
        -------
        ndarray of shape (row_count,)
            In the unit of the training labels, or NaN where the model abstains.
        """
        check_is_fitted(self)
        rows = self._validate_input(X)
        return self._predict(rows) if len(X) else np.empty(0)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags


class PipelineModel(ReferenceModel):
    """A model that is a pipeline of featurisers and a regressor, from `_build_pipeline`.

    Attributes
    ----------
    pipeline_ : Pipeline
        The fitted pipeline.
    """

    def _build_pipeline(self) -> Pipeline:
        raise NotImplementedError

    def preload(self, X: pd.DataFrame) -> None:
        """Load or compute the features once, before the folds' processes are forked.

        Parameters
        ----------
        X : DataFrame
            All rows of the task, without labels.
        """
        for step in self._build_pipeline().get_params().values():
            if isinstance(step, Preloading):
                step.preload(X)

    def _fit(self, X: pd.DataFrame, y: ArrayLike) -> None:
        self.pipeline_ = self._build_pipeline().fit(X, y)

    def _predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.pipeline_.predict(X)


class UntrainedModel(ReferenceModel):
    """A model whose prediction is one feature, unchanged. It abstains where that is NaN.

    Attributes
    ----------
    featuriser : Preloading
        The source of the feature.
    feature_name : str
        The name of the feature, which is a free energy in kcal/mol.
    """

    featuriser: ClassVar[Preloading]
    feature_name: ClassVar[str]

    def preload(self, X: pd.DataFrame) -> None:
        """Load the featuriser's stored tables once, before the folds' processes are forked.

        Parameters
        ----------
        X : DataFrame
            All rows of the task. One is enough, since training rows need no features.
        """
        self.featuriser.preload(X.head(1))

    def _fit(self, X: pd.DataFrame, y: ArrayLike) -> None:
        self.feature_index_ = list(self.featuriser.get_feature_names_out()).index(self.feature_name)

    def _predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.array(self.featuriser.transform(X))[:, self.feature_index_]
