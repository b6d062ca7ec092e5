"""What makes a prediction uncertain. `calibration` weighs these signs.

The variance has two parts. The logarithm of one is linear in the signs. The other is that of a
liquid with few measurements, which no knowledge of the solute makes up for.

The process's own variance would cost a large product for each row, and would hold only for errors
that are Gaussian. These signs cost no more than the mean.
"""

from typing import NamedTuple

import numpy as np

from solvdata.constants import WATER

from .kernels import SOLUTE_KERNELS, Solutes, mixed_kernels, own_kernels
from .rows import GAS, Rows, warmths
from .settings import Settings

# Which way each sign may move sigma. They overlap, so without this a fit could set one against
# another, and be sure of a molecule for being strange. The last is the scale of the second part.
DIRECTIONS = np.array([0] * 4 + [1] * 8 + [-1] * 4 + [1] * 2 + [0])
WARM = 3  # the sign that a row is not at 298 K
_EXTRAPOLATION = 0.2  # holds 90% of the development rows from 323 K, given those up to 303 K
_TYPICAL = SOLUTE_KERNELS.index("similar atoms")
_LITTLE = np.array([0.3, 0.001])[:, None]  # evidence, by the solutes' likeness
_VOLATILE = 8  # kcal/mol: beyond this ΔG, a measurement rests on a tiny vapour pressure


class Support(NamedTuple):
    """What the known rows say of some asked ones."""

    correction: np.ndarray
    evidence: np.ndarray  # (the same solute or those `alike`, `like_paths`, rows)
    leverage: np.ndarray
    measured: np.ndarray  # (2, rows): how many rows have the liquid where each ends, and starts


def alike(decay: np.ndarray) -> np.ndarray:
    """How much one solute says about another, from exp(−distance) of ``similar atoms``."""
    # Near 0, a distance is mostly rounding.
    single = np.minimum(decay, 0.95, dtype=np.float32)
    return single * single * single


def like_paths(these: Rows, known: Rows, settings: Settings) -> np.ndarray:
    """(3, known paths, these): for related phases, near ones, and near ones again.

    The last is evidence of the slope, where each row counts by the square of its second warmth.
    """
    mixed = mixed_kernels(these.liquids, known.liquids, settings)[_TYPICAL, 0]
    shared = known.across(these.across(mixed).T)
    here, there = (own_kernels(rows, settings)[_TYPICAL, 0] for rows in (these, known))
    squared = (shared**2 / np.maximum(np.outer(there, here), 1e-30)).astype(np.float32)
    near = np.square(np.square(squared))
    return np.array([squared, near, near], np.float32)


def signs(rows: Rows, solutes: Solutes, gaps: np.ndarray, support: Support) -> np.ndarray:
    """(rows, signs), given the `_novelty.gaps` of their liquids."""
    atoms, imitated = rows.solutes.encoding.atom_counts[rows.solute], rows.imitated()
    warmth = np.square(warmths(rows.temperature)[1])
    water = rows.across((rows.liquids.names == WATER) * 1.0)
    unknown = np.sum(gaps[:, [rows.into, rows.out_of]] / (1 + support.measured), axis=1)
    columns = [
        np.ones(len(rows)),
        np.abs(water),
        rows.out_of != GAS,
        np.minimum(warmth * 100, 1),
        np.log(atoms),
        np.clip((atoms - 8) / 8, 0, 1),  # Small solutes are liquids, which are measured best.
        np.log(np.hypot(imitated.mean(axis=1) * (rows.out_of == GAS) / _VOLATILE, 1)),
        np.log(np.linalg.norm(rows.solutes.vectors[:, 1:], axis=1) + 0.3)[rows.solute],  # polarity
        np.log(imitated.std(axis=1) + 0.05),
        np.log(np.abs(support.correction) + 0.3),
        np.log(support.leverage + 0.01) / 2,
        np.log1p(warmth),
        *np.log(support.evidence[:, :2] + _LITTLE[:, None]).reshape(-1, len(rows)),
        *np.log1p(warmth / (support.evidence[:, 2] + _LITTLE)),
        np.einsum("kr,kr->r", solutes.variances()[:, rows.solute], unknown),
    ]
    return np.column_stack(columns)


def variances(signs: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """(2, rows): both parts."""
    first = np.exp(2 * signs[:, :-1] @ coefficients[:-1])
    return np.array([first, np.exp(2 * coefficients[-1]) * signs[:, -1]])


def extrapolation(rows: Rows, solutes: Solutes, known: Rows, settings: Settings) -> np.ndarray:
    """(rows,): the variance that going beyond the `known` rows' temperatures adds.

    No held-out row can show it, so it is a share of the prior's.
    """
    within = rows.temperature.clip(known.temperature.min(), known.temperature.max())
    changes = np.square(warmths(rows.temperature) - warmths(within))
    parts = solutes.variances()[:, rows.solute], own_kernels(rows, settings), changes
    return _EXTRAPOLATION * np.einsum("kr,kwr,wr->r", *parts)
