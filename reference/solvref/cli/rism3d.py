"""``solvref rism3d``."""

import contextlib
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from solvbench.cli.console import JsonOption, print_json, print_table, show_progress

from . import rism_options as options
from .rism_input import check_output_paths, read_solute, solve_input_file, solve_named_solvent
from .rism_report import Report

if TYPE_CHECKING:
    from solvref.rism import BulkSolvent, Solution3D, SolvedSolvent


def solve_rism3d(
    solute: Annotated[
        str | None, typer.Argument(help="SMILES. Leave it out with --prmtop.")
    ] = None,
    solvent: Annotated[
        str | None,
        typer.Argument(
            help="SMILES, a name, or mole fractions such as water:0.7,methanol:0.3. "
            "Leave it out with --xvv or --input."
        ),
    ] = None,
    xyz: options.XyzOption = None,
    prmtop: options.PrmtopOption = None,
    coordinates: options.CoordinatesOption = None,
    xvv: Annotated[Path | None, typer.Option(help="Read a solved solvent from here.")] = None,
    input_path: options.InputOption = None,
    density: options.DensityOption = None,
    temperature: options.TemperatureOption = None,
    theory: options.TheoryOption = None,
    permittivity: options.PermittivityOption = None,
    attraction: options.AttractionOption = None,
    closure: Annotated[
        str | None,
        typer.Option(help="kh, or pse1 and up. Default: that of --input, or kh."),
    ] = None,
    spacing: Annotated[
        float | None,
        typer.Option(help="The grid's, in Å. Default: chosen for accuracy."),
    ] = None,
    buffer: Annotated[
        float | None,
        typer.Option(help="From the atoms to the box's faces, in Å. Likewise."),
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(help="The residual's limit. Default: 0.001 to 0.004."),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, help="The number of threads. Default: all cores."),
    ] = None,
    density_map: Annotated[
        Path | None,
        typer.Option(help="Write a site's g here, as .dx or .mrc."),
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw a slice of a site's g here.")] = None,
    site_name: Annotated[
        str | None,
        typer.Option(
            "--site",
            help="The solvent site of --density-map and --plot. Default: the first heavy atom of "
            "the most abundant species.",
        ),
    ] = None,
    structure: Annotated[
        Path | None,
        typer.Option(help="Write the geometry of a SMILES solute here, as .xyz."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Compute solvation free energies and density maps with 3D-RISM."""
    sources = options.select_given_options(
        xyz=xyz, prmtop=prmtop, coordinates=coordinates, xvv=xvv, input=input_path
    )
    outputs = options.select_given_options(
        **{"density-map": density_map}, plot=plot, structure=structure
    )
    state_options = options.select_given_options(
        density=density,
        temperature=temperature,
        theory=theory,
        permittivity=permittivity,
        attraction=attraction,
    )
    solver_options = options.select_given_options(
        closure=closure, spacing=spacing, buffer=buffer, tolerance=tolerance, jobs=jobs
    )
    if "prmtop" in sources and solvent is None and not sources.keys() & {"xvv", "input"}:
        solute, solvent = None, solute
    _check_sources(solute, solvent, sources, state_options)
    _check_outputs(outputs, site_name, has_smiles=solute is not None)
    check_output_paths(list(outputs.values()), list(sources.values()))

    from solvref.rism import formats, solve_3d
    from solvref.rism.site_labels import find_site_index

    solute_sites = read_solute(solute, *map(sources.get, ("xyz", "prmtop", "coordinates")))
    if solute and solute_sites:
        from solvref.rism.structure import restore_handedness

        solute_sites = restore_handedness(solute_sites, solute, sources.get("xyz"))
    solved_solvent: SolvedSolvent | BulkSolvent
    if "xvv" in sources:
        solved_solvent, provenance = formats.read_xvv(sources["xvv"]), {}
    else:
        if "input" in sources:
            solute_sites, result = solve_input_file(
                sources["input"], solute_sites, list(outputs.values())
            )
        else:
            solvent_closure = solver_options.get("closure", "kh")
            result = solve_named_solvent(str(solvent), solvent_closure, **state_options)
        solved_solvent, provenance = result.solved, result.provenance
    if solute_sites is None:
        raise typer.BadParameter(f"{sources['input']} has no solute; give SOLUTE or --prmtop.")

    find_site_index(solved_solvent, site_name)  # Refuse an unknown site before the solve.
    with _show_convergence(solver_options.get("tolerance")) as on_step:
        solution = solve_3d(solute_sites, solved_solvent, on_step=on_step, **solver_options)
    _write_outputs(solution, outputs, site_name)
    report = _build_report(solution, site_name, outputs) | provenance
    if as_json:
        print_json(report)
    else:
        _print_report(report)


def _check_sources(
    solute: str | None, solvent: str | None, sources: dict[str, Path], state_options: dict[str, Any]
) -> None:
    solvent_files = sorted(sources.keys() & {"xvv", "input"})
    if (solvent_count := len(solvent_files) + (solvent is not None)) != 1:
        raise typer.BadParameter(
            "Give a solute and exactly one of SOLVENT, --xvv and --input, as in `rism3d CO water`; "
            f"got {solvent_count} of them."
        )
    if solvent_files and state_options:
        raise typer.BadParameter(
            f"--{solvent_files[0]} defines the solvent's state, so it conflicts with "
            f"--{', --'.join(state_options)}."
        )
    if solute is None and not sources.keys() & {"prmtop", "input"}:
        raise typer.BadParameter("Give SOLUTE as a SMILES, or --prmtop with --coordinates.")


def _check_outputs(outputs: dict[str, Path], site_name: str | None, *, has_smiles: bool) -> None:
    if site_name is not None and not outputs.keys() & {"density-map", "plot"}:
        raise typer.BadParameter("--site needs --density-map or --plot.")
    if path := outputs.get("structure"):
        if not has_smiles:
            raise typer.BadParameter(
                "--structure needs a SMILES solute. Any other keeps its input's coordinates."
            )
        if path.suffix.lower() != ".xyz":
            raise typer.BadParameter(f"--structure must end in .xyz; got {path.name}.")
    if path := outputs.get("plot"):
        from solvbench.figures import check_format

        check_format(path)
    if path := outputs.get("density-map"):
        from solvref.rism.formats.density_maps import check_map_format

        check_map_format(path)


@contextlib.contextmanager
def _show_convergence(tolerance: float | None) -> Iterator[Callable[[float], None] | None]:
    """Yield an ``on_step`` that advances a progress bar with the logarithm of the residual."""
    from solvref.rism.rism3d.solute import DEFAULT_TOLERANCE

    if not sys.stderr.isatty():
        yield None
        return
    shown_percent = 0
    with show_progress("Solving 3D-RISM", 100) as advance:

        def update_progress(residual: float) -> None:
            nonlocal shown_percent
            target = tolerance or DEFAULT_TOLERANCE
            # PSE-n converges in several stages, each of which starts from a larger residual.
            percent = max(shown_percent, int(100 * math.log(max(target, residual), target)))
            advance(percent - shown_percent)
            shown_percent = percent

        yield update_progress


def _write_outputs(solution: Solution3D, outputs: dict[str, Path], site_name: str | None) -> None:
    if path := outputs.get("density-map"):
        from solvref.rism.formats import write_density_map

        write_density_map(solution, path, site_name)
    if path := outputs.get("plot"):
        from solvbench.figures import save_figure
        from solvref.rism.slice_plot import plot_slice

        save_figure(plot_slice(solution, site_name), path)
    if path := outputs.get("structure"):
        from solvref.rism.structure import write_xyz

        write_xyz(solution.solute, path)


def _build_report(solution: Solution3D, site_name: str | None, outputs: dict[str, Path]) -> Report:
    from solvref.rism.site_labels import find_site_index, list_site_labels

    solvent, grid = solution.solvent, solution.grid
    labels = list_site_labels(solvent)
    has_map = outputs.keys() & {"density-map", "plot"}
    return {
        "free_energy": asdict(solution.free_energy),
        "partial_molar_volume": solution.partial_molar_volume,
        "excess_site_counts": dict(zip(labels, solution.excess_site_counts.tolist(), strict=True)),
        "site": labels[find_site_index(solvent, site_name)] if has_map else None,
        "temperature": solvent.temperature,
        "number_density": solvent.molecular_density,
        "closure": solution.closure,
        "grid": {
            "shape": list(grid.shape),
            "spacing": grid.spacing.tolist(),
            "origin": grid.origin.tolist(),
        },
        "residual": solution.residual,
        "iterations": solution.iterations,
    }


def _print_report(report: Report) -> None:
    closure = report["closure"].upper()
    labels = {"kh": "KH", "gf": "GF", "pse": closure, "pc": "PC", "pc_plus": "PC+"}
    # Under KH, `pse` and `kh` have one label and one value.
    energies = {labels[key]: f"{value:9.3f}" for key, value in report["free_energy"].items()}
    print_table(["functional", "kcal/mol"], energies.items())
    if report["partial_molar_volume"] is None:
        print(
            "The solvent's attraction factor is below 1, so it determines the partial molar "
            "volume, which is not reported. PC and PC+ depend on that factor too."
        )
    else:
        print(f"Partial molar volume {report['partial_molar_volume']:.1f} Å³.")
    source = f" ({report['density_source']})" if "density_source" in report else ""
    print(
        f"Solved with the closure {closure} at {report['temperature']:g} K and "
        f"{report['number_density']:.4g} molecules per Å³{source}."
    )
    grid = report["grid"]
    print(
        f"Residual {report['residual']:.0e} after {report['iterations']} steps, on "
        f"{' × '.join(map(str, grid['shape']))} points at most {max(grid['spacing']):.2f} Å apart."
    )
    if report["site"] is not None:
        print(f"Mapped site: {report['site']}, of {', '.join(report['excess_site_counts'])}.")
