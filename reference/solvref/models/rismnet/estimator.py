"""rism-net: a linear path and an ensemble of networks, summed over the solute's atom groups."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

import solvdata
from solvdata.constants import LEVEL_90, Z_90
from solvdata.errors import ConvergenceError, InvalidInputError, build_unknown_name_error
from solvdata.schema import CONDITIONS, PAIR_COLUMNS, drop_default_conditions
from solvref.backend import use_cpu_device
from solvref.chem.conformers import molecule
from solvref.featurisers import RismAtoms
from solvref.models.base import MIN_TRAINING_ROWS, ReferenceModel
from solvref.models.transfers import canonicalise_solvent2
from solvref.models.validation import validate_model_input
from solvref.rism.molecular.parameters import find_equivalent_atoms

from .groups import INPUT_BLOCKS, LINEAR_TERMS, AtomGroups, ClippingScaler
from .network import Ensemble, train_ensemble
from .temperature_series import TemperatureSeries, compute_temperature_coordinate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The solutes are split into folds. Sub-ensemble i is not trained on fold i, which calibrates sigma.
_SUBENSEMBLE_COUNT, _FOLD_COUNT = 2, 10


class RismNet(ReferenceModel):
    """Networks on each atom's 1D-RISM results. It abstains where RISM has no solution.

    It accepts a temperature only if its training rows had several. It trains on a transfer only if
    both pairs are in the stored tables, since solving thousands of drugs would take hours.

    Parameters
    ----------
    members : int
        The number of networks, at least 4.
    width : int
        The number of units in each of the two hidden layers.
    epochs : int
        The number of passes over the training rows.
    inputs : collection of str
        The networks' optional features: any of ``"integrals"``, ``"components"``, ``"molecule"``
        and ``"solvent"``.
    linear_terms : sequence of str
        The terms of the linear path.
    random_state : int or None
        The seed of the calibration folds, the initial weights and the training.
    """

    description = (
        "Small networks on each atom's 1D-RISM results, summed over the solute. It trains on a "
        "transfer only if the stored RISM tables have both its pairs."
    )
    designed_on = (
        "Its design was chosen on the training rows of fold 0 of combisolv/unseen-solute and of "
        "brouwer/unseen-solute, which other folds and tasks test, and with the scores of an "
        "earlier trial known."
    )
    uses = ("solvent2", "temperature")

    def __init__(
        self,
        members: int = 12,
        width: int = 64,
        epochs: int = 40,
        inputs: Collection[str] = INPUT_BLOCKS,
        linear_terms: Sequence[str] = LINEAR_TERMS,
        random_state: int | None = None,
    ) -> None:
        self.members = members
        self.width = width
        self.epochs = epochs
        self.inputs = inputs
        self.linear_terms = linear_terms
        self.random_state = random_state

    def preload(self, X: pd.DataFrame) -> None:
        """Load or solve the rows from the gas once, before the folds' processes are forked.

        Parameters
        ----------
        X : DataFrame
            All rows of the task, without labels.
        """
        rows = self._validate_input(X)
        RismAtoms().preload(rows[canonicalise_solvent2(rows) == ""])

    def _build_groups(self, rows: pd.DataFrame) -> AtomGroups:
        return AtomGroups.from_rows(
            solvdata.canonicalise_pairs(rows), self.inputs, self.linear_terms
        )

    def _fit(self, X: pd.DataFrame, y: ArrayLike) -> None:
        for name, minimum in {"members": 4, "width": 1, "epochs": 1}.items():
            check_scalar(getattr(self, name), name, (int, np.integer), min_val=minimum)
        labels = check_array(y, ensure_2d=False, input_name="y").ravel().astype(float)
        rows = solvdata.canonicalise_pairs(X)
        is_trainable = _find_trainable_rows(rows)
        if is_trainable.sum() < MIN_TRAINING_ROWS:
            raise InvalidInputError(
                f"Only {is_trainable.sum()} of the {len(X)} training rows have a RISM solution, "
                f"or for a transfer two stored ones; the model needs {MIN_TRAINING_ROWS}."
            )
        rows, labels = rows[is_trainable], labels[is_trainable]
        self.conditions_ = ["solvent2"]
        if "temperature" in drop_default_conditions(rows):
            self.conditions_.append("temperature")

        groups, tau = self._build_groups(rows), compute_temperature_coordinate(rows)
        series_keys = [rows["solute"], rows["solvent"], canonicalise_solvent2(rows)]
        series_indices = pd.MultiIndex.from_arrays(series_keys).factorize()[0]
        series = TemperatureSeries(series_indices, tau)
        terms = np.column_stack([groups.counts @ groups.linear_terms, groups.is_from_gas])
        self.linear_coef_ = series.fit_linear_path(terms, labels)
        residuals = labels - _evaluate_at_temperature(terms @ self.linear_coef_, tau)

        rng = check_random_state(self.random_state)
        series_folds = _assign_folds(rows["solute"], series.first_rows, rng)
        held_out_folds = np.arange(self.members) % _SUBENSEMBLE_COUNT  # of each member
        self.scaler_ = ClippingScaler(groups.features)
        with use_cpu_device():
            feature_count, seed = groups.features.shape[1], int(rng.randint(2**31 - 1))
            self.ensemble_ = Ensemble(feature_count, int(self.width), int(self.members), seed)
            train_ensemble(
                self.ensemble_,
                self.scaler_.transform(groups.features),
                groups.counts[series.first_rows],
                series.compute_targets(residuals, groups.is_from_gas),
                series_folds[:, None] != held_out_folds,
                int(self.epochs),
                rng,
            )

        row_folds = series_folds[series_indices]
        is_calibration = row_folds < _SUBENSEMBLE_COUNT
        is_held_out = row_folds[is_calibration, None] == held_out_folds
        predictions = np.where(is_held_out, self._predict_members(rows[is_calibration]), np.nan)
        self._calibrate_sigma(predictions, labels[is_calibration])

    def _calibrate_sigma(self, member_predictions: np.ndarray, labels: np.ndarray) -> None:
        """Scale the members' standard deviation plus a floor, so ±1.645 sigma covers 90%."""
        deviations = np.nanstd(member_predictions, axis=1, ddof=1)
        self.sigma_floor_ = max(float(np.median(deviations)) / 4, 1e-3)
        errors = np.abs(np.nanmean(member_predictions, axis=1) - labels)
        scaled_errors = errors / (deviations + self.sigma_floor_)
        self.sigma_scale_ = float(np.quantile(scaled_errors, LEVEL_90)) / Z_90

    def _predict_contributions(self, groups: AtomGroups) -> tuple[np.ndarray, np.ndarray]:
        """Return the contributions (groups, members, 2) and the gas constant (members, 2)."""
        network_part = self.ensemble_.predict_contributions(self.scaler_.transform(groups.features))
        linear_part = groups.linear_terms @ self.linear_coef_[:-1]
        constant = self.ensemble_.gas_offset.numpy()[:, 0] + self.linear_coef_[-1]
        return network_part + linear_part[:, None], constant

    def _predict_members(self, rows: pd.DataFrame) -> np.ndarray:
        """Return each member's ΔG, of shape (row_count, member_count)."""
        groups = self._build_groups(rows)
        contributions, constant = self._predict_contributions(groups)
        sums = groups.counts @ contributions.reshape(len(contributions), constant.size)
        sums += np.outer(groups.is_from_gas, constant)
        tau = compute_temperature_coordinate(rows)
        predictions = _evaluate_at_temperature(sums.reshape(len(rows), -1, 2), tau[:, None])
        return np.where(groups.is_solved[:, None], predictions, np.nan)

    def _validate_query(self, X: pd.DataFrame) -> pd.DataFrame:
        check_is_fitted(self)
        return validate_model_input(X, self, self.conditions_)

    def predict(  # type: ignore[override]
        self, X: pd.DataFrame, return_std: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """Predict ΔG, and optionally its uncertainty.

        Parameters
        ----------
        X : DataFrame of shape (row_count, column_count)
            Rows as for `fit`.
        return_std : bool
            Also return sigma, as calibrated for an unseen solute.

        Returns
        -------
        dg : ndarray of shape (row_count,)
            ΔG in kcal/mol, or NaN where RISM has no solution.
        sigma : ndarray of shape (row_count,)
            In kcal/mol. Only returned if `return_std` is True.
        """
        rows = self._validate_query(X)
        predictions = self._predict_members(rows) if len(rows) else np.empty((0, self.members))
        if not return_std:
            return predictions.mean(axis=1)
        # The variance is taken within each sub-ensemble, as in the calibration.
        variances = [
            predictions[:, index::_SUBENSEMBLE_COUNT].var(axis=1, ddof=1)
            for index in range(_SUBENSEMBLE_COUNT)
        ]
        sigma = self.sigma_scale_ * (np.sqrt(np.mean(variances, axis=0)) + self.sigma_floor_)
        return predictions.mean(axis=1), sigma

    def shares(self, solute: str, solvent: str, **conditions: Any) -> pd.Series:
        """Compute each heavy atom's contribution to ΔG, including that of its hydrogens.

        Parameters
        ----------
        solute : str
            A SMILES.
        solvent : str
            A name or a SMILES.
        **conditions
            ``temperature`` in K, and ``solvent2`` as a name or a SMILES.

        Returns
        -------
        Series of shape (heavy_atom_count,)
            The contributions in kcal/mol, by the atom's index in the canonical molecule.
            ``attrs["constant"]`` is the remainder of ΔG.

        Raises
        ------
        ConvergenceError
            If RISM has no solution for the solute.
        """
        for name in conditions:
            if name not in CONDITIONS:
                raise build_unknown_name_error("condition", name, CONDITIONS)
        cells = {"solute": solute, "solvent": solvdata.find_solvent(solvent), **conditions}
        if cells.get("solvent2"):
            cells["solvent2"] = solvdata.find_solvent(cells["solvent2"])
        row = self._validate_query(pd.DataFrame([cells]))
        groups, [tau] = self._build_groups(row), compute_temperature_coordinate(row)
        if not groups.is_solved[0]:
            raise ConvergenceError(f"RISM has no solution for {solute}. `solvref rism` says why.")
        contributions, constant = (
            _evaluate_at_temperature(coefficients, tau).mean(axis=-1)
            for coefficients in self._predict_contributions(groups)
        )
        signs = np.sign(groups.counts.toarray()[0])
        by_distinct_atom = pd.Series(signs * contributions).groupby(groups.atom_indices).sum()
        representatives = pd.Series(find_equivalent_atoms(molecule(solute)))
        by_atom = representatives.map(by_distinct_atom).dropna().rename("share")
        by_atom.attrs = {"constant": float(constant * groups.is_from_gas[0])}
        return by_atom

    def draw(self, solute: str, solvent: str, **conditions: Any) -> Figure:
        """Draw the solute, with each heavy atom coloured by its contribution to ΔG.

        Parameters
        ----------
        solute, solvent, **conditions
            See `shares`.

        Returns
        -------
        Figure
            The drawing, with a colour bar in kcal/mol.
        """
        from .drawing import draw_contributions

        contributions = self.shares(solute, solvent, **conditions)
        return draw_contributions(molecule(solute), contributions, solvent, conditions)


def _evaluate_at_temperature(coefficients: np.ndarray, tau: np.ndarray) -> np.ndarray:
    """Combine ΔG at 298 K and its slope in `tau`, which are the last axis of `coefficients`."""
    return coefficients[..., 0] + tau * coefficients[..., 1]


def _assign_folds(
    solutes: pd.Series, first_rows: np.ndarray, rng: np.random.RandomState
) -> np.ndarray:
    """Assign each series to a random fold by its solute, or singly if there are too few solutes."""
    group_ids = pd.factorize(solutes.map(solvdata.feature_smiles))[0][first_rows]
    if group_ids.max() < _FOLD_COUNT:
        group_ids = np.arange(len(first_rows))
    return rng.permutation(group_ids.max() + 1)[group_ids] % _FOLD_COUNT


def _find_trainable_rows(rows: pd.DataFrame) -> np.ndarray:
    """Return the mask of solved rows from the gas, and of transfers with both pairs stored."""
    source, pairs = canonicalise_solvent2(rows), rows[list(PAIR_COLUMNS)].reset_index(drop=True)
    gas_pairs, target_pairs = pairs[source == ""], pairs[source != ""]
    is_trainable = np.zeros(len(rows), bool)
    is_trainable[gas_pairs.index[RismAtoms().atoms(gas_pairs).index]] = True
    if len(target_pairs):
        source_pairs = target_pairs.assign(solvent=source[target_pairs.index])
        has_target, has_source = (
            solvdata.rism(table, "hncb")["status"] == "ok" for table in (target_pairs, source_pairs)
        )
        is_trainable[target_pairs.index] = has_target & has_source
    return is_trainable
