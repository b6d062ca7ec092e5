"""Periodic rectangular grids, and the spectra of functions on them.

A spectrum has the layout of `scipy.fft.rfftn` with ``norm="forward"``, after a leading axis for
the solvent's sites. With that normalisation, its coefficients don't depend on the grid's shape.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from solvref.rism.core.array_types import Array, Float32Array

from . import kernels

type Spectrum = NDArray[np.complex64]


@dataclass(frozen=True, eq=False)
class Grid3D:
    """The points ``origin + index * spacing`` of a periodic box.

    Attributes
    ----------
    shape : tuple of int
        The number of points along x, y and z.
    lengths : ndarray of shape (3,)
        The box's edges in Å.
    origin : ndarray of shape (3,)
        The first point, in Å, in the solute's coordinates.
    """

    shape: tuple[int, ...]
    lengths: Array
    origin: Array

    @cached_property
    def spacing(self) -> Array:
        """The distance between points along each axis, in Å."""
        return self.lengths / self.shape

    @cached_property
    def volume(self) -> float:
        """The box's volume in Å³."""
        return float(self.lengths.prod())

    @property
    def point_count(self) -> int:
        """The number of points."""
        return math.prod(self.shape)

    @property
    def axes(self) -> list[Array]:
        """The points' x, y and z coordinates in Å."""
        return [self.origin[i] + self.spacing[i] * np.arange(self.shape[i]) for i in range(3)]

    @property
    def wavenumbers(self) -> list[Array]:
        """The k along each axis of a spectrum, in 1/Å."""
        frequencies = fft.fftfreq, fft.fftfreq, fft.rfftfreq
        return [2 * np.pi * frequencies[i](self.shape[i], self.spacing[i]) for i in range(3)]

    def with_spacing(self, spacing: float) -> Self:
        """Return the same box with a spacing of about `spacing` Å, in sizes that suit the FFT."""
        counts = np.rint(self.lengths / spacing).astype(int).tolist()
        return replace(self, shape=tuple(fft.next_fast_len(max(n, 4), True) for n in counts))

    def with_max_wavenumber(self, max_wavenumber: float) -> Self:
        """Return the smallest grid that holds this one's modes up to `max_wavenumber`, in 1/Å."""
        counts = 2 * np.floor(self.lengths * max_wavenumber / (2 * np.pi)) + 1
        return replace(self, shape=tuple(np.minimum(counts, self.shape).astype(int).tolist()))

    def integrate_product(self, left: Spectrum, right: Spectrum) -> Array:
        """Integrate the product of the spectra `left` and `right` over the box, for each site."""
        return self.volume * kernels.compute_mean_products(left, right, self.shape[2] % 2 == 0)

    def to_spectrum(self, field: Float32Array) -> Spectrum:
        """Transform `field`, of shape (site_count, nx, ny, nz)."""
        return fft.rfftn(field, axes=(1, 2, 3), norm="forward")

    def to_field(self, spectrum: Spectrum) -> Float32Array:
        """Transform `spectrum` back to the points."""
        return fft.irfftn(spectrum, self.shape, axes=(1, 2, 3), norm="forward")


def pair_mode_slices(source_count: int, target_count: int) -> list[slice]:
    """List the slices that select the same modes on two axes of a complex FFT.

    The axes have `source_count` and `target_count` points. The Nyquist mode of the shorter one has
    no partner of the opposite sign, and is omitted.
    """
    if source_count == target_count:
        return [slice(None)]
    highest_mode = (min(source_count, target_count) - 1) // 2
    return [slice(highest_mode + 1), *([slice(-highest_mode, None)] if highest_mode else [])]


def add_spectrum(target: Spectrum, target_grid: Grid3D, source: Spectrum, grid: Grid3D) -> None:
    """Add `source`, on `grid`, to `target`, on `target_grid`, in the modes that both have."""
    x_slices, y_slices, z_slices = map(pair_mode_slices, grid.shape, target_grid.shape, strict=True)
    for x in x_slices:
        for y in y_slices:
            target[:, x, y, z_slices[0]] += source[:, x, y, z_slices[0]]


def resize_spectrum(spectrum: Spectrum, grid: Grid3D, target_grid: Grid3D) -> Spectrum:
    """Truncate or zero-pad a spectrum on `grid` to `target_grid`."""
    nx, ny, nz = target_grid.shape
    resized = np.zeros((len(spectrum), nx, ny, nz // 2 + 1), np.complex64)
    add_spectrum(resized, target_grid, spectrum, grid)
    return resized


class RadialTable:
    """A matrix-valued even function of |k|, for convolutions.

    Parameters
    ----------
    values : ndarray of shape (node_count, output_count, input_count)
        The function at k = 0, `step`, 2 `step` and so on.
    step : float
        In 1/Å.
    """

    def __init__(self, values: Array, step: float) -> None:
        self._nodes = np.ascontiguousarray(np.concatenate([values[1:2], values]), np.float32)
        self._step = step

    def multiply(
        self, spectrum: Spectrum, grid: Grid3D, max_wavenumber: float = math.inf
    ) -> Spectrum:
        """Multiply a spectrum on `grid`. The product is 0 past the table and `max_wavenumber`."""
        steps = 2 * np.pi / self._step / grid.lengths
        return kernels.multiply_spectrum(self._nodes, steps, max_wavenumber / self._step, spectrum)
