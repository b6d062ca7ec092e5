"""The bootstrap of a suite's score. One draw of a molecule serves every task that tests it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from solvbench.entries.entry import EntryRecord, Interval
from solvbench.tasks.task import Task

from .bootstrap import ResampledStatistic, estimate_seed_variances, resample_means
from .runs import extract_runs

_MIN_MSE = 1e-100  # keeps the logarithm of a perfect score finite


def resample_log_rmse(tasks: Sequence[Task], entries: Sequence[EntryRecord]) -> ResampledStatistic:
    """Resample the mean over tasks of the logarithm of one model's RMSE.

    Parameters
    ----------
    tasks : sequence of Task
        The suite's tasks. All calls with the same tasks use the same resamples.
    entries : sequence of EntryRecord
        The model's entry on each task.

    Returns
    -------
    ResampledStatistic
        The argument of `compute_ratio_interval`.
    """
    codes_by_task, cluster_weights = _pool_clusters(tuple(tasks))
    log_rmses = []
    # Tasks that share their training rows share a seed's model, so runs with equal seeds are
    # summed over the tasks before their variance is taken.
    effects_by_seeds = defaultdict(list)
    for task, entry, cluster_codes in zip(tasks, entries, codes_by_task, strict=True):
        arrays = task.scoring_arrays
        errors = arrays.fill_abstentions(extract_runs(entry, task)[0]) - arrays.observed
        mse = resample_means(errors**2, cluster_codes, len(cluster_weights))
        run_rmses = np.sqrt(np.maximum(mse, _MIN_MSE))
        mean_rmse = run_rmses.mean(axis=0)
        log_rmses.append(np.log(mean_rmse))
        # To first order, a run changes the logarithm by its relative deviation from the mean.
        seeds = tuple(run.seed for run in entry.runs)
        effects_by_seeds[seeds].append(run_rmses / mean_rmse / len(tasks))
    run_sets = [np.sum(effects, axis=0) for effects in effects_by_seeds.values()]
    return ResampledStatistic(
        np.mean(log_rmses, axis=0), estimate_seed_variances(run_sets), cluster_weights
    )


def compute_ratio_interval(first: ResampledStatistic, second: ResampledStatistic) -> Interval:
    """Compute the paired 95% interval of the ratio of two models' scores on a suite.

    Parameters
    ----------
    first, second : ResampledStatistic
        The results of `resample_log_rmse`. If `second` is the baseline's, the ratio is the score.

    Returns
    -------
    Interval
    """
    interval = (first - second).compute_interval()
    return Interval(low=math.exp(interval.low), high=math.exp(interval.high))


@lru_cache(maxsize=8)
def _pool_clusters(tasks: tuple[Task, ...]) -> tuple[list[np.ndarray], np.ndarray]:
    """Encode the clusters of all tasks together, and weight them as the tasks' scores do."""
    clusters_by_task = [task.get_test_rows()["cluster"] for task in tasks]
    row_counts = np.array([len(clusters) for clusters in clusters_by_task])
    codes = pd.factorize(pd.concat(clusters_by_task), sort=True)[0]
    weights = np.bincount(codes, np.repeat(1 / row_counts, row_counts))
    return np.split(codes, row_counts.cumsum()[:-1]), weights
