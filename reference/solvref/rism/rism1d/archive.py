"""The file format of a solved solvent: a NumPy archive of a JSON header and γ's upper triangle.

Format 2 added mixtures, DRISM and closure names, and format 3 an attraction factor for each
species. Every earlier format is still read.
"""

import json
import os
from dataclasses import asdict
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from solvdata.files import atomic
from solvref.rism.core.closures import ClosureRule
from solvref.rism.core.errors import InputError
from solvref.rism.core.fluids import Fluid, Mixture, Solvent, Species
from solvref.rism.core.grid import Grid
from solvref.rism.core.molecules import Molecule, Site

from .equations import SolventSystem
from .grid_solution import GridSolution, solve_on_grid
from .newton import IterationCounts

FORMAT_VERSION = 3


class SolveMetadata(NamedTuple):
    """The attributes of a `SolvedSolvent` that the header stores under the same names."""

    tolerance: float
    automatic: bool
    iterations: int
    products: int


def write_archive(
    path: str | os.PathLike[str], solution: GridSolution, metadata: SolveMetadata
) -> None:
    """Write a solved solvent atomically.

    Parameters
    ----------
    path : path-like
        The output file.
    solution : GridSolution
        The solution on the final grid.
    metadata : SolveMetadata
        The settings and counts of the solve.
    """
    header = metadata._asdict() | {
        "format": FORMAT_VERSION,
        "closure": solution.closure.name,
        "solvent": asdict(solution.system.solvent),
        "grid": asdict(solution.grid),
    }
    rows, columns = np.triu_indices(len(solution.system.sites))
    with atomic(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez(file, header=json.dumps(header), gamma=solution.gamma[:, rows, columns])


def _deserialise_molecule_field(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"molecule": Molecule([Site(**site) for site in fields["molecule"]["sites"]])}


def _deserialise_fluid(fields: dict[str, Any]) -> Fluid:
    if "species" not in fields:
        return Solvent(**_deserialise_molecule_field(fields))
    species = [Species(**_deserialise_molecule_field(entry)) for entry in fields.pop("species")]
    return Mixture(species, **fields)


def read_archive(path: str | os.PathLike[str]) -> tuple[GridSolution, SolveMetadata]:
    """Read a solved solvent, and recompute its residual from the stored γ.

    Parameters
    ----------
    path : path-like
        A file from `write_archive`, of this or an earlier format.

    Returns
    -------
    solution : GridSolution
    metadata : SolveMetadata

    Raises
    ------
    InputError
        If the file is damaged, is of another kind, or has a later format.
    """
    try:
        with np.load(path, allow_pickle=False) as archive:
            header, upper_triangle = json.loads(archive["header"].item()), archive["gamma"]
        if header["format"] not in range(1, FORMAT_VERSION + 1):
            raise ValueError(f"format must be 1 to {FORMAT_VERSION}, not {header['format']!r}")
        system, grid = SolventSystem(_deserialise_fluid(header["solvent"])), Grid(**header["grid"])
        closure = ClosureRule.parse(header["closure"])
        metadata = SolveMetadata(*(header[key] for key in SolveMetadata._fields))
        rows, columns = np.triu_indices(len(system.sites))
        gamma = np.empty((grid.points, *system.potential.shape))
        gamma[:, rows, columns] = gamma[:, columns, rows] = upper_triangle
    # zipfile raises RuntimeError for an unknown compression method.
    except (ValueError, LookupError, TypeError, EOFError, RuntimeError, BadZipFile) as error:
        raise InputError(
            f"{path} is damaged, or is not a solvent that `save` wrote in format 1 to "
            f"{FORMAT_VERSION}."
        ) from error
    solution = solve_on_grid(
        system, grid, closure, metadata.tolerance, IterationCounts(), gamma, warm_start=True
    )
    return solution, metadata
