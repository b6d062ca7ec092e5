"""Solubilities in binary solvents: one CSV file, which also has rows in pure solvents.

The source's solubility is the solute's mole fraction times the molarity of the solvent, whose
components' volumes are taken as additive.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from solvdata.constants import AVOGADRO
from solvdata.datasets.flags import Flag, build_flags_column
from solvdata.schema import INPUT_COLUMNS, TEMPERATURE
from solvdata.solvents.density import solvent_number_density
from solvdata.solvents.table import solvent_properties

from .sc3 import MISDRAWN_SOLVENTS

# The papers and solvents for which this file's pure-solvent values differ from SC³'s reading of
# the same paper by over 0.5 log units, most of them by a power of ten.
CONFLICTING_SERIES = (
    ("10.1007/s10953-012-9876-6", "CCO"),
    ("10.1007/s10953-012-9876-6", "O"),
    ("10.1016/j.molliq.2017.06.110", "CCCO"),
    ("10.1016/j.molliq.2017.06.110", "CCO"),
    ("10.1016/j.molliq.2017.08.030", "C1CCOC1"),
    ("10.1016/j.molliq.2017.08.030", "CC(C)O"),
    ("10.1016/j.molliq.2017.08.030", "CCOC(C)=O"),
    ("10.1016/j.molliq.2020.113004", "NC=O"),
    ("10.1021/acs.jced.8b00954", "CC(C)(C)N"),
    ("10.1021/acs.jced.9b01068", "C1CCCCC1"),
    ("10.1021/acs.jced.9b01068", "CCOC(C)=O"),
)
_COLUMN_NAMES = {
    "solute_smiles": "solute",
    "solvent_smiles": "solvent",
    "solvent2_smiles": "cosolvent",
    "molefrac2": "cosolvent_fraction",
    "temperature": "temperature",
    "logS_true": "log_s",
    "Source": "source",
    "mol_comp": "component_count",
}
_CUBIC_ANGSTROMS_PER_LITRE = 1e27


def read(path: Path) -> pd.DataFrame:
    """Read the file `path`, with the source's definition of solubility in ``log_s``."""
    return pd.read_csv(path, usecols=list(_COLUMN_NAMES)).rename(columns=_COLUMN_NAMES)


def _compute_molar_volumes(solvents: pd.Series, temperatures: pd.Series) -> pd.Series:
    """Compute molar volumes in L/mol. A solid below its curve's range takes that range's limit."""
    volumes = pd.Series(np.nan, solvents.index)
    min_temperatures = solvent_properties(solvents.unique())["lowest_temperature"].dropna()
    for smiles, min_temperature in min_temperatures.items():
        is_solvent = solvents == smiles
        kelvin = temperatures[is_solvent].clip(lower=min_temperature).to_numpy()
        volumes[is_solvent] = AVOGADRO / solvent_number_density(str(smiles), kelvin)
    return volumes / _CUBIC_ANGSTROMS_PER_LITRE


def compute_solvent_molarities(source: pd.DataFrame) -> pd.Series:
    """Compute the molarity of each row's solvent in mol/L; NaN if a density is unknown."""
    solvent_volumes, cosolvent_volumes = (
        _compute_molar_volumes(source[role], source["temperature"])
        for role in ("solvent", "cosolvent")
    )
    fractions = source["cosolvent_fraction"]
    return 1 / ((1 - fractions) * solvent_volumes + fractions * cosolvent_volumes)


def _find_conflicting_series(source: pd.DataFrame, role: str) -> pd.Series:
    is_listed = pd.MultiIndex.from_frame(source[["source", role]]).isin(CONFLICTING_SERIES)
    return pd.Series(is_listed, source.index)


def build_structures(source: pd.DataFrame) -> pd.DataFrame:
    """Give each mixture its molarity and its flags, and set aside the other rows of `source`."""
    molarities = compute_solvent_molarities(source[source["component_count"] == 2])
    molarities = molarities.reindex(source.index).round(3)
    masks_by_reason = {  # A row gets the first reason that applies.
        "a pure solvent, copied from another compilation": source["source"] == "BiggerSolDB",
        "a pure solvent, at the end of a series of mixtures": source["component_count"] == 1,
        "no value": source["log_s"].isna(),
        "no density of a component": molarities.isna(),
    }
    liquids = source[["solvent", "cosolvent"]]
    masks_by_flag = {
        Flag.MISDRAWN_SOLVENT: liquids.isin(list(MISDRAWN_SOLVENTS.values())).any(axis=1),
        Flag.CONFLICTING_TRANSCRIPTION: (
            _find_conflicting_series(source, "solvent")
            | _find_conflicting_series(source, "cosolvent")
        ),
    }
    cases = [(mask, reason) for reason, mask in masks_by_reason.items()]
    return source.filter(INPUT_COLUMNS).assign(
        temperature=TEMPERATURE.validate_values(source["temperature"]),
        limiting_molarity=molarities,
        reason=pd.Series("", source.index).case_when(cases),
        flags=build_flags_column(masks_by_flag),
    )
