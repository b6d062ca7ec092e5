"""Single precision, for the increments between SCF iterations."""

import numpy as np

_FLUSH_THRESHOLD = 1e-12


def convert_to_single(array: np.ndarray) -> np.ndarray:
    """Convert to single precision, and flush tiny values, whose subnormal products are slow.

    Parameters
    ----------
    array : ndarray
        Any shape.

    Returns
    -------
    ndarray
        A C-contiguous float32 copy.
    """
    converted = array.astype(np.float32, order="C")
    converted[abs(converted) < _FLUSH_THRESHOLD] = 0
    return converted
