"""``solvref rism``."""

from pathlib import Path
from typing import Annotated

import typer

from solvbench.cli.console import JsonOption, print_json

from . import rism_options as options
from .rism_input import check_output_paths, read_solute, solve_input_file, solve_named_solvent
from .rism_report import build_report, print_report


def solve_rism(
    solute: Annotated[
        str | None, typer.Argument(help="SMILES. Leave it out for a solvent alone.")
    ] = None,
    solvent: Annotated[
        str | None,
        typer.Argument(help="SMILES, a name, or mole fractions such as water:0.7,methanol:0.3."),
    ] = None,
    input_path: options.InputOption = None,
    xyz: options.XyzOption = None,
    prmtop: options.PrmtopOption = None,
    coordinates: options.CoordinatesOption = None,
    density: options.DensityOption = None,
    temperature: options.TemperatureOption = None,
    closure: Annotated[str | None, typer.Option(help="kh (default), hnc, or pse1 and up.")] = None,
    theory: options.TheoryOption = None,
    permittivity: options.PermittivityOption = None,
    attraction: options.AttractionOption = None,
    xvv_path: Annotated[
        Path | None, typer.Option("--xvv", help="Write the solvent for 3D-RISM here.")
    ] = None,
    table_path: Annotated[
        Path | None,
        typer.Option("--table", help="Write g, h, c and coordination numbers here, as CSV."),
    ] = None,
    structure_factor_path: Annotated[
        Path | None,
        typer.Option("--structure-factor", help="Write the solvent's S(k) here, as CSV."),
    ] = None,
    plot_path: Annotated[
        Path | None, typer.Option("--plot", help="Draw g(r), c(r) and the SFEDs here.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Compute solvation free energies and their densities with 1D-RISM."""
    solvent_options = options.select_given_options(
        density=density,
        temperature=temperature,
        closure=closure,
        theory=theory,
        permittivity=permittivity,
        attraction=attraction,
    )
    if not input_path and solvent is None:
        solute, solvent = None, solute
    if input_path and (solvent_options or solvent):
        raise typer.BadParameter("--input defines the solvent and its state; give neither again.")
    if not input_path and solvent is None:
        raise typer.BadParameter("Give a SOLUTE and a SOLVENT, a SOLVENT alone, or --input FILE.")
    _check_output_formats(
        {"--table": table_path, "--structure-factor": structure_factor_path}, plot_path
    )
    output_paths = [
        path for path in (xvv_path, table_path, structure_factor_path, plot_path) if path
    ]
    source_paths = [path for path in (input_path, xyz, prmtop, coordinates) if path]
    check_output_paths(output_paths, source_paths)

    from solvref.rism import formats, solve

    solute_sites = read_solute(solute, xyz, prmtop, coordinates)
    if input_path:
        solute_sites, solvent_result = solve_input_file(input_path, solute_sites, output_paths)
    else:
        solvent_result = solve_named_solvent(str(solvent), **solvent_options)
    solved_solvent = solvent_result.solved
    solution = solved_solvent if solute_sites is None else solve(solute_sites, solved_solvent)
    report = build_report(solution, solvent_result)
    if structure_factor_path:  # first, because a reduced attraction makes it raise
        formats.write_structure_factor(solved_solvent, structure_factor_path)
    if xvv_path:
        formats.write_xvv(solved_solvent, xvv_path, smear=solvent_result.smear)
    if table_path:
        formats.write_table(solution, table_path, solvent_result.table_radius)
    if plot_path:
        from solvbench.figures import save_figure
        from solvref.rism.plot import plot_correlations

        save_figure(plot_correlations(solution), plot_path)
    if as_json:
        print_json(report)
    else:
        print_report(report)


def _check_output_formats(csv_paths: dict[str, Path | None], plot_path: Path | None) -> None:
    if plot_path:
        from solvbench.figures import check_format

        check_format(plot_path)
    for option_name, path in csv_paths.items():
        if path and path.suffix.lower() != ".csv":
            raise typer.BadParameter(f"{option_name} writes CSV, so {path} must end in .csv.")
