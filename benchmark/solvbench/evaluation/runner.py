"""Fit a new clone of a model on each fold of a task, and score its predictions."""

import logging
import operator
import os
import random
import secrets
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
from sklearn.utils import check_array

import solvdata
from solvbench.entries.entry import MAX_RUN_COUNT, METRICS
from solvbench.scoring.entry import Entry
from solvbench.scoring.scorer import build_model_info, collect_imported_versions, score_predictions
from solvbench.tasks import suites
from solvbench.tasks.task import Fold, Task, get_task
from solvdata.cache import Cache
from solvdata.errors import InvalidInputError
from solvdata.files import get_cache_directory

from . import estimators
from .checkpoints import FoldResult, count_checkpoints, open_checkpoints
from .fitting import fit_and_predict
from .isolation import FoldJobSet, run_folds
from .registry import derive_entry_name, load_model
from .workspace import OUTPUT_DIRECTORY_NAME

logger = logging.getLogger(__name__)

_RESUME_HINT = "run it again with --resume (in Python, resume=True)"


def evaluate(
    model: Any,
    task: Task | str,
    *,
    name: str | None = None,
    description: str | None = None,
    link: str | None = None,
    outside_data: str | Iterable[str] = (),
    designed_on: str = "",
    seed: int = 0,
    seeds: int | Iterable[int] = 1,
    jobs: int = 1,
    resume: bool = False,
    on_fold: Callable[[], None] = lambda: None,
) -> Entry:
    """Train and test a regressor on each fold of a task, each in its own process.

    Parameters
    ----------
    model : object or str
        A regressor's class or instance, a registered name, or ``file.py:object``.
    task : Task or str
        The task, or its name.
    name : str, optional
        The entry's name. By default it is derived from `model`.
    description, link : str, optional
        What the model is, and the address of its code. They default to the model's attributes.
    outside_data : str or iterable of str
        Training data other than the task's. It is added to what the model's components declare.
    designed_on : str
        Which test rows the model's settings were chosen on. It is added likewise.
    seed : int
        The value for every ``random_state`` that is None.
    seeds : int or iterable of int
        The number of runs, whose seeds are consecutive from `seed`; or the seed of each run. With
        several runs, the seed also initialises the global generators of `random`, NumPy and
        PyTorch.
    jobs : int
        The number of folds that run at the same time; -1 for one on each core.
    resume : bool
        Reuse the folds that a failed run completed.
    on_fold : callable
        Called without arguments after each fold of each run.

    Returns
    -------
    Entry
        The predictions of every run, and the mean of the runs' scores.

    Raises
    ------
    ModelError
        If the model raises an exception, crashes, or returns invalid predictions.
    """
    evaluator = Evaluator(
        model,
        name=name,
        description=description,
        link=link,
        outside_data=outside_data,
        designed_on=designed_on,
        seed=seed,
        seeds=seeds,
        jobs=jobs,
        resume=resume,
        on_fold=on_fold,
    )
    with evaluator:
        return evaluator.evaluate_task(get_task(task) if isinstance(task, str) else task)


def evaluate_suite(model: Any, suite: str, **options: Any) -> dict[str, Entry]:
    """Evaluate a regressor on each task of a suite.

    Parameters
    ----------
    model : object or str
        As for `evaluate`.
    suite : str
        The suite's name, such as ``"core"``.
    **options
        The keyword arguments of `evaluate`.

    Returns
    -------
    dict of str to Entry
        The entries, by task name.
    """
    # Loaded first, so that missing labels are reported before any fit.
    tasks = [get_task(name) for name in suites.get_task_names(suite)]
    with Evaluator(model, **options) as evaluator:
        evaluator.validate_tasks(tasks)
        return {task.name: evaluator.evaluate_task(task) for task in tasks}


