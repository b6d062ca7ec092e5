"""The radial grid on which correlation functions and the susceptibility are tabulated."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from .array_types import Array
from .errors import InputError
from .validation import validate_field, validate_number

MAX_ARRAY_SIZE = 2**26  # grid points times site pairs; a solve needs about 100 bytes for each
MIN_RADIUS = 8.0  # Å: the range over which the SFED is reported
MAX_RADIUS = 1000.0  # Å
MAX_SPACING = 0.5  # Å


@dataclass(frozen=True)
class Grid:
    """A radial grid, with rᵢ = (i + ½)Δr and kᵢ = (i + ½)π/radius.

    Parameters
    ----------
    points : int
        The number of points.
    radius : float
        The outer edge of the last cell, in Å.
    """

    points: int
    radius: float

    def __post_init__(self) -> None:
        if not isinstance(self.points, Integral):
            raise InputError(f"The grid's points must be an integer, not {self.points!r}.")
        point_count = int(validate_number("The grid's points", self.points, 16, 2**18))
        object.__setattr__(self, "points", point_count)
        validate_field(self, "radius", MIN_RADIUS, MAX_RADIUS, "The grid's radius (Å)")
        if self.spacing > MAX_SPACING:
            raise InputError(
                f"The grid's spacing must be at most {MAX_SPACING} Å, not {self.spacing:.3g} Å."
            )

    @property
    def spacing(self) -> float:
        """The distance Δr between neighbouring points, in Å."""
        return self.radius / self.points

    @property
    def r(self) -> Array:
        """The distances in Å, of shape (points,)."""
        return np.arange(0.5, self.points) * self.spacing

    @property
    def k(self) -> Array:
        """The wavenumbers in 1/Å, of shape (points,)."""
        return np.arange(0.5, self.points) * (np.pi / self.radius)

    def check_size(self, row_count: int, column_count: int) -> None:
        """Check that pair functions on this grid fit in a laptop's memory.

        Parameters
        ----------
        row_count, column_count : int
            The numbers of site classes on the two sides of the pair.

        Raises
        ------
        InputError
            If the array would have more than `MAX_ARRAY_SIZE` elements.
        """
        if self.points * row_count * column_count > MAX_ARRAY_SIZE:
            raise InputError(
                f"A grid of {self.points} points for {row_count} × {column_count} sites is too "
                f"large: the limit of the product is {MAX_ARRAY_SIZE:,}."
            )
