"""The choice of the models that a table or a figure shows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from solvbench.entries.entry import EntryRecord
from solvdata.errors import build_unknown_name_error

type EntryCollection = EntryRecord | Iterable[EntryRecord] | Mapping[str, EntryRecord]


def list_entries(entries: EntryCollection) -> list[EntryRecord]:
    """List `entries`, which may be one entry, several, or the result of `evaluate_suite`."""
    if isinstance(entries, EntryRecord):
        return [entries]
    return list(entries.values() if isinstance(entries, Mapping) else entries)


def select_models[Row](
    rows: Sequence[Row], models: Sequence[str], entries: Iterable[EntryRecord] = ()
) -> list[Row]:
    """Select rows of a board by the model's name.

    Parameters
    ----------
    rows : sequence of Standing, SuiteStanding or dict
        A board, or the result of `build_table_rows`.
    models : sequence of str
        The names to select. An empty sequence selects all rows.
    entries : iterable of EntryRecord
        Unsubmitted entries, whose models are always selected.

    Returns
    -------
    list
        The selected `rows`, in the board's order.

    Raises
    ------
    InvalidInputError
        If a name is not on the board.
    """
    models = [models] if isinstance(models, str) else models
    board_names = list(map(_get_model_name, rows))
    for name in models:
        if name not in board_names:
            raise build_unknown_name_error("model on this board", name, board_names)
    selected_names = {*models, *(entry.model.name for entry in entries)}
    return [row for row in rows if not models or _get_model_name(row) in selected_names]


def _get_model_name(row: Any) -> str:
    return str(row["model"] if isinstance(row, Mapping) else row.model)
