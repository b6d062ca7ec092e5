"""A plot of a planar slice through a 3D-RISM density."""

import numpy as np
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from scipy.ndimage import map_coordinates

from .core.array_types import Array
from .rism3d.solution import Solution3D
from .site_labels import find_site_index, list_site_labels

PIXEL_COUNT = 400  # along each axis
MARGIN = 7.0  # Å around the atoms
MAX_ATOM_DISTANCE = 1.0  # Å from the plane, for an atom to be drawn
MAX_LABEL_COUNT = 30


def plot_slice(solution: Solution3D, site: str | None = None) -> Figure:
    """Plot one solvent site's g in the plane that best fits the solute's atoms.

    Parameters
    ----------
    solution : Solution3D
    site : str, optional
        The site's name. By default, the first heavy atom of the most abundant species.

    Returns
    -------
    Figure
        The atoms within 1 Å of the plane are marked. Points outside the box are blank.
    """
    site_index, grid = find_site_index(solution.solvent, site), solution.grid
    positions = np.array([atom.xyz for atom in solution.solute.sites])
    centre = positions.mean(axis=0)
    directions = _compute_principal_axes(positions - centre)
    projected = (positions - centre) @ directions.T
    lower, upper = projected.min(axis=0) - MARGIN, projected.max(axis=0) + MARGIN
    x, y = (np.linspace(lower[axis], upper[axis], PIXEL_COUNT) for axis in range(2))
    points = centre + x[:, None] * directions[0] + y[:, None, None] * directions[1]
    indices = np.moveaxis((points - grid.origin) / grid.spacing, -1, 0)
    g = map_coordinates(solution.g[site_index], indices, order=1, cval=np.nan)

    figure = Figure(figsize=(6.4, 5), layout="compressed")
    axes = figure.subplots()
    max_g = max(float(np.nanmax(g)), 2)
    norm = TwoSlopeNorm(1, 0, max_g)
    mesh = axes.pcolormesh(x, y, g, cmap="RdBu_r", norm=norm, rasterized=True)
    colour_bar = figure.colorbar(mesh, label="g: density over the bulk's")
    colour_bar.set_ticks([0, 0.5, *np.linspace(1, np.floor(max_g), 3)])
    atom_indices = np.flatnonzero(np.abs(projected[:, 2]) <= MAX_ATOM_DISTANCE)
    axes.scatter(projected[atom_indices, 0], projected[atom_indices, 1], s=10, color="white")
    # Site names are user input, and a dollar sign in one must not start mathtext.
    if len(atom_indices) <= MAX_LABEL_COUNT:
        for index in atom_indices.tolist():
            axes.annotate(
                solution.solute.sites[index].name,
                (projected[index, 0], projected[index, 1]),
                (2, 3),
                textcoords="offset points",
                color="white",
                fontsize="x-small",
                parse_math=False,
            )
    label = list_site_labels(solution.solvent)[site_index]
    axes.set_title(f"Solvent site {label}", parse_math=False)
    axes.set(xlabel="first principal axis (Å)", ylabel="second principal axis (Å)", aspect="equal")
    return figure


def _compute_principal_axes(offsets: Array) -> Array:
    """Return a right-handed basis as rows, in order of decreasing variance of `offsets`."""
    first, second, _ = np.linalg.svd(offsets.T @ offsets)[2]
    return np.array([first, second, np.cross(first, second)])