def learning_curve(
    model: Any,
    task: Task | str,
    shares: Sequence[float] = (0.1, 0.25, 0.5, 1.0),
    **options: Any,
) -> pd.DataFrame:
    """Score a regressor that is trained on fractions of each fold's training solutes.

    Parameters
    ----------
    model : object or str
        As for `evaluate`.
    task : Task or str
        The task, or its name. Its test rows are the same for every fraction.
    shares : sequence of float
        The fractions, each above 0 and at most 1.
    **options
        The keyword arguments of `evaluate`.

    Returns
    -------
    DataFrame
        Indexed by ``share``. ``solutes`` and ``rows`` are the mean size of a training set. The
        other columns are the metrics, ``rmse_low``, ``rmse_high`` and ``coverage``.
    """
    full_task = get_task(task) if isinstance(task, str) else task
    points = {}
    with Evaluator(model, **options) as evaluator:
        subtasks = {
            share: full_task.subsample_solutes(share, evaluator.seeds[0]) for share in shares
        }
        for share, subtask in subtasks.items():
            entry = evaluator.evaluate_task(subtask)
            training_sets = [fold.train for fold in subtask.folds]
            points[share] = {
                "solutes": fmean(rows["solute"].nunique() for rows in training_sets),
                "rows": fmean(map(len, training_sets)),
                **{name: getattr(entry.scores, name) for name in METRICS},
                "rmse_low": entry.intervals.rmse.low if entry.intervals else None,
                "rmse_high": entry.intervals.rmse.high if entry.intervals else None,
                "coverage": entry.coverage,
            }
    return pd.DataFrame.from_dict(points, orient="index").rename_axis("share")


