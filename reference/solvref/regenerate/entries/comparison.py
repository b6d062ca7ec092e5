"""Comparison of a recomputed reference entry with the stored one."""

from dataclasses import dataclass

import numpy as np

from solvbench import Entry
from solvbench.entries.versions import describe_version_differences
from solvbench.scoring.runs import align_runs, build_run_tables
from solvdata.schema import get_quantity

from .recipes import RECIPES


@dataclass(frozen=True, slots=True)
class EntryDifference:
    """The difference between a recomputed and a stored entry. The fields are ``--json`` keys.

    Attributes
    ----------
    model, task : str
        The names that identify the entry.
    stored_rmse, rmse : float
        The RMSE of the stored and of the recomputed entry, in kcal/mol.
    largest_change : float
        The largest absolute change of a prediction, in kcal/mol.
    abstentions_changed : int
        The number of rows on which exactly one of the entries abstains.
    within_tolerance : bool
        Whether the entries agree within the tolerance of the model's recipe.
    version_differences : str
        A sentence that lists the software versions that differ, or "" if none does.
    """

    model: str
    task: str
    stored_rmse: float
    rmse: float
    largest_change: float
    abstentions_changed: int
    within_tolerance: bool
    version_differences: str


def compare_entries(stored: Entry, recomputed: Entry) -> EntryDifference:
    """Compare the predictions, RMSEs and software versions of two entries.

    Parameters
    ----------
    stored, recomputed : Entry
        Entries of the same reference model on the same task.

    Returns
    -------
    EntryDifference
        The differences, and whether they are within the model's tolerance.
    """
    quantity, stored_tables = get_quantity(stored.quantity), build_run_tables(stored)
    stored_values, _ = align_runs(stored_tables, stored_tables[0], quantity)
    recomputed_values, _ = align_runs(build_run_tables(recomputed), stored_tables[0], quantity)
    largest_change = float(np.nanmax(np.abs(recomputed_values - stored_values), initial=0))
    abstentions_changed = int(np.sum(np.isnan(stored_values) != np.isnan(recomputed_values)))
    tolerance = RECIPES[stored.model.name].tolerance
    return EntryDifference(
        model=stored.model.name,
        task=stored.task.name,
        stored_rmse=stored.scores.rmse,
        rmse=recomputed.scores.rmse,
        largest_change=largest_change,
        abstentions_changed=abstentions_changed,
        within_tolerance=(
            abstentions_changed == 0
            and largest_change <= tolerance.prediction
            and abs(recomputed.scores.rmse - stored.scores.rmse) <= tolerance.rmse
        ),
        version_differences=describe_version_differences(stored.software, recomputed.software),
    )
