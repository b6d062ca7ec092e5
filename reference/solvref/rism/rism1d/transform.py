"""The radial Fourier transform, along the first axis of an array.

On a `Grid` it is an orthonormal DST-IV, which is its own inverse, between r f(r) and a multiple
of k f̂(k).
"""

import itertools
from functools import lru_cache
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from solvref.rism.core import pointwise
from solvref.rism.core.array_types import Array, Float32Array
from solvref.rism.core.grid import Grid

from .sine import Plan


@lru_cache(maxsize=256)
def get_plan(point_count: int) -> Plan | None:
    """Return the compiled transform of a length.

    Parameters
    ----------
    point_count : int
        The length.

    Returns
    -------
    Plan or None
        None if the length is odd or has a prime factor above 7.
    """
    quotient, radices = point_count / 2, []
    for radix in (4, 2, 3, 5, 7):
        while quotient % radix == 0:
            quotient /= radix
            radices.append(radix)
    return Plan(radices) if quotient == 1 else None


def find_next_plan(min_point_count: int) -> Plan:
    """Find the shortest compiled transform of at least a length.

    Parameters
    ----------
    min_point_count : int
        The minimum length.

    Returns
    -------
    Plan
    """
    return next(plan for count in itertools.count(min_point_count) if (plan := get_plan(count)))


def apply_dst(
    values: NDArray[Any], point_count: int | None = None, output_count: int | None = None
) -> NDArray[Any]:
    """Apply the orthonormal DST-IV, which is its own inverse.

    Parameters
    ----------
    values : ndarray of shape (input_count, ...)
        Values or coefficients, in float32 or float64.
    point_count : int, optional
        The transform's length, to which the input is padded with zeros; by default input_count.
    output_count : int, optional
        The number of rows to return; by default, and at most, `point_count`.

    Returns
    -------
    ndarray of shape (output_count, ...)
        Of the input's dtype.
    """
    point_count = point_count or len(values)
    output_count = min(output_count or point_count, point_count)
    if (plan := get_plan(point_count)) is None:
        transformed = scipy.fft.dst(values, type=4, n=point_count, axis=0, norm="ortho")
        return np.ascontiguousarray(transformed[:output_count])
    out = np.empty((output_count, *values.shape[1:]), values.dtype)
    kernel = plan.transform_float32 if values.dtype == np.float32 else plan.transform_float64
    kernel(np.ascontiguousarray(values).reshape(len(values), -1), out.reshape(output_count, -1))
    return out


def resample_spectrally(values: NDArray[Any], point_count: int) -> NDArray[Any]:
    """Change the number of points by truncating or zero-padding the DST coefficients.

    Parameters
    ----------
    values : ndarray of shape (input_count, ...)
        A weighted function.
    point_count : int
        The new number of points, over the same radius.

    Returns
    -------
    ndarray of shape (point_count, ...)
    """
    return apply_dst(apply_dst(values, output_count=point_count), point_count)


def compute_scale(grid: Grid) -> Array:
    """Compute the ratio of f̂(k) to the DST coefficient of r f(r).

    Parameters
    ----------
    grid : Grid
        The radial grid.

    Returns
    -------
    ndarray of shape (points,)
        The ratios in Å².
    """
    return 4 * np.pi * grid.spacing * (grid.points / 2) ** 0.5 / grid.k


def _scale_rows(factors: Array, function: Array) -> Array:
    return factors.reshape(-1, *[1] * (function.ndim - 1)) * function


def transform_to_k(function: Array, grid: Grid) -> Array:
    """Compute f̂(k) = 4π ∫ f(r) sin(kr)/(kr) r² dr.

    Parameters
    ----------
    function : ndarray of shape (points, ...)
        f at ``grid.r``.
    grid : Grid
        The radial grid.

    Returns
    -------
    ndarray of shape (points, ...)
        f̂ at ``grid.k``.
    """
    return _scale_rows(compute_scale(grid), apply_dst(_scale_rows(grid.r, function)))


def transform_to_r(function: Array, grid: Grid) -> Array:
    """Invert `transform_to_k`.

    Parameters
    ----------
    function : ndarray of shape (mode_count, ...)
        f̂ at the first of ``grid.k``. It is zero at the others.
    grid : Grid
        The radial grid.

    Returns
    -------
    ndarray of shape (points, ...)
        f at ``grid.r``.
    """
    coefficients = _scale_rows(1 / compute_scale(grid)[: len(function)], function)
    return _scale_rows(1 / grid.r, apply_dst(coefficients, grid.points))


@lru_cache(maxsize=64)
def _build_interpolation_matrix(grid: Grid, r_bytes: bytes) -> Array:
    """Build the matrix that evaluates the sine series through a function's values at other r."""
    r = np.frombuffer(r_bytes)
    sines = np.sqrt(2 / grid.points) * np.sin(np.outer(grid.k, r)) * (r < grid.radius) / r
    return apply_dst(sines).T * grid.r


def interpolate_function(function: Array, grid: Grid, r: Array) -> Array:
    """Evaluate a smooth function at a few distances, by its sine series.

    Parameters
    ----------
    function : ndarray of shape (points, ...)
        The values at ``grid.r``.
    grid : Grid
        The radial grid. Beyond its radius the function is zero.
    r : ndarray of shape (distance_count,)
        Positive distances in Å.

    Returns
    -------
    ndarray of shape (distance_count, ...)
    """
    matrix = _build_interpolation_matrix(grid, np.asarray(r, float).tobytes())
    return np.tensordot(matrix, function, 1)


def resample_function(function: Array, source_grid: Grid, target_grid: Grid) -> Array:
    """Approximate a smooth function on another grid, as an initial guess.

    Parameters
    ----------
    function : ndarray of shape (source_grid.points, ...)
        The values at ``source_grid.r``.
    source_grid, target_grid : Grid
        The grids. The function is truncated or zero-padded to the target's radius.

    Returns
    -------
    ndarray of shape (target_grid.points, ...)
    """
    point_count = max(1, round(target_grid.radius / source_grid.spacing))
    if point_count != source_grid.points:
        truncated = function[:point_count]
        function = np.zeros((point_count, *function.shape[1:]))
        function[: len(truncated)] = truncated
    if point_count == target_grid.points:
        return function
    r = (np.arange(point_count) + 0.5) * (target_grid.radius / point_count)
    weighted = resample_spectrally(_scale_rows(r, function), target_grid.points)
    return _scale_rows((target_grid.points / point_count) ** 0.5 / target_grid.r, weighted)


def compute_cell_means(function: Float32Array, point_count: int) -> Float32Array:
    """Average a function over each cell of another grid with the same radius.

    Parameters
    ----------
    function : ndarray of float32, of shape (input_count, ...)
        The values.
    point_count : int
        The other grid's number of points.

    Returns
    -------
    ndarray of float32, of shape (point_count, ...)
    """
    means = np.zeros((point_count, *function.shape[1:]), np.float32)
    pointwise.accumulate_cell_means(
        function.reshape(len(function), -1), means.reshape(point_count, -1)
    )
    return means


def integrate_over_volume(function: Array, grid: Grid) -> Array:
    """Compute ∫ f d³r by the midpoint rule.

    Parameters
    ----------
    function : ndarray of shape (points, ...)
        f at ``grid.r``.
    grid : Grid
        The radial grid.

    Returns
    -------
    ndarray of shape (...)
        The integrals, in Å³ times the unit of f.
    """
    sums = grid.r**2 @ function.reshape(grid.points, -1)
    return 4 * np.pi * grid.spacing * sums.reshape(function.shape[1:])
