"""Features from the stored continuum calculations. A pair that is not stored has NaN."""

import pandas as pd

import solvdata
from solvdata.features.continuum import COMPONENTS, SIGMA, SIGMA_PARTS

from .base import Preloading


class PcmComponents(Preloading):
    """The 15 components of a polarisable continuum calculation, and the solvent's permittivity.

    Parameters
    ----------
    model : str
        The continuum model, as for `solvdata.pcm`.
    level : str
        The level of theory, as for `solvdata.pcm`.
    """

    names = (*COMPONENTS, "epsilon")

    def __init__(self, model: str = "cpcm-0.5", level: str = "b3lyp") -> None:
        self.model = model
        self.level = level

    def compute(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Look up the components of `pairs`, as a table of shape (row_count, 16)."""
        calculations = solvdata.pcm(pairs, self.model, self.level)
        return calculations[list(self.names)].where(calculations["status"] == "ok")


class SigmaProfile(Preloading):
    """A histogram of the solute's surface area (Å²) by its screening charge density (e/Å²).

    Hydrogen-bond donors, acceptors and the other atoms each have a histogram.
    """

    names = tuple(f"{atom_class}{sigma:+.3f}" for atom_class in SIGMA_PARTS for sigma in SIGMA)

    def compute(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Look up the profiles of the solutes of `pairs`, as a table of shape (row_count, 153)."""
        return solvdata.load_sigma_profiles(pairs["solute"])[list(self.names)]
