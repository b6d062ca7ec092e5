"""The table of solvent properties, and the lookup of a molecule's row."""

from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np
import pandas as pd
from rdkit import Chem

from solvdata.identity.lookup import canonical
from solvdata.io import parquet
from solvdata.stored_tables import TABLES_DIRECTORY

SOLVENTS_PATH = TABLES_DIRECTORY / "solvents.parquet"
EXTRA_NAMES_PATH = TABLES_DIRECTORY / "solvent-forms.parquet"


def solvents() -> pd.DataFrame:
    """Load the properties of every known solvent, as a liquid at 298 K.

    Returns
    -------
    DataFrame
        One row per solvent. docs/solvents.md describes every column. The main ones are ``smiles``,
        ``name``, ``names`` (separated by "; "), ``density`` (g/cm³), ``number_density`` (molecules
        per Å³), ``permittivity``, ``refractive_index``, ``melting_point`` and ``boiling_point``
        (K), and ``smd_name`` (the key in PySCF's table of SMD descriptors, if it has one). A
        property's ``_source`` column starts with "estimated" if the value is not a measurement.
    """
    return parquet.read_parquet(SOLVENTS_PATH)


@cache
def load_solvent_table() -> pd.DataFrame:
    """Load `solvents` once, indexed by SMILES.

    Returns
    -------
    DataFrame
        The cached table, which the caller must not modify.
    """
    table = solvents()
    table.attrs = {}  # pandas deep-copies them in every operation
    return table.set_index(table["smiles"].rename(None))


@cache
def load_extra_names() -> pd.DataFrame:
    """Load the names that `solvents` lacks: synonyms, and those of molecules without a row.

    Returns
    -------
    DataFrame
        Indexed by SMILES, with ``names`` (separated by "; ") and ``parent``. That is empty except
        where the rules of `find_parent` cannot derive it, as for natural linoleic acid.
    """
    return parquet.read_parquet(EXTRA_NAMES_PATH).set_index("smiles")


@lru_cache(maxsize=100_000)
def find_parent(smiles: str) -> str | None:
    """Find the row that supplies a molecule's properties.

    Parameters
    ----------
    smiles : str
        The molecule.

    Returns
    -------
    str or None
        The SMILES of its row, or else of its unlabelled or racemic form's. None if there is none.
    """
    candidate, tabulated = canonical(smiles), load_solvent_table().index
    if candidate not in tabulated:
        candidate = _strip_isotopes(candidate)
    if candidate not in tabulated:
        candidate = _strip_chirality(candidate)
    if candidate in tabulated:
        return candidate
    return load_extra_names()["parent"].get(candidate) or None


@lru_cache(maxsize=100_000)
def compute_mass_ratio(smiles: str, reference_smiles: str) -> float:
    """Compute the ratio of two molar masses.

    Parameters
    ----------
    smiles, reference_smiles : str
        The molecules in the numerator and the denominator.

    Returns
    -------
    float
        The ratio, which is exactly 1 for stereoisomers.
    """
    if smiles == reference_smiles:
        return 1.0
    from rdkit.Chem.Descriptors import MolWt  # slow to import

    mass, reference_mass = (
        MolWt(Chem.MolFromSmiles(canonical(text))) for text in (smiles, reference_smiles)
    )
    return round(float(mass / reference_mass), 9)


def get_liquid_range(smiles: str) -> tuple[float, float]:
    """Look up the temperatures between which a solvent is liquid at 1 atm.

    Parameters
    ----------
    smiles : str
        The solvent.

    Returns
    -------
    melting_point, boiling_point : float
        In K, or NaN if unknown.
    """
    if (parent := find_parent(smiles)) is None:
        return np.nan, np.nan
    table = load_solvent_table()
    return table.at[parent, "melting_point"], table.at[parent, "boiling_point"]


def solvent_properties(smiles: Iterable[str]) -> pd.DataFrame:
    """Look up the properties of several solvents.

    An isotopologue or an enantiomer without a row gets its parent's, which ``smiles`` and ``name``
    then show, with the values marked as estimated. An isotopologue keeps its parent's number
    density, so its ``density`` is higher.

    Parameters
    ----------
    smiles : iterable of str
        The solvents.

    Returns
    -------
    DataFrame
        One row of `solvents` per SMILES, in order. An unknown solvent's row is NaN.

    Examples
    --------
    >>> solvent_properties(["ClC(Cl)Cl", "[2H]C(Cl)(Cl)Cl"])["density"].round(2).tolist()
    [1.48, 1.5]
    """
    queries = pd.Index(smiles if isinstance(smiles, pd.Series) else list(smiles), dtype=object)
    unique_queries = queries.unique().rename(None)
    parents = {query: find_parent(query) for query in unique_queries}
    rows = load_solvent_table().reindex(list(parents.values())).set_axis(unique_queries)
    is_inherited = np.array(
        [parent not in (None, canonical(query)) for query, parent in parents.items()], dtype=bool
    )
    if is_inherited.any():
        rows["density"] *= [
            compute_mass_ratio(query, parent) if parent else 1.0
            for query, parent in parents.items()
        ]
        for column in rows.filter(like="_source"):
            has_value = is_inherited & rows[column].notna()
            rows.loc[has_value, column] = "estimated: as " + rows.loc[has_value, "name"]
    return rows.reindex(queries.rename(None))


def _strip_isotopes(smiles: str) -> str:
    molecule = Chem.MolFromSmiles(smiles)
    for atom in molecule.GetAtoms():
        atom.SetIsotope(0)
    return canonical(Chem.MolToSmiles(molecule))


def _strip_chirality(smiles: str) -> str:
    """Remove tetrahedral stereochemistry, unless it distinguishes cis from trans on a ring.

    Those isomers, like those of a double bond, are different liquids: cis-decalin is 3% denser than
    trans, and cis-1,2-dichloroethene has four times the permittivity of trans.
    """
    molecule = Chem.MolFromSmiles(smiles)
    unspecified = Chem.ChiralType.CHI_UNSPECIFIED
    stereocentres = [atom for atom in molecule.GetAtoms() if atom.GetChiralTag() != unspecified]
    if sum(atom.IsInRing() for atom in stereocentres) > 1:
        return smiles
    for atom in stereocentres:
        atom.SetChiralTag(unspecified)
    return canonical(Chem.MolToSmiles(molecule))
