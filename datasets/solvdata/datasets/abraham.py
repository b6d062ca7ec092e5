"""Solvation free energies computed from Abraham's descriptors, as Brown compiled them."""

from contextlib import suppress

import pandas as pd
from rdkit import Chem, rdBase

from solvdata.constants import KCAL_PER_LOG_UNIT
from solvdata.errors import InvalidInputError
from solvdata.identity.lookup import canonical

from .loader import fetch_source_files
from .readers.structures import convert_imidic_acids

# The source's structures were decoded from InChI, which may put these hydrogens on the wrong atom.
_AMBIGUOUS_TAUTOMER = Chem.MolFromSmarts("[$([NX2]=a),$([OH,SH]c:[nX2]),$([NH]=C[NX3])]")


def _canonicalise_if_unambiguous(smiles: str) -> str | None:
    with suppress(InvalidInputError), rdBase.BlockLogs():
        canonical_smiles = canonical(convert_imidic_acids(smiles))
        if not Chem.MolFromSmiles(canonical_smiles).HasSubstructMatch(_AMBIGUOUS_TAUTOMER):
            return canonical_smiles
    return None


def _average_by_molecule(sheet: pd.DataFrame, column_names: list[str]) -> pd.DataFrame:
    smiles = sheet["smiles"].map(_canonicalise_if_unambiguous)
    return sheet.groupby(smiles)[column_names].mean().dropna()


def abraham() -> pd.DataFrame:
    """Compute ΔG from log K = sS + aA + bB + vV + lL + c.

    The coefficients were fitted to measurements that the tasks test, so these values must never
    train a model that is submitted to a leaderboard.

    Returns
    -------
    DataFrame of shape (solute_count, solvent_count)
        ΔG from the gas at 298 K, in kcal/mol, labelled by canonical SMILES. The solvents are those
        whose coefficients come from experiments.
    """
    sheets = pd.read_excel(fetch_source_files("brown")[0], sheet_name=["solutes", "system"])
    solutes = _average_by_molecule(sheets["solutes"], list("SABVL"))
    measured_systems = sheets["system"].query("source == 'experimental'")
    solvents = _average_by_molecule(measured_systems, list("sabvlc"))
    log_k = solutes.assign(C=1.0).to_numpy() @ solvents.to_numpy().T
    return pd.DataFrame(
        -KCAL_PER_LOG_UNIT * log_k,
        index=solutes.index.rename("solute"),
        columns=solvents.index.rename("solvent"),
    )
