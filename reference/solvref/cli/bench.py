"""``solvref bench`` and ``solvref timings``."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from solvbench.cli.console import JsonOption, print_json, print_table, show_progress
from solvbench.cli.display import Format, print_formatted_table

_TIMING_FORMATS = {"seconds": ".3f", "megabytes": ".0f", "bound_seconds": ".3f", "ratio": ".1f"}


def benchmark_solver(
    timeout: Annotated[
        float, typer.Option("--limit", min=1, help="CPU seconds for each run of a peer.")
    ] = 30,
    accuracy_pair_count: Annotated[
        int | None,
        typer.Option(
            "--accuracy",
            min=1,
            max=5000,
            help="Measure the default grid's error on this many pairs.",
        ),
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(exists=True, help="Time another version: its checkout, or its interpreter."),
    ] = None,
    baseline_pair_count: Annotated[
        int, typer.Option("--pairs", min=1, max=5000, help="The number of pairs for --baseline.")
    ] = 60,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the sample of pairs.")] = 0,
    rism3d: Annotated[
        bool, typer.Option("--rism3d", help="Time the 3D solver against rism3d.snglpnt.")
    ] = False,
    case_names: Annotated[
        list[str] | None, typer.Option("--case", help="Only this case of --rism3d. Repeatable.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Time the RISM solvers against the paper's method and AmberTools, on one core."""
    if sum(map(bool, (accuracy_pair_count, baseline, rism3d))) > 1:
        raise typer.BadParameter("Pass only one of --accuracy, --baseline and --rism3d.")
    if case_names and not rism3d:
        raise typer.BadParameter("--case needs --rism3d.")
    if rism3d:
        _print_3d_comparison(case_names, as_json)
    elif accuracy_pair_count:
        _print_grid_errors(accuracy_pair_count, seed, as_json)
    elif baseline:
        _print_baseline_comparison(baseline, baseline_pair_count, seed, as_json)
    else:
        _print_peer_comparison(timeout, as_json)


def measure_timings(
    words: Annotated[
        list[str] | None, typer.Argument(help="Only the cases whose name or input contains one.")
    ] = None,
    excluded_words: Annotated[
        list[str] | None,
        typer.Option("--without", help="Skip the cases that contain this. Repeatable."),
    ] = None,
    list_only: Annotated[bool, typer.Option("--list", help="List the cases; run none.")] = False,
    table_format: Annotated[
        Format, typer.Option("--format", help="The format of the table.")
    ] = Format.table,
    as_json: JsonOption = False,
) -> None:
    """Time every command and Python call against its lower bound. Takes some minutes."""
    from solvref.studies.bench.timings import run_cases, select_cases

    cases = select_cases(words or (), excluded_words or ())
    if list_only:
        rows = [[case.name, case.size, case.bound] for case in cases]
        print_formatted_table(table_format, ["case", "input", "bound"], rows)
        return
    timings = []
    with show_progress("Cases", len(cases), auto_refresh=False) as advance:
        for timing in run_cases(cases):
            timings.append(timing)
            advance()
    if as_json:
        print_json(list(map(asdict, timings)))
        return
    rows = []
    for timing in timings:
        numbers = [
            format(getattr(timing, field), specifier) if timing.ratio else ""
            for field, specifier in _TIMING_FORMATS.items()
        ]
        rows.append([timing.name, timing.size, *numbers, timing.bound, timing.note])
    header = ["case", "input", "CPU s", "MB", "bound, s", "ratio", "bound", "notes"]
    print_formatted_table(table_format, header, rows)


def _print_peer_comparison(timeout: float, as_json: bool) -> None:
    from solvref.studies.bench import speed

    with show_progress("Cases", speed.CASE_COUNT) as advance:
        measurements = speed.measure_cases(timeout, advance)
    speedups = speed.compute_speedups(measurements)
    if as_json:
        print_json({"table": list(map(asdict, measurements)), "speedup": speedups})
        return
    print_table(
        ["case", "sites", "method", "seconds", "MB", "iterations", "products", "difference"],
        [
            [
                row.case,
                row.sites,
                row.method,
                f"{'' if row.converged else '>'}{row.seconds:.4f}",
                f"{row.megabytes:.1f}",
                row.iterations,
                row.products or "",
                "" if row.difference is None else f"{row.difference:.4f}",
            ]
            for row in measurements
        ],
    )
    timed_out = any(row.case == "typical" and not row.converged for row in measurements)
    qualifier = "at least " if timed_out else ""
    print(f"Speed-up over the paper's method: {qualifier}{speedups['paper']:.0f}")
    if speedups["rism1d"]:
        print(
            f"Speed-up over rism1d: {speedups['rism1d']:.1f} in the geometric mean, and "
            f"{speedups['rism1d_worst']:.1f} at the least"
        )
    else:
        print("Speed-up over rism1d: not measured; it isn't installed")


def _print_3d_comparison(case_names: list[str] | None, as_json: bool) -> None:
    from solvref.studies.bench import speed3d

    case_names, comparisons = case_names or list(speed3d.CASES), []
    with show_progress("Cases", len(case_names), auto_refresh=False) as advance:
        for comparison in speed3d.compare_cases(case_names):
            comparisons.append(comparison)
            advance()
    speedups = speed3d.compute_speedups(comparisons)
    if as_json:
        print_json({"table": list(map(asdict, comparisons)), "speedup": speedups})
        return
    print_table(
        ["case", "atoms", "s", "MB", "error", "Amber: s", "MB", "error", "settings", "speed-up"],
        [
            [
                row.case,
                row.atoms,
                *(f"{row.seconds:.3f}", f"{row.megabytes:.0f}", f"{row.error:.3f}"),
                *(f"{row.amber_seconds:.2f}", f"{row.amber_megabytes:.0f}"),
                f"{row.amber_error:.3f}",
                f"{row.amber_spacing} Å, {row.amber_buffer} Å, {row.amber_tolerance:.0e}",
                f"{row.speedup:.1f}",
            ]
            for row in comparisons
        ],
    )
    print(
        f"Speed-up over rism3d.snglpnt: {speedups['rism3d']:.1f} in the geometric mean, and "
        f"{speedups['rism3d_worst']:.1f} at the least"
    )


def _print_baseline_comparison(baseline: Path, pair_count: int, seed: int, as_json: bool) -> None:
    from solvref.studies.bench.baseline import compare_with_baseline

    comparison = compare_with_baseline(baseline, pair_count, seed)
    if as_json:
        print_json(comparison)
        return
    print_table(
        ["CPU seconds", "solvents", "solutes"],
        [
            [version, f"{seconds['solvents']:.2f}", f"{seconds['solutes']:.2f}"]
            for version, seconds in comparison["seconds"].items()
        ],
    )
    print(
        f"Speed-up: {comparison['speedup']['baseline']:.1f}. The KH free energies differ by "
        f"{comparison['difference']:.4f} kcal/mol at most."
    )


def _print_grid_errors(pair_count: int, seed: int, as_json: bool) -> None:
    from solvref.studies.bench.accuracy import sample_grid_errors

    with show_progress("Pairs", pair_count) as advance:
        errors = sample_grid_errors(pair_count, seed, advance)
    summary = errors.select_dtypes("number").abs().agg(["median", "max"])
    if as_json:
        print_json({"summary": summary.to_dict(), "pairs": errors.to_dict("records")})
    else:
        print_table(["error", *summary.columns], summary.round(4).itertuples())
