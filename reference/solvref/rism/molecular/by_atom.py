"""The rows of `solvdata.rism_atoms` for a pair that is not stored."""

import numpy as np
import pandas as pd

from solvdata.errors import DataError

from . import basis, curves
from .pairs import try_solve_pair


def solve_atoms(solute: str, solvent: str) -> pd.DataFrame | None:
    """Solve a pair, and decompose the result by atom.

    Parameters
    ----------
    solute, solvent : str
        SMILES.

    Returns
    -------
    DataFrame or None
        The columns of `solvdata.rism_atoms`, or None if the pair has no solution.
    """
    solution = try_solve_pair(solute, solvent)
    if isinstance(solution, DataError):
        return None
    atoms = curves.compute_atom_table(solution, solute)
    samples = np.stack(atoms.pop("samples"))
    scores = basis.project_samples(samples, atoms["charge"].to_numpy(), basis.read_basis())
    descriptors = curves.compute_solvent_descriptors(solution.solved_solvent)
    solvent_columns = {f"solvent_{name}": value for name, value in descriptors.items()}
    return atoms.join(scores).assign(**solvent_columns)
