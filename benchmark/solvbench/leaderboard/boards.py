"""Stored leaderboards. A `board.json` holds verified scores, so reading it needs no labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import field_serializer

from solvbench.entries.entry import (
    Fraction,
    Interval,
    Intervals,
    Name,
    Scores,
    TaskRef,
    Text,
    Track,
    Uncertainty,
    determine_track,
    split_design_notes,
)
from solvbench.entries.records import Document, Record, compute_file_hash
from solvbench.errors import EntryError
from solvdata.datasets import catalog

from .paths import BOARD_FILE, REPRODUCED_FILE, find_default_root, list_entry_files

MIN_COVERAGE = 0.99
OUTLIER_R2 = -3  # an RMSE of twice the labels' standard deviation
NO_COMPARISON: dict[str, Any] = {"behind_best": None, "tied_with_best": None}


class Standing(Record):
    """One entry's row of a board. Its errors are in the unit of the task's quantity."""

    model: Name
    track: Track
    rank: int | None
    """By RMSE, among the track's plausible entries that cover 99% of the rows."""
    scores: Scores
    """Means over the runs."""
    run_count: int = 1
    run_sd: Scores | None = None
    """The standard deviation over runs. Null where there is one run."""
    intervals: Intervals | None
    coverage: Fraction
    covered_scores: Scores | None
    unflagged_scores: Scores | None = None
    """Without the rows that curation has flagged. Null where there are none."""
    uncertainty: Uncertainty | None = None
    cpu_seconds: float | None
    outside_data: list[Text]
    designed_on: Text
    reproduced: bool = False
    """Whether a maintainer has run the model's code. It is stored in `reproduced.json`."""
    behind_best: Interval | None
    """The paired interval of this entry's RMSE minus its track's best. Null without a rank."""
    tied_with_best: bool | None
    """Whether that interval reaches zero."""
    implausible: bool
    """Whether the errors indicate that test labels reached the model."""
    sha256: Text
    """The hash of the entry's file. It is empty for an entry that is not on the board."""

    @property
    def is_rankable(self) -> bool:
        """Whether the entry is plausible and has at least `MIN_COVERAGE`."""
        return self.coverage >= MIN_COVERAGE and not self.implausible

    @property
    def is_outlier(self) -> bool:
        """Whether the entry is much worse than a constant, as untrained physics can be."""
        return self.scores.r2 is not None and self.scores.r2 < OUTLIER_R2

    @property
    def notes(self) -> list[str]:
        """The phrases that tables show beside the scores."""
        conditions = {
            "tied with the best": self.tied_with_best and self.rank != 1,
            "one run": self.run_count == 1,
            "designed on tested rows": self.designed_on,
            "implausible": self.implausible,
            "reproduced": self.reproduced,
            "self-reported": not self.reproduced,
        }
        return [note for note, applies in conditions.items() if applies]


class Board(Document):
    """The content of a task's `board.json`."""

    latest_schema_version: ClassVar[int] = 2

    schema_version: Literal[1, 2]
    task: TaskRef
    entries: list[Standing]

    @field_serializer("entries")
    def _serialize_entries(self, entries: list[Standing]) -> list[dict[str, Any]]:
        run_fields = {"run_count", "run_sd"}  # A row without them has one run.
        return [
            row.model_dump(exclude={"reproduced", *(run_fields if row.run_count == 1 else ())})
            for row in entries
        ]

    @classmethod
    def migrate_fields(cls, data: dict[str, Any]) -> dict[str, Any]:
        """Convert `data` from schema 1, which had no tracks and listed unsealed entries."""
        if data["schema_version"] > 1:
            return data
        try:
            rows = [row | split_design_notes(row["outside_data"]) for row in data["entries"]]
            rows = [row | {"track": determine_track(row["outside_data"])} for row in rows]
            rows = [
                row if row["track"] == rows[0]["track"] else row | NO_COMPARISON for row in rows
            ]
            return data | {"entries": [] if data["task"]["restricted"] else rows}
        except KeyError, TypeError:
            return data  # Validation reports the invalid field.


class Reproduction(Record):
    """An entry's path under `leaderboards/`, and its hash when it was reproduced."""

    file: Text
    sha256: Text


