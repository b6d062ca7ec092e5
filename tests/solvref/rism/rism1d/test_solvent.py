from dataclasses import replace

import numpy as np
import pytest

from solvref import rism
from solvref.rism.molecular import build_liquid, build_molecule_sites

ARGON = rism.Molecule([rism.Site("Ar", 3.4, 0.238, 0, (0, 0, 0))])


def test_drism_permittivity_above_one_needs_a_dipole():
    with pytest.raises(rism.InputError, match="dipole"):
        rism.solve_solvent(rism.Solvent(ARGON, 0.02, permittivity=1.5))


def test_drism_at_permittivity_one_equals_xrism_without_a_dipole():
    drism, xrism = (
        rism.solve_solvent(rism.Solvent(ARGON, 0.02, permittivity=value)) for value in (1, None)
    )
    np.testing.assert_array_equal(drism.h, xrism.h)


@pytest.mark.parametrize(
    "solvent",
    [
        rism.Solvent(ARGON, 0.02, attraction=0.99),
        rism.Mixture([rism.Species(ARGON, 0.01)] * 2, attraction=[1, 0.99]),
    ],
)
def test_reduced_attraction_withholds_the_quantities_that_it_invalidates(solvent):
    solved = rism.solve_solvent(solvent)
    assert (solved.free_energy, solved.energy, solved.entropy) == (None, None, None)
    assert rism.solve(ARGON, solved).partial_molar_volume is None

    unmodified = rism.solve_solvent(replace(solvent, attraction=1))
    solution = rism.solve(ARGON, unmodified)
    assert solution.partial_molar_volume == pytest.approx(1 / 0.02, rel=1e-3)
    assert unmodified.free_energy[0].kh == pytest.approx(solution.free_energy.kh, abs=1e-3)


def test_oversized_grid_is_rejected():
    sites = [rism.Site("X", 3, 0.1, 0, (1.5 * i, i**2 / 50, 0)) for i in range(40)]
    with pytest.raises(rism.InputError, match="too large"):
        rism.solve_solvent(rism.Solvent(rism.Molecule(sites), 1e-3), rism.Grid(2**18, 100))


def test_radius_below_the_screening_range_is_rejected():
    dilute_brine = build_liquid({"O": 0.9998, "NaCl": 0.0002}, theory="drism")
    with pytest.raises(rism.InputError, match="Debye length"):
        rism.solve_solvent(dilute_brine, rism.Grid(256, 20))


def test_merging_sites_with_equal_parameters_is_a_close_approximation():
    solvents = [
        rism.stabilise(replace(build_liquid("dmf"), merged=merged)) for merged in (False, True)
    ]
    exact, merged = (rism.solve(build_molecule_sites("CCO"), solved) for solved in solvents)
    assert [len(solved.distinct_sites) for solved in solvents] == [12, 6]
    assert merged.free_energy.gf == pytest.approx(exact.free_energy.gf, abs=0.1)
    assert np.corrcoef(exact.sfed.gf, merged.sfed.gf)[0, 1] > 0.999
