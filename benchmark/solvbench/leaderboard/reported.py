"""Scores that publications report. They are shown beside a board, and never ranked on it."""

from pathlib import Path
from typing import Literal

from solvbench.entries.entry import Link, Text
from solvbench.entries.records import Document, Record

from .paths import REPORTED_DIRECTORY, find_default_root


class ReportedScores(Record):
    """One method's published scores, in the unit of the task's quantity."""

    method: Text
    rmse: float | None = None
    mue: float | None = None
    r2: float | None = None
    note: Text = ""


class Report(Record):
    """The scores from one source that share a protocol."""

    task: Text
    """The task that is nearest to that protocol."""
    source: Text
    link: Link | None
    protocol: Text
    """How the scores were obtained, and how that differs from the task."""
    figures: list[ReportedScores]


class Reports(Document):
    """The content of one file of `leaderboards/reported/`."""

    schema_version: Literal[1]
    reports: list[Report]


def read_reports(task_name: str, root: Path | None = None) -> list[Report]:
    """Read the published scores that belong beside a task's board.

    Parameters
    ----------
    task_name : str
        The task.
    root : Path, optional
        The `leaderboards/` directory. The default is `find_default_root`.

    Returns
    -------
    list of Report
    """
    paths = sorted(((root or find_default_root()) / REPORTED_DIRECTORY).glob("*.json"))
    reports = (report for path in paths for report in Reports.load(path).reports)
    return [report for report in reports if report.task == task_name]
