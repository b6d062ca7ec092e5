"""Compares stored, interpolated components with direct calculations."""

from collections.abc import Callable, Collection
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from solvdata.constants import HARTREE
from solvdata.errors import InvalidInputError
from solvdata.features import continuum
from solvref.chem import geometry
from solvref.pcm.calculation import Calculation
from solvref.pcm.engine.levels import LEVELS, estimate_solute_memory
from solvref.pcm.engine.solute import Solute
from solvref.pcm.memory import get_memory_limit
from solvref.shards import Workers

from .tables import read_computed_rows
from .tiers import TIERS, list_tier_solutes

TOLERANCE = 0.01  # kcal/mol, Å², Å³ and 0.1 e
_STRENGTHS = np.array([0.5, 0.88])  # between the nodes, where the interpolation error is largest


class StoredSolute(NamedTuple):
    """One solute's stored `rows` at one `level` of theory."""

    level: str
    rows: pd.DataFrame


def sample_solutes(
    tier_numbers: Collection[int],
    sample_size: int,
    selection: Collection[str] | None = None,
    memory_limit: float | None = None,
    worker_count: int = 1,
) -> dict[str, StoredSolute]:
    """Draw a reproducible sample of the stored solutes that fit into a worker's memory.

    Parameters
    ----------
    tier_numbers : collection of int
        The tiers to draw from.
    sample_size : int
        The largest number of solutes.
    selection : collection of str, optional
        Consider only these feature SMILES.
    memory_limit : float, optional
        Bytes for all workers together. The default is most of this machine's memory.
    worker_count : int
        The number of workers that share `memory_limit`.

    Returns
    -------
    dict
        By ``"SMILES (level)"``.

    Raises
    ------
    InvalidInputError
        If no solute qualifies.
    """
    worker_memory = (memory_limit or get_memory_limit()) / worker_count
    candidates = []
    for tier_number in tier_numbers:
        level = TIERS[tier_number].level
        table = read_computed_rows(level).query("status == 'ok'")
        eligible = set(table["solute"])
        if selection is not None:
            eligible &= set(selection)
        candidates += [(level, s, table) for s in list_tier_solutes(tier_number) if s in eligible]
    shuffled = (candidates[i] for i in np.random.default_rng(0).permutation(len(candidates)))
    feasible = (
        (f"{smiles} ({level})", StoredSolute(level, table[table["solute"] == smiles]))
        for level, smiles, table in shuffled
        if estimate_solute_memory(_build_solute(smiles), LEVELS[level]) <= worker_memory
    )
    if not (sample := dict(islice(feasible, sample_size))):
        raise InvalidInputError(
            f"The stored tables hold no such solute that fits {worker_memory / 1e9:.1f} GB."
        )
    return sample


def _build_solute(smiles: str) -> Solute:
    return Solute.from_smiles(smiles, geometry.get_geometry(smiles))


def _integrate_sigma_profile(profile: np.ndarray) -> np.ndarray:
    """Return the screening charge of each sign on each part of a σ-profile, in 0.1 e.

    Single bins are not comparable: they change as a degenerate radical's orbital rotates.
    """
    charge_by_sign = np.maximum([continuum.SIGMA, -continuum.SIGMA], 0)
    return 10 * profile.reshape(-1, len(continuum.SIGMA)) @ charge_by_sign.T


def _compute_max_difference(stored_solute: StoredSolute) -> float:
    level, rows = stored_solute
    calculation = Calculation(_build_solute(rows["solute"].iloc[0]), LEVELS[level])
    unit_factors = [HARTREE if unit == "hartree" else 1 for unit in continuum.COMPONENTS.values()]
    differences = [
        _integrate_sigma_profile(profile - calculation.compute_sigma_profile())
        for profile in rows["sigma"].dropna()
    ]
    for index, row in enumerate(rows.itertuples()):
        stored = continuum.interpolate_components(rows.iloc[[index] * len(_STRENGTHS)], _STRENGTHS)
        terms = calculation.compute_terms(row.field, _STRENGTHS.tolist(), row.smd_name)
        recomputed = continuum.compute_components(terms)
        differences.append((stored.to_numpy() - recomputed.to_numpy()) * unit_factors)
    return float(np.max([np.abs(difference).max() for difference in differences]))


def compute_differences(
    sample: dict[str, StoredSolute], workers: Workers, advance: Callable[[], None]
) -> dict[str, float]:
    """Recompute stored solutes.

    Parameters
    ----------
    sample : dict
        From `sample_solutes`.
    workers : Workers
        The processes or the cluster to compute on.
    advance : callable
        Called after each solute.

    Returns
    -------
    dict
        In the order of `sample`, the largest difference in a component or a screening charge, in
        the units of `TOLERANCE`.
    """
    differences = {}
    for name, difference in workers.map(_compute_max_difference, sample):
        differences[name] = difference
        advance()
    return {name: differences[name] for name in sample}
