"""The constant baseline."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from solvdata.schema import CONDITIONS, QUANTITIES

from .base import ReferenceModel


class Mean(ReferenceModel):
    """Predict the mean of the training labels for every row.

    Attributes
    ----------
    mean_ : float
        The mean, in the unit of the labels.
    """

    description = "The mean of the training labels."
    quantities = tuple(QUANTITIES)
    ignores = tuple(CONDITIONS)

    def _fit(self, X: pd.DataFrame, y: ArrayLike) -> None:
        self.mean_ = float(check_array(y, ensure_2d=False, dtype=float, input_name="y").mean())

    def _predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.full(len(X), self.mean_)
