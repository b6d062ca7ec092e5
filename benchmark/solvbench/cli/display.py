"""Entries and boards as tables, for a terminal or for a paper."""

import csv
import sys
import textwrap
from collections.abc import Sequence
from enum import StrEnum
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from solvbench.scoring.formatting import (
    LOG_METRIC_LABELS,
    METRIC_LABELS,
    ONE_RUN_CAVEAT,
    format_mean_sd,
    format_number,
    format_percent,
    format_score_rows,
    format_scores,
    format_summary,
    format_uncertainty,
)
from solvbench.scoring.tables import Cell, Table
from solvbench.scoring.units import (
    ErrorMetrics,
    convert_to_log_units,
    get_task_quantity,
    has_log_units,
)
from solvdata.datasets import catalog
from solvdata.schema import COSOLVENT

from .console import print_table

if TYPE_CHECKING:
    import pandas as pd

    from solvbench.entries.entry import EntryRecord, Scores
    from solvbench.leaderboard.boards import Standing
    from solvbench.leaderboard.reported import Report
    from solvbench.leaderboard.standings import SuiteStanding
    from solvbench.leaderboard.tables import Cells, Row
    from solvbench.scoring.comparison import Comparison

_DEFAULT_SOLVENT_COUNT = 5


class Format(StrEnum):
    """The values of ``--format``."""

    table = "table"
    csv = "csv"
    latex = "latex"
    markdown = "markdown"


def print_formatted_table(
    table_format: Format, header: Sequence[str], rows: Sequence[Sequence[object]]
) -> None:
    """Print a table to stdout.

    Parameters
    ----------
    table_format : Format
        The output format.
    header : sequence of str
        The column names.
    rows : sequence of sequence
        Numbers and validated names. Free text is not escaped for spreadsheets.
    """
    if table_format == Format.table:
        print_table(header, rows)
    elif table_format == Format.csv:
        csv.writer(sys.stdout, lineterminator="\n").writerows([header, *rows])
    else:
        cells = [[Cell(str(value)) for value in row] for row in rows]
        print_paper_table(Table(header, {"": cells}), table_format)


def print_csv_records(records: Sequence[dict[str, Any]]) -> None:
    """Print `records`, which all have the same keys, as CSV."""
    _print_records(Format.csv, records)


def print_paper_table(table: Table, table_format: Format) -> None:
    """Print `table` as LaTeX or Markdown with its notes, or else only its cells."""
    if table_format == Format.latex:
        print(table.to_latex())
    elif table_format == Format.markdown:
        print(table.to_markdown())
    else:
        rows = [row for section in table.sections.values() for row in section]
        print_formatted_table(table_format, table.header, rows)


def print_entry(entry: EntryRecord, unflagged_scores: Scores | None, all_solvents: bool) -> None:
    """Print an entry's summary, its scores, and its scores by solvent.

    Parameters
    ----------
    entry : EntryRecord
        The entry.
    unflagged_scores : Scores or None
        Its scores without suspect rows.
    all_solvents : bool
        List every solvent, and not only those with the most rows.
    """
    from solvbench.leaderboard.noise import describe_noise

    print(f"{format_summary(entry)}\n")
    rows = format_score_rows(entry)
    if unflagged_scores:
        rows.append(["unflagged rows", *format_scores(unflagged_scores)])
    print_table(["", *METRIC_LABELS.values()], rows)
    if entry.run_count > 1:
        print()
        print_table(
            ["run", "seed", *METRIC_LABELS.values()],
            (
                [index, "-" if run.seed is None else run.seed, *format_scores(run.scores)]
                for index, run in enumerate(entry.runs)
            ),
        )
    else:
        print(f"\n{ONE_RUN_CAVEAT}")
    if entry.task.name in catalog.TASKS:
        print(f"\n{describe_noise(entry.task.name, [])}")
    if entry.uncertainty:
        print(f"\n{format_uncertainty(entry.uncertainty)}")

    solvents = entry.solvents or []
    listed = solvents if all_solvents else solvents[:_DEFAULT_SOLVENT_COUNT]
    # A solvent that has every row would repeat the pooled scores.
    if listed and listed[0].rows < sum(fold.rows for fold in entry.folds):
        task_info = catalog.TASKS.get(entry.task.name)
        has_mixtures = task_info and COSOLVENT.name in task_info.conditions
        print()
        print_table(
            ["major solvent" if has_mixtures else "solvent", "rows", *METRIC_LABELS.values()],
            ([solvent.name, solvent.rows, *format_scores(solvent.scores)] for solvent in listed),
        )
    if len(listed) < len(solvents):
        print(f"and {len(solvents) - len(listed)} more, which --solvents shows")


