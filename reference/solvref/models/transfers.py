"""Transfers of a solute from one liquid, ``solvent2``, to another, ``solvent``."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

import solvdata
from solvdata.constants import WATER
from solvdata.errors import InvalidInputError
from solvdata.schema import CONDITIONS, COSOLVENT, MIXTURE_COLUMNS, get_conditions

from .validation import validate_model_input


class Transfers(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """Extend a model of ΔG from the gas to transfers, as ΔG(``solvent``) − ΔG(``solvent2``).

    It abstains if the model abstains on either liquid. It predicts no sigma, since the correlation
    of the two liquids' errors is unknown.

    Parameters
    ----------
    estimator : estimator
        The model. It is trained on the rows from the gas only, and receives all other conditions.

    Attributes
    ----------
    estimator_ : estimator
        The fitted clone of `estimator`.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @property
    def description(self) -> str:
        """The description of `estimator`, and a sentence on this wrapper."""
        prefix = getattr(self.estimator, "description", "")
        suffix = "It learns from the gas rows alone, and gives transfers as differences."
        return f"{prefix} {suffix}".strip()

    @property
    def link(self) -> Any:
        """The link of `estimator`, or None."""
        return getattr(self.estimator, "link", None)

    @property
    def ignores(self) -> tuple[str, ...]:
        """The conditions that `estimator` ignores, except ``solvent2``."""
        ignored_names = getattr(self.estimator, "ignores", ())
        return tuple(name for name in CONDITIONS if name != "solvent2" and name in ignored_names)

    def _split_input(self, X: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
        """Return the validated rows without ``solvent2``, and that column's canonical SMILES."""
        rows = validate_model_input(X, self, CONDITIONS)
        source = canonicalise_solvent2(rows)
        # The estimator's columns must not depend on whether these rows all have a default.
        defaults = {c.name: c.default for c in get_conditions(X) if c.name not in rows}
        return rows.assign(**defaults).drop(columns="solvent2", errors="ignore"), source

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        """Train a clone of `estimator` on the rows from the gas.

        Parameters
        ----------
        X : DataFrame of shape (row_count, column_count)
            ``solute``, ``solvent`` and any conditions, with the schema's names and units.
        y : array-like of shape (row_count,)
            ΔG in kcal/mol.

        Returns
        -------
        self
        """
        rows, source = self._split_input(X)
        check_consistent_length(X, y)
        is_from_gas = source == ""
        try:
            self.estimator_ = clone(self.estimator, safe=False)
            labels = pd.Series(column_or_1d(y), rows.index)
            self.estimator_.fit(rows[is_from_gas], labels[is_from_gas])
        except ValueError as error:  # Not checked in advance: an untrained model needs no rows.
            if is_from_gas.any():
                raise
            raise InvalidInputError(
                f"Transfers trains on rows from the gas, but all {len(rows)} have a solvent2."
            ) from error
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Predict ΔG, from the gas or from ``solvent2``.

        Parameters
        ----------
        X : DataFrame of shape (row_count, column_count)
            Rows as for `fit`.

        Returns
        -------
        ndarray of shape (row_count,)
            ΔG in kcal/mol, or NaN where the model abstains.
        """
        check_is_fitted(self)
        rows, source = self._split_input(X)
        predictions = self._predict_from_gas(rows)
        if (is_transfer := source != "").any():
            # solvent2 is a pure liquid: a cosolvent is a component of solvent alone.
            defaults = {name: CONDITIONS[name].default for name in MIXTURE_COLUMNS if name in rows}
            source_rows = rows[is_transfer].assign(solvent=source[is_transfer], **defaults)
            predictions[is_transfer] -= self._predict_from_gas(source_rows)
        return predictions

    def _predict_from_gas(self, rows: pd.DataFrame) -> np.ndarray:
        rows = rows.reset_index(drop=True)
        predictions = self.estimator_.predict(rows)
        if isinstance(predictions, pd.Series) and predictions.index.sort_values().equals(
            rows.index
        ):
            predictions = predictions.sort_index()
        return np.array(predictions, dtype=float).ravel()


def canonicalise_solvent2(rows: pd.DataFrame) -> np.ndarray:
    """Canonicalise the phase that each solute leaves.

    Parameters
    ----------
    rows : DataFrame
        Validated rows, with or without the column ``solvent2``.

    Returns
    -------
    ndarray of shape (row_count,)
        The canonical SMILES of ``solvent2``, or "" for the gas.
    """
    smiles = np.full(len(rows), "", object)
    if "solvent2" in rows:
        is_transfer = rows["solvent2"].notna().to_numpy()
        smiles[is_transfer] = solvdata.canonicalise_column(rows["solvent2"][is_transfer])
    return smiles


def orient_transfers(rows: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Give each transfer a fixed direction: out of water, or else out of the first SMILES.

    A transfer into a mixture is left as it is, since ``solvent2`` cannot be a mixture.

    Parameters
    ----------
    rows : DataFrame
        Validated rows.

    Returns
    -------
    rows : DataFrame
        The rows, with ``solvent`` and ``solvent2`` swapped where necessary.
    signs : ndarray of shape (row_count,)
        The factor on ΔG: −1 for a reversed row, 0 if both liquids are the same, and otherwise 1.
    """
    if "solvent2" not in rows:
        return rows, np.ones(len(rows))
    source = canonicalise_solvent2(rows)
    target = solvdata.canonicalise_pairs(rows)["solvent"].to_numpy(object)
    is_reversed = (source != "") & (source != WATER) & ((target == WATER) | (target < source))
    is_mixture = np.full(len(rows), pd.notna(rows.get(COSOLVENT.name)))
    is_reversed &= ~is_mixture
    oriented_rows = rows.assign(
        solvent=np.where(is_reversed, source, target),
        solvent2=np.where(is_reversed, target, source),
    )
    return oriented_rows, np.where(is_reversed, -1.0, 1.0) * ((source != target) | is_mixture)
