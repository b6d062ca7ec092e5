"""The unit of work of a worker: one solute's rows of a stored table."""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from solvdata.errors import ConvergenceError
from solvdata.features.continuum import CHANGES, CONSTANTS, NODES
from solvref.pcm.calculation import Calculation
from solvref.pcm.engine.levels import LEVELS
from solvref.pcm.engine.solute import Solute
from solvref.pcm.radii import get_smd_radii

_OXYGEN = 8


@dataclass(frozen=True, slots=True)
class Job:
    """One solute with the rows to compute.

    Attributes
    ----------
    smiles : str
        The solute's feature SMILES.
    solute : Solute
        Its geometry.
    level : str
        The level of theory.
    row_keys : tuple
        For each row, the field and the SMD solvent's name, which is empty for other fields.
    """

    smiles: str
    solute: Solute
    level: str
    row_keys: tuple[tuple[str, str], ...]


def run_job(job: Job) -> pd.DataFrame | str:
    """Compute a job's rows. A row whose SCF does not converge gets the status ``failed``.

    Parameters
    ----------
    job : Job
        The solute and the rows.

    Returns
    -------
    DataFrame or str
        The rows, the first of which has the CPU time in ``seconds``. After an error that depends
        on the machine, such as MemoryError, its description is returned, and must not be stored.
    """
    start_time = time.process_time()
    try:
        rows = _compute_rows(job)
    except (MemoryError, RuntimeError, np.linalg.LinAlgError) as error:
        return repr(error)
    seconds = np.zeros(len(rows))
    seconds[0] = time.process_time() - start_time
    return rows.assign(seconds=seconds)


def _get_cavity_key(row_key: tuple[str, str]) -> tuple[str, float]:
    """Return a sort key that makes the rows with the same cavity consecutive."""
    field, smd_name = row_key
    return field, get_smd_radii(smd_name)[_OXYGEN] if smd_name else 0.0


def _compute_rows(job: Job) -> pd.DataFrame:
    rows = [
        {"solute": job.smiles, "field": field, "smd_name": smd_name, "status": "failed"}
        for field, smd_name in sorted(job.row_keys, key=_get_cavity_key)
    ]
    with suppress(ConvergenceError):
        calculation = Calculation(job.solute, LEVELS[job.level])
        for row in rows:
            with suppress(ConvergenceError):
                row |= _compute_cells(calculation, job.level, row["field"], row["smd_name"])
    return pd.DataFrame(rows)


def _compute_cells(
    calculation: Calculation, level: str, field: str, smd_name: str
) -> dict[str, Any]:
    cells: dict[str, Any] = {"status": "ok"}
    if (level, field) == ("b3lyp", "cpcm"):
        cells["sigma"] = calculation.compute_sigma_profile().round(3).astype(np.float32)
    terms = calculation.compute_terms(field, NODES, smd_name)
    cells |= {name: terms[name][0] for name in CONSTANTS}
    return cells | {name: terms[name].astype(np.float32) for name in CHANGES}
