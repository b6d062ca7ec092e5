"""Conversion of a user's SMILES to the stored identity, for any installed version of RDKit."""

from collections import defaultdict
from functools import cache, lru_cache

import pandas as pd
import rdkit
from rdkit import Chem

from solvdata.errors import InvalidInputError
from solvdata.io.columns import check_pure_solvents, standardise_columns
from solvdata.schema import (
    CONDITIONS,
    MOLECULE_COLUMNS,
    PAIR_COLUMNS,
    build_pair_ids,
    check_columns,
    standardise_mixtures,
    validate_rows,
)
from solvdata.stored_tables import RDKIT_VERSION

from .molecule_table import molecules
from .smiles import (
    compute_formula,
    compute_group_id,
    compute_molecule_id,
    mirror_smiles,
    standardise_smiles,
)
from .stereochemistry import find_inverted_bridgeheads


@cache
def _load_stored_smiles() -> frozenset[str]:
    return frozenset(molecules(["smiles"])["smiles"].tolist())


@cache
def _load_column_by_smiles(column_name: str) -> dict[str, str]:
    table = molecules(["smiles", column_name])
    return dict(zip(table["smiles"].tolist(), table[column_name].tolist(), strict=True))


@cache
def _load_smiles_by_formula() -> dict[str, list[str]]:
    smiles_by_formula = defaultdict(list)
    for smiles, formula in _load_column_by_smiles("formula").items():
        smiles_by_formula[formula].append(smiles)
    return dict(smiles_by_formula)


@cache
def _index_stored_isomers(formula: str) -> dict[str, str]:
    """Map the installed RDKit's standard SMILES to the stored SMILES, for one formula."""
    isomers = _load_smiles_by_formula().get(formula, ())
    return {standardise_smiles(smiles): smiles for smiles in isomers}


def _convert_to_stored_smiles(standard_smiles: str) -> str:
    """Undo a difference in canonical atom order between the installed and the stored RDKit."""
    if standard_smiles in _load_stored_smiles() or rdkit.__version__ == RDKIT_VERSION:
        return standard_smiles
    isomers = _index_stored_isomers(compute_formula(standard_smiles))
    return isomers.get(standard_smiles, standard_smiles)


def _is_stored_up_to_mirror_image(smiles: str) -> bool:
    stored_smiles = _load_stored_smiles()
    return (
        smiles in stored_smiles or _convert_to_stored_smiles(mirror_smiles(smiles)) in stored_smiles
    )


@lru_cache(maxsize=100_000)
def canonical(smiles: str) -> str:
    """Return the canonical SMILES of one neutral molecule, as the data sets write it.

    Parameters
    ----------
    smiles : str
        Any SMILES of the molecule.

    Returns
    -------
    str

    Raises
    ------
    InvalidInputError
        If `smiles` is invalid, is not one neutral molecule, or is an impossible stereoisomer.

    Examples
    --------
    >>> canonical("C1CC[S+2](C1)([O-])[O-]")
    'O=S1(=O)CCCC1'
    """
    if smiles in _load_stored_smiles():
        return smiles
    canonical_smiles = _convert_to_stored_smiles(standardise_smiles(smiles))
    if (
        "@" in canonical_smiles
        and find_inverted_bridgeheads(Chem.MolFromSmiles(canonical_smiles))
        # MNSol's endosulfan is inverted. The tasks contain it, so it must remain readable.
        and not _is_stored_up_to_mirror_image(canonical_smiles)
    ):
        raise InvalidInputError(
            f"{smiles.strip()!r} is a stereoisomer that can't exist: the marks on two bridgeheads "
            "turn a cage inside out, or join two small rings trans. Swap @ and @@ on one of the "
            "two atoms, or leave their marks out."
        )
    return canonical_smiles


def feature_smiles(smiles: str) -> str:
    """Return the SMILES under which a molecule's features are stored.

    Parameters
    ----------
    smiles : str
        Any SMILES of one neutral molecule.

    Returns
    -------
    str
        A canonical SMILES that is the same for both enantiomers.
    """
    enantiomers = [canonical(smiles)]
    if "@" in enantiomers[0]:
        enantiomers.append(canonical(mirror_smiles(enantiomers[0])))
    for enantiomer in enantiomers:
        if enantiomer in _load_stored_smiles():
            return _load_column_by_smiles("feature_smiles")[enantiomer]
    return min(enantiomers)


