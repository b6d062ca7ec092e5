"""Partition ratios from three sources: FlexiSol, SAMPL6, and SAMPL7's values and structures."""

from pathlib import Path

import pandas as pd

from solvdata.constants import KCAL_PER_LOG_UNIT
from solvdata.datasets.flags import Flag, build_flags_column

from .structures import convert_imidic_acids, get_solvent_smiles

_FLEXISOL_NAMES_BY_FLAG = {
    Flag.LIPOPHILIC_DIPHOSPHATE: ["cdp"],
    Flag.VALUE_OF_PARENT_AMINE: ["nicotine-1-n-oxide"],
    Flag.STEREOISOMER_OUTLIER: ["5-trans-pgf2alpha", "prostaglandin-f2a"],
    Flag.HOMOLOGUE_OUTLIER: ["moxifloxacin"],
}


def read(flexisol: Path, sampl6: Path, sampl7: Path, sampl7_structures: Path) -> pd.DataFrame:
    """Concatenate the three sources, and convert log P to ``dg``. The solvents are names."""
    structures = pd.read_csv(sampl7_structures, index_col=0)
    tables = [
        pd.read_csv(flexisol).rename(columns={"SMILES": "solute", "Value (log units)": "log_p"}),
        pd.read_csv(sampl6).rename(columns={"Isomeric SMILES": "solute", "logP mean": "log_p"}),
        pd.read_csv(sampl7)
        .join(structures, on="Molecule ID")
        .rename(columns={"isomeric SMILES": "solute", "logP ": "log_p"}),
    ]
    table = pd.concat(tables, ignore_index=True)
    solvent_names = table["Solvents"].fillna("octanol,water")
    table[["solvent", "solvent2"]] = solvent_names.str.split(",", expand=True)
    return table.assign(dg=-KCAL_PER_LOG_UNIT * table["log_p"])


def build_structures(source: pd.DataFrame) -> pd.DataFrame:
    """Convert the solvent names of `source` to SMILES, and its hydrochlorides to free bases."""
    free_bases = source["solute"].str.removesuffix(".Cl")
    rows = source[["solvent", "solvent2"]].apply(get_solvent_smiles)
    rows["solute"] = free_bases.map(convert_imidic_acids)
    flag_masks = {
        Flag.IMIDIC_ACID: rows["solute"] != free_bases,
        Flag.HYDROCHLORIDE: free_bases != source["solute"],
        Flag.WRONG_SIGN: source["Solvents"] == "water,methanol",
    }
    for flag, names in _FLEXISOL_NAMES_BY_FLAG.items():
        flag_masks[flag] = source["FlexiSol Name"].isin(names)
    return rows.assign(flags=build_flags_column(flag_masks))
