"""The command ``solvref regenerate tables``."""

from typing import Annotated

import typer

from solvbench.cli.console import CheckOption, JsonOption, print_json, print_message
from solvdata.stored_tables import RDKIT_VERSION, TABLES_DIRECTORY


def regenerate_tables(
    datasets: Annotated[
        list[str] | None,
        typer.Argument(help="Curate only these, and keep the others as stored. Default: all."),
    ] = None,
    check: CheckOption = False,
    as_json: JsonOption = False,
) -> None:
    """Rebuild the molecule table and the folds from the source files, MNSol's included."""
    import rdkit

    from solvdata.datasets import curation

    tables = curation.build_tables(print_message, only=datasets or ())
    changed_files = curation.find_changed_files(tables, TABLES_DIRECTORY)
    if changed_files and not check:
        curation.write_tables(tables, TABLES_DIRECTORY)
    versions = {"stored": RDKIT_VERSION, "installed": rdkit.__version__}
    if as_json:
        print_json({"changed": changed_files, "rdkit": versions})
    elif changed_files:
        print(f"{'These differ' if check else 'Rewrote'}: {', '.join(changed_files)}.")
        print("RDKit was {stored} for the stored tables, and is {installed}.".format(**versions))
    else:
        print("The rebuilt tables are identical to the stored ones.")
    raise typer.Exit(1 if check and changed_files else 0)
