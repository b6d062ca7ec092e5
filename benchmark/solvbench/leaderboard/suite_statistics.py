"""Computation of a suite's intervals, ties and outcomes from the entries and the labels."""

from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path

from solvbench.entries.entry import EntryRecord, Interval, Outcome
from solvbench.scoring.bootstrap import ResampledStatistic
from solvbench.scoring.comparison import compare_all_pairs
from solvbench.scoring.results import get_score_decimals, round_floats
from solvbench.scoring.runs import extract_runs
from solvbench.scoring.suite_bootstrap import compute_ratio_interval, resample_log_rmse
from solvbench.tasks import suites
from solvbench.tasks.task import get_task

from .paths import build_entry_path
from .suite_boards import (
    SuiteStanding,
    SuiteStatistics,
    compute_input_hashes,
    find_baseline,
    find_suite_leaders,
)


def compute_suite_statistics(
    rows: list[SuiteStanding],
    model_names: Collection[str],
    load_entry: Callable[[str, str], EntryRecord],
    root: Path | None,
) -> dict[str, SuiteStatistics]:
    """Resample ranked models' scores, and compare each with its track's leader.

    Parameters
    ----------
    rows : list of SuiteStanding
        The result of `rank_suite_models`.
    model_names : collection of str
        The ranked models to compute.
    load_entry : callable
        Returns an entry, given the names of its task and its model.
    root : Path or None
        The `leaderboards/` directory, for the baseline.

    Returns
    -------
    dict of str to SuiteStatistics
        By model, in the order of `rows`.
    """
    if not model_names:
        return {}
    tasks = list(map(get_task, rows[0].by_task))
    leaders, input_hashes = find_suite_leaders(rows), compute_input_hashes(rows, root)
    decimals = min(get_score_decimals(task.ref) for task in tasks)
    load_entry = cache(load_entry)
    baseline_paths = [
        build_entry_path(find_baseline(task.name, root)[0], task.name, suites.BASELINE)
        for task in tasks
    ]
    baseline = resample_log_rmse(tasks, list(map(EntryRecord.load, baseline_paths)))

    @cache
    def resample_model(model_name: str) -> ResampledStatistic:
        return resample_log_rmse(tasks, [load_entry(task.name, model_name) for task in tasks])

    def compute_outcomes(pair: tuple[str, str]) -> dict[str, Outcome]:
        outcomes = {}
        for task in tasks:
            predicted = {name: extract_runs(load_entry(task.name, name), task)[0] for name in pair}
            outcomes[task.name] = compare_all_pairs(task, predicted)[pair].determine_outcome()
        return outcomes

    def round_interval(interval: Interval) -> Interval:
        return Interval(**round_floats(interval.model_dump(), decimals))

    def compute_statistics(row: SuiteStanding) -> SuiteStatistics:
        leader = leaders[row.track]
        ratio = compute_ratio_interval(resample_model(row.model), resample_model(leader.model))
        return SuiteStatistics(
            model=row.model,
            interval=round_interval(compute_ratio_interval(resample_model(row.model), baseline)),
            ratio_to_best=round_interval(ratio),
            tied_with_best=ratio.low <= 1,
            outcomes={} if row is leader else compute_outcomes((row.model, leader.model)),
            sha256=input_hashes[row.model],
        )

    return {row.model: compute_statistics(row) for row in rows if row.model in model_names}
