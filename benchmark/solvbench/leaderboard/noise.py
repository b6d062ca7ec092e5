"""The noise of a task's measurements, and the entries whose errors are already under it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from solvbench.scoring.formatting import join_names
from solvbench.scoring.units import get_task_quantity
from solvdata.datasets import catalog

if TYPE_CHECKING:
    from .boards import Standing


def get_task_noise(task_name: str) -> float | None:
    """Return the RMSE between independent measurements of the rows that `task_name` tests.

    Parameters
    ----------
    task_name : str
        Any task's name.

    Returns
    -------
    float or None
        The catalogue's value, in the task's unit; None if it is unknown.
    """
    return catalog.TASKS[task_name].noise if task_name in catalog.TASKS else None


def is_below_noise(task_name: str, rmse: float) -> bool:
    """Return whether `rmse` is less than the noise of `task_name`; False if that is unknown."""
    return rmse < (get_task_noise(task_name) or 0.0)


def describe_noise(task_name: str, standings: Sequence[Standing]) -> str:
    """State a task's noise, and name the leaders whose RMSE is under it.

    Parameters
    ----------
    task_name : str
        A stored task.
    standings : sequence of Standing
        Its board.

    Returns
    -------
    str
        One or two sentences.
    """
    if (noise := get_task_noise(task_name)) is None:
        return "The noise of these measurements is not known."
    unit = get_task_quantity(task_name).unit
    text = f"Noise: independent measurements differ by an RMSE of about {noise:g} {unit}."
    leaders = [
        f"{row.model} ({row.track} track)"
        for row in standings
        if row.rank == 1 and is_below_noise(task_name, row.scores.rmse)
    ]
    if not leaders:
        return text
    subject = "The leader {} is" if len(leaders) == 1 else "The leaders {} are"
    return (
        f"{text} {subject.format(join_names(leaders))} already under it, so a lower score may "
        "not mean a better model."
    )
