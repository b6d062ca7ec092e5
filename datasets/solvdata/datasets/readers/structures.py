"""Structure handling that several readers share: solvent names, and imidic acids."""

from functools import cache
from pathlib import Path

import pandas as pd
from rdkit import Chem, rdBase

from solvdata.datasets.flags import Flag, build_flags_column

_SOLVENT_NAMES_PATH = Path(__file__).parent / "solvent-names.csv"

_IMIDIC_ACID = Chem.MolFromSmarts("[O,S;X2H1]-C=N")


@cache
def convert_imidic_acids(smiles: str) -> str:
    """Convert imidic acids back to the amides and ureas from which InChI decoding made them.

    Parameters
    ----------
    smiles : str
        A source's SMILES, which need not be valid.

    Returns
    -------
    str
        The amide's SMILES, or `smiles` unchanged if it has no imidic acid.
    """
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(smiles)
    if mol is None or not mol.HasSubstructMatch(_IMIDIC_ACID):
        return smiles
    while match := mol.GetSubstructMatch(_IMIDIC_ACID):
        oxygen, carbon, nitrogen = match
        mol.GetBondBetweenAtoms(oxygen, carbon).SetBondType(Chem.BondType.DOUBLE)
        mol.GetBondBetweenAtoms(carbon, nitrogen).SetBondType(Chem.BondType.SINGLE)
        Chem.SanitizeMol(mol)
    return str(Chem.MolToSmiles(mol))


def get_solvent_smiles(names: pd.Series) -> pd.Series:
    """Map `names`, a column of solvent names as the sources write them, to SMILES."""
    smiles_by_name = pd.read_csv(_SOLVENT_NAMES_PATH, index_col="name")["smiles"]
    return smiles_by_name[names.str.lower()].set_axis(names.index)


def resolve_named_solvents(source: pd.DataFrame) -> pd.DataFrame:
    """Convert the solvent names of `source` to SMILES, and its imidic acids to flagged amides."""
    solutes = source["solute"].map(convert_imidic_acids)
    flags = build_flags_column({Flag.IMIDIC_ACID: solutes != source["solute"]})
    return source.assign(solute=solutes, solvent=get_solvent_smiles(source["solvent"]), flags=flags)
