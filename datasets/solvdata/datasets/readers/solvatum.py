"""Solv@TUM: an SDF record for each solute, with a field ``logK (NAME)`` for each solvent."""

from pathlib import Path

import pandas as pd
from rdkit import Chem

from solvdata.constants import KCAL_PER_LOG_UNIT
from solvdata.datasets.flags import Flag, SuspectPairs

from .structures import resolve_named_solvents

# Hemiacetals, a gem-chlorohydrin and a trioxide: too unstable to have been measured.
_UNSTABLE_SOLUTES = ("OC(OCC)C", "CC(C)OC(C)O", "C(CCl)C(O)Cl", "C(CCl)OOOCCCl")
_ETHYLHEXANOL = "CCCCC(CC)CO"
SUSPECTS: SuspectPairs = {
    **{(solute, None): Flag.UNSTABLE_STRUCTURE for solute in _UNSTABLE_SOLUTES},
    (_ETHYLHEXANOL, _ETHYLHEXANOL): Flag.VAPOUR_PRESSURE_OUTLIER,
}


def read(path: Path) -> pd.DataFrame:
    """Read the SDF file `path`, and convert log K to ``dg``. The solvents are names."""
    rows = [
        (record.GetProp("SMILES"), field[6:-1], -KCAL_PER_LOG_UNIT * float(record.GetProp(field)))
        for record in Chem.SDMolSupplier(str(path), sanitize=False)
        for field in record.GetPropNames()
        if field.startswith("logK (")
    ]
    return pd.DataFrame(rows, columns=["solute", "solvent", "dg"])


build_structures = resolve_named_solvents
