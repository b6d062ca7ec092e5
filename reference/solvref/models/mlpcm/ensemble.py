"""ML-PCM's regressor: preprocessing, an architecture search, and an average of networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from solvdata.errors import InvalidInputError, build_unknown_name_error

from . import protocol
from .features import Preprocessor
from .marquardt import TrainingSettings
from .network import ACTIVATIONS


@dataclass(eq=False, repr=False)
class NetworkEnsemble(RegressorMixin, BaseEstimator):
    """A regressor on the output of `build_feature_pipeline`.

    Parameters
    ----------
    width, activation, n_features, restarts, repeats, decay, huber, random_state
        See `MlPcm`.
    extended : bool
        Use the features that we added. If False, use only the paper's.

    Attributes
    ----------
    features_ : list of str
        The names of the selected features.
    search_ : DataFrame
        The ``width``, ``activation`` and validation ``mue`` of each trial.
    width_, activation_ : int, str
        The architecture with the lowest mean validation error.
    networks_ : list of Network
        The networks whose predictions are averaged.
    agreement_ : float
        The fraction of them whose training and test errors agree.
    reliable_ : bool
        The paper's criterion on `agreement_`. It is lenient, because post-validation tests on rows
        that the search has fitted.
    """

    width: int | Sequence[int]
    activation: str | Sequence[str]
    n_features: int
    restarts: int
    repeats: int
    decay: float
    huber: float
    random_state: int | np.random.RandomState | None
    extended: bool

    def _check_parameters(self) -> None:
        for activation in np.atleast_1d(self.activation).tolist():
            if activation not in ACTIVATIONS:
                raise build_unknown_name_error("activation", activation, ACTIVATIONS)
        for name in ("width", "n_features", "restarts", "repeats"):
            value = np.asarray(getattr(self, name))
            if value.dtype.kind not in "iu" or value.min() < 1:
                raise InvalidInputError(f"{name} must be a positive integer; got {value}.")
        if self.huber <= 0:
            raise InvalidInputError(f"huber must be positive; got {self.huber}.")
        if self.decay < 0:
            raise InvalidInputError(f"decay must be at least 0; got {self.decay}.")

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        """Search the architectures, and post-validate the networks of the best one.

        Parameters
        ----------
        X : DataFrame of shape (row_count, feature_count)
            Finite features.
        y : ndarray of shape (row_count,)
            ΔG in kcal/mol.

        Returns
        -------
        self
        """
        self._check_parameters()
        features, labels = np.ascontiguousarray(X), y.astype(np.float32)
        self.preprocessor_ = Preprocessor.from_training_rows(
            features, labels, self.n_features, self.extended
        )
        self.features_ = list(X.columns[self.preprocessor_.selected_indices])
        self.offset_ = labels.mean()
        inputs, labels = self.preprocessor_.transform(features), labels - self.offset_
        settings = TrainingSettings(self.decay, self.huber)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))

        architectures = product(
            np.atleast_1d(self.width).tolist(), np.atleast_1d(self.activation).tolist()
        )
        trials = protocol.search_architectures(
            inputs, labels, architectures, self.restarts, settings, rng
        )
        self.search_ = trials.drop(columns="network")
        trial_groups = trials.groupby(["width", "activation"])
        self.width_, self.activation_ = trial_groups["mue"].mean().idxmin()
        best_networks = trial_groups.get_group((self.width_, self.activation_))["network"].tolist()
        self.networks_, self.agreement_ = protocol.post_validate(
            best_networks, inputs, labels, self.repeats, settings, rng
        )
        self.reliable_ = self.agreement_ >= protocol.MIN_AGREEMENT
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Average the networks' predictions.

        Parameters
        ----------
        X : DataFrame of shape (row_count, feature_count)
            Finite features.

        Returns
        -------
        ndarray of shape (row_count,)
            ΔG in kcal/mol.
        """
        check_is_fitted(self)
        inputs = self.preprocessor_.transform(np.ascontiguousarray(X))
        mean = np.mean([network.predict(inputs) for network in self.networks_], axis=0)
        return mean.astype(float) + self.offset_