class Reproductions(Document):
    """The content of `reproduced.json`, which only maintainers change."""

    schema_version: Literal[1]
    entries: list[Reproduction]


@dataclass(frozen=True)
class Leaderboard:
    """A board, checked against the entry files beside it.

    Attributes
    ----------
    standings : list of Standing
        The entries whose files are as they were verified, best first.
    unverified_paths : list of Path
        The entries that are unsealed, new, or changed since the board was written.
    """

    standings: list[Standing]
    unverified_paths: list[Path]


def read_leaderboard(task_name: str, root: Path | None = None) -> Leaderboard:
    """Read a task's board, without the entries that have changed since verification.

    Parameters
    ----------
    task_name : str
        A stored task.
    root : Path, optional
        The `leaderboards/` directory. The default is `find_default_root`.

    Returns
    -------
    Leaderboard
    """
    task_info = catalog.get_task_info(task_name)
    root = root or find_default_root()
    task_directory = root / task_info.name
    stored_standings: list[Standing] = []
    if (task_directory / BOARD_FILE).exists():
        board = Board.load(task_directory / BOARD_FILE)
        stored_standings = board.entries if board.task.hash == task_info.hash else []

    entry_paths = {path.stem: path for path in list_entry_files(task_directory)}
    reproduced_hashes = read_reproduced_hashes(root)
    standings = []
    for standing in stored_standings:
        if standing.model in entry_paths and _has_hash(
            entry_paths[standing.model], standing.sha256
        ):
            reproduced_hash = reproduced_hashes.get(f"{task_info.name}/{standing.model}.json")
            is_reproduced = reproduced_hash == standing.sha256
            standings.append(standing.model_copy(update={"reproduced": is_reproduced}))
    verified_names = {standing.model for standing in standings}
    unverified_paths = [path for name, path in entry_paths.items() if name not in verified_names]
    return Leaderboard(rerank_standings(standings, stored_standings), unverified_paths)


def read_reproduced_hashes(root: Path) -> dict[str, str]:
    """Return the hash at which each entry was reproduced, by its path relative to `root`."""
    path = root / REPRODUCED_FILE
    reproductions = Reproductions.load(path).entries if path.exists() else []
    return {reproduction.file: reproduction.sha256 for reproduction in reproductions}


def rank_standings(standings: Iterable[Standing]) -> list[Standing]:
    """Sort standings by RMSE, and rank each track separately.

    Parameters
    ----------
    standings : iterable of Standing
        One task's standings.

    Returns
    -------
    list of Standing
        Best first, and those without a rank last. Equal RMSEs share a rank.
    """
    ordered = sorted(standings, key=lambda row: (not row.is_rankable, row.scores.rmse, row.model))

    def compute_rank(standing: Standing) -> int | None:
        track_rmses = [other.scores.rmse for other in ordered if other.track == standing.track]
        return track_rmses.index(standing.scores.rmse) + 1 if standing.is_rankable else None

    return [standing.model_copy(update={"rank": compute_rank(standing)}) for standing in ordered]


def rerank_standings(
    standings: Iterable[Standing], stored_standings: list[Standing]
) -> list[Standing]:
    """Rank standings again, and drop the comparisons with an entry that no longer leads.

    Parameters
    ----------
    standings : iterable of Standing
        The standings to rank.
    stored_standings : list of Standing
        The sorted board on which their comparisons were computed.

    Returns
    -------
    list of Standing
        As from `rank_standings`.
    """
    ranked_standings = rank_standings(standings)
    stored_leaders = find_track_leaders(stored_standings)
    unchanged_tracks = {
        track
        for track, leader in find_track_leaders(ranked_standings).items()
        if track in stored_leaders and stored_leaders[track].sha256 == leader.sha256
    }
    return [
        row if row.track in unchanged_tracks else row.model_copy(update=NO_COMPARISON)
        for row in ranked_standings
    ]


def find_track_leaders(standings: list[Standing]) -> dict[Track, Standing]:
    """Return the first of the sorted `standings` on each track."""
    return {standing.track: standing for standing in reversed(standings)}


def _has_hash(path: Path, expected_hash: str) -> bool:
    try:
        return compute_file_hash(path) == expected_hash
    except EntryError:
        return False
