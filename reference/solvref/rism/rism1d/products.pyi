from solvref.rism.core.array_types import Array

def multiply_both_sides(left: Array, right: Array, x: Array) -> None:
    """Replace x by leftᵀ x right at each k.

    Parameters
    ----------
    left : ndarray of shape (mode_count, m, m)
        The left factors.
    right : ndarray of shape (mode_count, n, n)
        The right factors.
    x : ndarray of shape (mode_count, m, n)
        The input and the output.
    """
