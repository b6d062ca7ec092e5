"""The solute, the solvent and the file checks that ``solvref rism`` and ``rism3d`` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from solvbench.cli.console import print_message
from solvdata.files import check_writable

from .rism_report import SolventResult

if TYPE_CHECKING:
    from solvref.rism import Molecule


def check_output_paths(output_paths: list[Path], input_paths: Sequence[Path]) -> None:
    """Reject an output that is not writable, is an input, or is named twice.

    Parameters
    ----------
    output_paths, input_paths : sequence of Path
        The files that the command writes and reads.
    """
    distinct_outputs = set(map(Path.resolve, output_paths)) - set(map(Path.resolve, input_paths))
    if len(distinct_outputs) < len(output_paths):
        raise typer.BadParameter("Each output needs a file of its own, which is not an input.")
    for path in output_paths:
        check_writable(path, *input_paths)


def read_solute(
    smiles: str | None,
    xyz_path: Path | None,
    prmtop_path: Path | None,
    coordinates_path: Path | None,
) -> Molecule | None:
    """Build the solute from the command's arguments.

    Parameters
    ----------
    smiles : str or None
        A molecule or an ion.
    xyz_path : Path or None
        The geometry for `smiles`.
    prmtop_path, coordinates_path : Path or None
        An Amber topology and its coordinates, instead of `smiles`.

    Returns
    -------
    Molecule or None
        None if all arguments are None.
    """
    is_incomplete = bool(prmtop_path) != bool(coordinates_path) or (xyz_path and not smiles)
    if is_incomplete or (prmtop_path and smiles):
        raise typer.BadParameter(
            "A solute is a SMILES, optionally with --xyz, or --prmtop with --coordinates."
        )
    if prmtop_path and coordinates_path:
        from solvref.rism.formats import read_prmtop

        return read_prmtop(prmtop_path, coordinates_path)
    if smiles is None:
        return None
    from solvref.rism.molecular.pairs import build_solute_sites

    return build_solute_sites(smiles, xyz_path)


def solve_input_file(
    path: Path, solute: Molecule | None, output_paths: list[Path]
) -> tuple[Molecule | None, SolventResult]:
    """Read ``--input``, and solve its solvent.

    Parameters
    ----------
    path : Path
        A JSON case, or an .inp file.
    solute : Molecule or None
        The solute from the command's arguments.
    output_paths : list of Path
        The command's outputs, which must not overwrite a model that the file names.

    Returns
    -------
    solute : Molecule or None
        From the arguments or the file.
    solvent : SolventResult
    """
    from solvref.rism.formats import Case, Rism1dInput

    provenance = {"density_source": "given"}
    if path.suffix.lower() != ".inp":
        case = Case.read(path)
        if solute and case.solute:
            raise typer.BadParameter(f"{path} has a solute already.")
        solvent_result = SolventResult(
            case.solve_solvent(), provenance, species_names=case.species_names
        )
        return solute or case.solute, solvent_result
    amber_input = Rism1dInput.read(path)
    check_output_paths(output_paths, amber_input.model_paths)
    if amber_input.ignored_options:
        options = ", ".join(amber_input.ignored_options)
        print_message(f"These only concern rism1d, and change nothing here: {options}.")
    case = amber_input.case
    return solute, SolventResult(
        case.solve_solvent(),
        provenance,
        amber_input.smear,
        amber_input.table_radius,
        case.species_names,
    )


def solve_named_solvent(
    solvent: str, closure: Any = "kh", attraction: Any = None, **state_options: Any
) -> SolventResult:
    """Solve a solvent that is given by names or SMILES.

    Parameters
    ----------
    solvent : str
        A name, a SMILES, or components with their mole fractions.
    closure : str
        The closure.
    attraction : str, optional
        The text of ``--attraction``.
    **state_options
        As for `solvref.rism.molecular.states.resolve_state`.

    Returns
    -------
    SolventResult
    """
    from solvref.rism.molecular.composition import (
        get_component_names,
        parse_attraction,
        parse_composition,
    )
    from solvref.rism.molecular.liquids import solve_liquid
    from solvref.rism.molecular.states import resolve_state

    factors = None if attraction is None else parse_attraction(attraction)
    composition = parse_composition(solvent)
    state = resolve_state(composition, **state_options)
    provenance: dict[str, Any] = {"density": state.density, "density_source": state.density_source}
    if state.permittivity_source:
        provenance["permittivity_source"] = state.permittivity_source
    solved = solve_liquid(state, closure, factors)
    given_names = get_component_names(composition)
    names = tuple(given_names.get(name, name) for name in state.species_names)
    smiles = tuple(name if name in given_names else f"[{name}]" for name in state.species_names)
    return SolventResult(solved, provenance, species_names=names, species_smiles=smiles)
