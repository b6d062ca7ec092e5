"""Building the table of synonyms, and of the names of molecules that have no row of properties."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import solvdata
from solvdata.solvents.spelling import build_name_key

from .compounds import compute_inchikey, load_identifiers
from .synonyms import generate_class_names


def build_extra_names(solvents: pd.DataFrame) -> pd.DataFrame:
    """Collect the synonyms, isotopologues, stereoisomers and further solvents that have a name.

    Parameters
    ----------
    solvents : DataFrame
        The solvent table, with the columns ``smiles`` and ``names``.

    Returns
    -------
    DataFrame
        ``smiles``, ``names`` (separated by "; "), and ``parent`` where no rule derives the row
        that supplies the molecule's properties.
    """
    forms, synonyms = _read_names("forms.csv"), _read_names("synonyms.csv")
    names: dict[str, list[str]] = defaultdict(list)
    for table in (forms, synonyms):
        for smiles, joined_names in table["names"].items():
            names[smiles] += joined_names.split("; ") if joined_names else []

    for cas, row in _find_catalogued_forms(list(solvents["smiles"])).iterrows():
        smiles = solvdata.canonical(row["smiles"])
        names[smiles].append(str(cas))
        # The catalogue's names of isotopologues are inconsistent; solvdata derives them by rule.
        if "@" in row["smiles"] and row["common"] != cas and ", " not in row["common"]:
            names[smiles].append(row["common"])

    named_smiles = {*solvents["smiles"], *synonyms.index}
    listed_names = "; ".join([*solvents["names"], *synonyms["names"]]).split("; ")
    listed_keys = set(map(build_name_key, listed_names))
    for rdkit_smiles, name in generate_class_names():
        smiles = solvdata.canonical(rdkit_smiles)
        if smiles in named_smiles and build_name_key(name) not in listed_keys:
            names[smiles].append(name)

    rows = [
        (smiles, "; ".join(names[smiles]), forms["parent"].get(smiles, ""))
        for smiles in sorted(names)
    ]
    return pd.DataFrame(rows, columns=["smiles", "names", "parent"])


def _read_names(file_name: str) -> pd.DataFrame:
    path = Path(__file__).with_name(file_name)
    table = pd.read_csv(path, index_col="smiles", dtype=str, keep_default_na=False)
    return table.rename(index=solvdata.canonical)


def _find_catalogued_forms(solvent_smiles: Sequence[str]) -> pd.DataFrame:
    """Select the neutral isotopologues and stereoisomers of the solvents from `chemicals`."""
    inchikeys = set(map(compute_inchikey, solvent_smiles))
    catalogue = load_identifiers()
    has_same_skeleton = catalogue["inchikey"].str[:14].isin({key[:14] for key in inchikeys})
    is_labelled_or_chiral = catalogue["smiles"].str.contains(r"@|\[(?!1H)\d")
    is_neutral = catalogue["inchikey"].str.endswith("-N")
    is_new = ~catalogue["inchikey"].isin(inchikeys)
    return catalogue[has_same_skeleton & is_labelled_or_chiral & is_neutral & is_new]
