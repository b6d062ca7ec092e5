import numpy as np
from numpy.typing import NDArray

from solvref.rism.core.array_types import Array, Float32Array

from .sine import Plan

class Operator:
    """M − 1, for a linear map M that acts on a function's first modes and leaves the rest.

    At each k, Mx is leftᵀ x right. In spectral form it is left (gains ∘ leftᵀ x right) rightᵀ.

    Parameters
    ----------
    left, right : ndarray of shape (mode_count, m, m) and (mode_count, n, n)
        The factors or, in spectral form, the eigenvectors.
    gains : ndarray of shape (mode_count, m, n), optional
        The eigenvalues of M in spectral form.
    is_spectral : ndarray of shape (mode_count,), optional
        The modes that have the spectral form; by default all, if there are `gains`.
    """

    def __init__(
        self,
        left: Array,
        right: Array,
        gains: Array | None = None,
        is_spectral: NDArray[np.uint8] | None = None,
    ) -> None: ...

class LinearSystem:
    """The workspace for the linear solve of a Newton step.

    Parameters
    ----------
    plan : Plan
        The transform, which sets the number of grid points.
    m, n : int
        The numbers of row and column site classes.

    Attributes
    ----------
    products : int
        The number of products with the Jacobian in the last solve.
    """

    products: int
    def __init__(self, plan: Plan, m: int, n: int) -> None: ...
    def solve(
        self,
        response: Operator,
        preconditioner: Operator,
        depletion: Float32Array,
        x: Float32Array,
        rhs_norm: float,
        forcing: float,
        max_products: int,
        column_scales: Float32Array | None = None,
    ) -> None:
        """Solve (1 + (A − 1)D) x = b approximately.

        Parameters
        ----------
        response, preconditioner : Operator
            A − 1, and P − 1 for an approximate inverse P of A.
        depletion : ndarray of shape (points, m * n)
            The diagonal of D.
        x : ndarray of shape (points, m * n)
            b on input, and the solution on output.
        rhs_norm : float
            The approximate norm of b, by which it is normalised.
        forcing : float
            The relative residual at which to stop.
        max_products : int
            The number of products with the Jacobian at which to stop.
        column_scales : ndarray of shape (m * n,), optional
            Each column's weight in the residual's norm. With it the method is GMRES, and without
            it conjugate gradients.
        """
