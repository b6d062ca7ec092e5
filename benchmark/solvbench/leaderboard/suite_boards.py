"""Ranking on a suite. Its `board.json` holds the intervals, so reading it needs no labels."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from solvbench.entries.entry import Interval, Outcome, Text, Track
from solvbench.entries.records import Document, Record
from solvbench.errors import EntryError
from solvbench.tasks import suites

from .boards import Standing, read_leaderboard
from .paths import BOARD_FILE, find_default_root, get_installed_root


class SuiteStatistics(Record):
    """The part of one model's row that follows from a bootstrap, and so from the labels."""

    model: Text
    interval: Interval
    """The 95% interval of the score."""
    ratio_to_best: Interval
    """The paired interval of the score divided by that of the track's leader."""
    tied_with_best: bool
    """Whether that interval reaches 1."""
    outcomes: dict[Text, Outcome]
    """The result against the track's leader on each task. It is empty for the leader."""
    sha256: Text
    """The result of `compute_input_hashes`."""


class SuiteBoard(Document):
    """The content of a suite's `board.json`."""

    schema_version: Literal[1]
    suite: Text
    entries: list[SuiteStatistics]


@dataclass(frozen=True)
class SuiteStanding:
    """One model's row of a suite's table.

    Attributes
    ----------
    model : str
        The model's name.
    track : {"closed", "open"}
        Open if any of its entries is.
    rank : int or None
        By score within the track. None unless it has a ranked entry on every task.
    score : float or None
        The suite's score; None without a rank.
    by_task : dict of str to Standing
        Its standing on each task that it has an entry on.
    interval, ratio_to_best, tied_with_best, outcomes
        As in `SuiteStatistics`. They are None, or empty, without a rank, and where the suite's
        board is out of date and the labels are unavailable.
    """

    model: str
    track: Track
    rank: int | None
    score: float | None
    by_task: dict[str, Standing]
    interval: Interval | None = None
    ratio_to_best: Interval | None = None
    tied_with_best: bool | None = None
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    @property
    def run_count(self) -> int:
        """The fewest runs that the model has on any task."""
        return min(standing.run_count for standing in self.by_task.values())

    @property
    def is_outlier(self) -> bool:
        """Whether more than half of the model's entries are outliers."""
        return 2 * sum(standing.is_outlier for standing in self.by_task.values()) > len(
            self.by_task
        )

    @property
    def notes(self) -> list[str]:
        """The phrases that tables show beside the score."""
        standings = self.by_task.values()
        conditions = {
            "tied with the best": self.tied_with_best and self.rank != 1,
            "one run": self.run_count == 1,
            "designed on tested rows": any(standing.designed_on for standing in standings),
            "implausible": any(standing.implausible for standing in standings),
        }
        return [note for note, applies in conditions.items() if applies]

    def add_statistics(self, statistics: SuiteStatistics) -> SuiteStanding:
        """Return a copy with the intervals and the outcomes of `statistics`."""
        return replace(
            self,
            interval=statistics.interval,
            ratio_to_best=statistics.ratio_to_best,
            tied_with_best=statistics.tied_with_best,
            outcomes=statistics.outcomes,
        )


def rank_suite_models(
    standings_by_task: Mapping[str, Iterable[Standing]], root: Path | None
) -> list[SuiteStanding]:
    """Score and rank the models on a suite, without intervals.

    Parameters
    ----------
    standings_by_task : mapping of str to iterable of Standing
        The ranked board of each of the suite's tasks.
    root : Path or None
        The `leaderboards/` directory, as for `find_baseline`.

    Returns
    -------
    list of SuiteStanding
        Best first, and last the models that lack a task.
    """
    standings_by_model: dict[str, dict[str, Standing]] = {}
    for task_name, standings in standings_by_task.items():
        for standing in standings:
            standings_by_model.setdefault(standing.model, {})[task_name] = standing

    baseline_rmses: dict[str, float] = {}
    rows = []
    for model_name, by_task in standings_by_model.items():
        rmses = {name: standing.scores.rmse for name, standing in by_task.items() if standing.rank}
        score = None
        if len(rmses) == len(standings_by_task):
            baseline_rmses = baseline_rmses or read_baseline_rmses(standings_by_task, root)
            score = suites.compute_suite_score(rmses, baseline_rmses)
        is_open = any(standing.track == "open" for standing in by_task.values())
        rows.append(
            SuiteStanding(model_name, "open" if is_open else "closed", None, score, by_task)
        )
    rows.sort(key=lambda row: (row.score is None, row.score, -len(row.by_task), row.model))

    def compute_rank(row: SuiteStanding) -> int | None:
        track_scores = [other.score for other in rows if other.track == row.track]
        return None if row.score is None else track_scores.index(row.score) + 1

    return [replace(row, rank=compute_rank(row)) for row in rows]


