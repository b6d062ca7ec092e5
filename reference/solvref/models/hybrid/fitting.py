"""From encoded rows and their labels to a `Posterior`."""

import numpy as np

from solvdata.errors import InvalidInputError
from solvref.surrogate import Surrogate

from . import calibration, novelty, process
from .kernels import Solutes
from .posterior import Posterior
from .rows import Rows
from .settings import Settings

MOST_LIQUIDS = 2000  # Memory grows with their square.
_SWEEPS = 2  # over the blocks, each of which disturbs those before it
DERIVED_NOISE = 0.03  # (kcal/mol)², the squared scale for a label that is no measurement


def fit(
    rows: Rows,
    labels: np.ndarray,
    surrogate: Surrogate,
    settings: Settings,
    reweightings: int = 2,
    sources: np.ndarray | None = None,
) -> Posterior:
    """Fit the process and calibrate sigma. `Hybrid` documents the parameters."""
    if len(rows.liquids) > MOST_LIQUIDS:
        raise InvalidInputError(
            f"hybrid trains on {MOST_LIQUIDS} solvents at most, got {len(rows.liquids)}."
        )
    order = np.lexsort((labels, rows.temperature, rows.out_of, rows.into, rows.solute))
    sources = np.zeros(len(rows), int) if sources is None else sources[order]
    rows, derived = rows.take(order), sources < 0
    y = labels[order] - rows.imitated().mean(axis=1)
    scale = process.noise_scales(rows, settings) + DERIVED_NOISE * derived
    first = process.spread_thinly(rows, process.EXACT_ROWS, derived)
    exact = process.Exact(rows.take(first), y[first], scale[first], settings, reweightings)
    tests = calibration.held_out(exact.rows, y[first], exact.inverse(), sources[first], settings)
    doubt = calibration.coefficients(list(tests), np.array(settings.doubt))
    axes = novelty.axes(exact.rows.solutes)
    coefficients, known = np.zeros(len(rows)), first.copy()
    coefficients[first] = exact.coefficients

    def so_far() -> Posterior:
        return Posterior(surrogate, settings, rows.take(known), coefficients[known], doubt, axes)

    blocks = _blocks(rows, ~first, settings)
    changes = np.zeros((len(blocks), len(exact.rows)))  # that each block makes to the exact rows'
    for _ in range(_SWEEPS if len(blocks) > 1 else 1):
        for change, block in zip(changes, blocks, strict=True):
            coefficients[first] -= change
            known[block] = False
            errors = labels[order][block] - so_far().at(own := rows.take(block))[0]
            change[:], coefficients[block] = exact.correction(own, errors, scale[block])
            coefficients[first] += change
            known[block] = True
    return so_far()


def _blocks(rows: Rows, further: np.ndarray, settings: Settings) -> list[np.ndarray]:
    """Split the indices of the `further` rows into blocks of similar solutes."""
    places = np.flatnonzero(further)
    if len(places) > process.BLOCK_ROWS:
        kinds = calibration.kinds_of(Solutes.of(rows.solutes, settings))
        places = places[np.argsort(kinds[rows.solute[places]], kind="stable")]
    count = -(-len(places) // process.BLOCK_ROWS)
    return [np.sort(block) for block in np.array_split(places, count)] if count else []
