"""Saving Matplotlib figures."""

from pathlib import Path
from typing import TYPE_CHECKING

from solvdata.errors import InvalidInputError
from solvdata.files import atomic

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")


def check_format(path: Path) -> None:
    """Raise `InvalidInputError` unless `path` ends in one of `FIGURE_SUFFIXES`."""
    if path.suffix.lower() not in FIGURE_SUFFIXES:
        raise InvalidInputError(
            f"A figure's name must end in {', '.join(FIGURE_SUFFIXES)}; got {path.name}."
        )


def save_figure(figure: Figure, path: Path, dpi: int = 150) -> None:
    """Write a figure atomically.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        The figure to write.
    path : Path
        The output file. Its suffix selects the format.
    dpi : int
        The resolution of raster content, in dots per inch.
    """
    check_format(path)
    with atomic(path) as temporary_path:
        figure.savefig(temporary_path, format=path.suffix[1:].lower(), dpi=dpi)
