"""Commands that submit, verify and reproduce entries."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

import solvbench

from . import console
from .console import JobsOption, JsonOption
from .options import DescriptionOption, DesignedOnOption, LinkOption, NameOption, OutsideDataOption

if TYPE_CHECKING:
    from solvbench.leaderboard.verification import VerificationResult


def submit_entries(
    files: Annotated[list[Path], typer.Argument(help="Entries from `run --out` or `score --out`.")],
    name: NameOption = None,
    description: DescriptionOption = "",
    link: LinkOption = None,
    outside_data: OutsideDataOption = None,
    designed_on: DesignedOnOption = "",
    replace: Annotated[bool, typer.Option("--replace", help="Update your own entry.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Check entries, store them under leaderboards/ and rewrite their boards.

    The options change the stored copy; --outside-data adds to what an entry declares.
    """
    from solvbench.scoring.scorer import build_model_info

    entries = []
    for entry in map(solvbench.Entry.load, files):
        model = build_model_info(
            name or entry.model.name,
            description or entry.model.description,
            link or entry.model.link,
            list(dict.fromkeys(entry.model.outside_data + (outside_data or []))),
            designed_on or entry.model.designed_on,
        )
        entries.append(entry.model_copy(update={"model": model}))
    results = solvbench.submit(entries, replace=replace)
    for result in results:
        _print_result(result, as_json)
    sources = dict.fromkeys(source for entry in entries for source in entry.model.outside_data)
    declaration = "; ".join(sources) or "none. If there was any, add --outside-data"
    console.print_message(f"Training data declared beyond the task's: {declaration}.")
    console.print_message("Next, commit these files and open a pull request.")
    _exit_with_results(results, as_json)


def reproduce_entry(
    file: Annotated[Path, typer.Argument(help="An entry under leaderboards/.")],
    model: Annotated[
        str, typer.Argument(help="Its model, as for `run`; or the .json entry of your own run.")
    ],
    jobs: JobsOption = 1,
    as_json: JsonOption = False,
) -> None:
    """For maintainers: repeat each of an entry's runs and, if they agree, mark it as reproduced."""
    stored = solvbench.Entry.load(file)
    if not model.endswith(".json"):
        with console.redirect_stdout_to_stderr():
            seeds = [
                index if run.seed is None else run.seed for index, run in enumerate(stored.runs)
            ]
            rerun = solvbench.evaluate(model, stored.task.name, seeds=seeds, jobs=jobs)
    elif file.samefile(model):
        raise typer.BadParameter("An entry can't reproduce itself: give that of your own run.")
    else:
        rerun = solvbench.Entry.load(model)
    results = solvbench.reproduce(stored, rerun)
    console.print_message(f"Reproduced: RMSE {rerun.scores.rmse:.3f} for {stored.scores.rmse:.3f}.")
    for result in results:
        _print_result(result, as_json)
    _exit_with_results(results, as_json)


def verify_entries(
    entries: Annotated[
        list[Path] | None, typer.Argument(help="Default: every entry in leaderboards/.")
    ] = None,
    write: Annotated[bool, typer.Option("--write", help="Rewrite the boards.")] = False,
    base: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="leaderboards/ before a pull request: fail the changes that need a maintainer.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Recompute entries' scores from their predictions.

    Exits with 0 if all passed, 1 if any failed, and 3 if none failed but some lacked labels.
    """
    from solvbench.leaderboard.paths import find_writable_root
    from solvbench.leaderboard.review import find_unchanged_tasks, review_changes

    print_result = partial(_print_result, as_json=as_json)
    if base is None:
        results = solvbench.verify(entries or (), write=write, on_result=print_result)
        _exit_with_results(results, as_json)
    if entries:
        raise typer.BadParameter("--base reviews the whole directory, so name no entry.")
    # A pull request that deletes the directory must not pass on the installed boards.
    root = find_writable_root()
    if unchanged := set() if write else find_unchanged_tasks(root, base):
        console.print_message(
            f"Tasks and suites that are as in {base}, and not checked again: {len(unchanged)}."
        )
    results = solvbench.verify(root=root, write=write, skip=unchanged, on_result=print_result)
    failures = list(review_changes(root, base, results))
    for failure in failures:
        print_result(failure)
    _exit_with_results([*results, *failures], as_json)


def _print_result(result: VerificationResult, as_json: bool) -> None:
    path = result.path
    path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    line = f"{result.status:12}  {path}" + (f": {result.reason}" if result.reason else "")
    # A file's name could otherwise inject a line or an escape sequence.
    line = "".join(character if character.isprintable() else "?" for character in line)
    if as_json:
        console.print_message(line)
    else:
        print(line)


def _exit_with_results(results: list[VerificationResult], as_json: bool) -> NoReturn:
    from solvbench.leaderboard.verification import determine_exit_code

    if as_json:
        console.print_json([vars(result) | {"path": str(result.path)} for result in results])
    raise typer.Exit(determine_exit_code(results))
