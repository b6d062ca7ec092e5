"""``solvref regenerate sites`` and ``solvref regenerate rism``."""

import math
from typing import TYPE_CHECKING, Annotated

import typer

from solvbench.cli.console import (
    CheckOption,
    JobsOption,
    JsonOption,
    SchedulerOption,
    print_json,
    print_table,
    show_progress,
)

if TYPE_CHECKING:
    import pandas as pd

_SampleOption = Annotated[int | None, typer.Option(min=1, help="Check this many, drawn at random.")]
_SeedOption = Annotated[int, typer.Option(min=0, help="The random seed of --sample.")]


def regenerate_sites(
    check: CheckOption = False,
    sample: _SampleOption = None,
    seed: _SeedOption = 0,
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Parameterise every molecule of the RISM tables. Needs AmberTools and [qm]."""
    from solvref.regenerate import rism_tables
    from solvref.shards import Workers

    rows = _sample_rows(rism_tables.list_tabulated_molecules(), check, sample, seed)
    molecules, workers = rows["smiles"].tolist(), Workers(jobs, scheduler)
    if check:
        with show_progress("Molecules", len(molecules)) as advance:
            differences = rism_tables.check_sites(molecules, workers, advance)
        _report_check(differences, rism_tables.SITE_TOLERANCE, as_json)
        return
    with show_progress("Molecules", len(molecules)) as advance:
        rism_tables.write_sites(molecules, workers, advance)
    if as_json:
        print_json({"molecules": len(molecules)})
    else:
        print(f"Stored the sites of {len(molecules)} molecules.")


def regenerate_results(
    check: CheckOption = False,
    sample: _SampleOption = None,
    seed: _SeedOption = 0,
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Solve every pair of the data sets but PHYSPROP. An interrupted run resumes."""
    from solvref.regenerate import rism_tables
    from solvref.shards import Workers

    all_pairs = rism_tables.list_measured_pairs(rism_tables.TABULATED_DATASETS)
    pairs, workers = _sample_rows(all_pairs, check, sample, seed), Workers(jobs, scheduler)
    if check:
        with show_progress("Solvents", pairs["solvent"].nunique()) as advance:
            differences = rism_tables.check_results(pairs, workers, advance)
        _report_check(differences, rism_tables.RESULT_TOLERANCE, as_json)
        return
    with show_progress("Solvents", pairs["solvent"].nunique()) as advance:
        rism_tables.write_results(pairs, workers, advance)
    summary = rism_tables.summarise_tables()
    if as_json:
        print_json(summary)
        return
    print_table(
        ["data set", "status", "pairs"],
        [
            (dataset, status, pair_count)
            for dataset, counts in summary["statuses"].items()
            for status, pair_count in counts.items()
        ],
    )
    print(
        "{full_attraction} of {solvents} solvents have the attraction factor 1; the factors' "
        "quartiles are {attraction_quartiles}. CPU time: {cpu_minutes} minutes.".format(**summary)
    )


def _sample_rows(
    rows: pd.DataFrame, check: bool, sample_size: int | None, seed: int
) -> pd.DataFrame:
    if sample_size is None:
        return rows
    if not check:
        raise typer.BadParameter("--sample needs --check: a stored table is always complete.")
    return rows.sample(min(sample_size, len(rows)), random_state=seed)


def _report_check(differences: pd.Series, tolerance: float, as_json: bool) -> None:
    """Print the items that exceed `tolerance`, and exit with 1 if there are any."""
    failures = sorted(differences.index[~(differences <= tolerance)])
    maximum = float(differences[differences < math.inf].to_numpy().max(initial=0))
    if as_json:
        print_json({"checked": len(differences), "largest_change": maximum, "differing": failures})
    else:
        print(
            f"{len(failures)} of {len(differences)} differ from the table by more than "
            f"{tolerance:g}; the largest change is {maximum:.2g}.",
            *failures,
            sep="\n",
        )
    if failures:
        raise typer.Exit(1)
