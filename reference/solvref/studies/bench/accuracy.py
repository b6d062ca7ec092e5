"""The discretisation error of the solver's default grid and tolerance, on measured pairs."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import pandas as pd

from solvref import rism
from solvref.regenerate.rism_tables import list_measured_pairs
from solvref.rism.molecular import build_liquid, build_molecule_sites
from solvref.rism.molecular.liquids import stabilise_liquid


def compute_grid_error(solution: rism.Solution, solvent: rism.SolvedSolvent) -> dict[str, float]:
    """Compare a solution with one at half the spacing, twice the radius and a tolerance of 10⁻⁸.

    Parameters
    ----------
    solution : Solution
        A solute, solved with the default settings.
    solvent : SolvedSolvent
        The solvent that it was solved in.

    Returns
    -------
    dict
        For each functional, the default minus the converged free energy in kcal/mol. ``sfed`` is
        the largest error of the GF curve, as a fraction of its peak.
    """
    spacing = min(solution.grid.spacing, solvent.grid.spacing) / 2
    radius = 2 * solution.grid.radius
    fine_solvent = solvent.on_grid(rism.Grid(round(radius / spacing), radius), tolerance=1e-8)
    converged = rism.solve(solution.solute, fine_solvent)
    # An explicit grid truncates the Lennard-Jones tail, which decays as the radius cubed.
    errors = {
        functional: value - getattr(converged.free_energy, functional) - solution.tail / 8
        for functional, value in asdict(solution.free_energy).items()
    }
    curve_error = np.abs(solution.sfed.gf - converged.sfed.gf).max()
    return errors | {"sfed": float(curve_error / np.abs(converged.sfed.gf).max())}


def sample_grid_errors(sample_size: int, seed: int, on_pair: Callable[[], None]) -> pd.DataFrame:
    """Apply `compute_grid_error` to a random sample of the measured pairs.

    Parameters
    ----------
    sample_size : int
        The number of pairs.
    seed : int
        The seed of the sample.
    on_pair : callable
        Called after each pair.

    Returns
    -------
    DataFrame
        ``solute``, ``solvent`` and the errors, one row per pair.
    """
    rows = []
    sample = list_measured_pairs().sample(sample_size, random_state=seed)
    for solvent, solvent_rows in sample.groupby("solvent"):
        solved_solvent = stabilise_liquid(build_liquid(solvent))
        for solute in solvent_rows["solute"]:
            solution = rism.solve(build_molecule_sites(solute), solved_solvent)
            errors = compute_grid_error(solution, solved_solvent)
            rows.append({"solute": solute, "solvent": solvent, **errors})
            on_pair()
    return pd.DataFrame(rows)
