"""Brouwer's activity coefficients γ at infinite dilution: one CSV file, with ln γ and °C.

ΔG = RT ln γ + RT ln(PV/RT), with the solute's vapour pressure P and the solvent's molar volume V.
`read` returns the first term. Curation stores the second, which does not depend on γ.
"""

from pathlib import Path

import pandas as pd

from solvdata.constants import GAS_CONSTANT, ZERO_CELSIUS
from solvdata.datasets.flags import Flag, build_flags_column
from solvdata.schema import TEMPERATURE

_NEIGHBOUR_WINDOW = 30  # K
_OUTLIER_THRESHOLD = 0.75  # kcal/mol; about three times the noise


def read(path: Path) -> pd.DataFrame:
    """Read the file `path`, with ``temperature`` in K and RT ln γ as ``dg``."""
    new_names = {"Solute_SMILES": "solute", "Solvent_SMILES": "solvent"}
    table = pd.read_csv(path).rename(columns=new_names)
    temperature = (table["T"] + ZERO_CELSIUS).round(TEMPERATURE.decimals)
    return table.assign(temperature=temperature, dg=GAS_CONSTANT * temperature * table["log-gamma"])


def _find_temperature_outliers(source: pd.DataFrame) -> pd.Series:
    """Find the rows that have two or more neighbours in temperature, and differ from them all."""
    rows = source[["solute", "solvent", "T", "dg"]].reset_index(names="row")
    row_pairs = rows.merge(rows, on=["solute", "solvent"], suffixes=("", "2"))
    is_near = (row_pairs["T"] - row_pairs["T2"]).abs() <= _NEIGHBOUR_WINDOW
    neighbours = row_pairs[is_near & (row_pairs["row"] != row_pairs["row2"])]
    differences = (neighbours["dg"] - neighbours["dg2"]).abs().groupby(neighbours["row"])
    is_outlier = (differences.size() >= 2) & (differences.min() > _OUTLIER_THRESHOLD)
    return is_outlier.reindex(source.index, fill_value=False)


def _find_decimal_logarithms(source: pd.DataFrame) -> pd.Series:
    """Find the water–alcohol rows at 16 °C, which fit their series once multiplied by ln 10."""
    pairs = source[["solute", "solvent"]]
    is_aqueous_alcohol = pairs.apply(lambda column: column.str.fullmatch("C*O|OC*")).all(axis=1)
    return (source["T"] == 16) & is_aqueous_alcohol


def build_structures(source: pd.DataFrame) -> pd.DataFrame:
    """Add the ``term`` RT ln(PV/RT), flags and reasons to the rows of `source`."""
    from solvdata.datasets.activity_coefficients import (
        MAX_IDEAL_PRESSURE,
        compute_ideal_free_energy,
        compute_molar_volume,
        compute_vapour_pressure,
        estimate_molar_volumes,
    )

    rows = source[["solute", "solvent", "temperature"]].assign(reason="")
    temperature = rows["temperature"]
    pressure = rows["solute"].combine(temperature, compute_vapour_pressure).astype(float)
    measured_volume = rows["solvent"].combine(temperature, compute_molar_volume).astype(float)
    volume = measured_volume.fillna(estimate_molar_volumes(rows.assign(volume=measured_volume)))
    rows["term"] = compute_ideal_free_energy(pressure, volume, temperature).round(4)
    rows["flags"] = build_flags_column(
        {
            Flag.ESTIMATED_VOLUME: measured_volume.isna(),
            Flag.TEMPERATURE_OUTLIER: _find_temperature_outliers(source),
            Flag.WRONG_LOG_BASE: _find_decimal_logarithms(source),
        }
    )
    is_nonideal = pressure > MAX_IDEAL_PRESSURE
    rows.loc[is_nonideal, "reason"] = "the vapour is above 2 bar, and no ideal gas"
    rows.loc[pressure.isna(), "reason"] = "no measured vapour pressure at this temperature"
    # In a pure liquid γ is 1 by definition, so the stored term would disclose the label.
    rows.loc[rows["solute"] == rows["solvent"], "reason"] = "the solute is the solvent"
    return rows
