"""The results that follow from predictions. Evaluation and verification share this computation."""

from collections.abc import Iterator, Sequence
from itertools import compress
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from solvbench.entries.entry import (
    EntryRecord,
    GroupScores,
    Results,
    Run,
    Scores,
    TaskRef,
    Uncertainty,
)
from solvbench.errors import EntryError
from solvbench.tasks.task import Task

from .bootstrap import compute_intervals
from .metrics import aggregate_scores, compute_score_sd, score, score_groups, score_uncertainty
from .runs import extract_runs

MIN_GROUP_PAIRS = 10
_FLOAT_TOLERANCE = 1e-9


class Difference(NamedTuple):
    """A field whose stored value differs from the recomputed one."""

    field_path: str
    stored: Any
    expected: Any


def compute_results(
    task: Task, predicted: np.ndarray, sigma: np.ndarray | None, seeds: Sequence[int | None]
) -> Results:
    """Compute all scores and intervals of an entry, unrounded.

    Parameters
    ----------
    task : Task
        The task that was predicted.
    predicted : ndarray of shape (run_count, test_row_count)
        The predictions in the task's order and unit, with NaN for an abstention.
    sigma : ndarray of shape (run_count, test_row_count), or None
        Their standard deviations.
    seeds : sequence of int or None
        The seed of each run.

    Returns
    -------
    Results
    """
    arrays = task.scoring_arrays
    observed, imputed = arrays.observed, arrays.fill_abstentions(predicted)

    def score_named_groups(
        names: Sequence[str], codes: np.ndarray
    ) -> Iterator[tuple[str, int, Scores]]:
        row_counts = np.bincount(codes).tolist()
        return zip(names, row_counts, score_groups(observed, imputed, codes), strict=True)

    fold_scores = [
        GroupScores(name=name, rows=row_count, scores=scores)
        for name, row_count, scores in score_named_groups(task.fold_names, arrays.fold_indices)
    ]
    solvent_scores = [
        GroupScores(name=name, rows=row_count, scores=scores)
        for name, row_count, scores in compress(
            score_named_groups(arrays.solvents, arrays.solvent_codes),
            arrays.solvent_pair_counts >= MIN_GROUP_PAIRS,
        )
    ]
    run_scores = [score(observed, values) for values in imputed]
    covered_scores, uncertainty = _score_covered_rows(task, predicted, sigma)
    return Results(
        scores=aggregate_scores(run_scores),
        coverage=float(np.mean(~np.isnan(predicted))),
        intervals=compute_intervals(observed, imputed, arrays.cluster_codes),
        covered_scores=covered_scores,
        fold_mean=aggregate_scores([fold.scores for fold in fold_scores]),
        fold_sd=compute_score_sd([fold.scores for fold in fold_scores]),
        folds=fold_scores,
        solvents=sorted(solvent_scores, key=lambda solvent: (-solvent.rows, solvent.name)),
        uncertainty=uncertainty,
        runs=[
            Run(seed=seed, scores=scores) for seed, scores in zip(seeds, run_scores, strict=True)
        ],
        run_sd=compute_score_sd(run_scores),
    )


def score_unflagged(task: Task, predicted: np.ndarray) -> Scores | None:
    """Score the rows that curation does not flag as suspect.

    Flags can change within a version of a task, so no entry stores these scores.

    Parameters
    ----------
    task : Task
        The task that was predicted.
    predicted : ndarray of shape (run_count, test_row_count)
        The predictions in the task's order and unit, with NaN for an abstention.

    Returns
    -------
    Scores or None
        Rounded like an entry's scores; None if no test row is suspect, or all are.
    """
    arrays, is_unflagged = task.scoring_arrays, task.scoring_arrays.is_unflagged
    if is_unflagged.all() or not is_unflagged.any():
        return None
    imputed = arrays.fill_abstentions(predicted)[:, is_unflagged]
    scores = aggregate_scores([score(arrays.observed[is_unflagged], values) for values in imputed])
    return Scores.parse_data(round_floats(scores.model_dump(), get_score_decimals(task.ref)))


