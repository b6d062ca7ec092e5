"""MNSol: one table, which names its molecules and gives no SMILES."""

import json
import re
from collections import Counter
from pathlib import Path

import pandas as pd
from rdkit import Chem

from solvdata.datasets.catalog import get_dataset
from solvdata.datasets.flags import Flag, SuspectPairs, build_flags_column
from solvdata.datasets.sources import fetch_file
from solvdata.errors import InvalidInputError
from solvdata.io.tables import read_table

# Where the Open Free Energy name map has no structure, or a wrong one.
_SOLUTE_OVERRIDES = {
    "0210dic": "COC(F)(F)C(Cl)Cl",
    "0412clt": "ClCc1ccccc1",
    "0419brt": "BrCc1ccccc1",
    "0440pho": "COP(=O)(OC)OC1=C(Cl)C2CC=CC12",
    "0447pho": "CCOP(=S)(OCC)Oc1ccc([N+](=O)[O-])cc1",
    "0521dic": "ClCCCl",
    "0532tri": "Cc1ccc(C)c(C)c1",
    "test1012": "COC(=O)c1ccccc1CS(=O)(=O)NC(=O)Nc1nc(OC)cc(OC)n1",
    "test1054": "COC(=O)c1sccc1S(=O)(=O)NC(=O)Nc1nc(C)nc(OC)n1",
}
_SOLVENT_OVERRIDES = {
    "dibromoethane": "BrCCBr",
    "dichloroethane": "ClCCCl",
    "dimethylpyridine": "Cc1cccc(C)n1",
    "fluoroctane": "CCCCCCCCF",
    "isooctane": "CC(C)CC(C)(C)C",
    "isopropyltoluene": "Cc1ccc(C(C)C)cc1",
    "methoxyethanol": "COCCO",
    "trimethylbenzene": "Cc1ccc(C)c(C)c1",
}
_WATER_DIMER = "c000"
_UNDECANE = "0520und"  # its formula, like its geometry, is dodecane's
_ISOBUTANOL = "0507iso"
_ISOMER_MIXTURES = ("xylene", "decalin")
_HEXADECANE = "C" * 16

SUSPECTS: SuspectPairs = {
    ("O=C(O)Cc1ccccc1Nc1c(Cl)cccc1Cl", "O"): Flag.HOMOLOGUE_OUTLIER,  # diclofenac
    ("NN", "O"): Flag.HOMOLOGUE_OUTLIER,  # hydrazine
    ("Cc1ccncc1C", _HEXADECANE): Flag.HOMOLOGUE_OUTLIER,  # 3,4-dimethylpyridine
    ("Cc1cncc(C)c1", _HEXADECANE): Flag.HOMOLOGUE_OUTLIER,  # 3,5-dimethylpyridine
    ("CCc1ccncc1", _HEXADECANE): Flag.HOMOLOGUE_OUTLIER,  # 4-ethylpyridine
    # Endosulfan. Correcting its stereo marks would change its pair_id, and so the tasks' hashes.
    ("O=S1OCC2C(CO1)C1(Cl)C(Cl)=C(Cl)C2(Cl)C1(Cl)Cl", None): Flag.INVERTED_CAGE,
}


def read(path: Path) -> pd.DataFrame:
    """Read the user's file `path`, in the order of ``No.``. Its molecules are names."""
    table = read_table(
        path,
        text_columns=["FileHandle", "SoluteName", "Formula", "Solvent", "type"],
        numeric_columns=["No.", "Charge", "DeltaGsolv"],
    )
    new_names = {"SoluteName": "solute", "Solvent": "solvent", "DeltaGsolv": "dg"}
    return table.sort_values("No.").rename(columns=new_names)


def check_formula(handle: str, smiles: str, formula: str) -> None:
    """Check that a structure has the formula that MNSol states.

    Parameters
    ----------
    handle : str
        MNSol's identifier of the solute, for the message.
    smiles : str
        The structure.
    formula : str
        In MNSol's notation, such as ``H5C6CL1``.

    Raises
    ------
    InvalidInputError
        If the element counts differ.
    """
    expected_counts = {
        symbol: int(count) for symbol, count in re.findall(r"([A-Z]+)(\d+)", formula)
    }
    atoms = Chem.AddHs(Chem.MolFromSmiles(smiles)).GetAtoms()
    if Counter(atom.GetSymbol().upper() for atom in atoms) != expected_counts:
        raise InvalidInputError(
            f"MNSol's solute {handle} has the formula {formula}, but {smiles} doesn't."
        )


def build_structures(source: pd.DataFrame) -> pd.DataFrame:
    """Convert the names of `source` to SMILES, and set aside ions and transfers."""
    (name_map_file,) = get_dataset("mnsol").other_files
    smiles_by_name = json.loads(fetch_file(name_map_file).read_text(encoding="utf-8"))
    handle = source["FileHandle"]
    rows = pd.DataFrame(
        {
            "solute": handle.map(_SOLUTE_OVERRIDES).fillna(source["solute"].map(smiles_by_name)),
            "solvent": source["solvent"].map(smiles_by_name | _SOLVENT_OVERRIDES),
            "reason": "",
        }
    )
    rows.loc[handle == _WATER_DIMER, "reason"] = "the water dimer is two molecules"
    rows.loc[source["type"] != "abs", "reason"] = "a transfer between two solvents"
    rows.loc[source["Charge"] != 0, "reason"] = "an ion"
    rows["flags"] = build_flags_column(
        {
            Flag.DODECANE_GEOMETRY: handle == _UNDECANE,
            Flag.TERT_BUTANOL_GEOMETRY: handle == _ISOBUTANOL,
            Flag.ISOMER_MIXTURE: source["solvent"].isin(_ISOMER_MIXTURES),
        }
    )
    has_valid_formula = (rows["reason"] == "") & (handle != _UNDECANE)
    solutes = pd.concat([handle, rows["solute"], source["Formula"]], axis=1)[has_valid_formula]
    for solute_handle, smiles, formula in solutes.drop_duplicates().to_numpy():
        check_formula(solute_handle, smiles, formula)
    return rows
