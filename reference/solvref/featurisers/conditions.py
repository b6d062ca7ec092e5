"""Refuse the conditions of a row, such as its temperature, or convert them to features."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

import solvdata
from solvdata import schema
from solvdata.errors import InvalidInputError
from solvdata.io.columns import get_condition_name, standardise_rows

MIXING_FEATURE = "mixing"


def standardise_inputs(
    X: pd.DataFrame, estimator: object, allowed: Collection[str] = ()
) -> pd.DataFrame:
    """Convert a user's table to standard rows, and refuse conditions that would be ignored.

    Parameters
    ----------
    X : DataFrame
        ``solute``, ``solvent`` and any conditions, as the user wrote them.
    estimator : object
        The featuriser or model that receives `X`. It is named in error messages.
    allowed : collection of str
        The conditions that may differ from their defaults.

    Returns
    -------
    DataFrame
        The result of `solvdata.io.columns.standardise_rows`.

    Raises
    ------
    InvalidInputError
        If `X` is invalid, or a condition that is not `allowed` differs from its default.
    """
    estimator_name = type(estimator).__name__
    if not isinstance(X, pd.DataFrame):
        raise InvalidInputError(
            f"{estimator_name} needs a pandas DataFrame with the columns solute and solvent; "
            f"got {type(X).__name__}."
        )
    rows = standardise_rows(X)
    for condition in schema.get_conditions(rows):
        if (name := condition.name) in allowed:
            continue
        # `standardise_rows` has dropped each column in which every row has the default.
        index = condition.is_default(rows[name]).argmin()
        value = rows[name].iloc[index]
        if isinstance(condition, schema.NumericCondition):
            value = f"{value:g} {condition.unit}".strip()
        names = schema.MIXTURE_COLUMNS if name in schema.MIXTURE_COLUMNS else [name]
        column_names = [str(column) for column in X if get_condition_name(column) in names]
        if isinstance(estimator, TransformerMixin) or name in getattr(estimator, "uses", ()):
            remedy = "Train it on such rows"
        elif condition is schema.SOLVENT2:
            remedy = "Wrap it in Transfers"
        else:
            remedy = f"Use a model that supports {name}"
        raise InvalidInputError(
            f"Row {rows.index[index]} has {name}={value}, but {estimator_name} "
            f"supports only {condition.default_description}. {remedy}, leave such rows out, or "
            f"drop the column {' and '.join(column_names)} if it is to be ignored."
        )
    return rows


def refuse_conditions(X: pd.DataFrame, estimator: object, allowed: Collection[str] = ()) -> None:
    """Raise `InvalidInputError` if `estimator` would ignore a condition of a row.

    Parameters
    ----------
    X : DataFrame
        ``solute``, ``solvent`` and any conditions.
    estimator : object
        The featuriser or model that receives `X`. It is named in the error message.
    allowed : collection of str
        The conditions that may differ from their defaults.
    """
    standardise_inputs(X, estimator, allowed)


def canonicalise_mixtures(rows: pd.DataFrame) -> pd.DataFrame:
    """Give each pure or mixed solvent its one spelling, with the major component as ``solvent``.

    Parameters
    ----------
    rows : DataFrame
        Validated rows, with or without ``cosolvent`` and ``cosolvent_fraction``.

    Returns
    -------
    DataFrame
        A copy that has both columns, and canonical SMILES for all but ``solvent2``.
    """
    rows = solvdata.canonicalise_pairs(rows)
    if schema.COSOLVENT.name not in rows:
        return rows.assign(cosolvent=None, cosolvent_fraction=0.0)
    cosolvents = rows[schema.COSOLVENT.name].to_numpy(object, copy=True)
    is_mixture = pd.notna(cosolvents)
    cosolvents[is_mixture] = solvdata.canonicalise_column(rows[schema.COSOLVENT.name][is_mixture])
    return schema.standardise_mixtures(rows.assign(cosolvent=cosolvents))


class WithConditions(TransformerMixin, BaseEstimator):
    """Append features for each condition that the training rows have.

    A numeric condition, such as ``temperature``, is one column. A molecule, such as ``solvent2``,
    gives an indicator column, and the features of the solute in that liquid, except those that
    depend on the solute alone. All of these are 0 in a row without that molecule. A condition that
    no training row had is refused.

    A mixed solvent has the mean of the features in its components, weighted by mole fraction. The
    column ``mixing`` is the product of the two fractions. So the features do not depend on the
    order of the components, and tend to a pure solvent's as a fraction tends to 0.

    Parameters
    ----------
    featuriser : transformer
        Transforms a table of ``solute`` and ``solvent``.

    Attributes
    ----------
    featuriser_ : transformer
        A fitted clone of `featuriser`.
    conditions_ : list of str
        The conditions of the training rows.
    feature_masks_ : dict of str to ndarray of shape (feature_count,)
        For each of those that is a separate phase, which features depend on it.
    """

    def __init__(self, featuriser: Any) -> None:
        self.featuriser = featuriser

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        """Fit the featuriser, and record the conditions.

        Parameters
        ----------
        X : DataFrame
            ``solute``, ``solvent`` and any conditions.
        y : array-like of shape (row_count,), optional
            Passed to the featuriser.

        Returns
        -------
        self
        """
        rows = standardise_inputs(X, self, schema.CONDITIONS)
        self.conditions_ = [condition.name for condition in schema.get_conditions(rows)]
        self.featuriser_ = clone(self.featuriser).fit(rows.drop(columns=self.conditions_), y)
        self.feature_masks_ = {}
        for name in self._list_appended_conditions():
            if isinstance(schema.CONDITIONS[name], schema.MoleculeCondition):
                rows_with_molecule = rows[rows[name].notna()]
                in_solvent = self._transform_pairs(rows_with_molecule)
                in_molecule = self._transform_pairs(rows_with_molecule, name)
                is_equal = np.isclose(in_solvent, in_molecule, rtol=0, atol=0, equal_nan=True)
                self.feature_masks_[name] = ~is_equal.all(axis=0)
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        """Compute the featuriser's features, followed by those of the conditions.

        Parameters
        ----------
        X : DataFrame
            ``solute``, ``solvent`` and any of `conditions_`.

        Returns
        -------
        ndarray of shape (row_count, feature_count)
        """
        check_is_fitted(self)
        rows = standardise_inputs(X, self, self.conditions_)
        if schema.COSOLVENT.name in rows:
            rows = canonicalise_mixtures(rows)
        blocks = [self._transform_pairs(rows)]
        dtype = np.promote_types(blocks[0].dtype, np.float32)
        for name in self._list_appended_conditions():
            if (mask := self.feature_masks_.get(name)) is None:
                block = np.full(len(rows), rows.get(name, schema.CONDITIONS[name].default), dtype)
            else:
                block = np.zeros((len(rows), 1 + mask.sum()), dtype)
                if name in rows:
                    has_molecule = rows[name].notna().to_numpy()
                    block[has_molecule, 0] = 1
                    block[has_molecule, 1:] = self._transform_pairs(rows[has_molecule], name)[
                        :, mask
                    ]
            blocks.append(block)
        if schema.COSOLVENT.name not in self.conditions_:
            return np.column_stack(blocks)
        fractions = np.full(len(rows), rows.get(schema.COSOLVENT_FRACTION.name, 0), dtype)
        features = np.column_stack([*blocks, fractions * (1 - fractions)])
        self._mix_features(features[:, : blocks[0].shape[1]], rows, fractions)
        return features

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return the names of the columns of `transform`. `input_features` is ignored."""
        pair_names = self.featuriser_.get_feature_names_out()
        names = list(pair_names)
        for name in self._list_appended_conditions():
            names.append(name)
            if name in self.feature_masks_:
                names += [f"{name}__{feature}" for feature in pair_names[self.feature_masks_[name]]]
        if schema.COSOLVENT.name in self.conditions_:
            names.append(MIXING_FEATURE)
        return np.array(names, object)

    def _list_appended_conditions(self) -> list[str]:
        return [name for name in self.conditions_ if name not in schema.MIXTURE_COLUMNS]

    def _mix_features(
        self, features: np.ndarray, rows: pd.DataFrame, fractions: np.ndarray
    ) -> None:
        """Interpolate `features` in place, from those in the solvent to those in the cosolvent."""
        if not (is_mixture := fractions > 0).any():
            return
        # In this form, a feature of the solute alone stays exactly as it is.
        changes = self._transform_pairs(rows[is_mixture], schema.COSOLVENT.name)
        changes = changes - features[is_mixture]
        changes *= fractions[is_mixture, None]
        features[is_mixture] += changes

    def _transform_pairs(self, rows: pd.DataFrame, liquid_column: str = "solvent") -> np.ndarray:
        pairs = rows.assign(solvent=rows[liquid_column]).drop(
            columns=self.conditions_, errors="ignore"
        )
        return np.asarray(self.featuriser_.transform(pairs))
