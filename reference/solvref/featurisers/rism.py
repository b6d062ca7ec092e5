"""Features from 1D-RISM. A pair that is not stored is solved; one without a solution has NaN."""

from functools import lru_cache

import pandas as pd

import solvdata
from solvdata.errors import InvalidInputError
from solvref.rism import molecular

from .base import Preloading

SFED_POINT_COUNT = 160


@lru_cache(maxsize=100_000)
def _solve_pair(solute: str, solvent: str, functional: str) -> pd.Series:
    pair = pd.DataFrame({"solute": [solute], "solvent": [solvent]})
    return molecular.compute_features(pair, functional).iloc[0]


def _load_or_solve(pairs: pd.DataFrame, functional: str) -> pd.DataFrame:
    """Look up the stored pairs, and solve each new pair once in a process and its forks."""
    solutions = solvdata.rism(pairs, functional)
    new_pairs = pairs[solutions["status"] == "not-cached"].sort_values("solvent")
    for index, solute, solvent in new_pairs.itertuples():
        solutions.loc[index] = _solve_pair(solute, solvent, functional)
    return solutions


class RismFreeEnergy(Preloading):
    """The solvation free energy from 1D-RISM, in kcal/mol.

    Parameters
    ----------
    functional : {"gf", "hnc", "kh", "hncb"}
        The free energy functional.
    """

    def __init__(self, functional: str = "gf") -> None:
        self.functional = functional

    @property
    def names(self) -> list[str]:
        """One name, such as ``rism_gf``."""
        return [f"rism_{self.functional}"]

    def compute(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Look up or solve `pairs`, and return a table of shape (row_count, 1)."""
        return _load_or_solve(pairs, self.functional)[["free_energy"]]


class Sfed(Preloading):
    """The solvation free energy density in kcal/mol/Å, at 160 distances from 0.05 to 8 Å.

    Parameters
    ----------
    functional : {"gf", "hnc", "kh"}
        The free energy functional.
    """

    def __init__(self, functional: str = "gf") -> None:
        self.functional = functional

    @property
    def names(self) -> list[str]:
        """``sfed_1`` to ``sfed_160``."""
        if self.functional == "hncb":
            raise InvalidInputError("The functional hncb has no SFED. Choose from gf, hnc, kh.")
        return [f"sfed_{number}" for number in range(1, SFED_POINT_COUNT + 1)]

    def compute(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Look up or solve `pairs`, and return a table of shape (row_count, 160)."""
        return _load_or_solve(pairs, self.functional)[self.names]


class PublishedSfed(Sfed):
    """The densities that Conn et al. published, for the pairs of ``conn2024`` only.

    Parameters
    ----------
    functional : {"gf", "hnc", "kh"}
        The free energy functional.
    """

    def compute(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Look up the densities of `pairs`, as a table of shape (row_count, 160)."""
        return solvdata.load_published_sfeds(pairs, self.functional)[self.names]
