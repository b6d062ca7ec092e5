from collections.abc import Sequence

from solvref.rism.core.array_types import Array, Float32Array

class Plan:
    """The precomputed tables of an orthonormal DST-IV.

    Parameters
    ----------
    radices : sequence of int
        The radix of each FFT pass: 2, 3, 4, 5 or 7.

    Attributes
    ----------
    points : int
        The transform's length, which is twice the product of the radices.
    """

    points: int
    def __init__(self, radices: Sequence[int]) -> None: ...
    def transform_float32(self, x: Float32Array, out: Float32Array) -> None:
        """Transform each column in single precision.

        Parameters
        ----------
        x : ndarray of shape (input_count, column_count)
            The input, which is padded with zeros to `points` rows.
        out : ndarray of shape (output_count, column_count)
            Output: the first coefficients.
        """

    def transform_float64(self, x: Array, out: Array) -> None:
        """Transform each column in double precision, like `transform_float32`."""
