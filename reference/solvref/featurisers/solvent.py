"""The solvent's bulk properties."""

import pandas as pd

import solvdata

from .base import Preloading


class SolventProperties(Preloading):
    """The solvent's density (g/cm³), number density (Å⁻³), permittivity and refractive index.

    A solvent that is not in `solvdata.solvents` has NaN.
    """

    names = ("density", "number_density", "permittivity", "refractive_index")

    def compute(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Look up the solvents of `pairs`, as a table of shape (row_count, 4)."""
        return solvdata.solvent_properties(pairs["solvent"])[list(self.names)]
