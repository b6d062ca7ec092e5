"""Boards as tables: the cells that all formats share, and the notes of a table for a paper."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from solvbench.entries.entry import TRACK_DESCRIPTIONS, EntryRecord, Scores
from solvbench.errors import EntryError
from solvbench.scoring.formatting import (
    LOG_METRIC_LABELS,
    METRIC_LABELS,
    ONE_RUN_CAVEAT,
    format_interval,
    format_mean_sd,
    format_number,
    format_percent,
    format_score_rows,
    format_scores,
    format_summary,
    format_uncertainty,
    join_names,
)
from solvbench.scoring.tables import Cell, Table
from solvbench.scoring.units import convert_to_log_units, get_task_quantity
from solvbench.tasks import suites

from .boards import MIN_COVERAGE, Standing
from .noise import describe_noise
from .selection import EntryCollection, list_entries, select_models
from .standings import build_suite_standings, build_task_standings
from .suite_boards import SuiteStanding
from .suite_leaders import describe_suite_verdicts

type Row = Standing | SuiteStanding
type Cells = dict[str, Cell]  # by column name

TRACK_TITLES = {
    track: f"{track.title()} track: {description}"
    for track, description in TRACK_DESCRIPTIONS.items()
}
OUTLIER_TITLES = {
    track: f"Far off, {track} track: errors over twice the spread of the labels"
    for track in TRACK_DESCRIPTIONS
}

_MARK_NOTES = {
    "*": "Not significantly worse than its track's leader (paired bootstrap, 95%).",
    "†": "Its settings were chosen on some tested rows; its entry says which.",
    "‡": "Implausible: test labels have probably reached the model, so it has no rank.",
    "§": f"Predicts under {MIN_COVERAGE:.0%} of the rows, so it has no rank. The other rows are "
    "scored as the training mean.",
}


def build_table(
    source: str | EntryRecord,
    entries: EntryCollection = (),
    *,
    models: Sequence[str] = (),
    root: Path | None = None,
) -> Table:
    """Build a table for a paper, with the caveats as its notes.

    Parameters
    ----------
    source : str or Entry
        A task or a suite, for its board; or one entry, for its scores.
    entries : Entry, iterable of Entry, or mapping of str to Entry
        Unsubmitted entries to add to the board, as for `leaderboard`.
    models : sequence of str
        The stored models to show beside `entries`. The default is all. Ranks and ties remain those
        of the whole board.
    root : Path, optional
        As for `leaderboard`.

    Returns
    -------
    Table
        It has `to_latex` and `to_markdown`.

    Raises
    ------
    InvalidInputError
        If a name is unknown.
    EntryError
        If an entry's scores were edited.
    """
    entries = list_entries(entries)
    if isinstance(source, EntryRecord):
        from .verification import verify_if_possible  # The stored boards alone need no NumPy.

        if entries or models:
            raise EntryError("entries and models need a task or a suite as source; got an entry.")
        return build_entry_table(source, verify_if_possible(source))
    if suites.is_suite(source):
        rows = build_suite_standings(source, entries, root)
        shown_rows = select_models(rows, models, entries)
        return build_suite_table(suites.get_task_names(source), shown_rows, rows)
    standings = build_task_standings(source, entries, root)
    return build_task_table(source, select_models(standings, models, entries))


def build_entry_table(entry: EntryRecord, standing: Standing | None) -> Table:
    """Build the table of one entry's scores.

    Parameters
    ----------
    entry : EntryRecord
        The entry.
    standing : Standing or None
        The result of verifying it; None if its labels are unavailable.

    Returns
    -------
    Table
    """
    rows = format_score_rows(entry)
    if standing and standing.unflagged_scores:
        rows.append(["unflagged rows", *format_scores(standing.unflagged_scores)])
    sources = "; ".join(entry.model.outside_data)
    notes = [
        f"{format_summary(entry)}.",
        entry.run_count == 1 and ONE_RUN_CAVEAT,
        entry.uncertainty and format_uncertainty(entry.uncertainty),
        sources and f"Outside data: {sources}",
        entry.model.designed_on and f"Designed on tested rows: {entry.model.designed_on}",
        entry.coverage < MIN_COVERAGE and _MARK_NOTES["§"],
        standing and standing.implausible and _MARK_NOTES["‡"],
        not standing and "The scores are not verified against the labels.",
    ]
    return Table(
        ["", *METRIC_LABELS.values()],
        {"": [list(map(Cell, row)) for row in rows]},
        [note for note in notes if isinstance(note, str) and note],
    )


def build_task_table(task_name: str, standings: Sequence[Standing]) -> Table:
    """Build the table for a paper of the `standings` on the task `task_name`."""
    notes = [
        f"{task_name}: errors in {get_task_quantity(task_name).unit}. The interval is the RMSE's, "
        "from a cluster bootstrap.",
        describe_noise(task_name, standings),
    ]
    rows = format_task_rows(task_name, standings)
    if rows and "unflagged RMSE" in rows[0]:
        notes.append("The unflagged RMSE leaves out the measurements that curation flags.")
    if rows and "CRPS" in rows[0]:
        notes.append(
            "Inside 90 is the share of measurements within a model's 90% interval, and CRPS its "
            "continuous ranked probability score."
        )
    return _assemble_table(standings, rows, notes)


def build_suite_table(
    task_names: Sequence[str], rows: Sequence[SuiteStanding], board: Sequence[SuiteStanding]
) -> Table:
    """Build the table for a paper of a suite.

    Parameters
    ----------
    task_names : sequence of str
        The suite's tasks.
    rows : sequence of SuiteStanding
        The rows to show.
    board : sequence of SuiteStanding
        All rows, from which the verdicts follow.

    Returns
    -------
    Table
    """
    notes = [
        f"RMSE in {get_task_quantity(task_names[0]).unit}. The score is "
        f"{suites.SCORE_DESCRIPTION}; it needs a ranked entry on every task. The interval is the "
        "score's, from a cluster bootstrap.",
        " ".join(describe_suite_verdicts(list(board))),
    ]
    return _assemble_table(rows, format_suite_rows(task_names, rows), notes)


def format_task_rows(task_name: str, standings: Sequence[Standing]) -> list[Cells]:
    """Format the `standings` on `task_name`, without the columns that none of them has."""

    def format_metric(name: str) -> list[Cell]:
        return _format_metric(standings, standings, name)

    def format_errors(values: list[float | None]) -> list[Cell]:
        return _mark_best(standings, values, map(format_number, values))

    columns = _format_names(standings) | {
        "RMSE": format_metric("rmse"),
        "95% interval": [
            Cell(format_interval(row.intervals.rmse if row.intervals else None))
            for row in standings
        ],
        "MUE": format_metric("mue"),
        "R2": format_metric("r2"),
    }
    log_errors = [convert_to_log_units(task_name, row.scores) for row in standings]
    if any(log_errors):
        for key, label in LOG_METRIC_LABELS.items():
            columns[label] = format_errors([errors[key] for errors in log_errors])
    if any(row.unflagged_scores for row in standings):
        columns["unflagged RMSE"] = format_errors(
            [_get_metric(row.unflagged_scores, "rmse") for row in standings]
        )
    if any(row.uncertainty for row in standings):
        columns["inside 90"] = [
            Cell(format_percent(row.uncertainty.inside_90) if row.uncertainty else "-")
            for row in standings
        ]
        columns["CRPS"] = format_errors(
            [row.uncertainty.crps if row.uncertainty else None for row in standings]
        )
    columns["coverage"] = [Cell(format_percent(row.coverage)) for row in standings]
    return _transpose(columns)


def format_suite_rows(task_names: Sequence[str], rows: Sequence[SuiteStanding]) -> list[Cells]:
    """Format a suite's `rows`: the score, its interval, and the RMSE on each of `task_names`."""
    scores = [row.score for row in rows]
    columns = _format_names(rows) | {
        "score": _mark_best(rows, scores, map(format_number, scores)),
        "95% interval": [Cell(format_interval(row.interval)) for row in rows],
    }
    for task_name in task_names:
        standings = [row.by_task.get(task_name) for row in rows]
        columns[task_name] = _format_metric(rows, standings, "rmse")
    return _transpose(columns)


