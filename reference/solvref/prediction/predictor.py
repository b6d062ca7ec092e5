"""The interface between `predict` and a trained model."""

from typing import Protocol

import pandas as pd

from solvref.uncertainty import ApplicabilityDomain


class Predictor(Protocol):
    """A trained model of ΔG. It is called from two threads, and pickled for a long table."""

    @property
    def domain(self) -> ApplicabilityDomain:
        """The summary of the model's training table."""

    def predict_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Predict the free energy of transfer into ``solvent``.

        Parameters
        ----------
        rows : DataFrame
            Zero or more rows: canonical ``solute`` and ``solvent``, canonical ``solvent2`` or a
            missing value for the gas phase, and ``temperature`` in K.

        Returns
        -------
        DataFrame
            One row for each of `rows`, in order: ``dg`` and its standard deviation ``sigma`` in
            kcal/mol, ``dg_derivative``, which is ∂ΔG/∂T in kcal/(mol K), and the Boolean
            ``is_novel`` for a solute that is dissimilar to all training solutes.
        """
