"""The covariance between rows, as dense matrices for training."""

import numpy as np
from scipy import sparse

from .kernels import Solutes, mixed_kernels
from .rows import GAS, Rows, warmths
from .settings import Settings

_FACTORED = 1024  # rows whose molecules' kernels are computed together
_BLOCK = 32  # rows to assemble at once, within the processor's cache


def loads(rows: Rows) -> list[sparse.csr_array]:
    """For each warmth (rows, liquids): it where a row ends, and minus it where a row starts."""
    every, moved = np.arange(len(rows)), np.flatnonzero(rows.out_of != GAS)
    places = np.append(every, moved), np.append(rows.into, rows.out_of[moved])
    signs = np.append(np.ones(len(rows)), -np.ones(len(moved)))
    shape = len(rows), len(rows.liquids)
    found = [
        sparse.csr_array((signs * t[places[0]], places), shape) for t in warmths(rows.temperature)
    ]
    for matrix in found:
        matrix.eliminate_zeros()
    return found


def covariance(these: Rows, those: Rows, settings: Settings) -> np.ndarray:
    """Compute the matrix (these, those), fastest if `these` are grouped by solute."""
    result = np.empty((len(these), len(those)))
    there, right = Solutes.of(those.solutes, settings), sparse.hstack(loads(those), "csr")
    for start in range(0, len(these), _FACTORED):
        own = these.take(slice(start, start + _FACTORED))
        solutes = [k.T.copy() for k in Solutes.of(own.solutes, settings).kernels(there)]
        mixed, left = mixed_kernels(own.liquids, those.liquids, settings), loads(own)
        # Each (warmths × those liquids, own rows).
        liquids = [np.vstack([(a @ b).T for a, b in zip(left, k, strict=True)]) for k in mixed]
        for first in range(0, len(own), _BLOCK):
            block, total = slice(first, first + _BLOCK), 0
            for of_solutes, of_liquids in zip(solutes, liquids, strict=True):
                term = right @ np.ascontiguousarray(of_liquids[:, block])
                term *= of_solutes.take(own.solute[block], axis=1).take(those.solute, axis=0)
                total = np.add(term, total, out=term)
            result[start + first : start + first + _BLOCK] = np.transpose(total)
    return result
