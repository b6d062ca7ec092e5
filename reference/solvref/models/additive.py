"""A baseline that uses the identity of each molecule and no chemical features."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.linear_model import Ridge

from solvdata.schema import MIXTURE_COLUMNS, QUANTITIES
from solvref.featurisers.conditions import canonicalise_mixtures

from .base import ReferenceModel
from .transfers import canonicalise_solvent2


class Additive(ReferenceModel):
    """The sum of a constant, a term for the solute and a term for the solvent.

    An unseen molecule gets the mean term of the training rows. Each ordered pair of liquids in a
    transfer counts as a separate solvent. A mixture has its components' terms, weighted by mole
    fraction.

    Parameters
    ----------
    alpha : float
        The ridge penalty. Without it, a solute and a solvent that occur only together would have
        no unique terms.

    Attributes
    ----------
    mean_ : float
        The mean label.
    terms_ : list of Series
        The solutes' and the solvents' terms by SMILES, in the unit of the labels. Each averages to
        zero over the training rows.
    """

    description = "A solute term plus a solvent term; an unseen molecule gets the mean term."
    quantities = tuple(QUANTITIES)
    uses, ignores = ("solvent2", *MIXTURE_COLUMNS), ("temperature",)

    def __init__(self, alpha: float = 0.1) -> None:
        self.alpha = alpha

    def preload(self, X: pd.DataFrame) -> None:
        """Canonicalise the SMILES once, before the folds' processes are forked.

        Parameters
        ----------
        X : DataFrame
            All rows of the task, without labels.
        """
        _encode_rows(X)

    def _fit(self, X: pd.DataFrame, y: ArrayLike) -> None:
        blocks = _encode_rows(X)
        design = sparse.hstack([weights for _, weights in blocks], format="csr")
        ridge = Ridge(self.alpha, solver="lsqr", tol=1e-10).fit(design, y)
        self.mean_ = float(np.asarray(y, dtype=float).mean())
        coefficient_blocks = np.split(ridge.coef_, [len(blocks[0][0])])
        self.terms_ = [
            pd.Series(coefficients - (weights @ coefficients).mean(), names)
            for coefficients, (names, weights) in zip(coefficient_blocks, blocks, strict=True)
        ]

    def _predict(self, X: pd.DataFrame) -> np.ndarray:
        solute_terms, solvent_terms = (
            weights @ terms.reindex(names, fill_value=0.0).to_numpy()
            for terms, (names, weights) in zip(self.terms_, _encode_rows(X), strict=True)
        )
        return self.mean_ + solute_terms + solvent_terms


def _encode_rows(X: pd.DataFrame) -> list[tuple[np.ndarray, sparse.csr_array]]:
    """Return the sorted solutes with each row's weights on them, and the same for the solvents."""
    rows = canonicalise_mixtures(X)
    source = canonicalise_solvent2(rows)
    prefixes = np.where(source == "", "", source + ">>")
    fractions = rows["cosolvent_fraction"].to_numpy(float)
    components = [rows["solvent"], rows["cosolvent"].where(fractions > 0, rows["solvent"])]
    solvents = [prefixes + column.to_numpy(object) for column in components]
    return [
        _build_weights([rows["solute"].to_numpy(object)], [np.ones(len(rows))]),
        _build_weights(solvents, [1 - fractions, fractions]),
    ]


def _build_weights(
    name_columns: list[np.ndarray], weight_columns: list[np.ndarray]
) -> tuple[np.ndarray, sparse.csr_array]:
    """Return the sorted distinct names, and the sum of each one's weights in each row."""
    codes, names = pd.factorize(np.concatenate(name_columns), sort=True)
    row_count = len(name_columns[0])
    row_indices = np.tile(np.arange(row_count), len(name_columns))
    entries = (np.concatenate(weight_columns), (row_indices, codes))
    return names, sparse.csr_array(entries, shape=(row_count, len(names)))
