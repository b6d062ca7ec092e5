"""The figure of a solvent ranking."""

import pandas as pd
from matplotlib.figure import Figure

from solvdata.constants import Z_90

from .screening import REFERENCE_SOLVENT

_UNRATED = "not rated"
# By CHEM21 rating. Colour-blind readers can distinguish these colours.
_RATING_COLOURS = {
    "recommended": "#0072b2",
    "problematic": "#e69f00",
    "hazardous": "#d55e00",
    "highly hazardous": "#000000",
    _UNRATED: "#888888",
}


def plot_ranking(ranking: pd.DataFrame) -> Figure:
    """Plot each solvent's relative solubility with its 90% interval.

    Parameters
    ----------
    ranking : DataFrame
        A result of `screen`.

    Returns
    -------
    Figure
    """
    figure = Figure(figsize=(7, 1.6 + 0.17 * len(ranking)), layout="constrained")
    axes = figure.subplots()
    ratings = ranking["chem21"].where(ranking["chem21"].isin(_RATING_COLOURS), _UNRATED)
    for rating, colour in _RATING_COLOURS.items():
        if not (rows := ranking[ratings == rating]).empty:
            axes.errorbar(
                rows["log_solubility"],
                rows.index,
                xerr=Z_90 * rows["log_solubility_sigma"],
                fmt="o",
                color=colour,
                label=rating,
            )
    axes.axvline(0, color="#888888", linewidth=0.8)
    axes.set_yticks(ranking.index, ranking["solvent"], fontsize=8)
    axes.set_ylim(len(ranking) - 0.5, -0.5)
    axes.set_xlabel(f"log₁₀ of the solubility relative to {REFERENCE_SOLVENT}, with 90% intervals")
    axes.set_title(ranking["smiles"].iloc[0], parse_math=False)
    axes.grid(axis="y", color="#eeeeee")
    figure.legend(title="CHEM21 guide", loc="outside lower center", ncols=5, frameon=False)
    return figure
