"""Fills the stored tables, tier by tier and the smallest solute first."""

import logging
import time
import warnings
from collections.abc import Callable, Collection, Generator
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rdkit import Chem, rdBase

from solvdata.cache import hash_json, hash_source_files
from solvdata.errors import DamagedFileError, InvalidInputError, build_unknown_name_error
from solvdata.features import continuum
from solvdata.features.continuum import COLUMNS, KEY_COLUMNS, NODES
from solvref.chem import geometry
from solvref.chem.conformers import molecule
from solvref.pcm.calculation import compute_code_version
from solvref.pcm.engine.levels import LEVELS, estimate_solute_memory
from solvref.pcm.engine.solute import Solute
from solvref.pcm.memory import get_memory_limit
from solvref.shards import ShardCache, Workers

from . import jobs
from .tiers import TIERS, list_tier_keys, list_tier_solutes

logger = logging.getLogger(__name__)

_COMPUTED_STATUSES = ("ok", "failed")
# Each reduction of the worker count waits for the slowest job, so the steps are large.
_WORKER_REDUCTION_FACTOR = 0.75


def build_protocol(level: str) -> dict[str, Any]:
    """Describe the settings that the stored table of `level` records and must match."""
    return {
        **asdict(LEVELS[level]),
        "nodes": NODES,
        "cavity": "SWIG on UFF radii × 1.1, or on SMD's; potential of the fitted density",
        "geometry": geometry.PROTOCOL,
    }


def read_computed_rows(level: str) -> pd.DataFrame:
    """Read the stored rows whose status is ``ok`` or ``failed``.

    Parameters
    ----------
    level : str
        The level of theory.

    Returns
    -------
    DataFrame
        Empty if the table does not exist.

    Raises
    ------
    DamagedFileError
        If the table's protocol differs from `build_protocol`.
    """
    if not (path := continuum.get_table_path(level)).exists():
        return pd.DataFrame(columns=COLUMNS)
    table = continuum.read_rows(level)
    if hash_json(table.attrs["protocol"]) != hash_json(build_protocol(level)):
        raise DamagedFileError(f"{path} has a different protocol. Delete it to recompute it.")
    return table[table["status"].isin(_COMPUTED_STATUSES)]


def _list_missing_keys(tier_number: int, table: pd.DataFrame) -> pd.DataFrame:
    keys = list_tier_keys(tier_number)
    return keys[~keys.set_index(KEY_COLUMNS).index.isin(table.set_index(KEY_COLUMNS).index)]


def _sum_core_hours(tier_number: int, table: pd.DataFrame) -> float:
    """Sum the CPU time, in hours, of the rows of `table` that belong to the tier `tier_number`."""
    in_tier = table["solute"].isin(list_tier_solutes(tier_number))
    return float(table["seconds"][in_tier].sum()) / 3600


def _write_table(level: str, new_rows: list[pd.DataFrame]) -> None:
    """Merge rows into a level's table, and give every uncomputed row of its tiers a status."""
    stored_rows = read_computed_rows(level)
    table = pd.concat([stored_rows, *new_rows]).drop_duplicates(KEY_COLUMNS, keep="last")
    without_geometry = geometry.read_geometries().query("problem != ''").index
    placeholders = []
    for tier_number, tier in TIERS.items():
        if tier.level == level:
            keys = _list_missing_keys(tier_number, table)
            has_budget = _sum_core_hours(tier_number, table) < tier.core_hours
            status = np.where(
                keys["solute"].isin(without_geometry),
                "no-geometry",
                "pending" if has_budget else "too-large",
            )
            placeholders.append(keys.assign(status=status))
    versions = {name: version(name) for name in ("pyscf", "numpy", "scipy")}
    if not new_rows:
        versions = stored_rows.attrs.get("versions", versions)
    provenance = {"protocol": build_protocol(level), "versions": versions}
    continuum.write_rows(level, pd.concat([table, *placeholders]), provenance)


def _match_rows(table: pd.DataFrame, smarts: str, fields: Collection[str]) -> pd.Series:
    """Return a mask of the rows whose solute matches `smarts`, in `fields` or else in any."""
    with rdBase.BlockLogs():
        pattern = Chem.MolFromSmarts(smarts)
    if pattern is None or not pattern.GetNumAtoms():
        raise InvalidInputError(f"{smarts!r} is not a SMARTS pattern, such as [Br,I].")
    valid_fields = list(dict.fromkeys(continuum.MODELS.values()))
    if unknown_fields := sorted(set(fields) - set(valid_fields)):
        raise build_unknown_name_error("reaction field", unknown_fields[0], valid_fields)
    solutes = {s for s in table["solute"].unique() if molecule(s).HasSubstructMatch(pattern)}
    return table["solute"].isin(solutes) & table["field"].isin(fields or valid_fields)


