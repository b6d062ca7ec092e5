"""Wildman and Crippen's log P, as RDKit computes it."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from solvdata.constants import KCAL_PER_LOG_UNIT, OCTANOL, WATER
from solvdata.schema import PAIR_COLUMNS, SOLVENT2, TEMPERATURE
from solvref.featurisers import Descriptors

from .base import ReferenceModel
from .transfers import orient_transfers


class Crippen(ReferenceModel):
    """An untrained model of the transfer between octanol and water.

    It abstains on other pure liquids, and at any other temperature.
    """

    description = "RDKit's Crippen log P, a sum over atom types. It knows only octanol and water."
    link = "https://doi.org/10.1021/ci990307l"
    outside_data = (
        "The measured log P values to which Wildman and Crippen (1999) fitted their atom types. "
        "They may include tested solutes.",
    )
    uses = (SOLVENT2.name, TEMPERATURE.name)

    def _fit(self, X: pd.DataFrame, y: ArrayLike) -> None:
        self.featuriser_ = Descriptors("solute", ["MolLogP"])

    def _predict(self, X: pd.DataFrame) -> np.ndarray:
        rows, signs = orient_transfers(X)
        log_p = np.asarray(self.featuriser_.transform(rows[list(PAIR_COLUMNS)]))[:, 0]
        is_covered = (rows["solvent"] == OCTANOL) & (rows.get("solvent2") == WATER)
        is_covered &= TEMPERATURE.is_default(rows.get(TEMPERATURE.name, TEMPERATURE.default))
        return np.where(is_covered, -KCAL_PER_LOG_UNIT * signs * log_p, np.nan)
