"""A figure of several models across a suite. It needs no labels."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from solvbench.entries.entry import Interval, Track
from solvbench.errors import EntryError
from solvbench.scoring.parity_plot import NotebookFigure
from solvbench.scoring.units import get_task_quantity
from solvbench.tasks import suites

from .boards import Standing
from .noise import get_task_noise
from .selection import EntryCollection, list_entries, select_models
from .standings import build_suite_standings, build_task_standings
from .tables import Row, describe_marks, describe_run_counts, get_marks

_WIDTH = 7.2  # inches, a journal's two columns
_ROW_HEIGHT = 0.19  # inches
_FONT_SIZE = 8  # points
_MAX_PANEL_COLUMNS = 4
# The shapes differ too, so that the tracks can be told apart in grey.
_TRACK_STYLES: dict[Track, dict[str, Any]] = {
    "closed": {"color": "#0d6484", "marker": "o"},
    "open": {"color": "#c8501e", "marker": "s"},
}
_NOISE_STYLE: dict[str, Any] = {"color": "0.45", "linestyle": ":", "linewidth": 1}


class _Point(NamedTuple):
    value: float
    interval: Interval | None
    is_ranked: bool
    is_outlier: bool


class _Panel(NamedTuple):
    title: str
    axis_title: str
    points: list[_Point | None]  # one per model
    noise: float | None = None


def plot_leaderboard(
    name: str,
    entries: EntryCollection = (),
    *,
    models: Sequence[str] = (),
    root: Path | None = None,
) -> Figure:
    """Plot models' scores with their 95% intervals: a panel for the suite, and one for each task.

    Parameters
    ----------
    name : str
        A suite, or a single task.
    entries : Entry, iterable of Entry, or mapping of str to Entry
        Unsubmitted entries to include, as for `leaderboard`.
    models : sequence of str
        The stored models to show beside `entries`. The default is all that have a rank.
    root : Path, optional
        As for `leaderboard`.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InvalidInputError
        If a name is unknown.
    EntryError
        If an entry's scores were edited, or there is no model to show.
    """
    entries = list_entries(entries)
    unsubmitted_names = [entry.model.name for entry in entries]

    def select_rows[T: Row](board: Sequence[T]) -> list[T]:
        names = models or [row.model for row in board if row.rank] or unsubmitted_names
        if not (rows := select_models(board, names, entries)):
            raise EntryError(f"{name} has no verified entries to plot.")
        return sorted(rows, key=lambda row: (row.is_outlier, row.track))

    if not suites.is_suite(name):
        standings = select_rows(build_task_standings(name, entries, root))
        return _draw_figure(standings, [_build_task_panel(name, standings)])
    rows = select_rows(build_suite_standings(name, entries, root))
    scores = [
        None if row.score is None else _Point(row.score, row.interval, True, row.is_outlier)
        for row in rows
    ]
    panels = [_Panel(name, f"score ({suites.BASELINE} = 1)", scores)]
    for task_name in suites.get_task_names(name):
        panels.append(_build_task_panel(task_name, [row.by_task.get(task_name) for row in rows]))
    return _draw_figure(rows, panels)


def _build_task_panel(task_name: str, standings: Sequence[Standing | None]) -> _Panel:
    points = [
        _Point(
            row.scores.rmse,
            row.intervals.rmse if row.intervals else None,
            row.is_rankable,
            row.is_outlier,
        )
        if row
        else None
        for row in standings
    ]
    axis_title = f"RMSE ({get_task_quantity(task_name).unit})"
    return _Panel(task_name, axis_title, points, get_task_noise(task_name))


def _draw_figure(rows: Sequence[Row], panels: Sequence[_Panel]) -> Figure:
    panel_row_count = math.ceil(len(panels) / _MAX_PANEL_COLUMNS)
    column_count = math.ceil(len(panels) / panel_row_count)
    width = _WIDTH if column_count > 1 else _WIDTH * 0.65
    notes = [f"Bars are 95% intervals. {describe_run_counts(rows)}", *describe_marks(rows)]
    note_lines = [line for note in notes for line in textwrap.wrap(note, int(width * 19))]
    height = panel_row_count * (_ROW_HEIGHT * len(rows) + 0.9) + 0.13 * len(note_lines) + 0.35
    figure = NotebookFigure(figsize=(width, height), dpi=130, layout="constrained")
    first_axes = None
    for index, panel in enumerate(panels):
        axes = figure.add_subplot(panel_row_count, column_count, index + 1, sharey=first_axes)
        first_axes = first_axes or axes
        axes.set_yticks(range(len(rows)), [f"{row.model} {get_marks(row)}".strip() for row in rows])
        axes.set_ylim(len(rows) - 0.4, -0.6)
        axes.tick_params(labelsize=_FONT_SIZE, labelleft=index % column_count == 0, left=False)
        _draw_panel(axes, panel, [row.track for row in rows])
    figure.legend(
        handles=_build_legend(rows, panels),
        loc="outside upper center",
        ncols=5,
        frameon=False,
        fontsize=_FONT_SIZE,
        handletextpad=0.3,
        columnspacing=1.2,
    )
    figure.supxlabel("\n".join(note_lines), x=0.01, ha="left", fontsize=_FONT_SIZE - 1)
    return figure


def _draw_panel(axes: Axes, panel: _Panel, tracks: Sequence[Track]) -> None:
    has_inliers = any(point and not point.is_outlier for point in panel.points)
    # x is a fraction of the panel's width, and y the index of a model.
    text_style: dict[str, Any] = {
        "transform": axes.get_yaxis_transform(),
        "va": "center",
        "size": _FONT_SIZE - 1,
    }
    for index, (point, track) in enumerate(zip(panel.points, tracks, strict=True)):
        style = _TRACK_STYLES[track]
        if point is None:
            axes.text(0.5, index, "none", ha="center", color="0.45", **text_style)
        elif point.is_outlier and has_inliers:  # It would compress the scale of the others.
            label = f"{point.value:.3g} →"
            axes.text(1, index, label, ha="right", color=style["color"], **text_style)
        else:
            if point.interval:
                axes.hlines(index, point.interval.low, point.interval.high, style["color"], lw=1.2)
            fill = style["color"] if point.is_ranked else "white"
            axes.plot(point.value, index, markersize=4, markerfacecolor=fill, **style)
    if panel.noise:
        axes.axvline(panel.noise, **_NOISE_STYLE)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.set_title(panel.title.replace("/", "/\n"), fontsize=_FONT_SIZE, fontweight="bold")
    axes.set_xlabel(panel.axis_title, fontsize=_FONT_SIZE)
    axes.grid(axis="y", color="0.92")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def _build_legend(rows: Sequence[Row], panels: Sequence[_Panel]) -> list[Line2D]:
    marker_style: dict[str, Any] = {"linestyle": "", "markersize": 4}
    handles = [
        Line2D([], [], label=f"{track} track", **marker_style, **style)
        for track, style in _TRACK_STYLES.items()
        if any(row.track == track for row in rows)
    ]
    if any(point and not point.is_ranked for panel in panels for point in panel.points):
        hollow_style: dict[str, Any] = {"color": "black", "marker": "o", "markerfacecolor": "white"}
        handles.append(Line2D([], [], label="no rank", **marker_style, **hollow_style))
    if any(panel.noise for panel in panels):
        handles.append(Line2D([], [], label="noise of the measurements", **_NOISE_STYLE))
    return handles
