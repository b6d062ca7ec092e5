"""Paired comparison of two entries on the same test rows."""

from collections.abc import Mapping
from html import escape
from itertools import combinations

import numpy as np
import pandas as pd

from solvbench.entries.entry import EntryRecord, Interval
from solvbench.entries.records import Record
from solvbench.errors import EntryError
from solvbench.tasks.task import Task

from .bootstrap import compute_difference_intervals, resample_error_metrics
from .formatting import describe_single_runs, format_interval
from .metrics import aggregate_scores, compute_score_sd, score
from .runs import extract_runs


class ModelScores(Record):
    """One model's name, its errors in the task's unit (means over runs), and its coverage."""

    model: str
    rmse: float
    mue: float
    coverage: float
    run_count: int
    rmse_sd: float | None


class GroupDifference(Record):
    """The RMSE of each entry on the rows of one solvent, or of one solute."""

    name: str
    rows: int
    first: float
    second: float


class Comparison(Record):
    """The differences between two entries' errors, in the unit of the task's quantity.

    Attributes
    ----------
    task : str
        The task's name.
    quantity : str
        The name of its quantity.
    first, second : ModelScores
        Each entry's scores, recomputed from its predictions.
    difference, mue_difference : float
        The first entry's RMSE, or MUE, minus the second's: negative if the first is better.
    interval, mue_interval : Interval
        The paired 95% interval of that difference, over the choice of molecules and over the seed
        of each entry that has several runs.
    distinguishable, mue_distinguishable : bool
        Whether the interval excludes zero.
    solvents, solutes : list of GroupDifference
        The groups that contribute most to the difference in squared error, largest first.
    """

    task: str
    quantity: str
    first: ModelScores
    second: ModelScores
    difference: float
    interval: Interval
    distinguishable: bool
    mue_difference: float
    mue_interval: Interval
    mue_distinguishable: bool
    solvents: list[GroupDifference]
    solutes: list[GroupDifference]

    def _format_conclusions(self) -> list[str]:
        differences = {
            "RMSE": (self.difference, self.interval),
            "MUE": (self.mue_difference, self.mue_interval),
        }
        conclusions = [
            f"{metric} of {self.first.model} minus that of {self.second.model}: {value:+z.3f}, "
            f"95% interval {format_interval(interval, 3)}. {self._interpret_interval(interval)}"
            for metric, (value, interval) in differences.items()
        ]
        caveat = describe_single_runs(
            (row.model, row.run_count) for row in (self.first, self.second)
        )
        return [*conclusions, caveat] if caveat else conclusions

    def _interpret_interval(self, interval: Interval) -> str:
        if interval.high < 0:
            return f"The first, {self.first.model}, is better."
        if interval.low > 0:
            return f"The second, {self.second.model}, is better."
        return "The difference is not significant."

    def __str__(self) -> str:
        return "\n".join(self._format_conclusions())

    def _repr_html_(self) -> str:
        return "".join(f"<p>{escape(line)}</p>" for line in self._format_conclusions())


def compare_entries(
    first: EntryRecord, second: EntryRecord, task: Task, group_count: int
) -> Comparison:
    """Compare two entries by their predictions. Their stored scores are not used.

    Parameters
    ----------
    first, second : EntryRecord
        Entries on `task`.
    task : Task
        The task.
    group_count : int
        How many solvents, and how many solutes, to list.

    Returns
    -------
    Comparison
    """
    observed = task.scoring_arrays.observed
    first_scores, first_values = _score_entry(first, task)
    second_scores, second_values = _score_entry(second, task)
    intervals = compute_difference_intervals(
        observed, first_values, second_values, task.scoring_arrays.cluster_codes
    )
    if not intervals:
        raise EntryError("A comparison resamples whole molecules, and this task tests only one.")
    test_rows = task.get_test_rows()
    squared_errors = [(values - observed) ** 2 for values in (first_values, second_values)]
    rmse_interval, mue_interval = intervals["rmse"], intervals["mue"]
    return Comparison(
        task=first.task.name,
        quantity=task.quantity.name,
        first=first_scores,
        second=second_scores,
        difference=first_scores.rmse - second_scores.rmse,
        interval=rmse_interval,
        distinguishable=not rmse_interval.low <= 0 <= rmse_interval.high,
        mue_difference=first_scores.mue - second_scores.mue,
        mue_interval=mue_interval,
        mue_distinguishable=not mue_interval.low <= 0 <= mue_interval.high,
        solvents=_find_largest_differences(squared_errors, test_rows["solvent"], group_count),
        solutes=_find_largest_differences(squared_errors, test_rows["solute"], group_count),
    )


def compare_all_pairs(
    task: Task, predicted_by_model: Mapping[str, np.ndarray]
) -> dict[tuple[str, str], Interval]:
    """Compute the paired 95% interval of the difference in RMSE for each pair of models.

    Parameters
    ----------
    task : Task
        The task.
    predicted_by_model : mapping of str to ndarray of shape (run_count, test_row_count)
        Each model's predictions, as from `extract_runs`.

    Returns
    -------
    dict of (str, str) to Interval
        The first model's RMSE minus the second's, as in `compare_entries`, for both orders of
        each pair. It is empty if the task has only one cluster.
    """
    arrays, rmses = task.scoring_arrays, {}
    for name, predicted in predicted_by_model.items():
        imputed = arrays.fill_abstentions(predicted)
        if metrics := resample_error_metrics(arrays.observed, imputed, arrays.cluster_codes):
            rmses[name] = metrics["rmse"]
    intervals = {}
    for first, second in combinations(rmses, 2):
        interval = intervals[first, second] = (rmses[first] - rmses[second]).compute_interval()
        intervals[second, first] = Interval(low=-interval.high, high=-interval.low)
    return intervals


def _score_entry(entry: EntryRecord, task: Task) -> tuple[ModelScores, np.ndarray]:
    """Return the scores, and the predictions with abstentions imputed."""
    try:
        predicted = extract_runs(entry, task)[0]
    except EntryError as error:
        raise EntryError(f"{entry.model.name}: {error}") from None
    imputed = task.scoring_arrays.fill_abstentions(predicted)
    run_scores = [score(task.scoring_arrays.observed, values) for values in imputed]
    scores, run_sd = aggregate_scores(run_scores), compute_score_sd(run_scores)
    model_scores = ModelScores(
        model=entry.model.name,
        rmse=scores.rmse,
        mue=scores.mue,
        coverage=float(np.mean(~np.isnan(predicted))),
        run_count=entry.run_count,
        rmse_sd=run_sd.rmse if run_sd else None,
    )
    return model_scores, imputed


def _find_largest_differences(
    squared_errors: list[np.ndarray], group_names: pd.Series, group_count: int
) -> list[GroupDifference]:
    """Compare two arrays of shape (run_count, test_row_count) within each group of rows."""
    first_mse, second_mse = (
        pd.DataFrame(values.T, index=group_names).groupby(level=0).mean()
        for values in squared_errors
    )
    row_counts = group_names.value_counts().sort_index()
    differences = (first_mse.mean(axis=1) - second_mse.mean(axis=1)).abs() * row_counts
    return [
        GroupDifference(
            name=name,
            rows=int(row_counts[name]),
            first=float(np.sqrt(first_mse.loc[name]).mean()),
            second=float(np.sqrt(second_mse.loc[name]).mean()),
        )
        for name in differences[differences > 0].nlargest(group_count).index
    ]
