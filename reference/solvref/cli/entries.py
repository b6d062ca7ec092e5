"""``solvref regenerate entries``."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from solvbench.cli import console
from solvbench.cli.console import CheckOption, JobsOption, JsonOption, SchedulerOption

if TYPE_CHECKING:
    from solvref.regenerate.entries.comparison import EntryDifference


def regenerate_entries(
    models: Annotated[
        list[str] | None, typer.Option("--model", help="Only this model. Repeatable.")
    ] = None,
    tasks: Annotated[
        list[str] | None, typer.Option("--task", help="Only this task. Repeatable.")
    ] = None,
    check: CheckOption = False,
    sample_size: Annotated[
        int | None, typer.Option("--sample", min=1, help="Only this many entries.")
    ] = None,
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
    chemprop_python: Annotated[
        Path | None, typer.Option(exists=True, help="The interpreter of Chemprop's environment.")
    ] = None,
    resume: Annotated[bool, typer.Option(help="Reuse the results of an interrupted run.")] = False,
    mark: Annotated[
        bool, typer.Option("--mark", help="With --check: mark those that agree as reproduced.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Recompute the reference entries and their boards, and mark them as reproduced."""
    import solvbench
    from solvbench.leaderboard.paths import build_entry_path, find_default_root, find_writable_root
    from solvref.regenerate.entries import comparison, recipes, regeneration
    from solvref.shards import Workers

    root = find_default_root() if check and not mark else find_writable_root()
    keys = recipes.select_available_entries(
        models or (), tasks or (), has_chemprop=bool(chemprop_python), sample_size=sample_size
    )
    paths, differences = [], []
    with console.redirect_stdout_to_stderr():
        workers = Workers(jobs, scheduler)
        for entry in regeneration.compute_entries(keys, root, workers, chemprop_python, resume):
            path = build_entry_path(root, entry.task.name, entry.model.name)
            paths.append(path)
            console.print_message(
                f"{len(paths)}/{len(keys)} {entry.model.name} on {entry.task.name}: "
                f"RMSE {entry.scores.rmse:.3f}"
            )
            if check:
                differences.append(comparison.compare_entries(solvbench.Entry.load(path), entry))
            else:
                entry.save(path)

    if not check:
        solvbench.mark_reproduced(paths, root)
        console.print_message(f"Wrote {len(paths)} entries and their boards under {root}.")
        if as_json:
            console.print_json(list(map(str, paths)))
        return
    matching_paths = [p for p, d in zip(paths, differences, strict=True) if d.within_tolerance]
    if mark and matching_paths:
        solvbench.mark_reproduced(matching_paths, root)
    if as_json:
        console.print_json(list(map(asdict, differences)))
    else:
        _print_differences(differences)
    _print_version_differences(differences)
    raise typer.Exit(0 if len(matching_paths) == len(paths) else 1)


def _print_differences(differences: Sequence[EntryDifference]) -> None:
    console.print_table(
        ["model", "task", "stored RMSE", "RMSE", "largest change", "abstentions changed", ""],
        [
            [
                row.model,
                row.task,
                *(f"{value:.4f}" for value in (row.stored_rmse, row.rmse, row.largest_change)),
                row.abstentions_changed,
                "ok" if row.within_tolerance else "DIFFERS",
            ]
            for row in differences
        ],
    )


def _print_version_differences(differences: Sequence[EntryDifference]) -> None:
    """Print each distinct set of version changes once, with the models that it applies to."""
    models_by_message: dict[str, set[str]] = {}
    for row in differences:
        if row.version_differences:
            models_by_message.setdefault(row.version_differences, set()).add(row.model)
    for message, models in models_by_message.items():
        console.print_message(f"{', '.join(sorted(models))}: {message}")
    if any(row.version_differences and not row.within_tolerance for row in differences):
        console.print_message(
            "To install the library versions of the reference entries, run: "
            'pip install -e ".[cnn,qm]" -c constraints.txt'
        )
