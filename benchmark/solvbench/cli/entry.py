"""Commands that show an entry, or plot entries."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import solvbench
from solvbench import figures
from solvbench.errors import EntryError
from solvdata.errors import InvalidInputError
from solvdata.files import check_writable

from . import console, display
from .console import JsonOption
from .display import Format
from .options import FormatOption, ModelsOption, SolventsOption

if TYPE_CHECKING:
    from solvbench.leaderboard.boards import Standing
    from solvbench.scoring.entry import Entry

EntryArgument = Annotated[Path, typer.Argument(help="An entry from `run --out` or `score --out`.")]


def show_entry(
    file: EntryArgument,
    table_format: FormatOption = Format.table,
    rows: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Also write each tested row to this CSV file."),
    ] = None,
    solvents: SolventsOption = False,
    as_json: JsonOption = False,
) -> None:
    """Check an entry's scores against its predictions, and show them."""
    from solvbench.leaderboard.tables import build_entry_table
    from solvdata.io.tables import write_table

    check_writable(rows, file)
    entry = solvbench.Entry.load(file)
    standing = _verify_if_possible(entry, file)
    if rows:
        write_table(entry.to_frame(), rows)
        _report_saved(rows, entry.task.restricted)
    if as_json:
        console.print_json(entry.seal_predictions().model_dump())
    elif table_format == Format.table:
        display.print_entry(entry, standing.unflagged_scores if standing else None, solvents)
        if standing:
            display.print_subgroups(entry.score_subgroups())
    else:
        display.print_paper_table(build_entry_table(entry, standing), table_format)


def plot_scores(
    source: Annotated[str, typer.Argument(help="An entry's file; or a suite or a task.")],
    out: Annotated[Path, typer.Option(dir_okay=False, help="A .png, .pdf or .svg file.")],
    entry_paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="entries", help="With a suite or a task: your entries, to add."),
    ] = None,
    models: ModelsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Plot an entry against the measured values, or several models' scores across a suite."""
    figures.check_format(out)
    check_writable(out, Path(source), *entry_paths or ())
    if source.lower().endswith(".json") or (Path(source).exists() and not Path(source).is_dir()):
        if entry_paths or models:
            raise InvalidInputError(
                f"To plot several models, name their suite or task first; got the file {source}."
            )
        entry = solvbench.Entry.load(source)
        _verify_if_possible(entry, Path(source))
        figure, shows_restricted_labels = entry.plot(), entry.task.restricted
    else:
        entries = [solvbench.Entry.load(path) for path in entry_paths or ()]
        figure = solvbench.plot_leaderboard(source, entries, models=models or ())
        shows_restricted_labels = False
    figures.save_figure(figure, out, dpi=300)
    _report_saved(out, shows_restricted_labels)
    if as_json:
        console.print_json({"path": str(out)})


def _verify_if_possible(entry: Entry, path: Path) -> Standing | None:
    """Raise for edited scores and print any warnings; return None without the labels."""
    from solvbench.leaderboard.verification import list_warnings, verify_if_possible

    try:
        standing = verify_if_possible(entry)
    except EntryError as error:
        raise EntryError(f"{path}: {error}") from None
    unverified = f"The scores are not verified: the labels of {entry.task.name} are unavailable."
    for warning in list_warnings(entry) if standing else [unverified]:
        console.print_message(f"warning: {warning}")
    return standing


def _report_saved(path: Path, shows_restricted_labels: bool) -> None:
    console.print_message(f"Saved {path}.")
    if shows_restricted_labels:
        console.print_message("Don't publish it: the licence of its values forbids that.")
