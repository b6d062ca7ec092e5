"""``solvref regenerate solvents``."""

from collections.abc import Mapping
from typing import Any

import typer

from solvbench.cli.console import CheckOption, JsonOption, print_json, print_table
from solvref.extras import require_packages


def regenerate(check: CheckOption = False, as_json: JsonOption = False) -> None:
    """Rebuild the table of solvents, and print the errors of its estimators."""
    require_packages("qm", "chemicals", "pyscf", "thermo")
    from solvref.regenerate.solvents.regeneration import regenerate_tables

    table, changes = regenerate_tables(check=check)
    estimate_counts = {
        name: int(table[f"{name}_source"].str.startswith("estimated").sum())
        for name in table.attrs["estimators"]
    }
    if as_json:
        summary = {"solvents": len(table), "changed": changes, "estimated": estimate_counts}
        print_json(summary | table.attrs)
    else:
        print(f"{len(table)} solvents. Errors are in %, with each tested solvent left out in turn.")
        _print_errors(table.attrs, estimate_counts)
        if changes:
            print(f"{'These differ' if check else 'Rewrote'}: {'; '.join(changes)}.")
        else:
            print("The rebuilt table agrees with the stored one.")
    raise typer.Exit(1 if check and changes else 0)


def _print_errors(provenance: Mapping[Any, Any], estimate_counts: Mapping[str, int]) -> None:
    print_table(
        ["property", "estimated", "method", "tested on", "median", "mean", "90th percentile"],
        (
            [name, estimate_counts[name], *errors.values()]
            for name, errors in provenance["estimators"].items()
        ),
    )
    print("Rackett's equation, on the solvents that have a measured curve of density:")
    print_table(
        ["critical temperature", "property", "tested on", "median", "90th percentile"],
        (
            [source.removesuffix("_tc"), name, errors["tested_on"], *errors[name].values()]
            for source, errors in provenance["density_curve"].items()
            for name in ("density_at_373", "expansivity_at_298")
        ),
    )
