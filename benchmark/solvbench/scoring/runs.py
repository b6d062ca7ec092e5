"""An entry's stored predictions, converted to and from arrays with one row per run."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from solvbench.entries.entry import MAX_PREDICTION, EntryRecord, Sealed
from solvbench.errors import EntryError
from solvbench.tasks.task import Task, resolve_task_ref
from solvdata.schema import Quantity

from .predictions import align_predictions
from .sealing import unseal_values

type RunArrays = tuple[np.ndarray, np.ndarray | None]

_KEY_COLUMNS = ["fold", "pair_id"]


def extract_runs(entry: EntryRecord, task: Task) -> RunArrays:
    """Validate an entry's predictions, and return them in the order of the task's test rows.

    Parameters
    ----------
    entry : EntryRecord
        The entry.
    task : Task
        The task that it was made on.

    Returns
    -------
    predicted, sigma
        As from `align_runs`.
    """
    check_quantity(entry, task.quantity)
    expected_keys = [
        (run, fold, pair_ids)
        for run in range(entry.run_count)
        for fold, pair_ids in task.scoring_arrays.pair_ids_by_fold
    ]
    if isinstance(entry.predictions, Sealed):
        is_aligned = entry.task == task.ref
    else:
        is_aligned = list(_iterate_keys(entry)) == expected_keys
    if is_aligned:  # solvbench writes this order, which makes the join unnecessary.
        predicted, sigma = (values.reshape(entry.run_count, -1) for values in _read_values(entry))
        is_covered = ~np.isnan(predicted)
        if not (np.abs(predicted) > MAX_PREDICTION).any():
            if np.isnan(sigma[is_covered]).all():
                return predicted, None
            if ((sigma >= 0) & (sigma <= MAX_PREDICTION))[is_covered].all():
                return predicted, np.where(is_covered, sigma, np.nan)
    # The join also names any invalid rows.
    return align_runs(build_run_tables(entry), task.get_test_rows(), task.quantity)


def check_quantity(entry: EntryRecord, quantity: Quantity) -> None:
    """Raise `EntryError` unless `entry` predicts `quantity`, which is that of its task."""
    if entry.quantity != quantity.name:
        raise EntryError(
            f"wrong quantity: the entry has {entry.quantity}, but {entry.task.name} has "
            f"{quantity.name}"
        )


def align_runs(
    tables: list[pd.DataFrame], expected_rows: pd.DataFrame, quantity: Quantity
) -> RunArrays:
    """Validate each run's table of predictions, and order it like the expected rows.

    Parameters
    ----------
    tables : list of DataFrame
        One table per run, as for `align_predictions`.
    expected_rows : DataFrame
        The ``fold`` and ``pair_id`` of each test row.
    quantity : Quantity
        The task's quantity, which names the column of predictions.

    Returns
    -------
    predicted : ndarray of shape (run_count, test_row_count)
        In the quantity's unit, with NaN for an abstention.
    sigma : ndarray of shape (run_count, test_row_count), or None
        NaN for an abstention; None if no table gives sigma.

    Raises
    ------
    EntryError
        If a run's rows or values are invalid, or only some runs give sigma.
    """
    runs = []
    for index, table in enumerate(tables):
        try:
            runs.append(align_predictions(table, expected_rows, quantity))
        except EntryError as error:
            raise EntryError(f"run {index}: {error}" if len(tables) > 1 else str(error)) from None
    predicted = np.array([values for values, _ in runs])
    if all(sigma is None for _, sigma in runs):
        return predicted, None
    for index, (values, sigma) in enumerate(runs):
        if sigma is None and not np.isnan(values).all():
            raise EntryError(
                f"sigma must be given for every run or for none; run {index} has none."
            )
    return predicted, np.array([values if sigma is None else sigma for values, sigma in runs])


def build_prediction_table(entry: EntryRecord) -> pd.DataFrame:
    """Convert an entry's predictions to a table, which `score_predictions` accepts.

    Parameters
    ----------
    entry : EntryRecord
        The entry. If it is sealed, its task's labels must be available.

    Returns
    -------
    DataFrame
        ``fold``, ``pair_id`` and the entry's quantity; also ``run`` if the entry has several runs,
        and ``sigma`` if it has any.
    """
    predicted, sigma = _read_values(entry)
    keys = pd.DataFrame(
        [
            (run, fold, pair_id)
            for run, fold, pair_ids in _iterate_keys(entry)
            for pair_id in pair_ids
        ],
        columns=["run", *_KEY_COLUMNS],
    )
    table = keys if entry.run_count > 1 else keys[_KEY_COLUMNS]
    table = table.assign(**{entry.quantity: predicted})
    return table if np.isnan(sigma).all() else table.assign(sigma=sigma)


def build_run_tables(entry: EntryRecord) -> list[pd.DataFrame]:
    """Split the result of `build_prediction_table` for `entry` into one table per run."""
    table = build_prediction_table(entry)
    if entry.run_count == 1:
        return [table]
    return [table[table["run"] == run] for run in range(entry.run_count)]


def format_stored_runs(
    task: Task, predicted: np.ndarray, sigma: np.ndarray | None
) -> list[dict[str, Any]]:
    """Convert arrays to the field ``predictions`` of an entry.

    Parameters
    ----------
    task : Task
        The task that was predicted.
    predicted, sigma
        As from `align_runs`.

    Returns
    -------
    list of dict
        The fields of one `FoldPredictions` per run and fold. Only the first run lists ``pair_id``.
    """
    arrays = task.scoring_arrays
    columns = {
        name: np.where(np.isnan(values), None, values.astype(object))  # type: ignore[call-overload]
        for name, values in {task.quantity.name: predicted, "sigma": sigma}.items()
        if values is not None
    }
    return [
        {"run": run, "fold": int(fold), "pair_id": [] if run else pair_ids}
        | {
            name: values[run, arrays.fold_indices == fold].tolist()
            for name, values in columns.items()
        }
        for run in range(len(predicted))
        for fold, pair_ids in arrays.pair_ids_by_fold
    ]


def _iterate_keys(entry: EntryRecord) -> Iterator[tuple[int, int, list[str]]]:
    """Yield the run, the fold and the ``pair_id`` values of each stored block of predictions."""
    if isinstance(entry.predictions, Sealed):
        pair_ids_by_fold = resolve_task_ref(entry.task).scoring_arrays.pair_ids_by_fold
        for run in range(entry.run_count):
            yield from ((run, fold, pair_ids) for fold, pair_ids in pair_ids_by_fold)
        return
    listed_ids: dict[int, list[str]] = {}
    for part in entry.predictions:
        listed_ids[part.fold] = part.pair_id or listed_ids.get(part.fold, [])
        yield part.run, part.fold, listed_ids[part.fold]


def _read_values(entry: EntryRecord) -> tuple[np.ndarray, np.ndarray]:
    """Return the predictions and sigma in stored order, with NaN for each missing value."""
    if isinstance(entry.predictions, Sealed):
        task = resolve_task_ref(entry.task)
        predicted, sigma = unseal_values(task, entry.predictions, entry.run_count)
        return predicted, np.full(len(predicted), np.nan) if sigma is None else sigma
    parts = [(getattr(part, entry.quantity), part.sigma) for part in entry.predictions]
    predicted = np.array([value for values, _ in parts for value in values], float)
    if not any(sigmas for _, sigmas in parts):
        return predicted, np.full(len(predicted), np.nan)
    padded = [value for values, sigmas in parts for value in sigmas or [None] * len(values)]
    return predicted, np.array(padded, float)
