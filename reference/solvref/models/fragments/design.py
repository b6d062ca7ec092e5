"""Each row as a weighted sum over pairs of a solute and a pure liquid."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from solvdata.schema import TEMPERATURE
from solvref.featurisers.conditions import canonicalise_mixtures
from solvref.models.transfers import canonicalise_solvent2

from .counts import count_heavy_atoms

# Each pair has these terms: its value at 298.15 K, its slope in 1/T, and its excess in a mixture.
TERM_NAMES = ("value", "slope", "excess")
# The factor on 298.15 K/T − 1, which sets the size of a slope relative to that of a value.
_SLOPE_SCALE = 2.0


@dataclass(frozen=True, slots=True)
class PairDesign:
    """The distinct pairs of some rows, and the linear map from the pairs' terms to the rows.

    A transfer is the difference of two pairs. A mixture is the mean of two, weighted by their
    volume fractions φ and 1 − φ, plus φ(1 − φ) times the sum of their excess terms. The number of
    heavy atoms stands for a molecule's volume.

    Attributes
    ----------
    solutes, liquids : ndarray of shape (pair_count,)
        The canonical SMILES of each pair.
    row_solutes : ndarray of shape (row_count,)
        The canonical SMILES of each row's solute.
    weights : dict of str to sparse array of shape (row_count, pair_count)
        The factors of each of `TERM_NAMES`. A term that is zero in every row is omitted.
    """

    solutes: np.ndarray
    liquids: np.ndarray
    row_solutes: np.ndarray
    weights: dict[str, sparse.csr_array]

    @classmethod
    def from_rows(cls, X: pd.DataFrame) -> Self:
        """Build the design of the validated rows `X`."""
        rows = canonicalise_mixtures(X)
        solutes, solvents = rows["solute"].to_numpy(object), rows["solvent"].to_numpy(object)
        cosolvents, sources = rows["cosolvent"].to_numpy(object), canonicalise_solvent2(rows)
        fractions = rows["cosolvent_fraction"].to_numpy(float, copy=True)
        mixtures, transfers = np.flatnonzero(fractions), np.flatnonzero(sources != "")
        cosolvent_volumes = fractions[mixtures] * _estimate_volumes(cosolvents[mixtures])
        solvent_volumes = (1 - fractions[mixtures]) * _estimate_volumes(solvents[mixtures])
        fractions[mixtures] = cosolvent_volumes / (cosolvent_volumes + solvent_volumes)

        # One element for each liquid of each row.
        row_indices = np.concatenate([np.arange(len(rows)), mixtures, transfers])
        liquids = np.concatenate([solvents, cosolvents[mixtures], sources[transfers]])
        values = np.concatenate([1 - fractions, fractions[mixtures], -np.ones(len(transfers))])
        temperatures = np.full(len(rows), rows.get(TEMPERATURE.name, TEMPERATURE.default))
        slopes = _SLOPE_SCALE * values * (TEMPERATURE.default / temperatures - 1)[row_indices]
        excesses = (values > 0) * (fractions * (1 - fractions))[row_indices]

        solute_codes, unique_solutes = pd.factorize(solutes, sort=True)
        liquid_codes, unique_liquids = pd.factorize(liquids, sort=True)
        keys = solute_codes[row_indices] * len(unique_liquids) + liquid_codes
        pair_keys, pair_indices = np.unique(keys, return_inverse=True)
        shape = (len(rows), len(pair_keys))
        return cls(
            solutes=unique_solutes[pair_keys // len(unique_liquids)],
            liquids=unique_liquids[pair_keys % len(unique_liquids)],
            row_solutes=solutes,
            weights={
                name: sparse.csr_array((factors, (row_indices, pair_indices)), shape=shape)
                for name, factors in zip(TERM_NAMES, (values, slopes, excesses), strict=True)
                if factors.any()
            },
        )


def _estimate_volumes(liquids: np.ndarray) -> np.ndarray:
    codes, unique_liquids = pd.factorize(liquids)
    return np.array(list(map(count_heavy_atoms, unique_liquids)), float)[codes]
