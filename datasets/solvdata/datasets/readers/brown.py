"""Brown's workbook: the sheet ``logK`` names its molecules by keys of the sheet ``solutes``."""

from contextlib import closing
from pathlib import Path

import openpyxl
import pandas as pd

from solvdata.constants import KCAL_PER_LOG_UNIT
from solvdata.datasets.flags import Flag, build_flags_column

from .structures import convert_imidic_acids

# The minor tautomers from InChI decoding that `convert_imidic_acids` does not correct.
_MAJOR_TAUTOMERS = {
    "COc1cc(cc(c1OC)OC)Cc1c[nH]c(=N)[nH]c1=N": "COc1cc(cc(c1OC)OC)Cc1cnc(N)nc1N",
    "N=c1nc[nH][nH]1": "Nc1nc[nH]n1",
    "Cc1c[nH]c(=N)s1": "Cc1cnc(N)s1",
    "Fc1ccc(cc1)C(c1ccc(cc1)F)CCCN1CCC(CC1)n1c(O)nc2c1cccc2": (
        "Fc1ccc(cc1)C(c1ccc(cc1)F)CCCN1CCC(CC1)n1c(=O)[nH]c2c1cccc2"
    ),
}
_OZONE = {"O=[O]=O": "O=[O+][O-]"}


def read(path: Path) -> pd.DataFrame:
    """Read the workbook `path`, with the molecules as SMILES and log K converted to ``dg``."""
    # `pd.read_excel` creates an object for every cell, which takes twice as long.
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as workbook:
        sheets = [list(workbook[name].values) for name in ("logK", "solutes")]
    table, solutes = (pd.DataFrame(rows, columns=header) for header, *rows in sheets)
    smiles = solutes.set_index("chemid")["smiles"]
    return table.assign(
        solute=table["solute chemid"].map(smiles),
        solvent=table["solvent chemid"].map(smiles),
        dg=-KCAL_PER_LOG_UNIT * table["logKs[a,w]"],
    )


def build_structures(source: pd.DataFrame) -> pd.DataFrame:
    """Correct the tautomers of `source`, and set aside the rows that are not against air."""
    source_smiles = source[["solute", "solvent"]].replace(_OZONE)
    rows = source_smiles.map(convert_imidic_acids)
    flag_masks = {
        Flag.IMIDIC_ACID: (rows != source_smiles).any(axis=1),
        Flag.MINOR_TAUTOMER: source_smiles["solute"].isin(_MAJOR_TAUTOMERS),
        Flag.SOURCE_OUTLIER: source["outlier"].notna(),
        Flag.DESCRIPTORS_ONLY: source["reference"] == "solute descriptor",
    }
    rows = rows.replace(_MAJOR_TAUTOMERS).assign(reason="", flags=build_flags_column(flag_masks))
    is_air = source["phase 2"] == "air"
    has_air_row = is_air.groupby([source["solute chemid"], source["solvent chemid"]]).transform(
        "any"
    )
    rows.loc[source["solute"] == "O=N#N", "reason"] = "nitrous oxide, drawn with five bonds to N"
    rows.loc[~is_air & has_air_row, "reason"] = "against water, which repeats the rows in air"
    rows.loc[~has_air_row, "reason"] = "against water only, so it gives no value from the gas"
    return rows
