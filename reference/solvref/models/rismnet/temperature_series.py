"""Labels grouped into temperature series, and the robust linear fit to them.

A series is one solute in one solvent, or in one pair of liquids, at all the temperatures where it
has a label. Its labels define a mean and a slope. The slope is learnt only within a series.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from solvdata.constants import ROOM_TEMPERATURE

from .network import SeriesTargets

# In kcal/mol: the approximate errors of the linear path's mean, and of a difference in a series.
_MEAN_ERROR, _TREND_ERROR = 1.0, 0.05
_REWEIGHTING_STEPS = 8


def compute_temperature_coordinate(rows: pd.DataFrame) -> np.ndarray:
    """Compute τ = T₀(1 − T₀/T) / 100 K, in which ΔG is modelled as linear. T₀ is 298.15 K.

    Parameters
    ----------
    rows : DataFrame
        Validated rows, with or without ``temperature`` in K.

    Returns
    -------
    ndarray of shape (row_count,)
        τ. Near T₀ it is (T − T₀) / 100 K.
    """
    temperature = np.full(len(rows), rows.get("temperature", ROOM_TEMPERATURE), float)
    return ROOM_TEMPERATURE / 100 * (1 - ROOM_TEMPERATURE / temperature)


class TemperatureSeries:
    """The grouping of the training rows into series.

    Parameters
    ----------
    series_indices : ndarray of shape (row_count,)
        The series of each row, numbered consecutively from 0.
    tau : ndarray of shape (row_count,)
        The result of `compute_temperature_coordinate`.

    Attributes
    ----------
    first_rows : ndarray of shape (series_count,)
        The index of each series' first row.
    tau_mean, tau_norm : ndarray of shape (series_count,)
        The mean of τ in each series, and the Euclidean norm of its deviations from that mean.
    """

    def __init__(self, series_indices: np.ndarray, tau: np.ndarray) -> None:
        _, self.first_rows, sizes = np.unique(series_indices, return_index=True, return_counts=True)
        coordinates, shape = (series_indices, np.arange(len(tau))), (len(sizes), len(tau))
        self._mean_operator = csr_array((1 / sizes[series_indices], coordinates), shape)
        self.tau_mean = self._mean_operator @ tau
        deviations = tau - self.tau_mean[series_indices]
        self.tau_norm = np.sqrt(np.bincount(series_indices, deviations**2))
        trend_weights = deviations / np.maximum(self.tau_norm, 1e-6)[series_indices]
        self._trend_operator = csr_array((trend_weights, coordinates), shape)

    def compute_targets(self, labels: np.ndarray, is_from_gas: np.ndarray) -> SeriesTargets:
        """Reduce the labels to a mean and a trend per series.

        Parameters
        ----------
        labels : ndarray of shape (row_count,)
            Values in kcal/mol.
        is_from_gas : ndarray of shape (row_count,)
            Whether each row has no ``solvent2``.
        """
        mean, trend = self._mean_operator @ labels, self._trend_operator @ labels
        return SeriesTargets(
            mean, self.tau_mean, trend, self.tau_norm, is_from_gas[self.first_rows]
        )

    def fit_linear_path(self, terms: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Fit ΔG at 298 K and its slope in τ as linear functions of the terms, with Huber's loss.

        Parameters
        ----------
        terms : ndarray of shape (row_count, term_count)
            The terms, which are constant within a series.
        labels : ndarray of shape (row_count,)
            ΔG in kcal/mol.

        Returns
        -------
        ndarray of shape (term_count, 2)
            The coefficients of ΔG at 298 K and of its slope.
        """
        terms = terms[self.first_rows]
        mean_design = np.hstack([terms, terms * self.tau_mean[:, None]])
        trend_design = np.hstack([0 * terms, terms * self.tau_norm[:, None]])
        design = np.vstack([mean_design / _MEAN_ERROR, trend_design / _TREND_ERROR])
        targets = np.r_[
            self._mean_operator @ labels / _MEAN_ERROR, self._trend_operator @ labels / _TREND_ERROR
        ]
        weights = np.ones(len(targets))
        for _ in range(_REWEIGHTING_STEPS):
            weighted_design = design * weights[:, None]
            coefficients = np.linalg.lstsq(weighted_design, targets * weights, rcond=1e-9)[0]
            weights = np.maximum(np.abs(design @ coefficients - targets), 1) ** -0.5
        return coefficients.reshape(2, -1).T
