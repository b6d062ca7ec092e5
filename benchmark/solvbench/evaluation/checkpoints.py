"""The results of an unfinished run's completed folds, stored so that the run can resume."""

import json
import pickle
import sys
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
import joblib

from solvbench.scoring.sealing import seal_bytes, unseal_bytes
from solvbench.tasks.task import Task
from solvdata.cache import Cache
from solvdata.files import atomic

from .estimators import get_module_names


@dataclass(frozen=True)
class FoldResult:
    """What a fold's process returns.

    Attributes
    ----------
    predicted : list of float
        One prediction for each test row.
    sigma : list of float or None
        Their standard deviations.
    cpu_seconds : float
        The CPU time of fitting and predicting.
    software : dict of str to str
        The versions of the libraries that the process imported.
    """

    predicted: list[float]
    sigma: list[float] | None
    cpu_seconds: float
    software: dict[str, str]


def open_checkpoints(task: Task, model: Any, seed: int) -> Cache[FoldResult] | None:
    """Open the cache of a run's fold results, which are keyed by the fold's index.

    The results are encrypted, as a restricted task requires; decryption also detects corruption.

    Parameters
    ----------
    task : Task
        The task, whose hash and training labels identify the cache.
    model : object
        The model, whose parameters and the Python files beside its source identify the cache.
    seed : int
        The run's seed.

    Returns
    -------
    Cache or None
        None if the model cannot be hashed, and so cannot be distinguished from another.
    """
    try:
        model_hash = _hash_model(model)
    except pickle.PicklingError, TypeError, ValueError, RuntimeError:
        return None
    modules = [sys.modules.get(name) for name in get_module_names(model)]
    module_files = filter(None, (getattr(module, "__file__", None) for module in modules))
    directories = {Path(file).parent for file in module_files}
    source_files = [file for directory in directories for file in directory.glob("*.py")]
    protocol = {
        "task": task.ref.hash,
        "training_means": task.get_test_rows()["train_mean"].unique().tolist(),
        "seed": seed,
        "model": model_hash,
        "code": {
            str(file): joblib.hash(file.read_bytes()) for file in source_files if file.is_file()
        },
    }
    return Cache(
        "checkpoints", protocol, ".fold", partial(_read_result, task), partial(_write_result, task)
    )


def count_checkpoints(cache: Cache[FoldResult]) -> int:
    """Count the fold results in `cache`."""
    return len(list(cache.directory.glob(f"*{cache.suffix}")))


def _hash_model(model: Any) -> str:
    try:
        return str(joblib.hash(model))  # stable across processes
    except pickle.PicklingError, AttributeError:  # a lambda, or a local class
        return str(joblib.hash(cloudpickle.dumps(model)))


def _read_result(task: Task, path: Path) -> FoldResult:
    return FoldResult(**json.loads(unseal_bytes(task, path.read_bytes())))


def _write_result(task: Task, result: FoldResult, path: Path) -> None:
    with atomic(path) as temporary_path:
        temporary_path.write_bytes(seal_bytes(task, json.dumps(asdict(result)).encode()))
