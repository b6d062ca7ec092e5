"""``solvref agreement``."""

import json
from typing import Annotated

import typer

from solvbench.cli.console import JsonOption, print_json, print_table, show_progress


def compare_sfeds(
    alternatives: Annotated[
        bool, typer.Option("--alternatives", help="Try other charges, cores and conformers.")
    ] = False,
    sample_size: Annotated[
        int, typer.Option("--sample", min=1, help="The number of pairs for --alternatives.")
    ] = 80,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the sample.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Compare our RISM free energy densities with those that Conn et al. published."""
    from solvref.studies import agreement

    if alternatives:
        with show_progress("Variants", len(agreement.VARIANTS)) as advance:
            table = agreement.evaluate_variants(sample_size, seed, advance)
    else:
        table = agreement.summarise_comparison(agreement.compare_with_published())
    if as_json:
        print_json(json.loads(table.to_json(orient="records")))
    else:
        print_table(list(table.columns), table.round(4).itertuples(index=False))
