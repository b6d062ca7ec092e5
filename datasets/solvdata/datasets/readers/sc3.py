"""SC³: three files of single measurements, and the bronze tier's consensus values."""

from pathlib import Path

import pandas as pd

from solvdata.datasets.flags import Flag, build_flags_column
from solvdata.schema import TEMPERATURE

SUBSETS = ("train", "eval", "ood", "bronze")  # in the order of the card's files

# Structures that are not the molecule that the source's column of solvent names gives for them.
MISDRAWN_SOLVENTS = {
    "2,2,2-trifluoroethanol": "OC(F)(F)F",
    "2,2,4-trimethylpentane": "CCC(C)(C)C(C)C",
    "2-methyl-1-pentanol": "CCC(C)CCO",
    "2-ethylhexyl acetate": "CCC(CC)COC(C)=O",
    "di(2-ethylhexyl) phthalate": "CCCC(CC)COC(=O)c1ccccc1C(=O)OCC(CC)CC",
    "isopropyl myristate": "CCCCCCCCCCCCCCC(=O)OC(C)C",
    "1-chlorotetradecane": "CCCCCCCCCCCCCCl",
    "octyl acetate": "CCCCCCCCCOC(C)=O",
    "2-(2-methoxypropoxy) propanol": "COC(C)COC(C)COC(C)CO",
    "gamma-valerolactone": "O=C1CCCOC1",
}
_COLUMN_NAMES = {
    "Solute_Canon": "solute",
    "Solvent_Canon": "solvent",
    "Temperature_K": "temperature",
    "LogS": "log_s",
    "LogS_consensus": "log_s",
    "Source": "source",
}


def read(*paths: Path) -> pd.DataFrame:
    """Concatenate the files `paths`, and name each row's file in ``subset``."""
    return pd.concat(
        pd.read_csv(path).rename(columns=_COLUMN_NAMES).assign(subset=subset)
        for subset, path in zip(SUBSETS, paths, strict=True)
    )


def build_structures(source: pd.DataFrame) -> pd.DataFrame:
    """Round the temperatures of `source`, and flag its misdrawn solvents."""
    is_misdrawn = source["solvent"].isin(MISDRAWN_SOLVENTS.values())
    return source[["solute", "solvent", "subset"]].assign(
        temperature=TEMPERATURE.validate_values(source["temperature"]),
        flags=build_flags_column({Flag.MISDRAWN_SOLVENT: is_misdrawn}),
    )
