"""The geometry of the site's plots. The templates draw them as SVG, in the page's colours."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.ticker import MaxNLocator
from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D

from solvbench.leaderboard.boards import Standing

# Bins along each axis of a parity plot. No single row is drawn, so the plot reveals no label.
BIN_COUNT = 80
# The minimum row count of a bin for each shade, lightest first.
SHADE_THRESHOLDS = (1, 2, 5, 20)
_MAX_AXIS_RMSE = 10


@dataclass(frozen=True)
class LogAxis:
    """A logarithmic axis of RMSEs, from `low` to `high` in the task's unit."""

    low: float
    high: float

    @classmethod
    def from_standings(cls, standings: Sequence[Standing], noise: float) -> Self:
        """Create an axis that spans the RMSEs of `standings`, their intervals, and `noise`."""
        values = [noise, *(standing.scores.rmse for standing in standings)]
        values += [standing.intervals.rmse.high for standing in standings if standing.intervals]
        # Bounded, so that outliers don't compress the other entries.
        return cls(max(min(values), noise / 10) / 1.3, min(max(values), _MAX_AXIS_RMSE) * 1.3)

    @property
    def ticks(self) -> list[float]:
        """The values that get a grid line."""
        span = self.high / self.low
        mantissas = (1, 3) if span > 25 else (1, 2, 5) if span > 8 else (1, 1.5, 2, 3, 5, 7)
        values = (mantissa * 10.0**power for power in range(-2, 3) for mantissa in mantissas)
        return [value for value in values if self.low * 1.1 < value < self.high / 1.1]

    def format_position(self, value: float) -> str:
        """Format the position of `value` as an SVG percentage, clipped to the axis."""
        clipped = min(max(value, self.low), self.high)
        return f"{math.log(clipped / self.low, self.high / self.low):.1%}"


@dataclass(frozen=True)
class ParityPlot:
    """A histogram of predicted against measured values. Positions are in bins from the top left.

    Attributes
    ----------
    x_ticks, y_ticks : list of (float, float)
        Each tick's value and position.
    diagonal : (float, float)
        The vertical position of the line of equality at the left and the right edge.
    paths : list of str
        For each shade, an SVG path with a dot in each of its bins.
    clipped_row_count : int
        The number of predictions outside the axes.
    """

    x_ticks: list[tuple[float, float]]
    y_ticks: list[tuple[float, float]]
    diagonal: tuple[float, float]
    paths: list[str]
    clipped_row_count: int


def build_parity_plot(observed: np.ndarray, predicted: np.ndarray) -> ParityPlot:
    """Bin predictions against labels. The vertical axis spans all but extreme outliers.

    Parameters
    ----------
    observed, predicted : ndarray of shape (row_count,)
        Finite values in the task's unit.

    Returns
    -------
    ParityPlot
    """
    left, right = math.floor(observed.min()) - 1, math.ceil(observed.max()) + 1
    low, high = np.quantile(predicted, [0.005, 0.995])
    inliers = predicted[np.abs(predicted - (low + high) / 2) <= high - low + 1]
    bottom, top = min(left, inliers.min() - 1), max(right, inliers.max() + 1)
    counts = np.histogram2d(observed, -predicted, BIN_COUNT, [(left, right), (-top, -bottom)])[0]
    shades = np.digitize(counts, SHADE_THRESHOLDS)

    def scale_x(value: float) -> float:
        return round(BIN_COUNT * (value - left) / (right - left), 2)

    def scale_y(value: float) -> float:
        return round(BIN_COUNT * (top - value) / (top - bottom), 2)

    return ParityPlot(
        x_ticks=[(value, scale_x(value)) for value in _choose_ticks(left, right)],
        y_ticks=[(value, scale_y(value)) for value in _choose_ticks(bottom, top)],
        diagonal=(scale_y(left), scale_y(right)),
        paths=[
            "".join(f"M{x}.5 {y}.5h0" for x, y in np.argwhere(shades == shade).tolist())
            for shade in range(1, len(SHADE_THRESHOLDS) + 1)
        ],
        clipped_row_count=len(observed) - int(counts.sum()),
    )


def draw_molecule_svg(smiles: str) -> str:
    """Draw the structure of `smiles` as a black SVG image of 220 by 150 pixels."""
    canvas = rdMolDraw2D.MolDraw2DSVG(220, 150)
    options = canvas.drawOptions()
    options.clearBackground = False
    options.bondLineWidth = 1.3
    options.fixedBondLength = 28  # a maximum, so that small molecules are not enlarged
    options.maxFontSize = 15
    options.useBWAtomPalette()  # which the dark theme can invert
    rdMolDraw2D.PrepareAndDrawMolecule(canvas, Chem.MolFromSmiles(smiles))
    canvas.FinishDrawing()
    return str(canvas.GetDrawingText())


def _choose_ticks(low: float, high: float) -> list[float]:
    values = MaxNLocator(8, steps=[1, 2, 5, 10], integer=True).tick_values(low, high)
    return [float(value) + 0.0 for value in values if low <= value <= high]
