"""The untrained, pressure-corrected free energy of 3D-RISM."""

import logging
import math
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import solvdata
from solvdata.errors import DamagedFileError, DataError, MissingDependencyError
from solvref import rism
from solvref.rism.molecular import build_molecule_sites
from solvref.rism.molecular.liquids import solve_liquid
from solvref.rism.molecular.states import resolve_state

from .base import ReferenceModel

logger = logging.getLogger(__name__)


@lru_cache(maxsize=100_000)
def _compute_pc_plus(solute: str, solvent: str) -> float:
    """Solve a pair with the defaults of ``solvref rism3d``. Return NaN if it has no solution."""
    try:
        solute_sites = build_molecule_sites(solute)
        solved_solvent = solve_liquid(resolve_state(solvent))
        # One thread, because an evaluation runs its folds in parallel.
        return rism.solve_3d(solute_sites, solved_solvent, jobs=1).free_energy.pc_plus
    except DamagedFileError, MissingDependencyError:  # The cause is the installation.
        raise
    except DataError as error:
        logger.warning("3D-RISM abstains on %s in %s: %s", solute, solvent, error)
        return math.nan


class Rism3dPcPlus(ReferenceModel):
    """3D-RISM's PC+ free energy under the KH closure. Each pair is solved when it is predicted."""

    description = "3D-RISM under the KH closure with the PC+ pressure correction, untrained."

    def _fit(self, X: pd.DataFrame, y: ArrayLike) -> None:
        self.is_fitted_ = True

    def _predict(self, X: pd.DataFrame) -> np.ndarray:
        pairs = solvdata.canonicalise_pairs(X).reset_index(drop=True)
        predictions = np.empty(len(pairs))
        # Sorted, because only a few solved solvents stay in memory.
        for row in pairs.sort_values("solvent").itertuples():
            predictions[row.Index] = _compute_pc_plus(row.solute, row.solvent)
        return predictions
