"""Tables of predictions: reading them, and aligning them with a task's test rows.

A table has the columns ``fold``, ``pair_id``, the task's quantity (such as ``dg``), and optionally
``sigma`` and ``run``.
"""

from collections.abc import Iterable
from itertools import compress, islice
from pathlib import Path

import numpy as np
import pandas as pd

from solvbench.entries.entry import MAX_PREDICTION
from solvbench.errors import EntryError
from solvdata.io.tables import read_table
from solvdata.schema import DG, Quantity

_KEY_COLUMNS = ["fold", "pair_id"]
_MAX_LISTED_KEYS = 3


def read_predictions(path: Path, quantity: Quantity = DG) -> pd.DataFrame:
    """Read a user's file of predictions.

    Parameters
    ----------
    path : Path
        A delimited text file.
    quantity : Quantity
        The task's quantity, which names the column of predictions.

    Returns
    -------
    DataFrame
        The table, indexed by line number. ``sigma`` is numeric if the file has that column.
    """
    table = read_table(
        path,
        text_columns=["pair_id"],
        numeric_columns=["fold", quantity.name],
        optional_numeric_columns=["sigma"],
    )
    if "run" in table and table["run"].str.isdecimal().all():
        table["run"] = table["run"].astype("int64")  # As text, run 10 would sort before run 2.
    return table


def align_predictions(
    table: pd.DataFrame, expected_rows: pd.DataFrame, quantity: Quantity = DG
) -> tuple[np.ndarray, np.ndarray | None]:
    """Validate a table of predictions, and order it like the expected rows.

    Parameters
    ----------
    table : DataFrame
        The predictions, in any order.
    expected_rows : DataFrame
        The ``fold`` and ``pair_id`` of each test row.
    quantity : Quantity
        The task's quantity, which names the column of predictions.

    Returns
    -------
    predicted : ndarray of shape (test_row_count,)
        In the quantity's unit, with NaN for an abstention.
    sigma : ndarray of shape (test_row_count,), or None
        NaN for an abstention; None if the table gives no sigma.

    Raises
    ------
    EntryError
        If a row is missing, repeated or unknown, or a value is invalid.
    """
    if missing_names := [name for name in [*_KEY_COLUMNS, quantity.name] if name not in table]:
        raise EntryError(
            f"Predictions need fold, pair_id and {quantity.name}; "
            f"missing: {', '.join(missing_names)}."
        )
    folds = pd.to_numeric(table["fold"], errors="coerce")
    if (invalid_rows := np.flatnonzero(~(folds.between(0, 1e6) & (folds % 1 == 0)))).size:
        raise EntryError(
            f"{table.index.name or 'row'} {table.index[invalid_rows[0]]}: fold must be a whole "
            f"number from 0; got {table['fold'].iloc[invalid_rows[0]]}."
        )
    actual_keys = _build_keys(folds, table["pair_id"])
    expected_keys = _build_keys(expected_rows["fold"], expected_rows["pair_id"])
    invalid_keys = {
        "missing": expected_keys[~expected_keys.isin(actual_keys)],
        "repeated": actual_keys[actual_keys.duplicated()].unique(),
        "extra (unknown to the task)": actual_keys[~actual_keys.isin(expected_keys)].unique(),
    }
    problems = [
        f"{len(keys)} {kind}: {_format_keys(keys)}"
        for kind, keys in invalid_keys.items()
        if len(keys)
    ]
    if problems:
        hint = " Folds count from 0." if folds.min() == 1 else ""
        raise EntryError(f"The rows are not the task's test rows. {'. '.join(problems)}.{hint}")

    order = actual_keys.get_indexer(expected_keys)
    predicted = _convert_to_floats(table, quantity.name)
    sigma = np.full(len(table), np.nan)
    if (sigma_column := _find_sigma_column(table)) is not None:
        sigma = _convert_to_floats(table, sigma_column)
    return _validate_values(predicted[order], sigma[order], expected_keys)


def _validate_values(
    predicted: np.ndarray, sigma: np.ndarray, keys: Iterable[tuple[int, str]]
) -> tuple[np.ndarray, np.ndarray | None]:
    if (is_too_large := np.abs(predicted) > MAX_PREDICTION).any():
        raise EntryError(
            f"Predictions are infinite, or beyond ±{MAX_PREDICTION:g}, at "
            f"{_format_keys(compress(keys, is_too_large))}. To abstain, give NaN."
        )
    sigma = np.where(np.isnan(predicted), np.nan, sigma)
    if np.isnan(sigma).all():
        return predicted, None
    if (is_invalid := ~np.isnan(predicted) & ~((sigma >= 0) & (sigma <= MAX_PREDICTION))).any():
        raise EntryError(
            f"sigma must be a number from 0 to {MAX_PREDICTION:g} for every prediction; "
            f"it is not at {_format_keys(compress(keys, is_invalid))}."
        )
    return predicted, sigma


def _build_keys(folds: pd.Series, pair_ids: pd.Series) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([folds.astype("int64"), pair_ids.astype(str)])


def _find_sigma_column(table: pd.DataFrame) -> str | None:
    return next((name for name in table if str(name).strip().casefold() == "sigma"), None)


def _convert_to_floats(table: pd.DataFrame, column_name: str) -> np.ndarray:
    try:
        return table[column_name].astype("Float64").to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise EntryError(f"{column_name} must hold numbers: {error}") from None


def _format_keys(keys: Iterable[tuple[int, str]]) -> str:
    texts = [f"fold {fold} {pair_id!r:.40}" for fold, pair_id in islice(keys, _MAX_LISTED_KEYS + 1)]
    if len(texts) > _MAX_LISTED_KEYS:
        texts[-1] = "..."
    return ", ".join(texts)
