"""Commands that show the leaderboards and compare entries."""

import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import solvbench
from solvbench.scoring.formatting import (
    ONE_RUN_CAVEAT,
    format_interval,
    format_mean_sd,
    format_number,
)

from . import console, display
from .console import JsonOption
from .display import Format
from .options import FormatOption, ModelsOption, TaskOrSuiteArgument

if TYPE_CHECKING:
    from solvbench.scoring.suite_comparison import SuiteComparison


def show_leaderboard(
    task: TaskOrSuiteArgument,
    entry_paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="entries", help="Your entries, to show among the others."),
    ] = None,
    models: ModelsOption = None,
    table_format: FormatOption = Format.table,
    as_json: JsonOption = False,
) -> None:
    """Show the verified entries of a task or a suite, best first."""
    from solvbench.leaderboard import standings
    from solvbench.leaderboard.boards import read_leaderboard
    from solvbench.leaderboard.noise import describe_noise
    from solvbench.leaderboard.reported import read_reports
    from solvbench.leaderboard.selection import select_models
    from solvbench.leaderboard.suite_leaders import describe_suite_verdicts
    from solvbench.scoring.units import convert_to_log_units, get_task_quantity
    from solvbench.tasks import suites

    entries = [solvbench.Entry.load(path) for path in entry_paths or ()]
    is_suite = suites.is_suite(task)
    task_names = suites.get_task_names(task) if is_suite else (task,)
    models = models or []
    if as_json and not is_suite:
        rows = select_models(standings.build_task_standings(task, entries), models, entries)
        console.print_json(
            [row.model_dump() | convert_to_log_units(task, row.scores) for row in rows]
        )
    elif as_json or table_format == Format.csv:
        records = select_models(standings.build_table_rows(task, entries), models, entries)
        (console.print_json if as_json else display.print_csv_records)(records)
    elif table_format != Format.table:
        display.print_paper_table(solvbench.build_table(task, entries, models=models), table_format)
    elif is_suite:
        suite_rows = standings.build_suite_standings(task, entries)
        display.print_suite(task_names, select_models(suite_rows, models, entries))
        unit = get_task_quantity(task_names[0]).unit
        console.print_message(f"\nRMSE in {unit}. The score is {suites.SCORE_DESCRIPTION}.")
        has_single_run = any(row.rank and row.run_count == 1 for row in suite_rows)
        _print_paragraphs(describe_suite_verdicts(suite_rows), has_single_run)
    else:
        task_rows = standings.build_task_standings(task, entries)
        display.print_standings(task, select_models(task_rows, models, entries))
        has_single_run = any(row.run_count == 1 for row in task_rows)
        _print_paragraphs([describe_noise(task, task_rows)], has_single_run)
        display.print_reports(read_reports(task))
    for task_name in task_names:
        report_unverified(read_leaderboard(task_name).unverified_paths)


def report_unverified(paths: Iterable[Path]) -> None:
    """Print to stderr that each entry of `paths` is missing from its board."""
    for path in paths:
        console.print_message(
            f"Left out, as new, changed or unsealed: {path}. Run `solvbench submit` on it."
        )


def compare_entries(
    first: Annotated[
        str,
        typer.Argument(help="A name on the boards, an entry's file, or for a suite a directory."),
    ],
    others: Annotated[list[str], typer.Argument(help="Those to compare it with, likewise.")],
    task: Annotated[
        str | None, typer.Option(help="The suite; or the task, if no file is given.")
    ] = None,
    top: Annotated[int, typer.Option(min=0, help="Solvents and solutes to list.")] = 5,
    as_json: JsonOption = False,
) -> None:
    """Test whether models differ on a task or a suite, and show where."""
    from solvbench.tasks.suites import SUITES
    from solvbench.tasks.task import get_task_ref

    comparisons = solvbench.compare(first, others, top, task=task)
    if as_json:
        records = [comparison.model_dump() for comparison in comparisons]
        console.print_json(records if len(records) > 1 else records[0])
    elif task in SUITES:
        _print_suite_comparisons(comparisons)
        return
    else:
        display.print_comparisons(comparisons)
    task_names = SUITES[task].tasks if task in SUITES else [comparisons[0].task]
    if top and any(get_task_ref(name).restricted for name in task_names):
        console.print_message("Don't publish these solvents and solutes: they reveal labels.")


def _print_suite_comparisons(comparisons: list[SuiteComparison]) -> None:
    from solvdata.schema import get_quantity

    for index, comparison in enumerate(comparisons):
        separator, unit = "\n" if index else "", get_quantity(comparison.tasks[0].quantity).unit
        print(f"{separator}{comparison.suite}, RMSE in {unit}\n")
        model_names = [comparison.first.model, comparison.second.model]
        console.print_table(
            ["task", *model_names, "difference", "95% interval", "outcome"],
            (
                [
                    row.task,
                    format_mean_sd(row.first.rmse, row.first.rmse_sd),
                    format_mean_sd(row.second.rmse, row.second.rmse_sd),
                    format_number(row.difference),
                    format_interval(row.interval, 3),
                    row.interval.determine_outcome(),
                ]
                for row in comparison.tasks
            ),
        )
        print(f"\n{comparison}")


def _print_paragraphs(paragraphs: list[str], has_single_run: bool) -> None:
    for paragraph in [*paragraphs, ONE_RUN_CAVEAT] if has_single_run else paragraphs:
        print(f"\n{textwrap.fill(paragraph, 100, break_on_hyphens=False)}")
