"""The outcome of each source row: retained, merged into an earlier row, or set aside."""

from functools import cache
from typing import NamedTuple

import pandas as pd
from rdkit import Chem

from solvdata.datasets.conversion import PARAMETER_COLUMNS, convert_source_values
from solvdata.datasets.flags import Flag, SuspectPairs, has_flag, merge_flags
from solvdata.datasets.store import KEPT, MERGED, SET_ASIDE
from solvdata.errors import InvalidInputError
from solvdata.identity.smiles import standardise_smiles
from solvdata.identity.stereochemistry import find_inverted_bridgeheads
from solvdata.schema import (
    DG,
    INPUT_COLUMNS,
    LOG_S,
    MOLECULE_COLUMNS,
    PAIR_COLUMNS,
    Quantity,
    standardise_mixtures,
)

from .groups import compute_group_ids


class _RepeatLimits(NamedTuple):
    """Limits on the range of the values that one source gives for one key."""

    max_unflagged_range: float  # above it, the mean gets `flag`
    flag: Flag
    max_range: float  # above it, one value is an error, and all are set aside
    unit: str


# One log unit is 1.36 kcal/mol, so the limits of the two quantities are nearly the same.
_REPEAT_LIMITS = {
    DG.name: _RepeatLimits(0.5, Flag.DISCORDANT_REPEATS, 3.0, DG.unit),
    LOG_S.name: _RepeatLimits(0.4, Flag.DISCORDANT_SOLUBILITIES, 2.0, "log units"),
}

_IMPOSSIBLE_VALENCE = Chem.MolFromSmarts(
    "[$([#16,#34;!H0;v{3-}]),"  # hypervalent sulfur or selenium that bears a hydrogen
    "$([#15;!H0;X{5-}]),$([#17,#35,#53;!H0;v{2-}]),"  # the same for phosphorus and halogens
    "$([#6;+0;v{-3}]),$([#7;+0;v{-2};!$(*~[#8X1])]),$([#8;+0;v1;!$(*[#7])])]"  # radicals but N–O
)


@cache
def _standardise_if_valid(smiles: str) -> str | None:
    try:
        return standardise_smiles(smiles)
    except InvalidInputError:
        return None


def add_flag(rows: pd.DataFrame, mask: pd.Series, flag: Flag) -> None:
    """Add `flag` to the ``flags`` of the `rows` that the Boolean `mask` selects, in place."""
    rows.loc[mask, "flags"] = [merge_flags([cell, flag]) for cell in rows.loc[mask, "flags"]]


def _flag_suspect_pairs(rows: pd.DataFrame, suspects: SuspectPairs) -> None:
    """Flag the rows of `suspects`. A solute matches every molecule of its group."""
    for (solute, solvent), flag in suspects.items():
        standard_solute = standardise_smiles(solute)
        group_ids = compute_group_ids([standard_solute, *rows["solute"].unique()])
        mask = rows["solute"].map(group_ids) == group_ids[standard_solute]
        if solvent:
            mask &= rows["solvent"] == standardise_smiles(solvent)
        if not mask.any():
            raise InvalidInputError(
                f"SUSPECTS has the solute {solute} in {solvent or 'any solvent'}, but no row does."
            )
        add_flag(rows, mask, flag)


def _find_impossible_structures(molecules: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Return masks of the rows with an impossible valence, and with an inverted cage."""
    distinct_smiles = pd.concat(column for _, column in molecules.items()).dropna().unique()
    mols = {smiles: Chem.MolFromSmiles(smiles) for smiles in distinct_smiles}
    impossible = [s for s, mol in mols.items() if mol.HasSubstructMatch(_IMPOSSIBLE_VALENCE)]
    inverted = [s for s, mol in mols.items() if "@" in s and find_inverted_bridgeheads(mol)]
    return molecules.isin(impossible).any(axis=1), molecules.isin(inverted).any(axis=1)


def curate_rows(
    structures: pd.DataFrame,
    source_values: pd.Series,
    suspects: SuspectPairs,
    quantity: Quantity = DG,
) -> pd.DataFrame:
    """Standardise, flag, merge or set aside each row of a source.

    Parameters
    ----------
    structures : DataFrame
        The source's molecules and conditions; `solvdata.datasets.readers` describes the columns.
    source_values : Series of shape (row_count,)
        The source's values, in the unit of `quantity`.
    suspects : mapping
        The reader's ``SUSPECTS``.
    quantity : Quantity
        What the values measure.

    Returns
    -------
    DataFrame
        For each source row: its standard SMILES and conditions, any ``subset`` and parameters of
        conversion, ``outcome``, ``reason`` and ``flags``. A row that is set aside has no molecules.
        Rows with the same key have the union of their flags.
    """
    roles = [role for role in MOLECULE_COLUMNS if role in structures]
    key_columns = [name for name in INPUT_COLUMNS if name in structures]
    stored_columns = [*key_columns, *structures.filter([*PARAMETER_COLUMNS, "subset"])]
    rows = structures.reindex(columns=[*stored_columns, "reason", "flags"], fill_value="")
    reasons = rows.pop("reason")

    def set_aside(rows: pd.DataFrame, mask: pd.Series, reason: str) -> pd.DataFrame:
        reasons[rows.index[mask]] = reason
        return rows[~mask]

    rows = rows[reasons == ""]
    rows = set_aside(rows, source_values[rows.index].isna(), "no value")
    values = convert_source_values(rows, source_values[rows.index])
    rows = set_aside(rows, values.isna(), "more concentrated than the pure solute")
    rows = set_aside(rows, rows[list(PAIR_COLUMNS)].isna().any(axis=1), "no structure")
    was_present = rows[roles].notna()
    for role in roles:
        distinct_smiles = rows[role].dropna().unique()
        rows[role] = rows[role].map({s: _standardise_if_valid(s) for s in distinct_smiles})
    is_invalid = (was_present & rows[roles].isna()).any(axis=1)
    rows = standardise_mixtures(set_aside(rows, is_invalid, "not one neutral molecule"))

    _flag_suspect_pairs(rows, suspects)
    has_impossible_valence, has_inverted_cage = _find_impossible_structures(rows[roles])
    add_flag(rows, has_impossible_valence, Flag.IMPOSSIBLE_VALENCE)
    is_exempt = has_flag(rows["flags"], Flag.INVERTED_CAGE)  # by the reader
    rows = set_aside(rows, has_inverted_cage & ~is_exempt, "a stereoisomer that can't exist")

    key_indices = rows.groupby(key_columns, dropna=False).ngroup()
    values_by_key = values[rows.index].groupby(key_indices)
    value_range = values_by_key.transform("max") - values_by_key.transform("min")
    limits = _REPEAT_LIMITS[quantity.name]
    add_flag(rows, value_range > limits.max_unflagged_range, limits.flag)
    flags_by_key = rows["flags"][rows["flags"] != ""].groupby(key_indices).agg(merge_flags)
    rows["flags"] = key_indices.map(flags_by_key.to_dict()).astype(object)
    is_repeat = key_indices.duplicated()
    rows["outcome"] = is_repeat.map({False: KEPT, True: MERGED})
    reasons[rows.index[is_repeat]] = "a repeat of an earlier pair, averaged with it"
    conflict_reason = f"its repeats differ by more than {limits.max_range:g} {limits.unit}"
    rows = set_aside(rows, value_range > limits.max_range, conflict_reason)

    rows = rows.reindex(structures.index).fillna({"outcome": SET_ASIDE, "flags": ""})
    return rows.assign(reason=reasons)[[*stored_columns, "outcome", "reason", "flags"]]
