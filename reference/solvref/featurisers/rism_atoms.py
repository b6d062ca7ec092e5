"""Per-atom features of the solute from 1D-RISM. A pair that is not stored is solved."""

from functools import cache, lru_cache

import numpy as np
import pandas as pd

import solvdata
from solvdata.schema import PAIR_COLUMNS
from solvref.rism.molecular.by_atom import solve_atoms

from .base import Preloading

_ELEMENT_CLASSES = ("H", "C", "N", "O", "other")

_solve_pair = lru_cache(maxsize=100_000)(solve_atoms)  # once in a process and its forks


@cache
def _list_feature_columns() -> tuple[list[str], list[str]]:
    """List the columns that are summed over the atoms, and those that describe the solvent."""
    columns = solvdata.rism_atoms(pd.DataFrame(columns=PAIR_COLUMNS)).loc[:, "gf":].columns
    is_solvent_column = columns.str.startswith("solvent_")
    return ["count", "coulomb", *columns[~is_solvent_column]], list(columns[is_solvent_column])


class RismAtoms(Preloading):
    """The RISM features of the solute's atoms, summed, followed by the solvent's features.

    Parameters
    ----------
    by_element : bool
        Sum hydrogen, carbon, nitrogen, oxygen and the other elements separately.
    """

    def __init__(self, by_element: bool = False) -> None:
        self.by_element = by_element

    @property
    def names(self) -> list[str]:
        """The sums, prefixed with ``atoms`` or an element, and then the solvent's columns."""
        atom_columns, solvent_columns = _list_feature_columns()
        prefixes = _ELEMENT_CLASSES if self.by_element else ["atoms"]
        return [
            f"{prefix}_{name}" for prefix in prefixes for name in atom_columns
        ] + solvent_columns

    def atoms(self, X: pd.DataFrame) -> pd.DataFrame:
        """Look up or solve the features of each atom, which are the terms of the sums.

        Parameters
        ----------
        X : DataFrame
            ``solute`` and ``solvent``.

        Returns
        -------
        DataFrame
            The columns of `solvdata.rism_atoms`. The index is the pair's row number in `X`. A pair
            without a solution has no rows.
        """
        pairs = self._extract_pairs(X)
        tables = [solvdata.rism_atoms(pairs)]
        missing_pairs = pairs.drop(tables[0].index.unique())
        if len(missing_pairs):
            is_new = solvdata.rism(missing_pairs, "hncb")["status"] == "not-cached"
            for index, solute, solvent in missing_pairs[is_new].sort_values("solvent").itertuples():
                if (atoms := _solve_pair(solute, solvent)) is not None:
                    tables.append(atoms.set_axis([index] * len(atoms)))
        return pd.concat(tables).sort_index(kind="stable")

    def compute(self, pairs: pd.DataFrame) -> np.ndarray:
        """Sum the atoms' features of `pairs`, into an array of shape (row_count, feature_count)."""
        atoms = self.atoms(pairs)
        atom_columns, solvent_columns = _list_feature_columns()
        terms = atoms.assign(count=1, coulomb=atoms["charge"] * atoms["potential"])[atom_columns]
        classes = atoms["element"].where(atoms["element"].isin(_ELEMENT_CLASSES), "other")
        masks = [classes == name for name in _ELEMENT_CLASSES] if self.by_element else [True]
        sums = [terms.mul(atoms["count"] * mask, axis=0).groupby(level=0).sum() for mask in masks]
        solvent_features = atoms[solvent_columns].groupby(level=0).first()
        return pd.concat([*sums, solvent_features], axis=1).reindex(pairs.index).to_numpy()
