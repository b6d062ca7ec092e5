import pytest

from solvdata import errors
from solvref import rism


def test_invalid_site_raises_the_shared_input_error():
    with pytest.raises(errors.InvalidInputError, match="sigma") as raised:
        rism.Site("X", -1, 0.1, 0, (0, 0, 0))
    assert isinstance(raised.value, rism.RismError)


def test_convergence_error_derives_from_the_shared_class():
    assert issubclass(rism.ConvergenceError, errors.ConvergenceError)
    assert issubclass(rism.ConvergenceError, rism.RismError)
