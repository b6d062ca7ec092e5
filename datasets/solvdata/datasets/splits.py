"""Assignment of rows to folds. The benchmark's folds are drawn once and stored."""

import hashlib
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from rdkit import Chem

from solvdata.errors import InvalidInputError, build_unknown_name_error
from solvdata.schema import MOLECULE_COLUMNS, PAIR_COLUMNS

FOLD_COUNT = 5
HELD_OUT_ELEMENTS = ("N", "F", "P", "S", "Cl", "Br")
# For each split: the number of repeats, and the fraction of the rows that is tested.
REPEATED_SPLITS = {"resampled": (50, 0.30), "holdout": (10, 0.25)}
SPLITS = ("random", "unseen-solute", "unseen-solvent", "unseen-element", *REPEATED_SPLITS)

type TestMasks = dict[str, pd.Series]  # by fold name, a Boolean mask of the test rows


def _get_other_liquid_groups(pairs: pd.DataFrame) -> pd.DataFrame:
    """Select the group columns of the molecule conditions, such as ``solvent2_group``."""
    return pairs.filter([f"{role}_group" for role in MOLECULE_COLUMNS if role not in PAIR_COLUMNS])


def build_pair_groups(pairs: pd.DataFrame) -> pd.Series:
    """Build a key that is equal for pairs that differ only in isotopes, stereo marks or tautomer.

    The key ignores numeric conditions, the direction of a transfer between two solvents, and which
    component of a mixture is the major one.

    Parameters
    ----------
    pairs : DataFrame
        Rows with group columns, as `solvdata.identify` returns.

    Returns
    -------
    Series of shape (row_count,)
    """
    liquid_keys = pairs["solvent_group"]
    if other_columns := [column for _, column in _get_other_liquid_groups(pairs).items()]:
        row_groups = zip(liquid_keys, *other_columns, strict=True)
        liquid_keys = ["-".join(sorted(filter(pd.notna, groups))) for groups in row_groups]
    return pairs["solute_group"] + "-" + liquid_keys


def exclude_solutes(rows: pd.DataFrame, excluded_rows: pd.DataFrame) -> pd.DataFrame:
    """Select the `rows` whose ``solute_group`` is that of none of `excluded_rows`."""
    return rows[~rows["solute_group"].isin(excluded_rows["solute_group"].unique())]


def _shuffle_indices(groups: list[str], seed: str) -> np.ndarray:
    # Sorting by a hash, unlike a random generator, gives the same order in every version of NumPy.
    digests = [hashlib.sha256(f"{seed}:{group}".encode()).digest() for group in groups]
    return np.argsort(np.array(digests, "S32"))


def _shuffle_groups(groups: Iterable[str], seed: str) -> list[str]:
    names = list(groups)
    return [names[index] for index in _shuffle_indices(names, seed)]


def _count_group_rows(groups: pd.Series, group_kind: str) -> dict[str, int]:
    row_counts: dict[str, int] = groups.value_counts().to_dict()
    if len(row_counts) < FOLD_COUNT:
        raise InvalidInputError(
            f"This split needs {FOLD_COUNT} distinct {group_kind}s or more, got {len(row_counts)}."
        )
    return row_counts


def _draw_balanced_masks(groups: pd.Series, group_kind: str, seed: int) -> TestMasks:
    """Assign whole groups greedily: the largest remaining group goes to the smallest fold."""
    row_counts = _count_group_rows(groups, group_kind)
    fold_sizes, fold_by_group = [0] * FOLD_COUNT, {}
    for group in sorted(_shuffle_groups(row_counts, str(seed)), key=lambda key: -row_counts[key]):
        fold_by_group[group] = fold_sizes.index(min(fold_sizes))
        fold_sizes[fold_by_group[group]] += row_counts[group]
    fold_indices = groups.map(fold_by_group)
    return {str(fold): fold_indices == fold for fold in range(FOLD_COUNT)}


def _draw_repeated_masks(
    groups: pd.Series, repeat_count: int, test_fraction: float, seed: int
) -> TestMasks:
    row_counts = _count_group_rows(groups, "pair")
    names, counts = list(row_counts), np.array(list(row_counts.values()))
    group_indices = pd.Index(names).get_indexer(groups)
    masks = {}
    for repeat in range(repeat_count):
        order = _shuffle_indices(names, f"{seed}:{repeat}")
        last_index = np.searchsorted(counts[order].cumsum(), round(test_fraction * len(groups)))
        is_test_group = np.zeros(len(names), bool)
        is_test_group[order[: min(last_index + 1, len(order) - 1)]] = True
        masks[str(repeat)] = pd.Series(is_test_group[group_indices], groups.index)
    return masks


