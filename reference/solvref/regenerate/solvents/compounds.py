"""Mapping a structure to the keys of the handbooks: CAS numbers, names and SMD's name."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import chemicals
import pandas as pd
from chemicals import miscdata
from chemicals.identifiers import check_CAS
from pyscf.solvent.smd import solvent_db
from rdkit import Chem, rdBase
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from solvdata.errors import InvalidInputError
from solvdata.solvents.spelling import build_name_key

# Later files are better curated, and override earlier ones.
_IDENTIFIER_FILES = (
    "chemical identifiers pubchem large",
    "chemical identifiers pubchem small",
    "chemical identifiers example user db",
    "Inorganic db",
)
# Inverted index names, nested brackets, and machine-generated terms such as "chloranyl".
_UNCOMMON_NAME = re.compile(r", |\[|anyl|anamide|oxidane")
# Elaidic acid is listed without stereochemistry, which is how the data sets write oleic acid.
_EXCLUDED_CAS_NUMBERS = ["112-79-8"]


@dataclass(frozen=True)
class Compound:
    """A solvent's identifiers.

    Attributes
    ----------
    smiles : str
        The canonical SMILES.
    names : tuple of str
        Its names, with the preferred one first.
    isomer_cas_numbers : tuple of tuple of str
        The CAS numbers of each isomer; the liquid is taken as their equimolar mixture. An isomer
        can have two, because the CRC Handbook lists racemates under retired numbers.
    smd_name : str or None
        The key in PySCF's table of SMD descriptors.
    cas_numbers : tuple of str
        The CAS numbers of the liquid itself.
    formula : str
        The molecular formula.
    is_training : bool
        Whether the estimators train on it. That set is fixed, since stored results depend on it.
    """

    smiles: str
    names: tuple[str, ...]
    isomer_cas_numbers: tuple[tuple[str, ...], ...]
    smd_name: str | None
    cas_numbers: tuple[str, ...]
    formula: str
    is_training: bool


@cache
def load_identifiers() -> pd.DataFrame:
    """Load the catalogue of structures in `chemicals`.

    Returns
    -------
    DataFrame
        Indexed by CAS number, with ``formula``, ``smiles``, ``inchikey``, and the names ``iupac``
        and ``common``.
    """
    directory = Path(chemicals.__file__).parent / "Identifiers"
    columns = {1: "cas", 2: "formula", 4: "smiles", 6: "inchikey", 7: "iupac", 8: "common"}
    rows = []
    for file_name in _IDENTIFIER_FILES:
        for line in (directory / f"{file_name}.tsv").read_text("utf-8").splitlines():
            fields = line.split("\t", max(columns) + 1)
            rows.append([fields[index] for index in columns])
    table = pd.DataFrame(rows, columns=list(columns.values()))
    return table.drop_duplicates("cas", keep="last").set_index("cas").drop(_EXCLUDED_CAS_NUMBERS)


@cache
def load_members() -> pd.DataFrame:
    """Load the list of the table's solvents.

    Returns
    -------
    DataFrame
        Indexed by SMILES. ``group`` is the first reason for inclusion: a ``measured`` data set (of
        the first six), ``smd``, ``chem21``, a ``solubility`` data set or ``other``. ``chem21`` is
        that guide's ranking, ``names`` are the preferred names, and ``cas`` is set where a lookup
        by structure fails.
    """
    path = Path(__file__).with_name("members.csv")
    return pd.read_csv(path, index_col="smiles", dtype=str, keep_default_na=False).sort_index()


def compute_inchikey(smiles: str) -> str:
    """Return the standard InChIKey of `smiles`."""
    with rdBase.BlockLogs():
        return str(Chem.MolToInchiKey(Chem.MolFromSmiles(smiles)))


def identify_compound(smiles: str) -> Compound:
    """Look up a solvent by its full InChIKey, since PubChem's lists of synonyms are unreliable.

    Parameters
    ----------
    smiles : str
        A solvent of `load_members`.

    Returns
    -------
    Compound
        Its identifiers.
    """
    catalogue = load_identifiers()
    matches = catalogue[catalogue["inchikey"] == compute_inchikey(smiles)]
    member = load_members().loc[smiles]
    listed_numbers = member["cas"].split()
    names = member["names"].split("; ") if member["names"] else []
    if len(listed_numbers) > 1:
        isomer_cas_numbers = tuple((number,) for number in listed_numbers)
        candidates = (*matches.index, *filter(check_CAS, names))
        cas_numbers = tuple(number for number in candidates if number not in listed_numbers)
    else:
        cas_numbers = tuple(dict.fromkeys((*matches.index, *listed_numbers)))
        isomer_cas_numbers = (cas_numbers,)
        handbook_names = miscdata.CRC_organic_data["Name"].reindex(matches.index).dropna()
        names.extend(map(_lower_initials, handbook_names))
        catalogue_names = (*matches["common"], *matches["iupac"])
        names += [name for name in catalogue_names if name and not _UNCOMMON_NAME.search(name)]
    if not names:
        raise InvalidInputError(f"The solvent {smiles} has no name. Add one to members.csv.")

    molecule = Chem.MolFromSmiles(smiles)
    formula = CalcMolFormula(molecule, separateIsotopes=True)
    if _is_formula_unique(formula, molecule):
        names.append(formula)
    names_by_key: dict[str, str] = {}
    for name in (*names, *cas_numbers):
        names_by_key.setdefault(build_name_key(name), name)
    return Compound(
        smiles=smiles,
        names=tuple(names_by_key.values()),
        isomer_cas_numbers=isomer_cas_numbers,
        smd_name=next((name for name in solvent_db if build_name_key(name) in names_by_key), None),
        cas_numbers=cas_numbers,
        formula=formula,
        is_training=member["group"] == "measured",
    )


def _is_formula_unique(formula: str, molecule: Chem.Mol) -> bool:
    """Test whether the catalogue has no isomer, which is conclusive only for small molecules."""
    carbon_count = len(molecule.GetSubstructMatches(Chem.MolFromSmarts("[#6]")))
    if carbon_count > 2 or molecule.GetNumHeavyAtoms() > 6:
        return False
    if any(atom.GetIsotope() for atom in molecule.GetAtoms()) or Chem.FindPotentialStereo(molecule):
        return False
    catalogue = load_identifiers()
    return bool(catalogue["inchikey"][catalogue["formula"] == formula].str[:14].nunique() == 1)


def _lower_initials(name: str) -> str:
    """Convert 'N,N-Diethylacetamide' to 'N,N-diethylacetamide'."""
    return re.sub(r"[A-Z](?=[a-z])", lambda match: match[0].lower(), name)
