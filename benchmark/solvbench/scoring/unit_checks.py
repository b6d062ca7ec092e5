"""Detection of predictions that have the wrong unit or sign."""

import math

import numpy as np

from solvbench.tasks.task import Task
from solvdata.constants import HARTREE, KCAL_PER_LOG_UNIT, KJ_PER_KCAL
from solvdata.schema import DG, SOLVENT2, Quantity

_EV_PER_HARTREE = 27.211386245988  # CODATA 2018
# By quantity: the factor by which each unit multiplies the correct values.
_UNIT_FACTORS = {
    DG.name: {
        "kJ/mol": KJ_PER_KCAL,
        "J/mol": 1000 * KJ_PER_KCAL,
        "cal/mol": 1000.0,
        "eV": _EV_PER_HARTREE / HARTREE,
        "hartree": 1 / HARTREE,
    },
    "log_s": {"natural logarithms": math.log(10)},
}
# A conversion must reduce the RMSE to this fraction. A poor model can be off by a factor of a few,
# but not by an order of magnitude, so such a factor needs less evidence.
_MAX_RMSE_RATIO = 0.6
_MAX_RMSE_RATIO_FOR_LARGE_FACTOR = 0.9
_MIN_CORRELATION = -0.3
# Uncorrected RISM functionals overshoot about as kJ/mol does, and reach an R² of 0.4 if converted.
_MIN_CONCLUSIVE_R2 = 0.6


def describe_unit_error(
    task: Task, predicted: np.ndarray, *, conclusive_only: bool = False
) -> str | None:
    """Test whether another unit or sign would bring predictions much closer to the labels.

    Parameters
    ----------
    task : Task
        The task that was predicted.
    predicted : ndarray of shape (test_row_count,) or (run_count, test_row_count)
        The predictions in the task's order, with NaN for an abstention.
    conclusive_only : bool
        Ignore what a poor model could also explain: require a factor of 10 or more in either
        direction, or an R² of 0.6 after conversion.

    Returns
    -------
    str or None
        A message that names the likely unit, or None if no conversion helps any run.
    """
    runs = np.atleast_2d(predicted)
    for run, values in enumerate(runs):
        if message := _describe_run_error(task, values, conclusive_only):
            return f"Run {run}: {message}" if len(runs) > 1 else message
    return None


def _describe_run_error(task: Task, predicted: np.ndarray, conclusive_only: bool) -> str | None:
    is_covered = ~np.isnan(predicted)
    if not is_covered.any():
        return None
    observed, predicted = task.scoring_arrays.observed[is_covered], predicted[is_covered]

    def compute_rmse(values: np.ndarray | float) -> float:
        return float(np.sqrt(np.mean((values - observed) ** 2)))

    quantity = task.quantity
    diagnoses = _list_diagnoses(quantity, task.conditions)
    factor = min(diagnoses, key=lambda factor: compute_rmse(predicted / factor))
    rmse, converted_rmse = compute_rmse(predicted), compute_rmse(predicted / factor)
    is_large_factor = not 0.1 < abs(factor) < 10
    is_accurate = converted_rmse**2 <= (1 - _MIN_CONCLUSIVE_R2) * observed.var()
    if conclusive_only and not (is_large_factor or is_accurate):
        return None
    max_ratio = _MAX_RMSE_RATIO_FOR_LARGE_FACTOR if is_large_factor else _MAX_RMSE_RATIO
    # Shrinking any very poor predictions towards 0 improves them, which is no evidence of a unit.
    if converted_rmse >= min(max_ratio * rmse, _MAX_RMSE_RATIO_FOR_LARGE_FACTOR * compute_rmse(0)):
        return None
    # A change of sign also improves a model with a large offset, but reverses its correlation.
    covariance = np.mean((predicted - predicted.mean()) * (observed - observed.mean()))
    if np.sign(factor) * covariance < _MIN_CORRELATION * predicted.std() * observed.std() - 1e-9:
        return None
    return (
        f"The predictions {diagnoses[factor]}: divided by {factor:g}, their RMSE would be "
        f"{converted_rmse:.2f}, not {rmse:.2f}. {quantity.name} must be {quantity.symbol} in "
        f"{quantity.unit}."
    )


def _list_diagnoses(quantity: Quantity, conditions: tuple[str, ...]) -> dict[float, str]:
    """Describe each likely mistake, by the factor by which it multiplies the correct values."""
    diagnoses = {-1.0: "seem to have the wrong sign"}
    for unit, factor in _UNIT_FACTORS.get(quantity.name, {}).items():
        diagnoses[factor] = f"look like {unit}"
        diagnoses[-factor] = f"look like {unit} with the wrong sign"
    if quantity == DG and SOLVENT2.name in conditions:
        diagnoses[-1 / KCAL_PER_LOG_UNIT] = (
            f"look like log P, where dg is −{KCAL_PER_LOG_UNIT:g} · log P"
        )
    return diagnoses
