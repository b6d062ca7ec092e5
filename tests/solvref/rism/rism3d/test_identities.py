"""The identities of 3D-RISM, on randomly generated solutes.

A solute is a chain of 1 to 4 sites with σ from 2.6 to 3.8 Å, ε from 0.05 to 0.2 kcal/mol, bonds of
1.0 to 1.6 Å and no net charge, unless a test states otherwise.
"""

from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from solvdata.constants import COULOMB
from solvref import rism
from solvref.rism import Molecule, Site
from solvref.rism.molecular import build_liquid

pytestmark = pytest.mark.slow
GRID_ERROR = 0.05  # kcal/mol, of the default grid
few_examples = settings(max_examples=settings.default.max_examples // 6)


@st.composite
def draw_solute(draw, max_charge=0.4, min_site_count=1):
    site_count = draw(st.integers(min_site_count, 4))
    charges = np.round([draw(st.floats(-max_charge, max_charge)) for _ in range(site_count)], 3)
    position, sites = np.zeros(3), []
    for index, charge in enumerate(charges - charges.mean()):
        sigma, epsilon = draw(st.floats(2.6, 3.8)), draw(st.floats(0.05, 0.2))
        sites.append(Site(f"S{index}", sigma, epsilon, charge, position.tolist(), 12))
        direction = np.array([1, draw(st.floats(-1.5, 1.5)), draw(st.floats(-1.5, 1.5))])
        position = position + draw(st.floats(1.0, 1.6)) * direction / np.linalg.norm(direction)
    return Molecule(sites)


def compute_distances(grid, position):
    x, y, z = np.ix_(*(axis - centre for axis, centre in zip(grid.axes, position, strict=True)))
    return np.sqrt(x**2 + y**2 + z**2)


@few_examples
@given(
    st.floats(2.6, 4.5),
    st.floats(0.05, 0.3),
    st.sampled_from([0, 1, -1, 0.5]),
    st.sampled_from([("water", "kh"), ("water", "pse3"), ("brine", "kh"), ("methanol", "kh")]),
)
@example(4.4, 0.1, -1, ("brine", "kh"))
@example(3.0, 0.1, 1, ("water", "pse3"))
def test_22_single_site_has_the_1d_free_energy(get_solvent, sigma, epsilon, charge, solvent_key):
    solvent = get_solvent(*solvent_key)
    solute = Molecule([Site("X", sigma, epsilon, charge, (1.0, -2.0, 3.0))])
    expected, solution = rism.solve(solute, solvent), rism.solve_3d(solute, solvent)
    expected_energy = getattr(expected.free_energy, "pse", expected.free_energy.kh)
    assert solution.free_energy.pse == pytest.approx(expected_energy, abs=GRID_ERROR)
    if solution.closure == "kh":
        assert solution.free_energy.gf == pytest.approx(expected.free_energy.gf, abs=GRID_ERROR)


@settings(max_examples=settings.default.max_examples // 12)
@given(st.floats(3.2, 4.5), st.floats(0.05, 0.3), st.sampled_from([1, -1, 0]))
def test_22_single_site_has_the_1d_h(water, sigma, epsilon, charge):
    """At a spacing of 0.16 Å, the error of g is under 2% of its peak."""
    solute = Molecule([Site("X", sigma, epsilon, charge, (1.0, -2.0, 3.0))])
    expected = rism.solve(solute, water)
    solution = rism.solve_3d(solute, water, spacing=0.16, buffer=7.5)
    distances = compute_distances(solution.grid, solute.sites[0].xyz)
    is_near = distances < 5  # Å: the first shell, far from the periodic images
    for index, g in enumerate(solution.g):  # oxygen, and the first hydrogen
        expected_g = 1 + CubicSpline(expected.grid.r, expected.h[:, 0, index])(distances[is_near])
        np.testing.assert_allclose(g[is_near], expected_g, atol=0.02 * expected_g.max())


@few_examples
@given(draw_solute(min_site_count=2), st.sampled_from(["water", "methanol"]), st.integers(0, 1000))
def test_23_free_energy_is_invariant_under_rigid_motion(get_solvent, solute, solvent_name, seed):
    rng, solvent = np.random.default_rng(seed), get_solvent(solvent_name)
    rotation, shift = Rotation.random(None, rng), rng.normal(0, 50, 3)
    moved_sites = [replace(s, xyz=(rotation.apply(s.xyz) + shift).tolist()) for s in solute.sites]
    expected = rism.solve_3d(solute, solvent)
    solution = rism.solve_3d(Molecule(moved_sites), solvent)
    assert astuple(solution.free_energy) == pytest.approx(
        astuple(expected.free_energy), abs=GRID_ERROR
    )
    assert solution.partial_molar_volume == pytest.approx(expected.partial_molar_volume, abs=0.5)


def compute_mean_energy(solution, solute, coupling):
    """Compute Σρ ∫ g u d³r for the whole potential u of `solute`, in plain NumPy.

    Beyond a sphere around each atom, g is 1 and only the dispersion contributes.
    """
    solvent, grid, radius = solution.solvent, solution.grid, 7.5
    energy = 0
    for index, density in enumerate(solvent.density):
        potential = np.zeros(grid.shape)
        for site in solute.sites:
            r = compute_distances(grid, site.xyz).clip(0.1)
            sigma = (site.sigma + solvent.sigma[index]) / 2
            well_depth = np.sqrt(site.epsilon * solvent.epsilon[index])
            ratio = (sigma / r) ** 6
            potential += 4 * well_depth * ratio * (ratio - 1) * (r < radius)
            potential += COULOMB * site.charge * solvent.charge[index] / r
            energy -= 16 * np.pi / 3 * density * well_depth * sigma**6 / radius**3
        # In the core, g is rounding error.
        is_accessible = coupling * potential < 30 * solvent.kt
        integrand = (solution.g[index] * potential)[is_accessible]
        energy += density * integrand.sum() * grid.spacing.prod()
    return energy


@settings(max_examples=settings.default.max_examples // 16)
@given(draw_solute(max_charge=0.15, min_site_count=2))
def test_24_kh_equals_the_charging_integral(water, solute):
    """The coupling is s¹², so that the core's radius grows as s."""
    grid_options = {"spacing": 0.4, "buffer": 8}
    nodes, weights = np.polynomial.legendre.leggauss(20)
    integral = 0
    for s, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
        coupling = s**12
        scaled_sites = [
            replace(site, epsilon=site.epsilon * coupling**2, charge=site.charge * coupling)
            for site in solute.sites
        ]
        solution = rism.solve_3d(Molecule(scaled_sites), water, **grid_options)
        integral += weight * 12 * s**11 * compute_mean_energy(solution, solute, coupling)
    expected = rism.solve_3d(solute, water, **grid_options).free_energy.kh
    assert integral == pytest.approx(expected, abs=GRID_ERROR)


@few_examples
@given(draw_solute(), st.sampled_from(["kh", "pse3"]))
def test_24_gf_is_below_kh(get_solvent, solute, closure):
    """Their difference is kT/2 Σρ ∫ h² Θ(−h) d³r."""
    solution = rism.solve_3d(solute, get_solvent("water", closure))
    solvent, free_energy = solution.solvent, solution.free_energy
    squares = np.square(np.minimum(solution.g - 1, 0), dtype=float).mean(axis=(1, 2, 3))
    expected_difference = solvent.kt / 2 * solution.grid.volume * squares @ solvent.density
    assert free_energy.gf < free_energy.kh
    assert free_energy.kh - free_energy.gf == pytest.approx(expected_difference, abs=0.005)


@few_examples
@given(draw_solute(), st.sampled_from(["water", "methanol"]))
def test_25_partial_molar_volume_from_c_equals_that_from_h(get_solvent, solute, solvent_name):
    """Kirkwood and Buff's V = kTκ − ∫ h d³r holds for every site of a pure solvent."""
    solution = rism.solve_3d(solute, get_solvent(solvent_name), tolerance=1e-4)
    solvent = solution.solvent
    volumes = solvent.kt_compressibility - solution.excess_site_counts / solvent.density
    np.testing.assert_allclose(volumes, solution.partial_molar_volume, rtol=0.005)


@settings(max_examples=settings.default.max_examples // 10)
@given(draw_solute(), st.sampled_from([1, -1, 2, 0]), st.floats(-4, -1.5))
@example(Molecule([Site("X", 3.0, 0.1, 0, (0, 0, 0))]), -1, -1.5)
def test_25_excess_charge_of_a_salt_solution_cancels_the_solutes(solute, charge, log_fraction):
    """The salt's mole fraction spans 6 mM to 1.7 M."""
    fraction = round(10**log_fraction, 5)
    brine = build_liquid({"water": 1 - fraction, "NaCl": fraction}, theory="drism")
    ion = Molecule([replace(s, charge=s.charge + charge / len(solute)) for s in solute.sites])
    solution = rism.solve_3d(ion, brine, tolerance=1e-4)
    assert solution.excess_site_counts @ solution.solvent.charge == pytest.approx(-charge, abs=0.01)
