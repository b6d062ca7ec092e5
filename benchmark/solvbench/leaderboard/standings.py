"""A task's or a suite's table, from the stored boards and any unsubmitted entries."""

# Without this, `inspect.signature` fails on the names that only the type checker imports.
from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from solvbench.entries.entry import EntryRecord
from solvbench.errors import EntryError
from solvbench.scoring.units import convert_to_log_units
from solvbench.tasks import suites
from solvdata.datasets import catalog

from .boards import Standing, read_leaderboard, rerank_standings
from .noise import get_task_noise, is_below_noise
from .paths import build_entry_path, find_default_root
from .selection import list_entries
from .suite_boards import SuiteStanding as SuiteStanding
from .suite_boards import SuiteStatistics, rank_suite_models, read_current_statistics

if TYPE_CHECKING:
    import pandas as pd

# Appended to a stored entry's name where a different, unsubmitted entry has that name too.
STORED_SUFFIX = " (stored)"


def leaderboard(
    name: str,
    entries: EntryRecord | Iterable[EntryRecord] | Mapping[str, EntryRecord] = (),
    *,
    root: Path | None = None,
) -> pd.DataFrame:
    """Return the board of a task or a suite as a table.

    Parameters
    ----------
    name : str
        A task or a suite.
    entries : Entry, iterable of Entry, or mapping of str to Entry
        Unsubmitted entries to include, such as the result of `evaluate_suite`. Their scores are
        checked. A different stored entry of the same name is listed as ``NAME (stored)``.
    root : Path, optional
        The `leaderboards/` directory. The default is the nearest one, or else the installed one.

    Returns
    -------
    DataFrame
        Indexed by model, best first. A task's table has the metrics, in the unit of its quantity.
        A suite's has the score with its 95% interval (``score_low``, ``score_high``), and the RMSE
        on each task.

    Raises
    ------
    EntryError
        If an entry's scores were edited, or two entries on one task have the same name.
    """
    import pandas as pd

    rows = build_table_rows(name, list_entries(entries), root)
    frame = pd.DataFrame(rows, columns=None if rows else ["model", "rank"]).set_index("model")
    empty_columns = [column for column in frame if frame[column].isna().all()]
    return frame.astype(dict.fromkeys(empty_columns, float) | {"rank": "Int64"})


def build_table_rows(
    name: str, entries: Iterable[EntryRecord] = (), root: Path | None = None
) -> list[dict[str, Any]]:
    """Build the table of a task or a suite from plain numbers and strings.

    Parameters
    ----------
    name, entries, root
        As for `leaderboard`.

    Returns
    -------
    list of dict
        One item per model, best first.
    """
    if not suites.is_suite(name):
        return [
            _flatten_standing(name, standing) | convert_to_log_units(name, standing.scores)
            for standing in build_task_standings(name, entries, root)
        ]
    return [
        {
            "model": row.model,
            "track": row.track,
            "rank": row.rank,
            "score": row.score,
            "score_low": row.interval and row.interval.low,
            "score_high": row.interval and row.interval.high,
            "tied_with_best": row.tied_with_best,
            "run_count": row.run_count,
        }
        | {
            task_name: row.by_task[task_name].scores.rmse if task_name in row.by_task else None
            for task_name in suites.get_task_names(name)
        }
        for row in build_suite_standings(name, entries, root)
    ]


def build_task_standings(
    task_name: str, entries: Iterable[EntryRecord] = (), root: Path | None = None
) -> list[Standing]:
    """Rank a task's stored entries together with unsubmitted ones.

    Parameters
    ----------
    task_name : str
        A stored task.
    entries, root
        As for `leaderboard`.

    Returns
    -------
    list of Standing
        Best first.
    """
    task_name = catalog.get_task_info(task_name).name
    return _build_standings([task_name], entries, root)[task_name]


def build_suite_standings(
    suite_name: str, entries: Iterable[EntryRecord] = (), root: Path | None = None
) -> list[SuiteStanding]:
    """Score and rank the models on a suite.

    The intervals come from the suite's stored board. Those that it lacks, as for an unsubmitted
    entry, are computed if the labels are available locally.

    Parameters
    ----------
    suite_name : str
        A suite.
    entries, root
        As for `leaderboard`.

    Returns
    -------
    list of SuiteStanding
        Best first, and last the models that lack a task.
    """
    entries = list(entries)
    task_names = suites.get_task_names(suite_name)
    rows = rank_suite_models(_build_standings(task_names, entries, root), root)
    statistics = read_current_statistics(suite_name, rows, root)
    if missing_names := {row.model for row in rows if row.rank} - set(statistics):
        statistics |= _compute_missing_statistics(rows, missing_names, entries, root)
    return [
        row.add_statistics(statistics[row.model]) if row.model in statistics else row
        for row in rows
    ]


