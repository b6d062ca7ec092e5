"""``solvref pcm``, ``solvref pcm-study``, and ``solvref regenerate pcm`` and ``geometries``."""

import math
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from solvbench.cli.console import (
    JobsOption,
    JsonOption,
    SchedulerOption,
    create_app,
    print_json,
    print_table,
    redirect_stdout_to_stderr,
    show_progress,
)
from solvref.extras import require_packages

_TierOption = Annotated[
    list[int] | None,
    typer.Option(
        "--tier",
        min=1,
        max=4,
        help="1: B3LYP for MNSol; 2: for the other sets at 298 K; 3: DSD for MNSol; 4: B3LYP for "
        "Brown's and Brouwer's solutes. Default: all.",
    ),
]
_DatasetsOption = Annotated[
    list[str] | None, typer.Option("--only", help="Take only this data set's solutes.")
]

study_app = create_app("Measure the stored PCM tables and their protocol.")


def show_components(
    solute: Annotated[str, typer.Argument(help="SMILES.")],
    solvent: Annotated[str, typer.Argument(help="SMILES, or a common name.")],
    model: Annotated[str, typer.Option(help="cpcm, cpcm-0.5, iefpcm or smd.")] = "cpcm-0.5",
    level: Annotated[str, typer.Option(help="b3lyp or dsd.")] = "b3lyp",
    epsilon: Annotated[
        float | None, typer.Option(help="A permittivity that replaces the solvent's.")
    ] = None,
    xyz: Annotated[Path | None, typer.Option(help="The solute's geometry.")] = None,
    recompute: Annotated[bool, typer.Option("--recompute", help="Ignore stored results.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Print the 15 components of a continuum solvation calculation."""
    from solvdata.features.continuum import COMPONENTS
    from solvref.pcm import components

    with redirect_stdout_to_stderr():
        result = components(
            solute, solvent, model=model, level=level, epsilon=epsilon, xyz=xyz, recompute=recompute
        )
    if as_json:
        values = list(result.components.values())
        print_json(asdict(result) | {"components": values, "names": list(COMPONENTS)})
        return
    origin = "from the stored table" if result.stored else "calculated"
    print(f"{result.solute} in {result.solvent}: {result.model}, {result.level}, {origin}")
    print(f"ε = {result.epsilon:g} ({result.epsilon_source})")
    rows = []
    for number, (name, unit) in enumerate(COMPONENTS.items(), 1):
        format_spec = "14.6f" if unit == "hartree" else "10.2f"
        rows.append((number, name, format(result.components[name], format_spec), unit))
    print_table(("", "component", "value", "unit"), rows)


def regenerate_geometries(
    tier_numbers: _TierOption = None,
    datasets: _DatasetsOption = None,
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add the GFN2-xTB geometries that the stored table lacks."""
    from solvref.regenerate.pcm import geometries, tiers
    from solvref.shards import Workers

    selection = set(tiers.list_dataset_solutes(datasets)) if datasets else None
    for tier_number in tier_numbers or tiers.TIERS:
        solutes = geometries.list_missing_solutes(tier_number, selection)
        with show_progress(f"Geometries, tier {tier_number}", len(solutes)) as advance:
            geometries.add_geometries(solutes, Workers(jobs, scheduler), advance)
    geometry_count, problems = geometries.summarise_geometries()
    if as_json:
        print_json({"geometries": geometry_count, "problems": problems})
    else:
        print(*problems.values(), f"{geometry_count} geometries are stored.", sep="\n")


def regenerate_components(
    tier_numbers: _TierOption = None,
    datasets: _DatasetsOption = None,
    minutes: Annotated[
        float | None, typer.Option(min=0, help="A time limit; 0 only merges cached results.")
    ] = None,
    core_hours: Annotated[
        float | None, typer.Option(min=0, help="A budget that replaces each tier's.")
    ] = None,
    memory: Annotated[
        float | None, typer.Option(min=1, help="GB for all workers. Default: most of it.")
    ] = None,
    redo: Annotated[
        str | None, typer.Option(help="Recompute the solutes that match this SMARTS.")
    ] = None,
    field: Annotated[
        list[str] | None, typer.Option(help="Limit --redo to cpcm, iefpcm or smd. Repeatable.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Recompute a sample and compare; write nothing.")
    ] = False,
    sample: Annotated[
        int, typer.Option(min=1, help="Solutes to check, of those that fit the memory.")
    ] = 3,
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add the PCM components that the stored tables lack, the smallest solute first."""
    if (field and not redo) or (check and redo):
        raise typer.BadParameter("--field needs --redo, and --redo conflicts with --check.")
    deadline = math.inf if minutes is None else time.time() + 60 * minutes
    require_packages("qm", "pyscf")
    from solvref.regenerate.pcm import tables, tiers
    from solvref.regenerate.pcm.check import TOLERANCE, compute_differences, sample_solutes
    from solvref.shards import Workers

    tier_numbers, workers = tier_numbers or list(tiers.TIERS), Workers(jobs, scheduler)
    selection = set(tiers.list_dataset_solutes(datasets)) if datasets else None
    memory_limit = None if memory is None else memory * 1e9
    if check:
        solutes = sample_solutes(tier_numbers, sample, selection, memory_limit, jobs)
        with redirect_stdout_to_stderr(), show_progress("Checking", len(solutes)) as advance:
            differences = compute_differences(solutes, workers, advance)
        _report_check(differences, TOLERANCE, as_json)
        return
    options = tables.RunOptions(deadline, memory_limit, core_hours, selection, redo, field or ())
    for tier_number in tier_numbers:
        run = tables.TierRun(tier_number, options)
        progress = show_progress(f"PCM, tier {tier_number}", len(run.pending_jobs))
        with redirect_stdout_to_stderr(), progress as advance:
            run.run_jobs(workers, advance)
    _print_coverage(tier_numbers, as_json)


def _report_check(differences: dict[str, float], tolerance: float, as_json: bool) -> None:
    """Print the differences, and exit with 1 if one exceeds `tolerance`."""
    passed = all(difference <= tolerance for difference in differences.values())
    if as_json:
        print_json({"passed": passed, "tolerance": tolerance, "differences": differences})
    else:
        rows = ((solute, f"{difference:.4f}") for solute, difference in differences.items())
        print_table(("solute", "largest difference"), rows)
        print(f"{'All' if passed else 'Not all'} are within {tolerance} kcal/mol.")
    if not passed:
        raise typer.Exit(1)


def _print_coverage(tier_numbers: list[int], as_json: bool) -> None:
    from solvref.studies.pcm.coverage import summarise_tier

    summaries = list(map(summarise_tier, tier_numbers))
    if as_json:
        print_json(summaries)
        return
    for summary in summaries:
        counts = ", ".join(f"{count} {status}" for status, count in summary["solutes"].items())
        print(
            "Tier {tier} ({level}), {core_hours:.2f} of {budget:g} core-hours.".format(**summary),
            f"Solutes: {counts}.",
        )
        for dataset, fractions in summary["pairs"].items():
            listing = ", ".join(f"{model} {fraction:.1%}" for model, fraction in fractions.items())
            print(f"  {dataset} pairs: {listing}")


@study_app.command("coverage")
def show_coverage(as_json: JsonOption = False) -> None:
    """Print the solutes and pairs that each tier covers, and its CPU time."""
    from solvref.regenerate.pcm.tiers import TIERS

    _print_coverage(list(TIERS), as_json)


@study_app.command("shortcuts")
def show_shortcuts(jobs: JobsOption = 1, as_json: JsonOption = False) -> None:
    """Measure what GFN2-xTB geometries, density fitting and the grid change, in 40 minutes."""
    require_packages("qm", "pyscf")
    from solvref.shards import Workers
    from solvref.studies.pcm import shortcuts

    progress = show_progress("Calculating", shortcuts.CALCULATION_COUNT)
    with redirect_stdout_to_stderr(), progress as advance:
        rows = shortcuts.measure_shortcuts(Workers(jobs), advance)
    summary = shortcuts.summarise_shortcuts(rows)
    if as_json:
        print_json({"summary": summary.to_dict("records"), "rows": rows.to_dict("records")})
        return
    print("C-PCM in water, kcal/mol. A change is the value with the shortcut minus that without.")
    print_table(
        ("shortcut", "level", "molecules", "mean ΔG", "mean change", "unsigned", "largest"),
        ((*row[:3], *(f"{x:.3f}" for x in row[3:])) for row in summary.itertuples(index=False)),
    )
