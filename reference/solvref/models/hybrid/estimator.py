"""The `hybrid` model as a scikit-learn estimator."""

from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted

import solvdata
from solvdata.constants import OCTANOL, ROOM_TEMPERATURE
from solvdata.errors import InvalidInputError
from solvref.models.base import ReferenceModel
from solvref.models.transfers import canonicalise_solvent2
from solvref.surrogate import PRETRAINING_DESCRIPTION, Surrogate, load_pretrained_surrogate

from . import fitting
from .rows import WET_OCTANOL, Rows, spelt
from .settings import Settings, tuned


class Hybrid(ReferenceModel):
    """A neural surrogate of COSMO-RS, corrected by a Gaussian process on its residuals.

    It predicts any neutral solute, from the gas phase or from another liquid, at any temperature.
    It is not a pipeline, because its kernels operate on distinct molecules rather than on rows.

    Parameters
    ----------
    reweightings : int
        The number of reweighting steps for Student's t noise. With 0, the noise is Gaussian.
    networks : Surrogate, optional
        The first stage. The default is the pretrained surrogate.
    settings : Settings, optional
        The hyperparameters. The default is the package's tuned values.
    half_precision : bool
        Round the training solutes' features to float16, which nearly halves a saved model.

    Attributes
    ----------
    posterior_ : Posterior
        The fitted model.
    """

    description = (
        "Message-passing networks that imitate COSMO-RS, corrected by a Gaussian process on their "
        "features. An element that neither CombiSolv-QM nor the training rows have is read as a "
        "like one, with a wider interval."
    )
    outside_data = (PRETRAINING_DESCRIPTION,)
    designed_on = (
        "Its design and hyperparameters were chosen on PHYSPROP and on training rows of fold 0 of "
        "brouwer/unseen-solute, which other folds and all but the external tasks test. Its sigma "
        "was designed anew, on those rows, after an earlier one had been scored on every task."
    )
    uses = ("solvent2", "temperature")

    def __init__(
        self,
        reweightings: int = 2,
        networks: Surrogate | None = None,
        settings: Settings | None = None,
        half_precision: bool = False,
    ) -> None:
        self.reweightings = reweightings
        self.networks = networks
        self.settings = settings
        self.half_precision = half_precision

    def preload(self, X: pd.DataFrame) -> None:
        """Encode the molecules of the rows `X` now, so that each fold's process inherits them."""
        table = _convert_to_model_rows(self._validate_input(X))
        molecules = table[["solute", "solvent", "solvent2"]].stack().dropna()
        self._get_surrogate().preload(molecules.replace(WET_OCTANOL, OCTANOL))

    def fit(self, X: pd.DataFrame, y: ArrayLike, sources: ArrayLike | None = None) -> Self:
        """Fit the Gaussian process and calibrate its sigma.

        Parameters
        ----------
        X : DataFrame
            ``solute`` and ``solvent``, and optionally ``solvent2`` and ``temperature``.
        y : array-like of shape (row_count,)
            ΔG in kcal/mol.
        sources : array-like of int, of shape (row_count,), optional
            The number of each row's data set, from 0. Sigma then includes the disagreement between
            data sets. -1 marks an estimated label, which has less weight and does not affect sigma.

        Returns
        -------
        Hybrid
            The fitted estimator.
        """
        table, surrogate = _convert_to_model_rows(self._validate_input(X)), self._get_surrogate()
        self._validate_quantity(getattr(y, "name", None), "y")
        check_consistent_length(X, y, sources)
        labels = check_array(y, ensure_2d=False).ravel()
        rows = Rows.of(table, surrogate)
        self.posterior_ = fitting.fit(
            _round_solute_features(rows) if self.half_precision else rows,
            labels,
            surrogate,
            self.settings or tuned(),
            self.reweightings,
            None if sources is None else np.asarray(sources),
        )
        return self

    def predict(  # type: ignore[override]
        self, X: pd.DataFrame, return_std: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """Predict ΔG.

        Parameters
        ----------
        X : DataFrame
            ``solute`` and ``solvent``, and optionally ``solvent2`` and ``temperature``.
        return_std : bool
            Also return sigma.

        Returns
        -------
        dg : ndarray of shape (row_count,)
            In kcal/mol.
        sigma : ndarray of shape (row_count,)
            In kcal/mol, calibrated so that ΔG ± 1.645 sigma is a 90% interval. Only with
            `return_std`.
        """
        check_is_fitted(self)
        rows = self._validate_input(X)
        if "temperature" in rows and np.all(self.posterior_.known.temperature == ROOM_TEMPERATURE):
            raise InvalidInputError(
                f"hybrid was trained at {ROOM_TEMPERATURE} K alone, so it cannot predict at "
                "another temperature. Train it on rows with several temperatures."
            )
        predictions = self.posterior_.answer(_convert_to_model_rows(rows))
        dg, sigma = predictions["dg"].to_numpy(), predictions["sigma"].to_numpy()
        return (dg, sigma) if return_std else dg

    def _get_surrogate(self) -> Surrogate:
        return self.networks or load_pretrained_surrogate()


def _convert_to_model_rows(rows: pd.DataFrame) -> pd.DataFrame:
    solvent2 = [smiles or None for smiles in canonicalise_solvent2(rows)]
    return spelt(solvdata.canonicalise_pairs(rows).assign(solvent2=solvent2))


def _round_solute_features(rows: Rows) -> Rows:
    encoding = rows.solutes.encoding
    encoding = encoding._replace(features=encoding.features.astype(np.float16))
    return replace(rows, solutes=replace(rows.solutes, encoding=encoding))
