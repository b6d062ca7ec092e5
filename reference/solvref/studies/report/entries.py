"""Loading and plotting the predictions of stored entries."""

import pandas as pd
from matplotlib.axes import Axes

from solvbench import Entry
from solvbench.leaderboard.paths import build_entry_path, find_default_root


def load_entry(task: str, model: str) -> Entry:
    """Load an entry from the default leaderboards.

    Parameters
    ----------
    task, model : str
        The names that identify the entry.

    Returns
    -------
    Entry
        The stored entry.
    """
    return Entry.load(build_entry_path(find_default_root(), task, model))


def load_mean_predictions(task: str, model: str) -> pd.DataFrame:
    """Load an entry's prediction for each pair, averaged over its runs and test folds.

    Parameters
    ----------
    task, model : str
        The names that identify the entry.

    Returns
    -------
    DataFrame
        ``solute`` and ``solvent``, with the measured ``dg`` and the ``predicted`` value in
        kcal/mol. Pairs on which the model abstains are omitted.
    """
    rows = load_entry(task, model).to_frame().rename(columns={"observed": "dg"})
    rows = rows.dropna(subset="predicted")
    return rows.groupby(["solute", "solvent"], as_index=False)[["dg", "predicted"]].mean()


def format_parity_axes(axes: Axes, title: str) -> None:
    """Add the diagonal and the labels to a plot of predicted against measured ΔG.

    Parameters
    ----------
    axes : Axes
        The plot.
    title : str
        Its title.
    """
    axes.axline((0, 0), slope=1, color="black", linewidth=0.6)
    axes.set(title=title, xlabel="measured ΔG (kcal/mol)", ylabel="predicted ΔG (kcal/mol)")
