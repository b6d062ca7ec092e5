"""An entry's parity plot."""

import io

import pandas as pd
from matplotlib.figure import Figure

import solvdata
from solvbench.entries.entry import EntryRecord
from solvdata.schema import Quantity

from .formatting import format_mean_sd, format_percent


class NotebookFigure(Figure):
    """A figure that a notebook displays even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png")
        return buffer.getvalue()


def draw_parity_plot(entry: EntryRecord, rows: pd.DataFrame, quantity: Quantity) -> Figure:
    """Plot predicted against measured values, with suspect rows in a second colour.

    Parameters
    ----------
    entry : EntryRecord
        Gives the title and the scores.
    rows : DataFrame
        ``observed``, ``predicted`` and ``flags``. Abstentions are not drawn, and of several
        runs only the first.
    quantity : Quantity
        Gives the axis titles.

    Returns
    -------
    matplotlib.figure.Figure
    """
    rows = (rows[rows["run"] == 0] if "run" in rows else rows).dropna(subset="predicted")
    figure = NotebookFigure(figsize=(4.6, 4.8), dpi=130, layout="constrained")
    axes = figure.add_subplot()
    is_suspect = solvdata.is_suspect(rows["flags"])
    size = 9 if len(rows) < 10_000 else 2  # Larger points would hide the density.
    for subset, colour, label in [
        (rows[~is_suspect], "#0d6484", None),
        (rows[is_suspect], "#c8501e", "flagged by curation"),
    ]:
        if len(subset):
            x, y = subset["observed"], subset["predicted"]
            axes.scatter(
                x, y, s=size, c=colour, alpha=0.5, linewidths=0, label=label, rasterized=True
            )
    limits = [*axes.get_xlim(), *axes.get_ylim()]
    axes.axline((0, 0), slope=1, color="black", linewidth=0.6)
    axes.set(
        xlim=(min(limits), max(limits)),
        ylim=(min(limits), max(limits)),
        aspect="equal",
        xlabel=f"measured {quantity.axis_title}",
        ylabel=f"predicted {quantity.axis_title}",
    )
    axes.set_title(f"{entry.model.name} on {entry.task.name}", fontsize="medium")
    sd = entry.run_sd
    annotations = [
        f"RMSE {format_mean_sd(entry.scores.rmse, sd.rmse if sd else None, 2)}",
        f"MUE {format_mean_sd(entry.scores.mue, sd.mue if sd else None, 2)}",
    ]
    if sd:
        annotations.append(f"{entry.run_count} runs; the first is drawn")
    if entry.coverage < 1:
        annotations.append(f"coverage {format_percent(entry.coverage)}")
    axes.text(0.04, 0.96, "\n".join(annotations), transform=axes.transAxes, va="top")
    if is_suspect.any():
        axes.legend(loc="lower right", fontsize="small", handletextpad=0)
    return figure
