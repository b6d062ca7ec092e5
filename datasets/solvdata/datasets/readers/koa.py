"""Octanol–air ratios: a table of values, joined to one of chemicals and one of methods."""

from pathlib import Path

import pandas as pd

from solvdata.constants import KCAL_PER_LOG_UNIT, OCTANOL, ROOM_TEMPERATURE, ZERO_CELSIUS
from solvdata.schema import TEMPERATURE


def read(*paths: Path) -> pd.DataFrame:
    """Join the three tables at `paths`, and convert °C to K and log K to ``dg``."""
    values, chemicals, methods = (
        pd.read_csv(path, encoding="latin-1", index_col="id") for path in paths
    )
    table = values.join(chemicals, on="chemID").join(methods, on="methID")
    temperature = (table["Temp"] + ZERO_CELSIUS).round(TEMPERATURE.decimals)
    return table.assign(
        solute=table["SMILES"].fillna(table["SMILES_CAN"]),
        solvent=OCTANOL,
        temperature=temperature,
        dg=-KCAL_PER_LOG_UNIT * temperature / ROOM_TEMPERATURE * table["log_KOA"],
    )


def build_structures(source: pd.DataFrame) -> pd.DataFrame:
    """Set aside the rows of `source` that are not direct measurements in dry octanol."""
    masks_by_reason = {  # A row gets the first reason that applies.
        "an estimate": source["Type"] != "EXP",
        "inferred from retention times": ~source["Method_Type"].isin(["Static", "Dynamic"]),
        "derived from another quantity": source["Value_Type"] != "direct",
        "the compilers note a doubt or a duplicate": source["Reliability"].notna(),
        "in wet octanol": source["wet_dry_Octanol"] != "dry octanol",
        "a mixture, or an unknown isomer": source["Ambiguity"].isin(["Mixture", "Ambiguous"]),
    }
    cases = [(mask, reason) for reason, mask in masks_by_reason.items()]
    reasons = pd.Series("", source.index).case_when(cases)
    return source[["solute", "solvent", "temperature"]].assign(reason=reasons)
