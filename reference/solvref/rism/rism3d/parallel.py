"""Threads that share the planes of a grid."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from scipy import fft

SLAB_SIZE = 2**17  # values; a slab's arrays stay in a core's cache


def map_slabs(function: Callable[[slice], None], plane_count: int, plane_size: int) -> None:
    """Apply a function to slabs of planes, in as many threads as `scipy.fft.set_workers` allows.

    The slabs don't depend on the number of threads, so neither do the results.

    Parameters
    ----------
    function : callable
        Takes the slice of one slab's planes.
    plane_count, plane_size : int
        The number of planes, and of values in each.
    """
    step = max(1, SLAB_SIZE // plane_size)
    slabs = [slice(start, min(start + step, plane_count)) for start in range(0, plane_count, step)]
    if (thread_count := min(fft.get_workers(), len(slabs))) == 1:
        for slab in slabs:
            function(slab)
    else:
        with ThreadPoolExecutor(thread_count) as executor:
            list(executor.map(function, slabs))
