"""The output columns that follow from a predictor's free energies."""

import math
from functools import lru_cache

import numpy as np
import pandas as pd

import solvdata
from solvdata.constants import GAS_CONSTANT, KJ_PER_KCAL
from solvdata.errors import DataError

from .predictor import Predictor
from .row_warnings import build_warnings

# Per K, for a solvent without a density curve. Most are within 0.0004, or 0.07 kcal/mol in dh.
DEFAULT_EXPANSIVITY = 0.001
_DECIMALS = 3  # of energies and of log P
_HENRY_SIGNIFICANT_DIGITS = 4


def compute_properties(
    rows: pd.DataFrame, predictor: Predictor, unit_factor: float = 1.0
) -> pd.DataFrame:
    """Predict ΔG for valid rows, and derive the other output columns.

    Parameters
    ----------
    rows : DataFrame
        Canonical ``solute`` and ``solvent``, ``temperature`` in K, and optionally ``solvent2``.
    predictor : Predictor
        The model.
    unit_factor : float
        The number of output energy units in 1 kcal/mol.

    Returns
    -------
    DataFrame
        The columns of `predict` from ``smiles`` to ``warning``, with the index of `rows`.
    """
    gas_rows = rows.assign(solvent2=None)
    is_transfer = rows.get("solvent2", gas_rows["solvent2"]).notna().to_numpy()
    # One call encodes each solute once, for its solvation and for its transfer.
    model_rows = pd.concat([gas_rows, rows[is_transfer]], ignore_index=True)
    predictions = predictor.predict_rows(model_rows)
    solvation = predictions.iloc[: len(rows)].set_axis(rows.index)
    transfer = predictions.iloc[len(rows) :]

    temperature = rows["temperature"]
    thermal_energy = GAS_CONSTANT * temperature
    expansivity = list(
        map(_get_expansivity, rows["solvent"].tolist(), temperature.tolist(), strict=True)
    )
    dh = solvation["dg"] - temperature * solvation["dg_derivative"]
    dh -= thermal_energy * (1 - temperature * expansivity)
    properties = (unit_factor * solvation[["dg", "sigma"]].assign(dh=dh)).round(_DECIMALS)
    properties.insert(0, "smiles", rows["solute"])
    properties["henry"] = _compute_henry_constants(solvation["dg"], thermal_energy)
    if "solvent2" in rows:
        energies = transfer[["dg", "sigma"]].to_numpy() * (-1, 1)
        log_units = energies / thermal_energy.to_numpy()[is_transfer, None] / math.log(10)
        properties[["log_p", "log_p_sigma"]] = np.nan
        # Adding 0.0 converts -0.0 to 0.0.
        properties.loc[is_transfer, ["log_p", "log_p_sigma"]] = log_units.round(_DECIMALS) + 0.0

    in_training, has_measured_transfer = np.split(
        predictor.domain.is_measured(model_rows), [len(rows)]
    )
    in_training[is_transfer] |= has_measured_transfer
    warnings = build_warnings(rows, solvation["is_novel"].to_numpy(bool), predictor.domain)
    return properties.assign(
        in_training=pd.array(in_training, "boolean"),
        warning=pd.Series(warnings, rows.index, object),
    )


def _compute_henry_constants(dg: pd.Series, thermal_energy: pd.Series) -> np.ndarray:
    """Compute RT exp(ΔG/RT) in Pa m³/mol, from ΔG as it is rounded for output."""
    constants = thermal_energy * KJ_PER_KCAL * 1000 * np.exp(dg.round(_DECIMALS) / thermal_energy)
    return np.array(
        [f"{value:.{_HENRY_SIGNIFICANT_DIGITS}g}" for value in constants.tolist()], float
    )


@lru_cache(maxsize=4096)
def _get_expansivity(solvent: str, temperature: float) -> float:
    try:
        return solvdata.solvent_expansivity(solvent, temperature)
    except DataError:
        return DEFAULT_EXPANSIVITY
