"""The commands that list tasks and manage data sets."""

from pathlib import Path
from typing import Annotated

import typer

import solvdata
from solvdata.datasets import catalog

from .console import JsonOption, create_app, print_json, print_message, print_table

app = create_app(
    "List the data sets; or fetch one, add one, or show its card.", needs_command=False
)

DatasetArgument = Annotated[str, typer.Argument(help="A data set, such as combisolv.")]

_AVAILABILITY_KEY = "labels_at_hand"


def list_tasks(as_json: JsonOption = False) -> None:
    """List the tasks and suites, their sizes, and whether their labels are available offline."""
    from solvbench.tasks.suites import SUITES

    rows = [
        {
            "task": task.name,
            "version": task.version,
            "folds": len(task.fold_names),
            "test_rows": task.test_rows,
            _AVAILABILITY_KEY: all(map(solvdata.is_available_locally, task.datasets)),
            "hash": task.hash,
            "conditions": list(task.conditions),
            "quantity": task.quantity.name,
        }
        for task in catalog.TASKS.values()
    ]
    if as_json:
        print_json(rows)
        return
    _print_listing(rows, ["task", "version", "folds", "test_rows", _AVAILABILITY_KEY])
    for suite in SUITES.values():
        print(f"\nThe suite {suite.name}: {', '.join(suite.tasks)}")


@app.callback(invoke_without_command=True)
def list_datasets(context: typer.Context, as_json: JsonOption = False) -> None:
    """List the data sets; or fetch one, add one, or show its card."""
    if context.invoked_subcommand:
        if as_json:  # --json preceded the subcommand's name
            context.default_map = {context.invoked_subcommand: {"as_json": True}}
        return
    rows = [
        {
            "name": dataset.name,
            "title": dataset.title,
            "rows": dataset.rows,
            "restricted": dataset.restricted,
            _AVAILABILITY_KEY: solvdata.is_available_locally(dataset.name),
            "quantity": dataset.quantity.name,
        }
        for dataset in catalog.DATASETS.values()
    ]
    if as_json:
        print_json(rows)
    else:
        _print_listing(rows, ["name", "rows", _AVAILABILITY_KEY, "title"])


@app.command("fetch")
def fetch_datasets(
    names: Annotated[
        list[str] | None, typer.Argument(help="Default: all that may be downloaded.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Download data sets into the cache, to work offline later."""
    public_names = [name for name, dataset in catalog.DATASETS.items() if not dataset.restricted]
    datasets = [catalog.get_dataset(name) for name in names or public_names]
    paths = {}
    for dataset in datasets:
        paths[dataset.name] = list(map(str, solvdata.fetch_source_files(dataset.name)))
        print_message(f"{dataset.name} is available offline.")
    if as_json:
        print_json(paths)


@app.command("add")
def add_file(name: DatasetArgument, file: Path, as_json: JsonOption = False) -> None:
    """Supply a data set's file yourself, as MNSol requires."""
    path = solvdata.add_source_file(name, file)
    print_message(f"Copied to {path}.")
    if as_json:
        print_json({"name": name, "path": str(path)})


@app.command("card")
def show_card(name: DatasetArgument, as_json: JsonOption = False) -> None:
    """Show a data set's source, terms, citation and curation."""
    markdown = solvdata.card(name)
    if as_json:
        print_json({"name": name, "card": markdown})
    else:
        print(markdown)


def _print_listing(rows: list[dict[str, object]], keys: list[str]) -> None:
    header = ["offline" if key == _AVAILABILITY_KEY else key.replace("_", " ") for key in keys]
    rows = [row | {_AVAILABILITY_KEY: "yes" if row[_AVAILABILITY_KEY] else "no"} for row in rows]
    print_table(header, ([row[key] for key in keys] for row in rows))
