"""Construction of an entry from a table of predictions."""

import operator
import platform
import sys
from collections.abc import Iterable, Sequence
from importlib import metadata

import pandas as pd

from solvbench.entries.entry import MAX_RUN_COUNT, PREDICTION_DECIMALS, SCHEMA_VERSION, ModelInfo
from solvbench.errors import EntryError
from solvbench.tasks.task import Task, get_task

from .entry import Entry
from .results import compute_results, get_score_decimals, round_floats
from .runs import align_runs, format_stored_runs

_ALWAYS_RECORDED = ("solvbench", "numpy", "scipy", "pandas", "scikit-learn", "rdkit")
_RECORDED_IF_IMPORTED = ("tensorflow", "keras", "torch", "jax", "xgboost", "lightgbm", "chemprop")


def score_predictions(
    task: Task | str,
    predictions: pd.DataFrame | Sequence[pd.DataFrame],
    *,
    name: str = "model",
    description: str = "",
    link: str | None = None,
    outside_data: str | Sequence[str] = (),
    designed_on: str = "",
    seed: int | Sequence[int] | None = None,
    cpu_seconds: float | None = None,
) -> Entry:
    """Score a table of predictions, and return it as an entry.

    Parameters
    ----------
    task : Task or str
        The task, or its name.
    predictions : DataFrame or sequence of DataFrame
        One row per test row of each fold, with ``fold``, ``pair_id``, the task's quantity (``dg``
        in kcal/mol, or ``log_s``) and optionally ``sigma``. A NaN prediction is an abstention.
        Repeated runs are one table each, or one table that repeats its rows with a ``run`` column.
    name : str
        The model's name: up to 64 letters, digits and ``. _ + -``.
    description : str
        A sentence about the model.
    link : str, optional
        An http(s) address of its code or paper.
    outside_data : str or sequence of str
        Any training data beyond the task's training rows.
    designed_on : str
        A sentence on any tested rows that its settings were chosen on.
    seed : int or sequence of int, optional
        The seed of each run, or that of the first if the others are consecutive.
    cpu_seconds : float, optional
        One run's CPU time of fitting and predicting, summed over folds.

    Returns
    -------
    Entry

    Raises
    ------
    EntryError
        If the rows are not the task's test rows, or a value is invalid.
    """
    model = build_model_info(name, description, link, outside_data, designed_on)
    task = get_task(task) if isinstance(task, str) else task
    tables = _split_runs(predictions)
    seeds = _list_seeds(seed, len(tables))
    predicted, sigma = align_runs(tables, task.get_test_rows(), task.quantity)
    # Rounded before scoring, so that the stored predictions reproduce the scores exactly.
    predicted = predicted.round(PREDICTION_DECIMALS) + 0.0
    sigma = None if sigma is None else sigma.round(PREDICTION_DECIMALS) + 0.0
    results = compute_results(task, predicted, sigma, seeds)
    return Entry.parse_data(
        {
            "schema_version": SCHEMA_VERSION,
            "model": model,
            "task": task.ref,
            "quantity": task.quantity.name,
            "seed": seeds[0],
            "software": _collect_versions(),
            "cpu_seconds": cpu_seconds,
            **round_floats(results.model_dump(), get_score_decimals(task.ref)),
            # Unrounded, because ranks depend on it and it reveals no label.
            "coverage": results.coverage,
            "predictions": format_stored_runs(task, predicted, sigma),
        }
    )


def build_model_info(
    name: str,
    description: str,
    link: str | None,
    outside_data: str | Sequence[str] | None,
    designed_on: str,
) -> ModelInfo:
    """Normalise and validate what an author declares about a model.

    Parameters
    ----------
    name, description, link, outside_data, designed_on
        As for `score_predictions`. Whitespace is collapsed, and empty sources are dropped.

    Returns
    -------
    ModelInfo
    """
    sources = [outside_data] if isinstance(outside_data, str) else outside_data or []
    return ModelInfo.parse_data(
        {
            "name": name,
            "description": " ".join(description.split()),
            "link": link or None,
            "outside_data": [source for source in sources if source],
            "designed_on": " ".join(designed_on.split()),
        }
    )


def collect_imported_versions() -> dict[str, str]:
    """Return the versions, by name, of the machine-learning libraries that are imported."""
    modules = {name: sys.modules.get(name) for name in _RECORDED_IF_IMPORTED}
    return {
        name: str(module.__version__)
        for name, module in modules.items()
        if module and hasattr(module, "__version__")
    }


def _split_runs(predictions: pd.DataFrame | Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    if not isinstance(predictions, pd.DataFrame):
        tables = list(predictions)
    # Without repeated rows, a column of this name is not an index of runs.
    elif {"run", "fold", "pair_id"} <= set(predictions) and (
        predictions.duplicated(["fold", "pair_id"]).any()
    ):
        tables = [table for _, table in predictions.groupby("run", dropna=False)]
    else:
        tables = [predictions]
    if not all(isinstance(table, pd.DataFrame) for table in tables):
        raise EntryError(f"predictions must be one or more DataFrames; got {predictions!r:.60}.")
    if not 1 <= len(tables) <= MAX_RUN_COUNT:
        raise EntryError(f"An entry must have 1 to {MAX_RUN_COUNT} runs; got {len(tables)}.")
    return tables


def _list_seeds(seed: int | Sequence[int] | None, run_count: int) -> list[int | None]:
    if seed is None:
        return [None] * run_count
    seeds = seed if isinstance(seed, Iterable) else range(seed, seed + run_count)
    if len(seeds) != run_count:
        raise EntryError(f"seed must have one value for each of the {run_count} runs; got {seed}.")
    return list(map(operator.index, seeds))


def _collect_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _ALWAYS_RECORDED:
        # A package may come from a distribution of another name, or from a source tree.
        for distribution in metadata.distributions(name=name):
            versions.setdefault(name, distribution.version)
    return versions | collect_imported_versions()
