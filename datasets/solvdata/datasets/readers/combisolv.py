"""CombiSolv-Exp: one CSV file, whose ``ssid`` is ``solvent.solute`` in SMILES."""

from pathlib import Path

import pandas as pd

from solvdata.datasets.flags import Flag, SuspectPairs

SUSPECTS: SuspectPairs = {
    ("FC(F)=C(F)C(F)(F)F", "COCCO"): Flag.SOLVENT_OUTLIER,  # hexafluoropropene
    ("CCCCCCCCCCCCCC(=O)OCC", "O"): Flag.HOMOLOGUE_OUTLIER,  # ethyl myristate
    ("CCCCCCCCCCCCCCCC(=O)OCC", "O"): Flag.HOMOLOGUE_OUTLIER,  # ethyl palmitate
    ("CCCCCCCCC=CCCCCCCCC(=O)OCC", "O"): Flag.HOMOLOGUE_OUTLIER,  # ethyl oleate
    ("Cc1cccc(Nc2ccccc2C(=O)O)c1C", "O"): Flag.HOMOLOGUE_OUTLIER,  # mefenamic acid
    ("CC(C(=O)O)c1cccc(C(=O)c2ccccc2)c1", "O"): Flag.HOMOLOGUE_OUTLIER,  # ketoprofen
    ("CC(C(=O)O)c1ccc(-c2ccccc2)c(F)c1", "O"): Flag.HOMOLOGUE_OUTLIER,  # flurbiprofen
    ("O=[N+]([O-])c1ccc(CCl)cc1", "Brc1ccccc1"): Flag.SOLVENT_OUTLIER,  # 4-nitrobenzyl chloride
    ("O=C(O)c1ccc(O)cc1", "C1CCOC1"): Flag.SOLVENT_OUTLIER,  # 4-hydroxybenzoic acid
    # Probably thenoyltrifluoroacetone, α-endosulfan and an ester of hydrocortisone.
    ("CC(=O)CC(=O)C1=CC=C[SH]1(F)(F)F", None): Flag.MISREAD_NAME,
    ("CC(N)C(=O)C1OS(=O)OCC2C1C1(Cl)C(Cl)=C(Cl)C2(Cl)C1(Cl)Cl", None): Flag.MISREAD_NAME,
    (
        "CC12CCC(=O)C=C1CCC1C2C(O)CC2(C)C1CCC2(O)C(=O)C(O)C(CCCCC(N)=O)C(N)=O",
        None,
    ): Flag.MISREAD_NAME,
}


def read(path: Path) -> pd.DataFrame:
    """Read the file `path`, and split ``ssid`` into ``solvent`` and ``solute``."""
    table = pd.read_csv(path).rename(columns={"dgsolv": "dg"})
    table[["solvent", "solute"]] = table["ssid"].str.split(".", expand=True)
    return table
