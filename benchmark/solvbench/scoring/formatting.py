"""Scores as text, in the formats that the terminal, notebooks and the site share."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from solvdata.constants import Z_90
from solvdata.schema import get_quantity

from .units import convert_to_log_units

if TYPE_CHECKING:
    from solvbench.entries.entry import EntryRecord, Interval, Scores, Uncertainty

METRIC_LABELS = {"rmse": "RMSE", "mue": "MUE", "bias": "bias", "sdep": "SDEP", "r2": "R2"}
LOG_METRIC_LABELS = {"rmse_log": "RMSE (log P)", "mue_log": "MUE (log P)"}
ONE_RUN_CAVEAT = "With one run, an interval covers the choice of molecules but not the seed."


def format_percent(fraction: float) -> str:
    """Format `fraction` as a percentage, rounded down so that 98.96% does not read as 99%."""
    return f"{int(fraction * 1000 + 1e-9) / 10:g}%"


def format_number(value: float | None, decimals: int = 3) -> str:
    """Format `value` with `decimals` decimals, or None as a dash."""
    return "-" if value is None else f"{value:z.{decimals}f}"


def format_mean_sd(mean: float | None, sd: float | None, decimals: int = 3) -> str:
    """Format `mean` with `decimals` decimals, followed by ``± sd`` unless `sd` is None."""
    text = format_number(mean, decimals)
    return text if sd is None else f"{text} ± {format_number(sd, decimals)}"


def describe_runs(run_count: int) -> str:
    """Describe what a score of `run_count` runs is, in a few words."""
    return "one run" if run_count == 1 else f"mean of {run_count} runs"


def describe_single_runs(run_counts: Iterable[tuple[str, int]]) -> str:
    """Name the models of `run_counts` that have one run, with the caveat; empty if none has."""
    names = list(dict.fromkeys(name for name, run_count in run_counts if run_count == 1))
    if not names:
        return ""
    verb = "has" if len(names) == 1 else "have"
    return f"{join_names(names)} {verb} one run, so the effect of the seed is not covered."


def join_names(names: Sequence[str], conjunction: str = "and") -> str:
    """Join one or more `names` by commas, with `conjunction` before the last."""
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}" if len(names) > 1 else names[0]


def format_interval(interval: Interval | None, decimals: int = 2) -> str:
    """Format `interval` as ``low..high`` with `decimals` decimals, or None as a dash."""
    return f"{interval.low:z.{decimals}f}..{interval.high:z.{decimals}f}" if interval else "-"


def format_scores(scores: Scores) -> list[str]:
    """Format `scores` as one table cell per item of `METRIC_LABELS`."""
    return [format_number(getattr(scores, name)) for name in METRIC_LABELS]


def format_summary(entry: EntryRecord) -> str:
    """Format the name, task, RMSE, row count, coverage, track and runs of `entry` as one line."""
    unit = get_quantity(entry.quantity).unit
    rmse = format_mean_sd(entry.scores.rmse, entry.run_sd.rmse if entry.run_sd else None)
    return (
        f"{entry.model.name} on {entry.task.name}: RMSE {rmse} {unit}, "
        f"{sum(fold.rows for fold in entry.folds)} test rows, "
        f"coverage {format_percent(entry.coverage)}, {entry.track} track, "
        f"{describe_runs(entry.run_count)}"
    )


def format_score_rows(entry: EntryRecord) -> list[list[str]]:
    """Format an entry's scores as table rows.

    Parameters
    ----------
    entry : EntryRecord
        The entry.

    Returns
    -------
    list of list of str
        Each row has a label, and then one cell per item of `METRIC_LABELS`.
    """
    rows = [["pooled", *format_scores(entry.scores)]]
    if entry.intervals:
        intervals = (getattr(entry.intervals, name) for name in METRIC_LABELS)
        rows.append(["95% interval", *map(format_interval, intervals)])
    if entry.run_sd:
        rows.append([f"SD over {entry.run_count} runs", *format_scores(entry.run_sd)])
    if entry.fold_sd:
        rows.append([f"mean of {len(entry.folds)} folds", *format_scores(entry.fold_mean)])
        rows.append(["SD over folds", *format_scores(entry.fold_sd)])
    if entry.coverage < 1 and entry.covered_scores:
        rows.append(["covered rows", *format_scores(entry.covered_scores)])
    if log_errors := convert_to_log_units(entry.task.name, entry.scores):
        values = (log_errors.get(f"{name}_log") for name in METRIC_LABELS)
        rows.append(["pooled, in log P", *map(format_number, values)])
    return rows


def format_uncertainty(uncertainty: Uncertainty) -> str:
    """Format the calibration scores `uncertainty` as two sentences."""
    return (
        f"Uncertainty: {uncertainty.inside_90:.1%} of the values lie within ±{Z_90} sigma, where "
        f"90% should. CRPS {uncertainty.crps:.3f}."
    )


def format_entry_html(entry: EntryRecord) -> str:
    """Format the summary and the scores of `entry` as HTML, for a notebook."""

    def format_row(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    uncertainty = format_uncertainty(entry.uncertainty) if entry.uncertainty else ""
    header = format_row("th", ["", *METRIC_LABELS.values()])
    body = "".join(format_row("td", cells) for cells in format_score_rows(entry))
    return f"<p>{escape(format_summary(entry))}. {uncertainty}</p><table>{header}{body}</table>"
