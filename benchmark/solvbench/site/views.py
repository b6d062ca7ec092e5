"""The data that the templates show of each board, entry and suite."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from solvbench.entries.entry import Interval, ModelInfo, Track
from solvbench.leaderboard.boards import Standing, find_track_leaders, read_leaderboard
from solvbench.leaderboard.noise import get_task_noise
from solvbench.leaderboard.reported import Report, read_reports
from solvbench.leaderboard.standings import build_suite_standings
from solvbench.leaderboard.suite_boards import SuiteStanding
from solvbench.scoring.formatting import LOG_METRIC_LABELS
from solvbench.scoring.units import has_log_units
from solvbench.tasks.suites import Suite
from solvbench.tasks.task import list_missing_datasets
from solvdata.datasets import catalog
from solvdata.datasets.catalog import TaskInfo

from .descriptions import get_quantity_text, get_task_summary
from .plots import LogAxis

# A matrix of more tasks than this is split in two.
_MAX_MATRIX_COLUMN_COUNT = 10

# The rows of `Entry.score_subgroups` by grouping and subgroup, with None for NaN. Every
# subgroup is a key, in the standard order; one without test rows has an empty dict.
type SubgroupScores = dict[tuple[str, str], dict[str, Any]]


@dataclass(frozen=True)
class BoardView:
    """One task's board.

    Attributes
    ----------
    task : TaskInfo
        The task's record.
    dataset : Dataset
        The record of the data set that it tests.
    standings : list of Standing
        The verified entries, best first.
    unverified_paths : list of Path
        The entries that are left out.
    reports : list of Report
        Published scores.
    noise : float or None
        The RMSE between independent measurements, in the task's unit.
    axis : LogAxis
        The axis on which the RMSEs are drawn.
    missing_labels : list of str
        The task's public data sets that are not available locally.
    """

    task: TaskInfo
    dataset: catalog.Dataset
    standings: list[Standing]
    unverified_paths: list[Path]
    reports: list[Report]
    noise: float | None
    axis: LogAxis
    missing_labels: list[str]

    @classmethod
    def load(cls, task: TaskInfo, root: Path) -> Self:
        """Read the board of `task` from the `leaderboards/` directory `root`."""
        dataset = catalog.get_dataset(task.dataset)
        board = read_leaderboard(task.name, root)
        noise = get_task_noise(task.name)
        return cls(
            task,
            dataset,
            board.standings,
            board.unverified_paths,
            read_reports(task.name, root),
            noise,
            LogAxis.from_standings(board.standings, noise or task.quantity.default_noise),
            [] if dataset.restricted else list_missing_datasets(task.name),
        )

    @property
    def summary(self) -> str:
        """A description of the task's split."""
        return get_task_summary(self.task)

    @property
    def stored_differences(self) -> dict[tuple[str, str], Interval]:
        """The stored intervals of RMSE differences from each track's leader, in both orders."""
        leaders, intervals = find_track_leaders(self.standings), {}
        for standing in self.standings:
            leader = leaders[standing.track]
            if (interval := standing.behind_best) and standing is not leader:
                intervals[standing.model, leader.model] = interval
                intervals[leader.model, standing.model] = Interval(
                    low=-interval.high, high=-interval.low
                )
        return intervals

    def count_ranked(self, track: Track) -> int:
        """Count the entries that have a rank on `track`."""
        return sum(row.track == track for row in self.standings if row.rank)

    @property
    def log_labels(self) -> dict[str, str]:
        """The headings of the columns in units of log P, if the task has any."""
        return LOG_METRIC_LABELS if has_log_units(self.task.name) else {}

    @property
    def has_unflagged_scores(self) -> bool:
        """Whether any entry has scores without suspect rows."""
        return any(standing.unflagged_scores for standing in self.standings)

    @property
    def has_uncertainty(self) -> bool:
        """Whether any entry has a sigma."""
        return any(standing.uncertainty for standing in self.standings)


@dataclass(frozen=True)
class EntryView:
    """What pages other than its own show of an entry.

    Attributes
    ----------
    board : BoardView
        Its task's board.
    standing : Standing
        Its row of that board.
    info : ModelInfo
        What it declares about the model.
    subgroup_scores : SubgroupScores
        Empty without the task's labels.
    differences : dict of str to Interval
        The paired interval of its RMSE minus each other model's, by name. Without the labels, it
        has only those that the board stores.
    """

    board: BoardView
    standing: Standing
    info: ModelInfo
    subgroup_scores: SubgroupScores
    differences: dict[str, Interval]


@dataclass(frozen=True)
class SuiteView:
    """One suite's board.

    Attributes
    ----------
    name, summary : str
        As in `Suite`.
    task_names : tuple of str
        Its tasks.
    rows : list of SuiteStanding
        The ranked models, best first.
    """

    name: str
    summary: str
    task_names: tuple[str, ...]
    rows: list[SuiteStanding]

    @classmethod
    def load(cls, suite: Suite, root: Path) -> Self:
        """Read the board of `suite` from the `leaderboards/` directory `root`."""
        rows = [row for row in build_suite_standings(suite.name, root=root) if row.rank]
        return cls(suite.name, suite.summary, suite.tasks, rows)

    @property
    def units(self) -> list[str]:
        """The distinct units of the tasks."""
        return list(dict.fromkeys(catalog.TASKS[name].quantity.unit for name in self.task_names))

    @property
    def ranked_standings(self) -> list[Standing]:
        """The standings of `rows` on all tasks."""
        return [standing for row in self.rows for standing in row.by_task.values()]


@dataclass(frozen=True)
class MatrixRow:
    """A row of the overview: one model's standings on one track, by task name."""

    model: str
    track: Track
    by_task: dict[str, Standing]

    @property
    def is_outlier(self) -> bool:
        """Whether the model is an outlier on most of its tasks."""
        return 2 * sum(row.is_outlier for row in self.by_task.values()) > len(self.by_task)


def group_by_model(boards: list[BoardView]) -> list[MatrixRow]:
    """Group the standings of `boards` by model and track, in order of first appearance."""
    groups: dict[tuple[str, Track], dict[str, Standing]] = {}
    for board in boards:
        for standing in board.standings:
            groups.setdefault((standing.model, standing.track), {})[board.task.name] = standing
    return [MatrixRow(model, track, by_task) for (model, track), by_task in groups.items()]


def split_into_tables(boards: list[BoardView]) -> dict[str, list[BoardView]]:
    """Distribute the `boards` of one quantity over the overview's matrices, by title."""
    title = get_quantity_text(boards[0].task.quantity).title
    if len(boards) <= _MAX_MATRIX_COLUMN_COUNT:
        return {title: boards}
    tables: dict[str, list[BoardView]] = {}
    for board in boards:
        kind = "several data sets" if len(board.task.datasets) > 1 else "splits of one data set"
        tables.setdefault(f"{title}: {kind}", []).append(board)
    return tables


def list_subgroups(entries: list[EntryView]) -> dict[str, list[str]]:
    """List the subgroups in which any of `entries` has rows, by grouping, in the standard order."""
    subgroups: dict[str, list[str]] = {}
    for grouping, label in entries[0].subgroup_scores:
        if any(entry.subgroup_scores[grouping, label] for entry in entries):
            subgroups.setdefault(grouping, []).append(label)
    return subgroups
