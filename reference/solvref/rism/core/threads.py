"""The limit on BLAS threads during a solve."""

from collections.abc import Callable
from functools import cache, wraps

from threadpoolctl import ThreadpoolController

# Created on first use, when NumPy and SciPy have both loaded their BLAS libraries.
_get_controller = cache(ThreadpoolController)


def limit_blas_threads[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Decorate a function so that it runs with one BLAS thread.

    The solvers' matrices are small, and NumPy's and SciPy's thread pools would oversubscribe the
    cores.

    Parameters
    ----------
    function : callable
        The function to wrap.

    Returns
    -------
    callable
        A function with the same signature.
    """

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        with _get_controller().limit(limits=1, user_api="blas"):
            return function(*args, **kwargs)

    return wrapper
