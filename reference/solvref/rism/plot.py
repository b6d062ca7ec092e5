"""Plots of a solution's correlation functions."""

import numpy as np
from matplotlib.figure import Figure

from .formats.tables import extract_pair_functions
from .rism1d.functionals import SFED_R
from .rism1d.solute import Solution
from .rism1d.solvent import SolvedSolvent

MAX_CURVE_COUNT = 10
MAX_DISTANCE = 12.0  # Å


def plot_correlations(solution: Solution | SolvedSolvent) -> Figure:
    """Plot g(r) and c(r) of the site pairs with the highest peaks, and a solute's SFEDs.

    Parameters
    ----------
    solution : Solution or SolvedSolvent
        A solved solute or solvent.

    Returns
    -------
    Figure
        Three panels for a solute, and two for a solvent.
    """
    y_labels, legend_title = ["g(r)", "c(r)"], None
    if isinstance(solution, Solution):
        y_labels.append("SFED (kcal/mol/Å)")
        legend_title = "solute–solvent"
    figure = Figure(figsize=(4 * len(y_labels), 3.8), layout="constrained")
    panels = figure.subplots(1, len(y_labels))
    r, pair_names, h, c = extract_pair_functions(solution)
    in_range = r < MAX_DISTANCE
    for pair_index in np.argsort(-h.max(axis=0))[:MAX_CURVE_COUNT]:
        label = "–".join(pair_names[pair_index])
        panels[0].plot(r[in_range], h[in_range, pair_index] + 1, label=label)
        panels[1].plot(r[in_range], c[in_range, pair_index])
    # Site names are user input, and a dollar sign in one must not start mathtext.
    for text in panels[0].legend(title=legend_title, fontsize="small", ncols=2).get_texts():
        text.set_parse_math(False)
    if isinstance(solution, Solution):
        for functional, sfed in vars(solution.sfed).items():
            panels[2].plot(SFED_R, sfed, label=functional.upper())
        panels[2].legend()
    for axes, y_label in zip(panels, y_labels, strict=True):
        axes.set(xlabel="r (Å)", ylabel=y_label)
    return figure