def split_sections(rows: Sequence[Row], cells: Sequence[Cells]) -> dict[str, list[Cells]]:
    """Group formatted rows under the titles of the tracks, and put the outliers last.

    Parameters
    ----------
    rows : sequence of Standing or SuiteStanding
        A board, best first.
    cells : sequence of dict
        The cells of each row.

    Returns
    -------
    dict of str to list of dict
        The sections that have rows.
    """
    sections: dict[str, list[Cells]] = {
        title: [] for title in [*TRACK_TITLES.values(), *OUTLIER_TITLES.values()]
    }
    for row, row_cells in zip(rows, cells, strict=True):
        sections[(OUTLIER_TITLES if row.is_outlier else TRACK_TITLES)[row.track]].append(row_cells)
    return {title: section for title, section in sections.items() if section}


def get_marks(row: Row) -> str:
    """Return the symbols of the caveats that apply to `row`, on any of its tasks."""
    standings = _list_standings(row)
    conditions = {
        "*": row.tied_with_best and row.rank != 1,
        "†": any(standing.designed_on for standing in standings),
        "‡": any(standing.implausible for standing in standings),
        "§": any(standing.coverage < MIN_COVERAGE for standing in standings),
    }
    return "".join(mark for mark, applies in conditions.items() if applies)


