"""The network as a scikit-learn regressor, through SciKeras."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import RegressorTags, Tags, check_array, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from solvref.backend import KerasRegressor, keras, use_cpu_device

from .network import build_network
from .training import train_network

VALIDATION_SPLIT = 0.2
_PREDICTION_BATCH_SIZE = 4096  # bounds the memory


class CnnRegressor(KerasRegressor):
    """The network as a regressor on standardised SFEDs.

    Parameters
    ----------
    batch_size : int
        The number of rows per training step.
    epochs : int
        The maximum number of epochs.
    seed : int or None
        The seed of the initial weights, the validation rows and each epoch's order. It replaces
        SciKeras's ``random_state``, which reseeds TensorFlow and so discards the traced loop.

    Attributes
    ----------
    model_ : keras.Model
        The trained network.
    history_ : dict
        The ``loss`` and ``val_loss`` of each epoch.
    """

    def __init__(self, batch_size: int = 64, epochs: int = 200, seed: int | None = None) -> None:
        super().__init__(batch_size=batch_size, epochs=epochs, verbose=0)
        self.seed = seed

    @classmethod
    def _get_param_names(cls) -> list[str]:
        # SciKeras would also offer its optimiser, loss and callbacks, which the paper fixes.
        return BaseEstimator._get_param_names.__func__(cls)

    def __sklearn_tags__(self) -> Tags:
        # SciKeras inherits in an order that hides from scikit-learn 1.6+ that this is a regressor.
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        tags.target_tags.required = True
        return tags

    def _keras_build_fn(self) -> keras.Model:
        return build_network(self._rng)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train the network, with early stopping on a random `VALIDATION_SPLIT` of the rows.

        Parameters
        ----------
        X : array-like of shape (row_count, 160)
            Standardised SFEDs.
        y : array-like of shape (row_count,)
            ΔG in kcal/mol.

        Returns
        -------
        self
        """
        check_scalar(self.batch_size, "batch_size", (int, np.integer), min_val=1)
        check_scalar(self.epochs, "epochs", (int, np.integer), min_val=1)
        sfeds = check_array(X, dtype=np.float32, ensure_min_samples=2)
        labels = np.asarray(y, dtype=np.float32)
        self._rng = rng = check_random_state(self.seed)
        with use_cpu_device():
            self.initialize(sfeds, labels)
            # Keras holds out the last rows, which in a sorted table would be a few solvents.
            rows = rng.permutation(np.column_stack([sfeds, labels]))
            training_count = int(len(rows) * (1 - VALIDATION_SPLIT))
            training_rows, validation_rows = np.split(rows, [training_count])
            epochs = (rng.permutation(training_rows) for _ in range(self.epochs))
            self.history_ = train_network(
                self.model_, epochs, validation_rows, int(self.batch_size)
            )
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict ΔG.

        Parameters
        ----------
        X : array-like of shape (row_count, 160)
            Standardised SFEDs.

        Returns
        -------
        ndarray of shape (row_count,)
            ΔG in kcal/mol.
        """
        check_is_fitted(self, "model_")
        sfeds = check_array(X, dtype=np.float32)
        # Calling the model avoids the tracing that `keras.Model.predict` does for each new one.
        with use_cpu_device():
            batches = [
                keras.ops.convert_to_numpy(self.model_(sfeds[i : i + _PREDICTION_BATCH_SIZE]))
                for i in range(0, len(sfeds), _PREDICTION_BATCH_SIZE)
            ]
        return np.concatenate(batches)[:, 0].astype(float)
