"""Convolutions with a solvent's radial functions, on the small grids of the Newton steps."""

from functools import lru_cache

import numpy as np

from solvref.rism.core.array_types import Float32Array

from .grid import Grid3D, RadialTable

# On shorter axes, a matrix product is faster than a call of the FFT.
MAX_MATRIX_SIZE = 48


def convolve_field(
    table: RadialTable, field: Float32Array, grid: Grid3D, max_wavenumber: float
) -> Float32Array:
    """Multiply functions by a radial matrix in k.

    Parameters
    ----------
    table : RadialTable
    field : ndarray of shape (site_count, *grid.shape)
    grid : Grid3D
    max_wavenumber : float
        Higher modes are set to zero; in 1/Å.

    Returns
    -------
    ndarray of shape (site_count, *grid.shape)
    """
    nx, ny, nz = grid.shape
    if nx + ny + nz > 3 * MAX_MATRIX_SIZE:
        return grid.to_field(table.multiply(grid.to_spectrum(field), grid, max_wavenumber))
    # The matrix is even in each component of k, so the real Hartley transform diagonalises it too.
    x, y = _build_hartley_matrix(nx), _build_hartley_matrix(ny)
    z, inverse_z = _build_real_fourier_matrices(nz)
    site_count, row_length = len(field), z.shape[1]
    modes = y @ (field.reshape(-1, nz) @ z).reshape(-1, ny, row_length)
    modes = (x @ modes.reshape(site_count, nx, -1)).reshape(site_count, nx, ny, row_length)
    modes = table.multiply(modes.view(np.complex64), grid, max_wavenumber).view(np.float32)
    modes = y @ (x @ modes.reshape(site_count, nx, -1)).reshape(-1, ny, row_length)
    return (modes.reshape(-1, row_length) @ inverse_z).reshape(field.shape)


@lru_cache
def _build_hartley_matrix(size: int) -> Float32Array:
    """Build the orthogonal transform, which is its own inverse."""
    transform = np.fft.fft(np.eye(size), norm="ortho")
    return (transform.real - transform.imag).astype(np.float32)


@lru_cache
def _build_real_fourier_matrices(size: int) -> tuple[Float32Array, Float32Array]:
    """Build `rfft` and `irfft` of a row vector, with real and imaginary parts interleaved."""
    forward = np.fft.rfft(np.eye(size)).view(np.float64)
    inverse = np.fft.irfft(np.eye(forward.shape[1]).view(np.complex128), size)
    return forward.astype(np.float32), inverse.astype(np.float32)
