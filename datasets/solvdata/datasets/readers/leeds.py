"""The Leeds solubilities: one file for each of three solvents, with temperatures in °C."""

from pathlib import Path

import numpy as np
import pandas as pd

from solvdata.constants import ZERO_CELSIUS
from solvdata.datasets.flags import Flag, build_flags_column
from solvdata.schema import TEMPERATURE

from .structures import convert_imidic_acids

# By solvent, in the order of the card's files: the molarity in mol/L by which the compilers
# multiplied a mole fraction. It is the ratio of their solubility to SC³'s mole fraction.
_SOURCE_MOLARITIES = {"CC(C)=O": 13.5111876, "c1ccccc1": 11.2149533, "CCO": 17.1214750}
_MAX_PUBLISHED_DIGITS = 5  # significant digits of a mole fraction in a paper
_RELATIVE_TOLERANCE = 2e-8  # The files and the molarities have nine digits.


def read(*paths: Path) -> pd.DataFrame:
    """Concatenate the files `paths`, and add each one's ``solvent``."""
    new_names = {"SMILES": "solute", "LogS": "log_s", "Source": "source"}
    return pd.concat(
        pd.read_csv(path).rename(columns=new_names).assign(solvent=solvent)
        for solvent, path in zip(_SOURCE_MOLARITIES, paths, strict=True)
    )


def _is_published_number(values: pd.Series) -> pd.Series:
    """Test which of the positive `values` have at most `_MAX_PUBLISHED_DIGITS` digits."""
    mantissas = values / 10 ** (np.floor(np.log10(values)) + 1 - _MAX_PUBLISHED_DIGITS)
    return (mantissas.round() / mantissas - 1).abs() < _RELATIVE_TOLERANCE


def build_structures(source: pd.DataFrame) -> pd.DataFrame:
    """Convert °C to K, and give the rows that were mole fractions a ``limiting_molarity``."""
    source_solutes = source["solute"].str.strip()
    solutes = source_solutes.map(convert_imidic_acids)
    molarities = source["solvent"].map(_SOURCE_MOLARITIES)
    was_mole_fraction = _is_published_number(10 ** source["log_s"] / molarities)
    masks_by_flag = {
        Flag.IMIDIC_ACID: solutes != source_solutes,
        Flag.ASSUMED_TEMPERATURE: source["T"].isna(),
    }
    return source[["solvent"]].assign(
        solute=solutes,
        temperature=TEMPERATURE.validate_values(source["T"] + ZERO_CELSIUS),
        limiting_molarity=molarities.round(3).where(was_mole_fraction),
        flags=build_flags_column(masks_by_flag),
    )