@lru_cache(maxsize=100_000)
def _get_group_id(canonical_smiles: str) -> str:
    if canonical_smiles in _load_stored_smiles():
        return _load_column_by_smiles("group")[canonical_smiles]
    return compute_group_id(canonical_smiles)


def canonicalise_column(column: pd.Series) -> pd.Series:
    """Apply `canonical` to each cell of a column.

    Parameters
    ----------
    column : Series of shape (row_count,)
        SMILES.

    Returns
    -------
    Series of shape (row_count,)

    Raises
    ------
    InvalidInputError
        If a cell is invalid. The message names the row and the column.
    """
    canonical_smiles = {}
    for row_label, smiles in column.drop_duplicates().items():
        try:
            canonical_smiles[smiles] = canonical(smiles)
        except InvalidInputError as error:
            raise InvalidInputError(f"Row {row_label}, {column.name}: {error}") from None
    return column.map(canonical_smiles).astype(str)


def canonicalise_pairs(frame: pd.DataFrame) -> pd.DataFrame:
    """Canonicalise the solutes and the solvents of a table.

    Parameters
    ----------
    frame : DataFrame
        ``solute`` and ``solvent`` as SMILES. Other columns are passed through.

    Returns
    -------
    DataFrame
        A copy with canonical SMILES in those two columns.
    """
    check_columns(frame, PAIR_COLUMNS)
    return frame.assign(**{role: canonicalise_column(frame[role]) for role in PAIR_COLUMNS})


def build_feature_keys(frame: pd.DataFrame) -> pd.MultiIndex:
    """Build the keys under which the features of pairs are stored.

    Parameters
    ----------
    frame : DataFrame
        ``solute`` and ``solvent`` as SMILES.

    Returns
    -------
    MultiIndex of shape (row_count,)
        The `feature_smiles` of each row's solute and solvent.

    Raises
    ------
    InvalidInputError
        If a row has a ``cosolvent``.
    """
    check_pure_solvents(frame)
    pairs = canonicalise_pairs(frame)[list(PAIR_COLUMNS)]
    keys = {smiles: feature_smiles(smiles) for smiles in set(pairs.to_numpy().ravel())}
    return pd.MultiIndex.from_frame(pairs.map(keys.get))


def _canonicalise_optional_column(column: pd.Series) -> pd.Series:
    is_present = column.notna().to_numpy()
    canonical_smiles = pd.Series(None, column.index, dtype=object)
    canonical_smiles[is_present] = canonicalise_column(column[is_present]).to_numpy()
    return canonical_smiles.infer_objects()


def identify(frame: pd.DataFrame, *, temperature_column: str | None = None) -> pd.DataFrame:
    """Add canonical SMILES, groups and ``pair_id`` to a user's table.

    Computing the group of a molecule that no data set has is slow: it enumerates tautomers.

    Parameters
    ----------
    frame : DataFrame
        ``solute`` and ``solvent`` as SMILES, and any of `solvdata.schema.CONDITIONS`. A column such
        as ``T (°C)`` or ``Solvent 2`` is converted to the standard name and unit.
    temperature_column : str, optional
        The name of the temperature's column, if it is not one of the accepted names.

    Returns
    -------
    DataFrame
        A copy with canonical molecules, a ``<role>_group`` for each molecule column, and
        ``pair_id``. A mixture's major component is its ``solvent``.
    """
    rows = standardise_columns(frame, temperature_column=temperature_column)
    rows = canonicalise_pairs(validate_rows(rows))
    roles = [role for role in MOLECULE_COLUMNS if role in rows]
    for role in roles[len(PAIR_COLUMNS) :]:
        rows[role] = _canonicalise_optional_column(rows[role])
    rows = standardise_mixtures(rows)  # again, since it compares the molecules as text
    key_parts = rows.filter(list(CONDITIONS))
    for role in roles:
        distinct = rows[role].dropna().unique()
        rows[f"{role}_group"] = rows[role].map({s: _get_group_id(s) for s in distinct})
        key_parts[f"{role}_id"] = rows[role].map({s: compute_molecule_id(s) for s in distinct})
    rows["pair_id"] = build_pair_ids(key_parts) if len(rows) else ""
    return rows
