import numpy as np
from numpy.typing import NDArray

def apply_closure(
    gamma: NDArray[np.float32],
    potential: NDArray[np.float32],
    depletion: NDArray[np.float32],
    threshold: float,
    order: int,
) -> NDArray[np.float64]:
    """Overwrite γ with c = h − γ, and write the depletion 1 − ∂h/∂γ.

    The arrays have the shape (plane_count, ny, nz). The closure is PSE-`order` up to
    Ξ = `threshold`, and linear above it. Returns the sums over each plane of c, h, hc, h²,
    h²Θ(−h) and Θ(Ξ)Ξⁿ⁺¹/(n + 1)!, with the shape (plane_count, 6).
    """

def add_short_range_potential(
    potential: NDArray[np.float32],
    start: int,
    stop: int,
    spacing: NDArray[np.float64],
    positions: NDArray[np.float64],
    coefficients: NDArray[np.float32],
    cutoff: float,
    coulomb_cutoff: float,
) -> None:
    """Add the atoms' short-range βu to the x planes from `start` to `stop` of a periodic grid.

    `potential` has the shape (site_count, nx, ny, nz). `coefficients`, of shape
    (atom_count, site_count, 3), has the r⁻¹² and r⁻⁶ terms at `cutoff` and the factor of
    erfc(r)/r. Lengths are in Å, and `coulomb_cutoff` must not exceed `cutoff`.
    """

def multiply_spectrum(
    table: NDArray[np.float32],
    steps: NDArray[np.float64],
    limit: float,
    spectrum: NDArray[np.complex64],
) -> NDArray[np.complex64]:
    """Multiply a real FFT's coefficients by a matrix that depends on |k|.

    `table` has the shape (node_count, output_count, input_count), with its second node at k = 0.
    `steps` has the grid's three wavenumber steps, and the product is zero from |k| = `limit`.
    Both are in units of the table's step.
    """

def compute_mean_products(
    left: NDArray[np.complex64], right: NDArray[np.complex64], has_nyquist: bool
) -> NDArray[np.float64]:
    """Compute each site's mean over the box of the product of two functions, from their spectra."""
