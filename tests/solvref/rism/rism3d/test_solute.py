"""The default grid's accuracy, the options and the limits of `solve_3d`."""

from dataclasses import astuple, replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from solvref import rism
from solvref.rism import Molecule, Site
from solvref.rism.molecular import build_liquid, build_molecule_sites
from solvref.rism.rism3d import newton

CHLORIDE = Molecule([Site("Cl", 4.83, 0.0128, -1, (0, 0, 0))])
# Dipolar and 14 Å long, so that its periodic images would interact.
ZWITTERION = Molecule(
    [Site("C", 3.4, 0.086, {0: 1, 11: -1}.get(i, 0), (1.3 * i, 0, 0)) for i in range(12)]
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("solute", "solvent_name", "closure", "spacing", "buffer"),
    [
        ("C", "water", "kh", 0.2, 10),
        ("CC(=O)O", "water", "kh", 0.18, 10),
        ("CC(=O)Nc1ccc(O)cc1", "water", "kh", 0.2, 10),
        ("CO", "water", "pse3", 0.18, 9),
        (CHLORIDE, "water", "kh", 0.18, 11),
        (ZWITTERION, "water", "kh", 0.14, 9),
        ("CO", "concentrated brine", "kh", 0.2, 10),
        ("c1ccccc1", "ccl4", "kh", 0.35, 21),
    ],
)
def test_default_grid_matches_a_finer_and_larger_one(
    get_solvent, solute, solvent_name, closure, spacing, buffer
):
    solute = build_molecule_sites(solute) if isinstance(solute, str) else solute
    solvent = get_solvent(solvent_name, closure)
    solution = rism.solve_3d(solute, solvent)
    expected = rism.solve_3d(solute, solvent, spacing=spacing, buffer=buffer, tolerance=3e-4)
    assert (expected.grid.spacing < solution.grid.spacing).all()
    assert (expected.grid.lengths > solution.grid.lengths).all()
    tolerances = {"pse": 0.05, "pc": 0.05, "pc_plus": 0.05, "kh": 0.1, "gf": 0.1}
    for name, tolerance in tolerances.items():
        assert getattr(solution.free_energy, name) == pytest.approx(
            getattr(expected.free_energy, name), abs=tolerance
        ), name


@pytest.mark.slow
@pytest.mark.parametrize(("side_count", "pitch"), [(6, 1.5), (8, 1.6)])
def test_sheet_parallel_to_the_grid_reaches_the_default_accuracy(water, side_count, pitch):
    """Its atoms' sampling errors have one sign, even on a fine grid, so the reference is tilted."""
    positions = pitch * np.array(list(np.ndindex(side_count, side_count, 1)))
    sheet, tilted_sheet = (
        Molecule([Site("C", 3.4, 0.086, 0, position) for position in xyz.tolist()])
        for xyz in (positions, Rotation.from_rotvec([0.2, 0.3, 0.1]).apply(positions))
    )
    energies = rism.solve_3d(sheet, water).free_energy
    expected = rism.solve_3d(tilted_sheet, water, spacing=0.25, buffer=10).free_energy
    assert energies.pse == pytest.approx(expected.pse, abs=0.05)
    assert energies.pc_plus == pytest.approx(expected.pc_plus, abs=0.05)


def test_solute_without_interactions_leaves_the_solvent_uniform(water):
    solution = rism.solve_3d(Molecule([Site("X", 0, 0, 0, (0, 0, 0))]), water)
    assert solution.free_energy.kh == pytest.approx(0, abs=1e-6)
    np.testing.assert_allclose(solution.g, 1, atol=1e-6)


def test_result_is_independent_of_the_thread_count(methanol, water):
    serial, parallel = (rism.solve_3d(methanol, water, jobs=jobs) for jobs in (1, 3))
    assert astuple(parallel.free_energy) == pytest.approx(astuple(serial.free_energy), abs=1e-4)
    np.testing.assert_allclose(parallel.g, serial.g, atol=1e-4)


def test_unsolved_fluid_equals_the_solved_one(methanol, water):
    expected = rism.solve_3d(methanol, water).free_energy
    assert rism.solve_3d(methanol, build_liquid("water")).free_energy == expected


def test_closure_defaults_to_the_solvents(methanol, get_solvent):
    solvent = get_solvent("water", "pse3")
    pse3, kh = rism.solve_3d(methanol, solvent), rism.solve_3d(methanol, solvent, closure="pse1")
    assert pse3.closure == "pse3"
    assert pse3.free_energy.pse < kh.free_energy.pse - 0.5
    assert kh.free_energy.pse == kh.free_energy.kh


def test_on_step_receives_residuals_down_to_the_tolerance(methanol, water):
    residuals = []
    solution = rism.solve_3d(methanol, water, tolerance=2e-4, on_step=residuals.append)
    assert residuals[0] > 2e-4 > residuals[-1] == solution.residual


def test_reduced_attraction_gives_no_partial_molar_volume(methanol):
    solvent = replace(build_liquid("ccl4"), attraction=0.5)
    assert rism.solve_3d(methanol, solvent).partial_molar_volume is None


def test_unconverged_result_is_not_returned(methanol, water, monkeypatch):
    monkeypatch.setattr(newton, "MAX_STEP_COUNT", 1)
    with pytest.raises(rism.ConvergenceError, match="residual"):
        rism.solve_3d(methanol, water, tolerance=1e-4)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("spacing", 0),
        ("spacing", 2),
        ("spacing", float("nan")),
        ("buffer", -1),
        ("buffer", float("inf")),
        ("tolerance", 1e-9),
        ("tolerance", 0.5),
        ("jobs", 0),
        ("jobs", 1.5),
        ("solute", "CO"),
        ("solvent", "water"),
        ("closure", "hnc"),
        ("closure", "py"),
    ],
)
def test_invalid_argument_is_refused_by_name(methanol, water, name, value):
    with pytest.raises(rism.InputError, match=name):
        rism.solve_3d(**{"solute": methanol, "solvent": water, name: value})


@pytest.mark.parametrize("options", [{"buffer": 200}, {"spacing": 0.05, "buffer": 30}])
def test_oversized_grid_is_refused_before_the_first_step(methanol, water, monkeypatch, options):
    monkeypatch.delattr(newton.NewtonSolver, "solve")
    with pytest.raises(rism.InputError, match="at most"):
        rism.solve_3d(methanol, water, **options)
