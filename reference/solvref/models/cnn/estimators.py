"""Regressors from SMILES to ΔG: the standardised GF SFED, followed by the network."""

import logging
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from solvref.featurisers import PublishedSfed, Sfed
from solvref.models.abstaining import Abstaining
from solvref.models.base import MIN_TRAINING_ROWS, PipelineModel

from .regressor import CnnRegressor

logger = logging.getLogger(__name__)

INNER_FOLD_COUNT = 5


def build_cnn_pipeline(
    batch_size: int = 64, epochs: int = 200, seed: int | None = None
) -> Pipeline:
    """Build the paper's model: standardisation, then the network.

    Parameters
    ----------
    batch_size, epochs, seed
        See `CnnRegressor`.

    Returns
    -------
    Pipeline
        A regressor on SFEDs of shape (row_count, 160).
    """
    return Pipeline([("scale", StandardScaler()), ("cnn", CnnRegressor(batch_size, epochs, seed))])


class RismCnn(PipelineModel):
    """Conn et al.'s network on our SFEDs. It abstains on a pair that has no SFED.

    Parameters
    ----------
    batch_size : int or sequence of int
        The batch size. Of several, one is chosen by cross-validation on the training rows.
    epochs : int
        The maximum number of epochs.
    random_state : int or None
        The seed of the initial weights, the validation rows and the shuffling.

    Attributes
    ----------
    batch_size_ : int
        The batch size of the final fit.
    """

    description = "Conn et al.'s convolutional network, on solvbench's 1D-RISM GF densities."
    link = "https://github.com/PalmerChem/Conn_Liquids_SI"
    featuriser_class: ClassVar[type[Sfed]] = Sfed

    def __init__(
        self,
        batch_size: int | Sequence[int] = 64,
        epochs: int = 200,
        random_state: int | None = None,
    ) -> None:
        self.batch_size = batch_size
        self.epochs = epochs
        self.random_state = random_state

    def _build_pipeline(self) -> Pipeline:
        batch_sizes = np.atleast_1d(self.batch_size).tolist()
        regressor = build_cnn_pipeline(batch_sizes[0], self.epochs, self.random_state)
        if len(batch_sizes) > 1:
            regressor = GridSearchCV(
                regressor,
                {"cnn__batch_size": batch_sizes},
                scoring="neg_mean_squared_error",
                cv=KFold(INNER_FOLD_COUNT, shuffle=True, random_state=self.random_state),
                error_score="raise",
            )
        return make_pipeline(
            self.featuriser_class("gf"), Abstaining(regressor, MIN_TRAINING_ROWS, "an SFED")
        )

    def _fit(self, X: pd.DataFrame, y: ArrayLike) -> None:
        super()._fit(X, y)
        regressor = self.pipeline_[-1].estimator_
        if isinstance(regressor, GridSearchCV):
            validation_rmse = (-regressor.best_score_) ** 0.5
            logger.info("Selected %s, with RMSE %.3f.", regressor.best_params_, validation_rmse)
            regressor = regressor.best_estimator_
        self.batch_size_ = regressor["cnn"].batch_size


class RismCnnPublished(RismCnn):
    """`RismCnn` on the SFEDs that Conn et al. published, which cover only ``conn2024``."""

    description = "Conn et al.'s convolutional network, on the GF densities that they published."
    featuriser_class = PublishedSfed
