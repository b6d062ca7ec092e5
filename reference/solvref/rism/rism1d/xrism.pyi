import numpy as np
from numpy.typing import NDArray

from solvref.rism.core.array_types import Array, IndexArray

class XrismKernel:
    """The solvent's equation ĥ = W (1 − ρy)⁻¹ y Wᵀ, with WWᵀ = ω̂ and y = Wᵀ(ĉ − q qᵀ)W.

    Parameters
    ----------
    omega : ndarray of shape (mode_count, class_count, class_count)
        ω̂.
    coulomb_factors : ndarray of shape (mode_count, class_count)
        q, such that −q qᵀ is the long-ranged part of ĉ.
    rho : float
        The number density in molecules per Å³.
    """

    def __init__(self, omega: Array, coulomb_factors: Array, rho: float) -> None: ...
    def get_cholesky_factors(self, modes: IndexArray) -> Array:
        """Return W at some wavenumbers.

        Parameters
        ----------
        modes : ndarray of shape (selected_count,)
            The wavenumbers' indices.

        Returns
        -------
        ndarray of shape (selected_count, class_count, class_count)
        """

    def solve(
        self, x: Array, scale: Array, eigenvalue_limit: float, exceeds_limit: NDArray[np.uint8]
    ) -> float:
        """Compute ĥ from the short-ranged ĉ at each k.

        Parameters
        ----------
        x : ndarray of shape (mode_count, class_count, class_count)
            ĉ/scale on input. On output ĥ/scale, or y where `exceeds_limit` is set.
        scale : ndarray of shape (mode_count,)
            The transform's scale factors.
        eigenvalue_limit : float
            The largest eigenvalue of ρy at which the equation is evaluated.
        exceeds_limit : ndarray of shape (mode_count,)
            Output: whether an eigenvalue exceeds the limit.

        Returns
        -------
        float
            Σ [−ln(1 − λ) − λ]/(ρ·scale)², over the eigenvalues λ of ρy at the other k.
        """