def _build_element_masks(solutes: pd.Series) -> TestMasks:
    elements_by_solute = {
        smiles: {atom.GetSymbol() for atom in Chem.MolFromSmiles(smiles).GetAtoms()}
        for smiles in solutes.unique()
    }
    masks = {}
    for element in HELD_OUT_ELEMENTS:
        mask = solutes.isin([s for s, symbols in elements_by_solute.items() if element in symbols])
        if mask.any() and not mask.all():
            masks[element] = mask
    if not masks:
        raise InvalidInputError(
            f"This split needs solutes with and without one of {', '.join(HELD_OUT_ELEMENTS)}."
        )
    return masks


def draw_test_masks(pairs: pd.DataFrame, split: str, seed: int = 0) -> TestMasks:
    """Choose the test rows of each fold.

    Parameters
    ----------
    pairs : DataFrame
        Rows with group columns, as `solvdata.identify` returns.
    split : str
        One of `SPLITS`.
    seed : int
        The seed of the groups' order.

    Returns
    -------
    dict of str to Series of shape (row_count,)
        By fold name, a Boolean mask of the test rows.
    """
    match split:
        case "random":
            return _draw_balanced_masks(build_pair_groups(pairs), "pair", seed)
        case "unseen-solute":
            return _draw_balanced_masks(pairs["solute_group"], "solute", seed)
        case "unseen-solvent":
            return _draw_balanced_masks(pairs["solvent_group"], "solvent", seed)
        case "unseen-element":
            return _build_element_masks(pairs["solute"])
        case "resampled" | "holdout":
            return _draw_repeated_masks(build_pair_groups(pairs), *REPEATED_SPLITS[split], seed)
    raise build_unknown_name_error("split", split, SPLITS)


def build_fold_table(pairs: pd.DataFrame, test_masks: Mapping[str, pd.Series]) -> pd.DataFrame:
    """List every pair in every fold.

    Parameters
    ----------
    pairs : DataFrame
        Rows with a ``pair_id``.
    test_masks : mapping of str to Series of shape (row_count,)
        As `draw_test_masks` returns.

    Returns
    -------
    DataFrame
        ``fold`` (from 0), ``pair_id`` and ``test``, sorted by the first two.
    """
    fold_tables = [
        pd.DataFrame({"fold": fold, "pair_id": pairs["pair_id"], "test": mask.astype(bool)})
        for fold, mask in enumerate(test_masks.values())
    ]
    return pd.concat(fold_tables).sort_values(["fold", "pair_id"], ignore_index=True)


def find_solvent_leaks(pairs: pd.DataFrame, test_mask: np.ndarray) -> np.ndarray:
    """Find the training rows that have a test solvent in another column, such as ``solvent2``.

    Parameters
    ----------
    pairs : DataFrame
        Rows with group columns, as `solvdata.identify` returns.
    test_mask : ndarray of bool, of shape (row_count,)
        The test rows of one fold of a solvent split.

    Returns
    -------
    ndarray of bool, of shape (row_count,)
        The rows that the fold must not train on.

    Raises
    ------
    InvalidInputError
        If no training row would remain.
    """
    other_groups = _get_other_liquid_groups(pairs)
    if other_groups.columns.empty:
        return np.zeros(len(pairs), bool)
    test_groups = set(pairs["solvent_group"][test_mask])
    is_leak = other_groups.isin(test_groups).any(axis=1).to_numpy() & ~test_mask
    if (is_leak | test_mask).all():
        test_solvents = ", ".join(pairs["solvent"][test_mask].unique())
        raise InvalidInputError(
            f"Every row has one of the solvents {test_solvents} on one side, so nothing is left "
            "to train on when they are held out. Split by solute."
        )
    return np.asarray(is_leak)


def draw_folds(pairs: pd.DataFrame, split: str, seed: int = 0) -> pd.DataFrame:
    """Draw folds, independently of the order of the rows.

    Parameters
    ----------
    pairs : DataFrame
        Rows with distinct ``pair_id`` and with group columns, as `solvdata.identify` returns.
    split : str
        One of `SPLITS`.
    seed : int
        The seed of the groups' order.

    Returns
    -------
    DataFrame
        ``fold`` (from 0), ``pair_id`` and ``test``, sorted by the first two. A fold of
        ``unseen-solvent`` omits the rows of `find_solvent_leaks`.
    """
    pairs = pairs.reset_index(drop=True)
    test_masks = draw_test_masks(pairs, split, seed)
    table = build_fold_table(pairs, test_masks)
    if split != "unseen-solvent":
        return table
    for fold, test_mask in enumerate(test_masks.values()):
        leaking_ids = pairs["pair_id"][find_solvent_leaks(pairs, test_mask.to_numpy())]
        table = table[~((table["fold"] == fold) & table["pair_id"].isin(leaking_ids))]
    return table.reset_index(drop=True)
