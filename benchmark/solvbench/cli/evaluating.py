"""The commands that turn a model, or its predictions, into an entry."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import solvbench
from solvbench.errors import EntryError
from solvdata.errors import InvalidInputError
from solvdata.files import check_writable
from solvdata.schema import get_quantity

from . import console, display
from .console import JobsOption, JsonOption
from .options import (
    DescriptionOption,
    DesignedOnOption,
    LinkOption,
    NameOption,
    OutsideDataOption,
    SeedsOption,
    SolventsOption,
    TaskOrSuiteArgument,
)
from .output import save_entry

if TYPE_CHECKING:
    from solvbench import Entry

EntryOutputOption = Annotated[
    Path | None,
    typer.Option("--out", help="Save the entry as this file, or a suite's in this directory."),
]


def run_model(
    model: Annotated[str, typer.Argument(help="A registered name, or file.py:object.")],
    task: TaskOrSuiteArgument,
    output_path: EntryOutputOption = None,
    name: NameOption = None,
    description: DescriptionOption = "",
    link: LinkOption = None,
    outside_data: OutsideDataOption = None,
    designed_on: DesignedOnOption = "",
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For each random_state.")] = 0,
    seeds: SeedsOption = 1,
    jobs: JobsOption = 1,
    resume: Annotated[
        bool, typer.Option(help="Reuse the folds that a failed run completed.")
    ] = False,
    all_solvents: SolventsOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train and test a model on each fold of a task, or of a suite's tasks."""
    from solvbench.evaluation.runner import Evaluator

    tasks = list(map(solvbench.get_task, _list_task_names(task)))
    entry_paths = _list_entry_paths(task, output_path)
    for entry_path in entry_paths:
        check_writable(entry_path, Path(model.rpartition(":")[0]))

    entries = []
    fold_count = seeds * sum(len(member.fold_names) for member in tasks)
    with (
        console.redirect_stdout_to_stderr(),
        console.show_progress("folds", fold_count, auto_refresh=False) as advance,
        Evaluator(
            model,
            name=name,
            description=description,
            link=link,
            outside_data=outside_data or (),
            designed_on=designed_on,
            seed=seed,
            seeds=seeds,
            jobs=jobs,
            resume=resume,
            on_fold=advance,
        ) as evaluator,
    ):
        evaluator.validate_tasks(tasks)
        for member, entry_path in zip(tasks, entry_paths, strict=True):
            entries.append(evaluator.evaluate_task(member))
            if entry_path:
                save_entry(entries[-1], entry_path)
    _print_results(task, entries, all_solvents, as_json)


def export_task(task: TaskOrSuiteArgument, directory: Path, as_json: JsonOption = False) -> None:
    """Write each fold's train.csv and test.csv, for any language."""
    from solvbench.scoring.export import export_tasks, locate_task_directories
    from solvbench.tasks import suites

    directories = locate_task_directories(task, directory)
    tasks = {path: solvbench.get_task(name) for name, path in directories.items()}
    paths = list(map(str, export_tasks(tasks)))
    for path, member in tasks.items():
        count = len(member.fold_names)
        console.print_message(
            f"Wrote {count} {'fold' if count == 1 else 'folds'} of {member.name} to {path}. "
            f"Predict {member.quantity.name}, in {member.quantity.unit}."
        )
        if member.ref.restricted:
            console.print_message("The licence of its training labels forbids redistributing them.")
    refs = [member.ref.model_dump() for member in tasks.values()]
    if as_json and suites.is_suite(task):
        console.print_json({"suite": task, "tasks": refs, "files": paths})
    elif as_json:
        console.print_json({"task": refs[0], "files": paths})


