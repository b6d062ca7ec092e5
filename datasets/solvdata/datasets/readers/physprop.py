"""PHYSPROP's octanol–water log P: one CSV file. Every temperature that it states is 25 °C."""

from pathlib import Path

import pandas as pd

from solvdata.constants import KCAL_PER_LOG_UNIT, OCTANOL
from solvdata.datasets.flags import Flag, build_flags_column

_MIN_NEUTRAL_LOG_P = -3  # Sugars are near it, and amino acids lie on both sides.


def read(path: Path) -> pd.DataFrame:
    """Read the file `path`, and convert log P to ``dg`` from water into octanol."""
    table = pd.read_csv(path).rename(columns={"smiles": "solute"})
    return table.assign(solvent=OCTANOL, solvent2="O", dg=-KCAL_PER_LOG_UNIT * table["logP"])


def build_structures(source: pd.DataFrame) -> pd.DataFrame:
    """Flag the implausibly low values of `source`, and set aside its metal salts."""
    flags = build_flags_column({Flag.POSSIBLY_IONISED: source["logP"] < _MIN_NEUTRAL_LOG_P})
    rows = source[["solute", "solvent", "solvent2"]].assign(reason="", flags=flags)
    is_salt = source["solute"].str.contains(r"\[(?:Li|Na|K|Mg|Ca|Ba)H?\]")
    rows.loc[is_salt, "reason"] = "a salt that is drawn with a bond to its metal"
    return rows
