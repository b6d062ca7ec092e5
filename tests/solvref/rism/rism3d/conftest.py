from functools import cache

import pytest

from solvref import rism
from solvref.rism.molecular import build_liquid, build_molecule_sites


@cache
def _solve_named_solvent(name, closure="kh"):
    composition = {
        "brine": {"water": 0.998, "NaCl": 0.002},
        "concentrated brine": {"water": 0.96, "NaCl": 0.04},
        "aqueous methanol": {"methanol": 0.3, "water": 0.7},
    }.get(name, name)
    theory = "drism" if "brine" in name or closure != "kh" else "xrism"
    return rism.solve_solvent(build_liquid(composition, theory=theory), closure=closure)


@pytest.fixture(scope="session")
def get_solvent():
    """Return a function that solves a named solvent, once in a session."""
    return _solve_named_solvent


@pytest.fixture(scope="session")
def water(get_solvent):
    return get_solvent("water")


@pytest.fixture(scope="session")
def methanol():
    return build_molecule_sites("CO")
