from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import solvdata
from solvref import rism
from solvref.rism.molecular import build_liquid, build_molecule_sites
from solvref.rism.rism1d import equations, newton

PHENOL = "Oc1ccccc1"


@pytest.mark.slow
def test_solute_of_90_atoms_converges_on_a_wider_grid():
    molecules = solvdata.molecules()
    candidates = molecules.query("atoms == 90 and solute_in == 'combisolv'")
    solution = rism.solve(build_molecule_sites(candidates["smiles"].iloc[0]), build_liquid("water"))
    assert solution.residual < 1e-6
    assert solution.grid.radius > 12 + solution.solute.diameter


@pytest.mark.slow
def test_solute_of_256_sites_converges_on_the_default_grid():
    rng = np.random.default_rng(0)
    lattice = 1.8 * np.indices((4, 8, 8)).reshape(3, -1).T + rng.normal(0, 0.1, (256, 3))
    sites = [rism.Site("X", 3.0, 0.08, 0.4 * (-1) ** i, xyz) for i, xyz in enumerate(lattice)]
    solution = rism.solve(rism.Molecule(sites), build_liquid("water"))
    assert solution.residual < 1e-6
    assert solution.grid.spacing <= 0.04


@pytest.mark.parametrize(
    ("solute_smiles", "solvent_name"),
    [
        ("CO", "water"),
        (PHENOL, "water"),
        (PHENOL, "acetone"),
        ("CCN", "cyclohexane"),  # needs a larger radius than the diameters suggest
        ("c1cc2ccc3cccc4ccc(c1)c2c34", "water"),  # the errors of many similar sites add up
        ("CCO", {"water": 0.998, "NaCl": 0.002}),
    ],
)
def test_default_grid_is_near_the_converged_limit(solute_smiles, solvent_name):
    solvent = build_liquid(solvent_name)
    is_pure = isinstance(solvent, rism.Solvent)
    solved = rism.stabilise(solvent) if is_pure else rism.solve_solvent(solvent)
    solution = rism.solve(build_molecule_sites(solute_smiles), solved)
    fine_grid = rism.Grid(6 * solution.grid.points, 2 * solution.grid.radius)
    fine_solvent = rism.solve_solvent(solved.solvent, fine_grid, tolerance=1e-9)
    fine_tail = solution.tail / 2**3  # an explicit grid truncates the Lennard-Jones potential
    expected = np.array(astuple(rism.solve(solution.solute, fine_solvent).free_energy)) + fine_tail
    assert astuple(solution.free_energy) == pytest.approx(expected, abs=0.005)


def test_interpolated_sfed_matches_the_published_grid():
    solute, water = build_molecule_sites("CO"), build_liquid("water")
    reference = rism.solve(solute, rism.solve_solvent(water, rism.Grid(16384, 20.48)))
    np.testing.assert_allclose(reference.grid.r[39:6400:40], rism.SFED_R)
    solution = rism.solve(solute, water)
    for functional in ("hnc", "kh", "gf"):
        expected = getattr(reference.sfed_on_grid, functional)[39:6400:40]
        error = np.abs(getattr(solution.sfed, functional) - expected).max()
        assert error < 0.005 * np.abs(expected).max()


def break_symmetry(molecule):
    shifts = np.random.default_rng(0).normal(0, 1e-7, (len(molecule), 3))
    return rism.Molecule(
        [
            replace(site, xyz=(site.xyz + shift).tolist())
            for site, shift in zip(molecule.sites, shifts, strict=True)
        ]
    )


def test_merging_symmetric_sites_is_exact():
    solute, benzene = (
        build_molecule_sites("ClC(Cl)Cl"),
        replace(build_liquid("benzene"), attraction=0.8),
    )
    merged = rism.solve(solute, benzene)
    asymmetric_benzene = replace(benzene, molecule=break_symmetry(benzene.molecule))
    unmerged = rism.solve(break_symmetry(solute), asymmetric_benzene)
    assert merged.correlations.h.shape[1:] == (3, 2)
    assert unmerged.correlations.h.shape[1:] == (5, 12)
    np.testing.assert_allclose(merged.h, unmerged.h, atol=1e-4)


@settings(max_examples=25)
@given(st.integers(1, 12), st.floats(0, 0.8), st.integers(0, 10**6), st.floats(250, 400))
def test_random_cluster_converges_in_water(site_count, max_charge, seed, temperature):
    rng = np.random.default_rng(seed)
    charges = rng.uniform(-max_charge, max_charge, site_count)
    sites = [
        rism.Site("X", rng.uniform(1, 4.5), rng.uniform(0.01, 0.5), charge, rng.normal(0, 2, 3))
        for charge in charges - charges.mean()
    ]
    solution = rism.solve(
        rism.Molecule(sites), replace(build_liquid("water"), temperature=temperature)
    )
    assert solution.residual < 1e-6


def test_unconverged_solve_raises_with_its_residual(monkeypatch):
    water = rism.solve_solvent(build_liquid("water"))
    monkeypatch.setattr(newton, "MAX_STEPS", 2)
    with pytest.raises(rism.ConvergenceError, match=r"after 2 Newton steps the residual is \d"):
        rism.solve(build_molecule_sites(PHENOL), water)


def test_radius_below_the_solute_diameter_is_rejected():
    water = rism.solve_solvent(build_liquid("water"), rism.Grid(256, 16))
    with pytest.raises(rism.InputError, match="too short for this solute"):
        rism.solve(build_molecule_sites("C" * 16), water)


def test_chunked_omega_gives_the_same_solution(monkeypatch):
    solute, water = build_molecule_sites(PHENOL), rism.solve_solvent(build_liquid("water"))
    expected = rism.solve(solute, water)
    expected_energy = expected.energy.kh
    monkeypatch.setattr(equations, "MAX_CACHED_OMEGA_SIZE", 5000)
    chunked = rism.solve(solute, water)
    np.testing.assert_allclose(chunked.h, expected.h, atol=1e-5)
    assert chunked.energy.kh == pytest.approx(expected_energy, abs=1e-3)