@dataclass(frozen=True, slots=True)
class RunOptions:
    """The resource limits of a run, and its selection of solutes.

    Attributes
    ----------
    deadline : float
        The value of `time.time` after which no further result is awaited.
    memory_limit : float, optional
        Bytes for all local workers together. The default is most of this machine's memory.
    core_hours : float, optional
        A budget that replaces the tier's.
    solutes : collection of str, optional
        Compute only these feature SMILES.
    redo_pattern : str, optional
        A SMARTS pattern. The stored rows of matching solutes are recomputed.
    redo_fields : collection of str
        If not empty, `redo_pattern` applies only to these reaction fields.
    """

    deadline: float = np.inf
    memory_limit: float | None = None
    core_hours: float | None = None
    solutes: Collection[str] | None = None
    redo_pattern: str | None = None
    redo_fields: Collection[str] = ()


class TierRun:
    """The remaining work of one tier. Results in the user's cache count as finished.

    Parameters
    ----------
    tier_number : int
        The tier.
    options : RunOptions
        The limits and the selection.

    Attributes
    ----------
    pending_jobs : dict
        The jobs by cache key.
    """

    def __init__(self, tier_number: int, options: RunOptions) -> None:
        tier = TIERS[tier_number]
        self._level, self._options = tier.level, options
        code_version = compute_code_version() | {"jobs": hash_source_files(Path(jobs.__file__))}
        self._cache = ShardCache(f"pcm-{self._level}", build_protocol(self._level) | code_version)
        self._new_rows: list[pd.DataFrame] = []
        self.pending_jobs: dict[str, jobs.Job] = {}
        table = read_computed_rows(self._level)
        if options.redo_pattern is not None:
            table = table[~_match_rows(table, options.redo_pattern, options.redo_fields)]
        geometries = geometry.read_geometries().query("problem == ''")["xyz"]
        for smiles, rows in _list_missing_keys(tier_number, table).groupby("solute"):
            if smiles not in geometries.index:
                continue
            row_keys = tuple(zip(rows["field"], rows["smd_name"], strict=True))
            cache_key = hash_json([smiles, row_keys, geometries[smiles].tolist()])
            if (cached_rows := self._cache.get(cache_key)) is not None:
                self._new_rows.append(cached_rows)
            elif options.solutes is None or smiles in options.solutes:
                solute = Solute.from_smiles(smiles, geometries[smiles].reshape(-1, 3))
                self.pending_jobs[cache_key] = jobs.Job(smiles, solute, self._level, row_keys)
        budget = tier.core_hours if options.core_hours is None else options.core_hours
        spent_hours = _sum_core_hours(tier_number, pd.concat([table, *self._new_rows]))
        self._remaining_hours = budget - spent_hours

    def run_jobs(self, workers: Workers, advance: Callable[[], None]) -> None:
        """Compute until the jobs, the budget or the time run out.

        The finished rows are written to the stored table, also after an interruption.

        Parameters
        ----------
        workers : Workers
            The processes or the cluster to compute on.
        advance : callable
            Called after each job.
        """
        try:
            with warnings.catch_warnings(), closing(self._iterate_outcomes(workers)) as outcomes:
                warnings.filterwarnings("ignore", module="joblib")  # about cancelled jobs
                while self._remaining_hours > 0 and time.time() < self._options.deadline:
                    if (keyed_outcome := next(outcomes, None)) is None:
                        break
                    self._record_outcome(*keyed_outcome)
                    advance()
        finally:
            _write_table(self._level, self._new_rows)

    def _record_outcome(self, cache_key: str, outcome: pd.DataFrame | str) -> None:
        if isinstance(outcome, str):
            smiles = self.pending_jobs[cache_key].smiles
            logger.warning("%s stays pending after an error: %s", smiles, outcome)
            return
        self._cache.put(cache_key, outcome)
        self._new_rows.append(outcome)
        self._remaining_hours -= outcome["seconds"].sum() / 3600

    def _iterate_outcomes(self, workers: Workers) -> Generator[tuple[str, pd.DataFrame | str]]:
        """Yield outcomes as they finish, from as many workers as fit into the memory limit."""
        required_bytes = {
            key: estimate_solute_memory(job.solute, LEVELS[job.level])
            for key, job in self.pending_jobs.items()
        }
        sorted_keys = sorted(required_bytes, key=required_bytes.__getitem__)
        if workers.scheduler:
            yield from workers.map(jobs.run_job, {k: self.pending_jobs[k] for k in sorted_keys})
            return
        memory_limit = self._options.memory_limit or get_memory_limit()

        def choose_worker_count(key: str) -> int:
            count = workers.jobs
            while count * required_bytes[key] > memory_limit:
                count = int(count * _WORKER_REDUCTION_FACTOR)
            return count

        for worker_count, keys in groupby(sorted_keys, choose_worker_count):
            batch = {key: self.pending_jobs[key] for key in keys}
            if worker_count:
                logger.info("Computing %d solutes in %d processes.", len(batch), worker_count)
                yield from replace(workers, jobs=worker_count).map(jobs.run_job, batch)
            else:
                logger.warning(
                    "%d solutes need over %.0f GB, and are skipped.", len(batch), memory_limit / 1e9
                )
