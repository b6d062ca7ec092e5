"""The 3D-RISM equation and its closure on one grid.

The unknown is the spectrum of γ = h − c, where c excludes the long-range potential. γ is much
smoother than c, so it has fewer modes than the grid on which the closure is sampled. The transforms
skip the other modes, and run slab by slab, so only the potential is stored on that grid.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from solvref.rism.core.array_types import Array, Float32Array
from solvref.rism.core.closures import ClosureRule

from . import kernels
from .grid import Grid3D, Spectrum, pair_mode_slices, resize_spectrum
from .parallel import map_slabs
from .potential import LongRangeResponse, SolutePotential


class Integrals(NamedTuple):
    """Integrals over the box in Å³, each of shape (site_count,)."""

    c: Array
    h: Array
    h_times_c: Array
    h_squared: Array
    negative_h_squared: Array
    series_remainder: Array  # Θ(Ξ) Ξⁿ⁺¹/(n + 1)!


class Iterate(NamedTuple):
    """A trial γ, and what follows from it."""

    gamma: Spectrum
    defect: Spectrum  # the equation's γ less the trial's
    mean_depletion: Float32Array  # 1 − ∂h/∂γ, averaged over the cells of the step's grid
    integrals: Integrals
    gaussian_energy: float  # the GF functional, in kT
    closure_energy: float  # the closure's own functional, in kT; maximal at a KH solution
    norm: float  # of the defect, weighted by the sites' densities
    residual: float  # the largest ratio of a site's norms of the defect and of h


class SoluteEquation:
    """ĥ = χĉ plus the long-range response, with a closure that is sampled on `grid`.

    Parameters
    ----------
    potential : SolutePotential
    long_range : LongRangeResponse
        Its grid must have every mode of γ.
    grid : Grid3D
    max_wavenumber : float
        γ has no modes beyond it, in 1/Å.
    """

    def __init__(
        self,
        potential: SolutePotential,
        long_range: LongRangeResponse,
        grid: Grid3D,
        max_wavenumber: float,
    ) -> None:
        self.solvent, self.grid = potential.solvent, grid
        self.long_range, self.max_wavenumber = long_range, max_wavenumber
        self.mode_grid = grid.with_max_wavenumber(max_wavenumber)
        self.source = resize_spectrum(long_range.h, long_range.grid, self.mode_grid)
        self._potential = potential.sample_short_range(grid).reshape(-1, *grid.shape[1:])
        self._cell_weights: dict[tuple[int, ...], list[Float32Array]] = {}

    def evaluate(self, gamma: Spectrum, closure: ClosureRule, step_grid: Grid3D) -> Iterate:
        """Apply the closure and the equation to a spectrum `gamma` on `mode_grid`.

        The depletion is averaged over the cells of `step_grid`.
        """
        site_count, (nx, ny, nz) = len(gamma), self.grid.shape
        x_weights, y_weights, z_weights = self._get_cell_weights(step_grid)
        planes = self._synthesise_x(gamma)
        moments = np.empty((len(planes), len(Integrals._fields)))
        depletion = np.empty((len(planes), *step_grid.shape[1:]), np.float32)

        def process_slab(slab: slice) -> None:
            field = self._synthesise_planes(planes[slab])
            slab_depletion = np.empty_like(field)
            moments[slab] = self._apply_closure(field, slab, slab_depletion, closure)
            row_means = slab_depletion.reshape(-1, nz) @ z_weights.T
            np.matmul(y_weights, row_means.reshape(len(field), ny, -1), out=depletion[slab])
            rows = fft.rfft(field, norm="forward")[:, :, : planes.shape[2]]
            rows = fft.fft(rows, axis=1, norm="forward", overwrite_x=True)
            _copy_modes(rows, planes[slab])

        map_slabs(process_slab, len(planes), ny * nz)
        columns = planes.reshape(site_count, nx, *planes.shape[1:])
        c = np.empty_like(gamma)
        _copy_modes(fft.fft(columns, axis=1, norm="forward", overwrite_x=True), c)
        depletion = x_weights @ depletion.reshape(site_count, nx, -1)
        cell_volume = self.grid.volume / self.grid.point_count
        integrals = Integrals(*moments.reshape(site_count, nx, -1).sum(axis=1).T * cell_volume)
        return self._build_iterate(gamma, c, depletion.reshape(-1, *step_grid.shape), integrals)

    def compute_h(self, gamma: Spectrum, closure: ClosureRule) -> Float32Array:
        """Compute h from the spectrum `gamma` and `closure`; shape (site_count, nx, ny, nz)."""
        planes = self._synthesise_x(gamma)
        h = np.empty_like(self._potential)

        def process_slab(slab: slice) -> None:
            field = self._synthesise_planes(planes[slab])
            h[slab] = field
            self._apply_closure(field, slab, np.empty_like(field), closure)
            h[slab] += field

        map_slabs(process_slab, len(planes), h[0].size)
        return h.reshape(-1, *self.grid.shape)

    def _apply_closure(
        self, field: Float32Array, slab: slice, depletion: Float32Array, closure: ClosureRule
    ) -> Array:
        order = 1 if closure.is_kh else int(closure.order)
        potential = self._potential[slab]
        return kernels.apply_closure(field, potential, depletion, closure.threshold, order)

    def _build_iterate(
        self, gamma: Spectrum, c: Spectrum, depletion: Float32Array, integrals: Integrals
    ) -> Iterate:
        grid, density = self.mode_grid, self.solvent.density
        defect = self.solvent.tables.indirect.multiply(c, grid, self.max_wavenumber)
        defect += self.source
        defect -= gamma
        # The defect's term makes the functional stationary, so its error is of second order.
        cross_terms = grid.integrate_product(c, self.source) + grid.integrate_product(c, defect)
        gaussian = -integrals.c - (integrals.h_times_c + cross_terms) / 2
        gaussian_energy = float(gaussian @ density) + self.long_range.free_energy
        closure_term = integrals.h_squared / 2 - integrals.series_remainder
        squared_norms = grid.integrate_product(defect, defect)
        return Iterate(
            gamma,
            defect,
            depletion,
            integrals,
            gaussian_energy,
            gaussian_energy + float(closure_term @ density),
            float(np.sqrt(squared_norms @ density)),
            float(np.sqrt(np.max(squared_norms / (integrals.h_squared + 1)))),
        )

    def _synthesise_x(self, spectrum: Spectrum) -> Spectrum:
        """Transform along x. The result has a plane for each site and x."""
        columns = np.zeros((len(spectrum), self.grid.shape[0], *spectrum.shape[2:]), np.complex64)
        _copy_modes(spectrum, columns)
        columns = fft.ifft(columns, axis=1, norm="forward", overwrite_x=True)
        return columns.reshape(-1, *spectrum.shape[2:])

    def _synthesise_planes(self, planes: Spectrum) -> Float32Array:
        _, ny, nz = self.grid.shape
        rows = np.zeros((len(planes), ny, nz // 2 + 1), np.complex64)
        low_modes = rows[:, :, : planes.shape[2]]
        _copy_modes(planes, low_modes)
        low_modes[...] = fft.ifft(low_modes, axis=1, norm="forward", overwrite_x=True)
        return fft.irfft(rows, nz, norm="forward", overwrite_x=True)

    def _get_cell_weights(self, step_grid: Grid3D) -> list[Float32Array]:
        if step_grid.shape not in self._cell_weights:
            weights = map(_compute_cell_weights, self.grid.shape, step_grid.shape, strict=True)
            self._cell_weights[step_grid.shape] = list(weights)
        return self._cell_weights[step_grid.shape]


def _copy_modes(source: Spectrum, target: Spectrum) -> None:
    """Copy the modes that both arrays have along their second axis."""
    for modes in pair_mode_slices(source.shape[1], target.shape[1]):
        target[:, modes] = source[:, modes]


def _compute_cell_weights(fine_count: int, coarse_count: int) -> Float32Array:
    """Compute the share of each coarse cell (rows) that each fine cell (columns) covers."""
    offsets = np.arange(coarse_count)[:, None] / coarse_count - np.arange(fine_count) / fine_count
    distances = np.abs(offsets - np.rint(offsets))
    overlaps = np.clip((1 / coarse_count + 1 / fine_count) / 2 - distances, 0, 1 / fine_count)
    return (overlaps / overlaps.sum(axis=1, keepdims=True)).astype(np.float32)
