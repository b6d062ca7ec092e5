"""Paired comparison of two models on all tasks of a suite."""

from collections.abc import Mapping
from html import escape

import pandas as pd

from solvbench.entries.entry import EntryRecord, Interval, Outcome
from solvbench.entries.records import Record
from solvbench.errors import EntryError
from solvbench.tasks import suites
from solvbench.tasks.task import resolve_task_ref

from .comparison import Comparison, ModelScores, compare_entries
from .formatting import describe_single_runs, format_interval, join_names
from .suite_bootstrap import compute_ratio_interval, resample_log_rmse


class SuiteScore(Record):
    """One model's name, its score on a suite, and the fewest runs that it has on any task."""

    model: str
    score: float
    run_count: int


class SuiteComparison(Record):
    """The difference between two models on a suite, overall and by task.

    Attributes
    ----------
    suite : str
        The suite's name.
    first, second : SuiteScore
        Each model's score, recomputed from its predictions.
    ratio : float
        The first score divided by the second: under 1 if the first model is better.
    interval : Interval
        The paired 95% interval of that ratio.
    distinguishable : bool
        Whether the interval excludes 1.
    wins, ties, losses : list of str
        The tasks on which the first model's RMSE is significantly lower, not significantly
        different, and significantly higher.
    decisive_tasks : list of str
        The tasks that each reverse the order of the two scores when they are left out.
    tasks : list of Comparison
        The comparison on each task.
    """

    suite: str
    first: SuiteScore
    second: SuiteScore
    ratio: float
    interval: Interval
    distinguishable: bool
    wins: list[str]
    ties: list[str]
    losses: list[str]
    decisive_tasks: list[str]
    tasks: list[Comparison]

    def to_frame(self) -> pd.DataFrame:
        """Tabulate the comparison by task.

        Returns
        -------
        DataFrame
            Indexed by ``task``: the RMSEs ``first`` and ``second``, their ``difference`` with its
            bounds ``low`` and ``high``, and the first model's ``outcome``.
        """
        records = [
            {
                "task": row.task,
                "first": row.first.rmse,
                "second": row.second.rmse,
                "difference": row.difference,
                **row.interval.model_dump(),
                "outcome": row.interval.determine_outcome(),
            }
            for row in self.tasks
        ]
        return pd.DataFrame(records).set_index("task")

    def _format_conclusions(self) -> list[str]:
        first, second = self.first, self.second
        verdict = {
            "win": f"The first, {first.model}, is better.",
            "tie": "The difference is not significant.",
            "loss": f"The second, {second.model}, is better.",
        }[self.interval.determine_outcome(1)]
        lines = [
            f"Score on {self.suite} of {first.model} ({first.score:.3f}) divided by that of "
            f"{second.model} ({second.score:.3f}): {self.ratio:.3f}, 95% interval "
            f"{format_interval(self.interval, 3)}. {verdict}",
            f"By task, {first.model} wins {len(self.wins)}, ties {len(self.ties)} and loses "
            f"{len(self.losses)}.",
        ]
        if self.decisive_tasks:
            runner_up = second if self.ratio < 1 else first
            task_names = join_names(self.decisive_tasks, "or")
            lines.append(f"Without {task_names}, {runner_up.model} would have the better score.")
        if caveat := describe_single_runs((row.model, row.run_count) for row in (first, second)):
            lines.append(caveat)
        return lines

    def __str__(self) -> str:
        return "\n".join(self._format_conclusions())

    def _repr_html_(self) -> str:
        paragraphs = "".join(f"<p>{escape(line)}</p>" for line in self._format_conclusions())
        return paragraphs + self.to_frame().to_html(float_format="{:.3f}".format)


def compare_on_suite(
    suite_name: str,
    first_entries: Mapping[str, EntryRecord],
    second_entries: Mapping[str, EntryRecord],
    baseline_rmses: Mapping[str, float],
    group_count: int = 0,
) -> SuiteComparison:
    """Compare two models by their predictions on every task of a suite.

    Parameters
    ----------
    suite_name : str
        The suite.
    first_entries, second_entries : mapping of str to EntryRecord
        Each model's entries, by task name.
    baseline_rmses : mapping of str to float
        The baseline's RMSE on each task. It scales both scores, and cancels in their ratio.
    group_count : int
        How many solvents, and how many solutes, to list for each task.

    Returns
    -------
    SuiteComparison
    """
    task_names = suites.get_task_names(suite_name)
    tasks = [resolve_task_ref(first_entries[name].task) for name in task_names]
    comparisons = [
        compare_entries(first_entries[task.name], second_entries[task.name], task, group_count)
        for task in tasks
    ]
    interval = compute_ratio_interval(
        resample_log_rmse(tasks, [first_entries[name] for name in task_names]),
        resample_log_rmse(tasks, [second_entries[name] for name in task_names]),
    )
    first_rows = {row.task: row.first for row in comparisons}
    second_rows = {row.task: row.second for row in comparisons}
    first_score, second_score = (
        _compute_score(rows, baseline_rmses) for rows in (first_rows, second_rows)
    )

    def list_tasks(outcome: Outcome) -> list[str]:
        return [row.task for row in comparisons if row.interval.determine_outcome() == outcome]

    def is_decisive(omitted_name: str) -> bool:
        remaining = {name: baseline_rmses[name] for name in task_names if name != omitted_name}
        first, second = (_compute_score(rows, remaining) for rows in (first_rows, second_rows))
        return (first.score - second.score) * (first_score.score - second_score.score) < 0

    if not second_score.score:
        raise EntryError(f"{second_score.model} has an RMSE of 0, so there is no ratio of scores.")
    return SuiteComparison(
        suite=suite_name,
        first=first_score,
        second=second_score,
        ratio=first_score.score / second_score.score,
        interval=interval,
        distinguishable=interval.determine_outcome(1) != "tie",
        wins=list_tasks("win"),
        ties=list_tasks("tie"),
        losses=list_tasks("loss"),
        decisive_tasks=list(filter(is_decisive, task_names)),
        tasks=comparisons,
    )


def _compute_score(
    scores_by_task: Mapping[str, ModelScores], baseline_rmses: Mapping[str, float]
) -> SuiteScore:
    rmses = {name: scores.rmse for name, scores in scores_by_task.items()}
    return SuiteScore(
        model=next(iter(scores_by_task.values())).model,
        score=suites.compute_suite_score(rmses, baseline_rmses),
        run_count=min(scores.run_count for scores in scores_by_task.values()),
    )