def describe_marks(rows: Sequence[Row]) -> list[str]:
    """Explain each symbol that `get_marks` gives for any of `rows`."""
    marks = "".join(map(get_marks, rows))
    return [f"{mark} {note}" for mark, note in _MARK_NOTES.items() if mark in marks]


def describe_run_counts(rows: Sequence[Row]) -> str:
    """State how many runs each of `rows` has, and what one run does not cover."""
    names_by_count: dict[int, list[str]] = defaultdict(list)
    for row in rows:
        for run_count in {standing.run_count for standing in _list_standings(row)}:
            names_by_count[run_count].append(row.model)
    sentences = [
        f"{'One run' if run_count == 1 else f'Mean of {run_count} runs'}: "
        f"{'all models' if len(names_by_count) == 1 else join_names(names)}."
        for run_count, names in sorted(names_by_count.items(), reverse=True)
    ]
    return " ".join([*sentences, *([ONE_RUN_CAVEAT] if 1 in names_by_count else [])])


def _assemble_table(rows: Sequence[Row], cells: Sequence[Cells], notes: list[str]) -> Table:
    if not rows:
        raise EntryError("The board has no verified entries.")
    legend = "Bold: the best value shown of its track. ±: the standard deviation over runs."
    notes = [
        *notes,
        f"{legend} {describe_run_counts(rows)}",
        *describe_marks(rows),
        _describe_untested_ties(rows),
        *_describe_outside_data(rows),
        _describe_self_reported(rows),
    ]
    sections = {
        title: [list(row.values()) for row in section]
        for title, section in split_sections(rows, cells).items()
    }
    return Table(list(cells[0]), sections, list(filter(None, notes)))


def _describe_untested_ties(rows: Sequence[Row]) -> str:
    names = [row.model for row in rows if row.rank not in (None, 1) and row.tied_with_best is None]
    return f"Not tested against the track's leader: {join_names(names)}." if names else ""


def _describe_outside_data(rows: Sequence[Row]) -> list[str]:
    names_by_source: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows:
        for standing in _list_standings(row):
            for source in standing.outside_data:
                names_by_source[source][row.model] = None
    return [
        f"Outside data of {join_names(list(names))}: {source.removesuffix('.')}."
        for source, names in names_by_source.items()
    ]


def _describe_self_reported(rows: Sequence[Row]) -> str:
    names = [
        row.model for row in rows if not all(entry.reproduced for entry in _list_standings(row))
    ]
    if not names:
        return ""
    subject = "all models" if len(names) == len(rows) else join_names(names)
    return f"Self-reported, since no maintainer has rerun the code: {subject}."


def _list_standings(row: Row) -> list[Standing]:
    return [row] if isinstance(row, Standing) else list(row.by_task.values())


def _format_names(rows: Sequence[Row]) -> dict[str, list[Cell]]:
    return {
        "rank": [Cell(str(row.rank or "-")) for row in rows],
        "model": [Cell(row.model, marks=get_marks(row)) for row in rows],
    }


def _get_metric(scores: Scores | None, name: str) -> float | None:
    return getattr(scores, name, None)


def _format_metric(
    rows: Sequence[Row], standings: Sequence[Standing | None], name: str
) -> list[Cell]:
    """Format the metric `name` of `standings`, which are those of `rows` on one task."""
    texts = []
    losses: list[float | None] = []
    for standing in standings:
        value = _get_metric(standing.scores if standing else None, name)
        texts.append(
            format_mean_sd(value, _get_metric(standing.run_sd if standing else None, name))
        )
        if standing and standing.is_rankable and value is not None:
            losses.append(-value if name == "r2" else value)
        else:
            losses.append(None)
    return _mark_best(rows, losses, texts)


def _mark_best(
    rows: Sequence[Row], losses: Sequence[float | None], texts: Iterable[str]
) -> list[Cell]:
    """Mark the least of `losses` in each track, among the rows that may be the best."""
    candidates = [
        (row.track, round(loss, 3))  # Values that print alike are all marked.
        if loss is not None and not row.is_outlier and (isinstance(row, SuiteStanding) or row.rank)
        else None
        for row, loss in zip(rows, losses, strict=True)
    ]
    best_candidates = list(dict(sorted(filter(None, candidates), reverse=True)).items())
    return [
        Cell(text, is_best=candidate in best_candidates)
        for text, candidate in zip(texts, candidates, strict=True)
    ]


def _transpose(columns: Mapping[str, list[Cell]]) -> list[Cells]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
