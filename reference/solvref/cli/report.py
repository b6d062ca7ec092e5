"""``solvref report``."""

import json
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from solvbench.cli.console import JsonOption, print_json, print_message, print_table


def write_report(
    output_directory: Annotated[
        Path,
        typer.Option("--out", file_okay=False, help="The directory for report.md and the figures."),
    ] = Path("solvbench-report"),
    as_json: JsonOption = False,
) -> None:
    """Compare both papers' tables and figures with ours."""
    from solvref.studies.report import alibakhshi, conn
    from solvref.studies.report.sections import OmittedSection, TableSection, write_markdown

    sections = [*conn.build_sections(), *alibakhshi.build_sections()]
    path = write_markdown(sections, output_directory)
    tables = [section for section in sections if isinstance(section, TableSection)]
    if as_json:
        rows = {table.title: json.loads(table.rows.to_json(orient="records")) for table in tables}
        print_json({"report": str(path), "tables": rows})
    else:
        for table in tables:
            print(table.title, textwrap.fill(table.note, 100), sep="\n")
            print_table(list(table.rows.columns), table.format_cells())
            print()
    for section in sections:
        if isinstance(section, OmittedSection):
            print_message(f"Left out: {section.reason}")
    print_message(f"Wrote {path} and its figures.")