def print_subgroups(subgroups: pd.DataFrame) -> None:
    """Print `subgroups`, the result of `Entry.score_subgroups`, as one table."""
    from solvbench.scoring.subgroups import GROUPING_TITLES

    table, decimals = [], 2
    for row in subgroups.astype(object).where(subgroups.notna(), None).to_dict("records"):
        low, high, fraction = row["rmse_low"], row["rmse_high"], row["squared_error_fraction"]
        table.append(
            [
                GROUPING_TITLES[row["grouping"]],
                row["subgroup"],
                row["row_count"],
                row["solute_count"],
                format_mean_sd(row["rmse"], row["rmse_sd"], decimals),
                "-" if low is None else f"{low:.{decimals}f}..{high:.{decimals}f}",
                format_number(row["bias"], decimals),
                "-" if fraction is None else f"{fraction:.0%}",
            ]
        )
    for previous, row in reversed(list(pairwise(table))):
        row[0] = "" if row[0] == previous[0] else row[0]
    print()
    print_table(
        ["subgroups", "", "rows", "solutes", "RMSE", "95% interval", "bias", "of squared error"],
        table,
    )


def print_standings(task_name: str, standings: list[Standing]) -> None:
    """Print `standings`, the board of the task `task_name`, as one table per track."""
    from solvbench.leaderboard.tables import format_task_rows

    if not standings:
        print(f"{task_name} has no verified entries.")
        return
    cells = [
        row_cells | {"CPU s": Cell(format_number(standing.cpu_seconds, 1))}
        for standing, row_cells in zip(
            standings, format_task_rows(task_name, standings), strict=True
        )
    ]
    _print_sections(standings, cells)


def print_suite(task_names: Sequence[str], rows: list[SuiteStanding]) -> None:
    """Print a suite's `rows` as one table per track, with the RMSE on each of `task_names`."""
    from solvbench.leaderboard.tables import format_suite_rows

    _print_sections(rows, format_suite_rows(task_names, rows))


def print_reports(reports: list[Report]) -> None:
    """Print the source, the protocol and the published scores of each of `reports`."""
    for report in reports:
        print(f"\nReported, not ranked: {report.source}\n{textwrap.fill(report.protocol, 100)}\n")
        log_labels = LOG_METRIC_LABELS.values() if has_log_units(report.task) else ()
        rows = (
            [
                scores.method,
                *map(format_number, (scores.rmse, scores.mue, scores.r2)),
                *_format_log_errors(report.task, scores).values(),
                scores.note,
            ]
            for scores in report.figures
        )
        print_table(["method", "RMSE", "MUE", "R2", *log_labels, "notes"], rows)


def print_comparisons(comparisons: list[Comparison]) -> None:
    """Print `comparisons`, which all have the same task and the same first entry."""
    first, task_name = comparisons[0].first, comparisons[0].task
    print(f"{task_name}, errors in {get_task_quantity(task_name).unit}\n")
    print_table(
        ["model", "RMSE", "MUE", "coverage", "runs"],
        (
            [
                row.model,
                format_mean_sd(row.rmse, row.rmse_sd),
                format_number(row.mue),
                format_percent(row.coverage),
                row.run_count,
            ]
            for row in [first, *(comparison.second for comparison in comparisons)]
        ),
    )
    for comparison in comparisons:
        print(f"\n{comparison}")
        for role, groups in ("solvent", comparison.solvents), ("solute", comparison.solutes):
            if groups:
                print(f"\nRMSE on the {role}s where their squared errors differ most\n")
                print_table(
                    [role, "rows", first.model, comparison.second.model],
                    (
                        [group.name, group.rows, *map(format_number, (group.first, group.second))]
                        for group in groups
                    ),
                )


def _print_records(table_format: Format, records: Sequence[dict[str, Any]]) -> None:
    header = list(records[0]) if records else ["model"]
    print_formatted_table(table_format, header, [list(record.values()) for record in records])


def _format_log_errors(task_name: str, scores: ErrorMetrics) -> dict[str, str]:
    errors = convert_to_log_units(task_name, scores)
    return {LOG_METRIC_LABELS[name]: format_number(value) for name, value in errors.items()}


def _print_sections(rows: Sequence[Row], cells: Sequence[Cells]) -> None:
    from solvbench.leaderboard.tables import split_sections

    annotated_cells = [
        row_cells | {"notes": Cell("; ".join(row.notes))}
        for row, row_cells in zip(rows, cells, strict=True)
    ]
    separator = ""
    for title, records in split_sections(rows, annotated_cells).items():
        print(f"{separator}{title}\n")
        _print_records(Format.table, records)
        separator = "\n"