def _compute_missing_statistics(
    rows: list[SuiteStanding], model_names: set[str], entries: list[EntryRecord], root: Path | None
) -> dict[str, SuiteStatistics]:
    # The stored boards alone need no NumPy.
    from solvbench.tasks.task import list_missing_datasets

    from .suite_statistics import compute_suite_statistics

    if any(map(list_missing_datasets, rows[0].by_task)):
        return {}
    unsubmitted = {(entry.task.name, entry.model.name): entry for entry in entries}

    def load_entry(task_name: str, model_name: str) -> EntryRecord:
        stored_name = model_name.removesuffix(STORED_SUFFIX)
        path = build_entry_path(root or find_default_root(), task_name, stored_name)
        return unsubmitted.get((task_name, model_name)) or EntryRecord.load(path)

    return compute_suite_statistics(rows, model_names, load_entry, root)


def _build_standings(
    task_names: Collection[str], entries: Iterable[EntryRecord], root: Path | None
) -> dict[str, list[Standing]]:
    """Merge the stored and the unsubmitted standings of each task, without dropping any."""
    stored = {name: read_leaderboard(name, root).standings for name in task_names}
    unsubmitted = _verify_entries(task_names, entries)
    # A name is disambiguated on all tasks, so that a suite's row never mixes two models.
    conflicting_names = {
        standing.model
        for task_name in task_names
        for standing in stored[task_name]
        if (other := unsubmitted[task_name].get(standing.model))
        and (other.scores, other.run_count, other.coverage, other.track)
        != (standing.scores, standing.run_count, standing.coverage, standing.track)
    }
    merged = {}
    for task_name in task_names:
        standings = [
            standing.model_copy(update={"model": standing.model + STORED_SUFFIX})
            if standing.model in conflicting_names
            else standing
            for standing in stored[task_name]
        ]
        stored_names = {standing.model for standing in standings}
        standings += [
            row for name, row in unsubmitted[task_name].items() if name not in stored_names
        ]
        merged[task_name] = rerank_standings(standings, stored[task_name])
    return merged


def _verify_entries(
    task_names: Collection[str], entries: Iterable[EntryRecord]
) -> dict[str, dict[str, Standing]]:
    """Return each entry's verified standing, by task and then by model."""
    standings: dict[str, dict[str, Standing]] = {name: {} for name in task_names}
    for entry in entries:
        from .verification import verify_entry  # The stored boards alone need no NumPy.

        task_name, model_name = entry.task.name, entry.model.name
        if task_name not in standings:
            expected = " or ".join(task_names)
            raise EntryError(f"{model_name} is an entry on {task_name}, not {expected}.")
        if model_name in standings[task_name]:
            raise EntryError(
                f"Two entries on {task_name} are named {model_name}. Give each a different name, "
                "with --name (in Python, name=)."
            )
        try:
            standings[task_name][model_name] = verify_entry(entry)
        except EntryError as error:
            raise EntryError(f"{model_name} on {task_name}: {error}") from None
    return standings


def _flatten_standing(task_name: str, standing: Standing) -> dict[str, Any]:
    intervals, unflagged_scores = standing.intervals, standing.unflagged_scores
    return {
        "model": standing.model,
        "track": standing.track,
        "rank": standing.rank,
        **{name: getattr(standing.scores, name) for name in ("rmse", "bias", "sdep", "mue", "r2")},
        "rmse_low": intervals and intervals.rmse.low,
        "rmse_high": intervals and intervals.rmse.high,
        "unflagged_rmse": unflagged_scores and unflagged_scores.rmse,
        "unflagged_mue": unflagged_scores and unflagged_scores.mue,
        "inside_90": standing.uncertainty and standing.uncertainty.inside_90,
        "crps": standing.uncertainty and standing.uncertainty.crps,
        "coverage": standing.coverage,
        "cpu_seconds": standing.cpu_seconds,
        "tied_with_best": standing.tied_with_best,
        "implausible": standing.implausible,
        "designed_on_tested_rows": bool(standing.designed_on),
        "reproduced": standing.reproduced,
        "run_count": standing.run_count,
        "rmse_sd": standing.run_sd and standing.run_sd.rmse,
        "noise": get_task_noise(task_name),
        "below_noise": is_below_noise(task_name, standing.scores.rmse),
    }
