from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pytest

from solvref import rism
from solvref.rism.molecular import build_liquid, build_molecule_sites

ORACLE_DIRECTORY = Path(__file__).parents[1] / "oracles"


def test_loaded_solvent_gives_the_same_free_energies(tmp_path):
    solute, solved = build_molecule_sites("Oc1ccccc1"), rism.solve_solvent(build_liquid("methanol"))
    solved.save(tmp_path / "methanol.npz")
    loaded = rism.SolvedSolvent.load(tmp_path / "methanol.npz")
    expected = astuple(rism.solve(solute, solved).free_energy)
    assert astuple(rism.solve(solute, loaded).free_energy) == pytest.approx(expected)


def test_damaged_archive_is_rejected(tmp_path):
    path = tmp_path / "water.npz"
    rism.solve_solvent(build_liquid("water")).save(path)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)
    with pytest.raises(rism.InputError, match=r"water\.npz .*damaged"):
        rism.SolvedSolvent.load(path)


def test_mixture_round_trips_its_theory_closure_and_attraction(tmp_path):
    brine = replace(build_liquid({"O": 0.98, "KBr": 0.02}, theory="drism"), attraction=[0.9, 1, 1])
    solved = rism.solve_solvent(brine, closure="pse2")
    solved.save(tmp_path / "brine.npz")
    loaded = rism.SolvedSolvent.load(tmp_path / "brine.npz")
    assert (loaded.solvent, loaded.closure) == (brine, "pse2")
    np.testing.assert_allclose(loaded.h, solved.h, atol=1e-9)


def test_format_1_gives_its_original_free_energies():
    water = rism.SolvedSolvent.load(ORACLE_DIRECTORY / "water-format-1.npz")
    assert (water.closure, water.grid, water.iterations) == ("hnc", rism.Grid(128, 20.48), 13)
    free_energies = astuple(rism.solve(build_molecule_sites("CO"), water).free_energy)
    assert free_energies == pytest.approx((3.9904, 2.2572, -6.7134, -12.1648), abs=1e-3)


def test_format_2_gives_its_original_free_energies():
    brine = rism.SolvedSolvent.load(ORACLE_DIRECTORY / "brine-format-2.npz")
    assert (brine.closure, brine.solvent.theory, len(brine.solvent.species)) == ("pse2", "drism", 3)
    free_energies = astuple(rism.solve(build_molecule_sites("CO"), brine).free_energy)
    assert free_energies == pytest.approx((5.1004, 3.1775, -5.4711, -11.0235, 4.9150), abs=1e-3)