def rank_stored_models(suite_name: str, root: Path) -> list[SuiteStanding]:
    """Apply `rank_suite_models` to the boards under `root` of the tasks of `suite_name`."""
    task_names = suites.get_task_names(suite_name)
    return rank_suite_models(
        {name: read_leaderboard(name, root).standings for name in task_names}, root
    )


def find_baseline(task_name: str, root: Path | None) -> tuple[Path, Standing]:
    """Find the baseline's entry on a task.

    Parameters
    ----------
    task_name : str
        A stored task.
    root : Path or None
        The `leaderboards/` directory; by default, `find_default_root`. Private boards may lack
        the baseline, and then the installed one is used.

    Returns
    -------
    root : Path
        The directory that has the entry.
    standing : Standing
    """
    for candidate_root in (root or find_default_root(), get_installed_root()):
        for standing in read_leaderboard(task_name, candidate_root).standings:
            if standing.model == suites.BASELINE:
                return candidate_root, standing
    raise EntryError(f"A suite's score needs {suites.BASELINE} on the board of {task_name}.")


def read_baseline_rmses(task_names: Iterable[str], root: Path | None) -> dict[str, float]:
    """Read the baseline's RMSE on each of `task_names`, from `root` as `find_baseline` does."""
    return {name: find_baseline(name, root)[1].scores.rmse for name in task_names}


def find_suite_leaders(rows: list[SuiteStanding]) -> dict[Track, SuiteStanding]:
    """Return the first ranked item of the sorted `rows` on each track."""
    return {row.track: row for row in reversed(rows) if row.rank}


def compute_input_hashes(rows: list[SuiteStanding], root: Path | None) -> dict[str, str]:
    """Hash the entry files that determine each ranked model's `SuiteStatistics`.

    Parameters
    ----------
    rows : list of SuiteStanding
        The result of `rank_suite_models`.
    root : Path or None
        The `leaderboards/` directory.

    Returns
    -------
    dict of str to str
        By model, the SHA-256 of the hashes of its entries, its leader's and the baseline's.
    """
    if not (leaders := find_suite_leaders(rows)):
        return {}
    baselines = [find_baseline(task_name, root)[1] for task_name in rows[0].by_task]

    def compute_hash(row: SuiteStanding) -> str:
        standings = [*row.by_task.values(), *leaders[row.track].by_task.values(), *baselines]
        file_hashes = ",".join(standing.sha256 for standing in standings)
        return hashlib.sha256(file_hashes.encode()).hexdigest()

    return {row.model: compute_hash(row) for row in rows if row.rank}


def build_suite_board_path(root: Path, suite_name: str) -> Path:
    """Return the path under `root` of the board of `suite_name`."""
    return root / suite_name / BOARD_FILE


def read_current_statistics(
    suite_name: str, rows: list[SuiteStanding], root: Path | None
) -> dict[str, SuiteStatistics]:
    """Read the stored statistics that were computed from the present entries.

    Parameters
    ----------
    suite_name : str
        The suite.
    rows : list of SuiteStanding
        The result of `rank_suite_models`.
    root : Path or None
        The `leaderboards/` directory.

    Returns
    -------
    dict of str to SuiteStatistics
        By model.
    """
    path = build_suite_board_path(root or find_default_root(), suite_name)
    stored = {item.sha256: item for item in SuiteBoard.load(path).entries} if path.exists() else {}
    input_hashes = compute_input_hashes(rows, root)
    return {name: stored[sha256] for name, sha256 in input_hashes.items() if sha256 in stored}
