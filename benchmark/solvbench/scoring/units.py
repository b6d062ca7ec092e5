"""The quantity of a task, and the conversion of its errors to units of log P."""

from typing import Protocol

from solvdata.constants import KCAL_PER_LOG_UNIT
from solvdata.datasets import catalog
from solvdata.schema import DG, SOLVENT2, Quantity


class ErrorMetrics(Protocol):
    """An entry's scores, or those that a publication reports."""

    @property
    def rmse(self) -> float | None:
        """The root mean square error."""

    @property
    def mue(self) -> float | None:
        """The mean unsigned error."""


def get_task_quantity(task_name: str) -> Quantity:
    """Look up what a task's labels measure, without loading them.

    Parameters
    ----------
    task_name : str
        The name of a stored task. Any other name gives `DG`; for a task from `Task.from_frame`,
        use the ``quantity`` of its entry.

    Returns
    -------
    Quantity
    """
    return catalog.TASKS[task_name].quantity if task_name in catalog.TASKS else DG


def has_log_units(task_name: str) -> bool:
    """Return whether the task `task_name` tests partition ratios at a single temperature."""
    return (
        task_name in catalog.TASKS
        and get_task_quantity(task_name) == DG
        and catalog.TASKS[task_name].conditions == (SOLVENT2.name,)
    )


def convert_to_log_units(task_name: str, scores: ErrorMetrics) -> dict[str, float | None]:
    """Convert errors of transfer free energies to units of log P.

    Parameters
    ----------
    task_name : str
        The task that was scored.
    scores : ErrorMetrics
        Errors in kcal/mol.

    Returns
    -------
    dict
        ``rmse_log`` and ``mue_log``; empty unless the task `has_log_units`.
    """
    if not has_log_units(task_name):
        return {}
    errors = {"rmse_log": scores.rmse, "mue_log": scores.mue}
    return {name: value and value / KCAL_PER_LOG_UNIT for name, value in errors.items()}