def score_files(
    task: TaskOrSuiteArgument,
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="files",
            help="A table of fold, pair_id, the label (dg or log_s) and optionally sigma; or the "
            "export's directory, with a predictions.csv for each task. Give one for each run.",
        ),
    ],
    output_path: EntryOutputOption = None,
    name: NameOption = None,
    description: DescriptionOption = "",
    link: LinkOption = None,
    outside_data: OutsideDataOption = None,
    designed_on: DesignedOnOption = "",
    seed: Annotated[
        list[int] | None,
        typer.Option(help="The first run's seed, if the others count up. Or repeat it for each."),
    ] = None,
    cpu_seconds: Annotated[
        float | None, typer.Option(min=0, help="One run's CPU time, on a single task.")
    ] = None,
    all_solvents: SolventsOption = False,
    as_json: JsonOption = False,
) -> None:
    """Score predictions on a task or a suite. An empty prediction is an abstention."""
    from solvbench.evaluation.registry import derive_entry_name
    from solvbench.scoring.export import find_prediction_files
    from solvbench.scoring.predictions import read_predictions

    files_by_task = find_prediction_files(task, sources)
    if cpu_seconds is not None and len(files_by_task) > 1:
        raise InvalidInputError(f"--cpu-seconds needs a single task; got the suite {task}.")
    entry_paths = _list_entry_paths(task, output_path)
    for entry_path, files in zip(entry_paths, files_by_task.values(), strict=True):
        check_writable(entry_path, *files)

    entries = []
    for task_name, files in files_by_task.items():
        member = solvbench.get_task(task_name)
        tables = [read_predictions(file, member.quantity) for file in files]
        try:
            entry = solvbench.score_predictions(
                member,
                tables if len(tables) > 1 else tables[0],
                name=name or derive_entry_name(sources[0].absolute().stem),
                description=description,
                link=link,
                outside_data=outside_data or (),
                designed_on=designed_on,
                seed=seed[0] if seed and len(seed) == 1 else seed or None,
                cpu_seconds=cpu_seconds,
            )
        except EntryError as error:
            raise EntryError(f"{', '.join(map(str, files))}: {error}") from None
        entries.append(entry)
    for entry, entry_path in zip(entries, entry_paths, strict=True):
        if entry_path:
            save_entry(entry, entry_path)
    _print_results(task, entries, all_solvents, as_json)


def _list_task_names(name: str) -> tuple[str, ...]:
    from solvbench.tasks import suites

    return suites.get_task_names(name) if suites.is_suite(name) else (name,)


def _list_entry_paths(name: str, output_path: Path | None) -> list[Path | None]:
    """Return where to save the entry of each task of the task or suite `name`."""
    task_names = _list_task_names(name)
    if output_path is None or task_names == (name,):
        return [output_path] * len(task_names)
    return [output_path / f"{task_name.replace('/', '-')}.json" for task_name in task_names]


def _print_results(name: str, entries: list[Entry], all_solvents: bool, as_json: bool) -> None:
    from solvbench.leaderboard.verification import list_warnings
    from solvbench.tasks import suites

    if suites.is_suite(name):
        _print_suite(name, entries, as_json)
    else:
        _print_entry(entries[0], all_solvents, as_json)
    for entry in entries:
        prefix = f"{entry.task.name}: " if len(entries) > 1 else ""
        for warning in list_warnings(entry):
            console.print_message(f"warning: {prefix}{warning}")


def _print_entry(entry: Entry, all_solvents: bool, as_json: bool) -> None:
    if as_json:
        console.print_json(entry.model_dump())
    else:
        display.print_entry(entry, entry.unflagged_scores(), all_solvents)


def _print_suite(suite: str, entries: list[Entry], as_json: bool) -> None:
    from solvbench.leaderboard.standings import build_suite_standings
    from solvbench.scoring.formatting import format_interval
    from solvbench.tasks import suites

    model_name = entries[0].model.name
    standings = build_suite_standings(suite, entries)
    [own_row] = (standing for standing in standings if standing.model == model_name)
    score, interval = own_row.score, own_row.interval
    if as_json:
        console.print_json(
            {
                "suite": suite,
                "score": score,
                "score_low": interval and interval.low,
                "score_high": interval and interval.high,
                "entries": {entry.task.name: entry.model_dump() for entry in entries},
            }
        )
        return
    rows = [standing for standing in standings if standing.rank or standing is own_row]
    display.print_suite(suites.get_task_names(suite), rows)
    print(f"\nRMSE in {get_quantity(entries[0].quantity).unit}.", end=" ")
    if score is None:
        print(f"{model_name} has no score: on a task it is implausible, or covers under 99%.")
    else:
        print(
            f"{model_name} scores {score:.3f} on {suite} (95% interval "
            f"{format_interval(interval)}): {suites.SCORE_DESCRIPTION}."
        )
