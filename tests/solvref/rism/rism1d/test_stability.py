from dataclasses import replace

import pytest

from solvref import rism
from solvref.rism.molecular import build_liquid, build_molecule_sites

MAX_LIQUID_COMPRESSIBILITY = 0.2  # the ρkTκ that `stabilise` is documented to reach


@pytest.mark.parametrize("name", ["water", "methanol", "octanol", "benzene", "dmso", "hexadecane"])
def test_real_liquids_converge_with_the_defaults(name):
    solved = rism.stabilise(build_liquid(name))
    solution = rism.solve(build_molecule_sites("Oc1ccccc1"), solved)
    assert max(solved.residual, solution.residual) < 1e-6
    assert 0.02 < solved.compressibility < MAX_LIQUID_COMPRESSIBILITY * 1.05


@pytest.mark.parametrize("name", ["water", "methanol", "acetonitrile", "ClC(Cl)(Cl)Cl"])
def test_stable_liquid_has_full_attraction(name):
    assert rism.stabilise(build_liquid(name)).solvent.attraction == 1


@pytest.mark.parametrize("name", ["hexane", "hexadecane"])
def test_alkane_is_stable_only_with_reduced_attraction(name):
    with pytest.raises(rism.SpinodalError):
        rism.solve_solvent(build_liquid(name))
    solvent = rism.stabilise(build_liquid(name)).solvent
    assert 0 < solvent.attraction < 0.5
    more_attractive = replace(solvent, attraction=solvent.attraction + 0.02)
    assert rism.solve_solvent(more_attractive).compressibility > MAX_LIQUID_COMPRESSIBILITY


def test_branched_alkane_needs_a_negative_factor():
    solved = rism.stabilise(build_liquid("CC(C)C(C)C"))
    assert -0.3 < solved.solvent.attraction < 0
    assert solved.compressibility == pytest.approx(MAX_LIQUID_COMPRESSIBILITY, rel=0.1)


def test_spinodal_is_detected_on_an_explicit_grid():
    with pytest.raises(rism.SpinodalError):
        rism.solve_solvent(build_liquid("hexane"), rism.Grid(256, 20.48))


def test_gas_cannot_be_stabilised():
    with pytest.raises(rism.SpinodalError, match="density"):
        rism.stabilise(replace(build_liquid("methanol"), density=1e-4))


def test_short_radius_is_distinguished_from_the_spinodal():
    sites = [rism.Site("N", 3.341, 0.08744, q, (x, 0, 0)) for q, x in [(0.2, 0), (-0.2, 1.1)]]
    nitrogen = rism.Solvent(rism.Molecule(sites), 0.01867, 72)
    with pytest.raises(rism.InputError, match=r"radius, 10.24 Å, is too short .* need 40.96"):
        rism.solve_solvent(nitrogen, rism.Grid(1024, 10.24), closure="hnc")
    solved = rism.solve_solvent(nitrogen, closure="hnc")
    assert solved.compressibility == pytest.approx(0.48, abs=0.03)
