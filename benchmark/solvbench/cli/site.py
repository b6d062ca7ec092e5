"""The command that writes the site."""

from pathlib import Path
from typing import Annotated

import typer

import solvbench
from solvdata.datasets import catalog

from . import console
from .console import JsonOption
from .leaderboard import report_unverified


def write_site(
    directory: Annotated[Path, typer.Argument(file_okay=False, help="Where to write the pages.")],
    repository: Annotated[
        str | None, typer.Option(help="The repository's address. Adds links to it and the manual.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write the leaderboards as static pages that work from disk."""
    with console.show_progress("tasks", len(catalog.TASKS)) as advance:
        site = solvbench.build_site(directory, repository=repository, on_task=advance)
    report_unverified(site.unverified_paths)
    if site.missing_labels:
        command = f"solvbench data fetch {' '.join(site.missing_labels)}"
        console.print_message(f"Some pages have no plots or subgroups. For those, run `{command}`.")
    if as_json:
        console.print_json(
            {
                "index": str(site.index_path),
                "entries": site.entry_count,
                "unverified": list(map(str, site.unverified_paths)),
                "missing_labels": site.missing_labels,
            }
        )
    else:
        print(f"Wrote the pages of {site.entry_count} entries. Open {site.index_path}.")