def check_stored_results(entry: EntryRecord, task: Task) -> np.ndarray:
    """Recompute an entry's results, and compare them with the stored ones.

    Parameters
    ----------
    entry : EntryRecord
        The entry to check.
    task : Task
        The task that it was made on.

    Returns
    -------
    ndarray of shape (run_count, test_row_count)
        The entry's predictions in the task's order.

    Raises
    ------
    EntryError
        If a stored result differs by more than its rounding.
    """
    predicted, sigma = extract_runs(entry, task)
    check_coverage(entry, predicted)
    stored = Results(**{name: getattr(entry, name) for name in Results.model_fields}).model_dump()
    expected = compute_results(
        task, predicted, sigma, [run.seed for run in entry.runs]
    ).model_dump()
    if task.ref.restricted and entry.solvents is None:
        del expected["solvents"]
    decimals = get_score_decimals(task.ref)
    if difference := find_difference(stored, expected, 0.5 * 10**-decimals):
        raise EntryError(
            f"changed scores: {difference.field_path} is {difference.stored!r:.60}, "
            f"but the predictions give {round_floats(difference.expected, decimals)!r:.60}"
        )
    return predicted


def check_coverage(entry: EntryRecord, predicted: np.ndarray) -> None:
    """Raise `EntryError` unless the coverage of `entry` is the non-NaN fraction of `predicted`."""
    coverage = float(np.mean(~np.isnan(predicted)))
    if abs(entry.coverage - coverage) > _FLOAT_TOLERANCE:
        raise EntryError(f"changed scores: coverage is {entry.coverage}, but should be {coverage}")


def find_difference(stored: Any, expected: Any, tolerance: float) -> Difference | None:
    """Find the first difference between two nested lists or dictionaries.

    Parameters
    ----------
    stored, expected : object
        Dumped records. Only the keys of `expected` are compared.
    tolerance : float
        The largest absolute difference at which two floats are equal.

    Returns
    -------
    Difference or None
    """
    return next(_iterate_differences(stored, expected, tolerance, ""), None)


def get_score_decimals(task: TaskRef) -> int:
    """Return the number of decimals of the scores that are stored for `task`."""
    return 3 if task.restricted else 6


def round_floats(data: Any, decimals: int) -> Any:
    """Round every float in the nested lists and dictionaries `data` to `decimals`."""
    if isinstance(data, dict):
        return {name: round_floats(value, decimals) for name, value in data.items()}
    if isinstance(data, list):
        return [round_floats(value, decimals) for value in data]
    # Adding 0.0 turns -0.0 into 0.0.
    return round(data, decimals) + 0.0 if isinstance(data, float) else data


def _score_covered_rows(
    task: Task, predicted: np.ndarray, sigma: np.ndarray | None
) -> tuple[Scores | None, Uncertainty | None]:
    """Average the runs' scores without abstentions; None if any run covers too few pairs."""
    arrays = task.scoring_arrays
    scores, calibrations = [], []
    for run, is_covered in enumerate(~np.isnan(predicted)):
        # On a restricted task, the bias of a few rows would reveal their labels.
        pair_count = np.count_nonzero(np.bincount(arrays.pair_codes[is_covered]))
        if pair_count < (MIN_GROUP_PAIRS if task.ref.restricted else 1):
            return None, None
        observed, values = arrays.observed[is_covered], predicted[run, is_covered]
        scores.append(score(observed, values))
        if sigma is not None:
            calibrations.append(score_uncertainty(values - observed, sigma[run, is_covered]))
    if sigma is None:
        return aggregate_scores(scores), None
    return aggregate_scores(scores), Uncertainty(
        inside_90=fmean(item.inside_90 for item in calibrations),
        crps=fmean(item.crps for item in calibrations),
    )


def _iterate_differences(
    stored: Any, expected: Any, tolerance: float, path: str
) -> Iterator[Difference]:
    if isinstance(stored, dict) and isinstance(expected, dict):
        for key in expected:
            yield from _iterate_differences(
                stored.get(key), expected[key], tolerance, f"{path}.{key}"
            )
    elif isinstance(stored, list) and isinstance(expected, list) and len(stored) == len(expected):
        for index, item in enumerate(stored):
            yield from _iterate_differences(item, expected[index], tolerance, f"{path}[{index}]")
    elif isinstance(stored, float) and isinstance(expected, float):
        if abs(stored - expected) > tolerance + _FLOAT_TOLERANCE * max(1, abs(expected)):
            yield Difference(path.removeprefix("."), stored, expected)
    elif stored != expected:
        yield Difference(path.removeprefix("."), stored, expected)