class Evaluator:
    """Evaluates one model on one or more tasks. The parameters are those of `evaluate`.

    Use it as a context manager: the folds' checkpoints are deleted when the block succeeds.
    """

    def __init__(
        self,
        model: Any,
        *,
        name: str | None = None,
        description: str | None = None,
        link: str | None = None,
        outside_data: str | Iterable[str] = (),
        designed_on: str = "",
        seed: int = 0,
        seeds: int | Iterable[int] = 1,
        jobs: int = 1,
        resume: bool = False,
        on_fold: Callable[[], None] = lambda: None,
    ) -> None:
        self.seeds = _list_seeds(seed, seeds)
        self._process_count = joblib.effective_n_jobs(jobs)
        self._resume, self._on_fold = resume, on_fold
        if isinstance(model, str):
            name = name or derive_entry_name(model)
            model = load_model(model)
        self._templates = {seed: estimators.build_template(model, seed) for seed in self.seeds}
        self._template = self._templates[self.seeds[0]]
        models = [model, self._template]  # A clone loses attributes that were set on the instance.
        self._model_info = build_model_info(
            name or derive_entry_name(type(self._template).__name__),
            description or estimators.get_declared_text(model, "description") or "",
            link or estimators.get_declared_text(model, "link"),
            estimators.collect_declarations(models, "outside_data", outside_data),
            " ".join(estimators.collect_declarations(models, "designed_on", designed_on)),
        )
        self._checkpoint_caches: list[Cache[FoldResult]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            for cache in self._checkpoint_caches:
                cache.clear()
        elif count := sum(map(count_checkpoints, self._checkpoint_caches)):
            logger.warning("Completed folds saved: %d. To reuse them, %s.", count, _RESUME_HINT)

    def validate_tasks(self, tasks: Iterable[Task]) -> None:
        """Raise the model's error if it refuses any of `tasks`. No fold is run."""
        for task in tasks:
            estimators.validate_task(self._template, task)

    def evaluate_task(self, task: Task) -> Entry:
        """Run the model on every fold of `task` with every seed, and return the scored entry."""
        self.validate_tasks([task])
        folds = task.folds
        runs = [self._collect_results(task, folds, seed) for seed in self.seeds]
        predictions = [
            pd.concat(
                fold.test.assign(
                    fold=fold.index,
                    sigma=run[fold.index].sigma,
                    **{task.quantity.name: run[fold.index].predicted},
                )
                for fold in folds
            )
            for run in runs
        ]
        results = [result for run in runs for result in run.values()]
        description = self._model_info.description
        description += estimators.describe_ignored_conditions(self._template, task.conditions)
        entry = score_predictions(
            task,
            predictions,
            **self._model_info.model_dump() | {"description": description},
            seed=self.seeds,
            cpu_seconds=round(sum(result.cpu_seconds for result in results) / len(runs), 3),
        )
        if len(runs) > 1 and all(run.scores == entry.runs[0].scores for run in entry.runs):
            logger.warning(
                "All %d runs on %s have equal scores. If the model is not deterministic, leave its "
                "random_state as None, so that each run can set it.",
                len(runs),
                task.name,
            )
        software = dict(entry.software)
        for result in results:
            software |= result.software
        return entry.model_copy(update={"software": software})

    def _collect_results(self, task: Task, folds: list[Fold], seed: int) -> dict[int, FoldResult]:
        template = self._templates[seed]
        cache = open_checkpoints(task, template, seed)
        results = self._restore_results(cache, folds)
        if cache and self._resume:
            self._checkpoint_caches.append(cache)
        if not (pending_folds := [fold for fold in folds if fold.index not in results]):
            return results

        global_seed = seed if len(self.seeds) > 1 else None
        fitter = _FoldFitter(template, task.get_inputs(), len(pending_folds), global_seed)
        jobs = FoldJobSet(
            functions={fold.index: partial(fitter.fit_fold, fold) for fold in pending_folds},
            preload=fitter.preload,
            process_count=self._process_count,
            module_names=estimators.get_module_names(template),
            output_directory=self._choose_output_directory(task),
        )
        try:
            with closing(run_folds(jobs)) as completed_folds:
                for index, result in completed_folds:
                    if cache and not self._resume and not results:
                        cache.clear()  # An earlier run's folds must not mix with these.
                        self._checkpoint_caches.append(cache)
                    results[index] = result
                    if cache:
                        cache.put(index, result)
                    self._on_fold()
        finally:
            if jobs.output_directory.exists():
                logger.warning("The files that the model wrote are in %s.", jobs.output_directory)
        return results

    def _restore_results(
        self, cache: Cache[FoldResult] | None, folds: list[Fold]
    ) -> dict[int, FoldResult]:
        if not self._resume:
            if cache and (count := count_checkpoints(cache)):
                logger.warning(
                    "Starting again. To reuse an earlier run's %d folds, stop and %s.",
                    count,
                    _RESUME_HINT,
                )
            return {}
        results = {
            fold.index: result for fold in folds if cache and (result := cache.get(fold.index))
        }
        if results:
            logger.warning(
                "Reusing %d of %d folds, whatever data files, environment variables and libraries "
                "they were computed with.",
                len(results),
                len(folds),
            )
        else:
            logger.warning("No saved folds match this task, seed, model and code; computing all.")
        for _ in results:
            self._on_fold()
        return results

    def _choose_output_directory(self, task: Task) -> Path:
        parent_directory = (
            Path.cwd() if os.access(Path.cwd(), os.W_OK) else get_cache_directory().absolute()
        )
        timestamp = time.strftime("%Y%m%d-%H%M%S")
        run_name = f"{self._model_info.name}-{task.name}-{timestamp}-{secrets.token_hex(2)}"
        return parent_directory / OUTPUT_DIRECTORY_NAME / run_name.replace("/", "-")


class _FoldFitter:
    """The work of the folds' processes. The CPU time of preloading is divided among the folds."""

    def __init__(
        self, template: Any, X: pd.DataFrame, fold_count: int, global_seed: int | None
    ) -> None:
        self._template, self._inputs, self._fold_count = template, X, fold_count
        self._global_seed = global_seed
        self._preload_seconds = 0.0

    def preload(self) -> None:
        # Most models read the molecule table, and validate their input, which imports more modules.
        solvdata.canonical("O")
        check_array(pd.Series([0.0]), ensure_2d=False)
        start_seconds = _get_cpu_seconds()
        estimators.preload_components(self._template, self._inputs)
        self._preload_seconds = _get_cpu_seconds() - start_seconds

    def fit_fold(self, fold: Fold) -> FoldResult:
        start_seconds = _get_cpu_seconds()
        if self._global_seed is not None:
            _seed_global_generators(self._global_seed)
        predicted, sigma = fit_and_predict(self._template, fold)
        return FoldResult(
            predicted=predicted.tolist(),
            sigma=None if sigma is None else sigma.tolist(),
            cpu_seconds=self._preload_seconds / self._fold_count
            + _get_cpu_seconds()
            - start_seconds,
            software=collect_imported_versions(),
        )


def _list_seeds(first_seed: int, seeds: int | Iterable[int]) -> list[int]:
    first_seed = operator.index(first_seed)
    if isinstance(seeds, Iterable):
        if first_seed:
            raise InvalidInputError(f"seed={first_seed} conflicts with a list of seeds; pass one.")
        values: Sequence[int] = list(map(operator.index, seeds))
    else:
        values = range(first_seed, first_seed + operator.index(seeds))
    if not 1 <= len(values) <= MAX_RUN_COUNT or len(set(values)) < len(values):
        raise InvalidInputError(
            f"seeds must be a count from 1 to {MAX_RUN_COUNT}, or that many different seeds; "
            f"got {seeds!r:.60}."
        )
    if len(values) > 1 and not 0 <= min(values) <= max(values) < 2**32:
        raise InvalidInputError(f"Each run's seed must be from 0 to 2**32 - 1; got {[*values]}.")
    return list(values)


def _seed_global_generators(seed: int) -> None:
    """Seed the generators that a forked process inherits, which would make all runs equal."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _get_cpu_seconds() -> float:
    """Return the CPU time of all threads, and of the child processes that have exited."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
