"""Whether a lead on a suite is significant, and whether it depends on a single task."""

from collections import Counter
from statistics import geometric_mean
from typing import NamedTuple

from solvbench.entries.entry import TRACK_DESCRIPTIONS, Track
from solvbench.scoring.formatting import join_names

from .suite_boards import SuiteStanding


class LeaderChange(NamedTuple):
    """The model that would lead a track if one task were left out of the suite."""

    track: Track
    omitted_task: str
    leader: str


def find_leader_changes(rows: list[SuiteStanding]) -> list[LeaderChange]:
    """Leave out each task in turn, and list the cases in which another model leads.

    Parameters
    ----------
    rows : list of SuiteStanding
        A suite's board, best first. Only its ranked models can lead.

    Returns
    -------
    list of LeaderChange
    """
    changes = []
    for track, ranked_rows in _group_ranked_rows(rows).items():
        for task_name in ranked_rows[0].by_task:
            rmses = [_average_other_tasks(row, task_name) for row in ranked_rows]
            if leader_index := rmses.index(min(rmses)):
                changes.append(LeaderChange(track, task_name, ranked_rows[leader_index].model))
    return changes


def describe_suite_verdicts(rows: list[SuiteStanding]) -> list[str]:
    """State who leads each track, how firmly, and on which tasks it loses.

    Parameters
    ----------
    rows : list of SuiteStanding
        A suite's board, best first.

    Returns
    -------
    list of str
        One paragraph for each track that has a ranked model.
    """
    changes = find_leader_changes(rows)
    paragraphs = []
    for track, (leader, *others) in _group_ranked_rows(rows).items():
        sentences = [_describe_lead(leader, others), *_describe_outcomes(others)]
        omitted_tasks: dict[str, list[str]] = {}
        for change in changes:
            if change.track == track:
                omitted_tasks.setdefault(change.leader, []).append(change.omitted_task)
        sentences += [
            f"Without {join_names(task_names, 'or')}, {model_name} would lead."
            for model_name, task_names in omitted_tasks.items()
        ]
        paragraphs.append(" ".join(sentences))
    return paragraphs


def _group_ranked_rows(rows: list[SuiteStanding]) -> dict[Track, list[SuiteStanding]]:
    groups = {
        track: [row for row in rows if row.track == track and row.rank]
        for track in TRACK_DESCRIPTIONS
    }
    return {track: group for track, group in groups.items() if group}


def _average_other_tasks(row: SuiteStanding, omitted_task: str) -> float:
    """Compute a value that is proportional to the score without `omitted_task`."""
    rmses = [item.scores.rmse for name, item in row.by_task.items() if name != omitted_task]
    return geometric_mean(rmses)


def _describe_lead(leader: SuiteStanding, others: list[SuiteStanding]) -> str:
    prefix = f"{leader.model} leads the {leader.track} track with a score of {leader.score:.2f}"
    if not others:
        return f"{prefix}, and has no rival on the whole suite yet."
    if tied_names := [row.model for row in others if row.tied_with_best]:
        return f"{prefix}, but its lead over {join_names(tied_names)} is not significant."
    if any(row.tied_with_best is None for row in others):
        return f"{prefix}. Its lead has not been tested."
    return f"{prefix}, significantly ahead of {others[0].model}."


def _describe_outcomes(others: list[SuiteStanding]) -> list[str]:
    """Count the outcomes against the runner-up, and name every significant loss."""
    if not others or not others[0].outcomes:
        return []
    # The outcomes are those of the other model, so its loss is the leader's win.
    counts = Counter(others[0].outcomes.values())
    sentences = [
        f"By task, against {others[0].model}, it wins {counts['loss']}, ties {counts['tie']} and "
        f"loses {counts['win']}."
    ]
    winners_by_task: dict[str, list[str]] = {}
    for row in others:
        for task_name, outcome in row.outcomes.items():
            if outcome == "win":
                winners_by_task.setdefault(task_name, []).append(row.model)
    return sentences + [
        f"On {task_name} it is significantly behind {join_names(model_names)}."
        for task_name, model_names in winners_by_task.items()
    ]
