"""A solvent's pressure, volumes, Kirkwood–Buff integrals, S(k) and coordination numbers."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from solvref import rism
from solvref.rism.molecular import build_liquid
from solvref.rism.molecular.ions import build_ion
from solvref.rism.rism1d.thermodynamics import MPA_PER_ENERGY_DENSITY
from solvref.studies.bench import rism1d

COMPOSITIONS = {
    "pure": {"water": 1.0},
    "polar mixture": {"water": 0.7, "methanol": 0.3},
    "salt": {"water": 0.982, "NaCl": 0.018},
}
GRID = rism.Grid(2048, 51.2)  # rism1d's default spacing
ARGON = rism.Molecule([rism.Site("Ar", 3.4, 0.238, 0, (0, 0, 0), mass=39.95)])

# Water with methanol has no solution under PSE-2.
all_cases = pytest.mark.parametrize(
    ("liquid", "closure"),
    [*product(["pure", "mixture", "salt"], ["kh", "pse2"]), ("polar mixture", "kh")],
)


def build_fluid(liquid, theory="xrism"):
    if liquid != "mixture":
        return build_liquid(COMPOSITIONS[liquid], theory=theory)
    water = build_liquid("water", theory=theory)
    species = [rism.Species(water.molecule, 0.031), rism.Species(ARGON, 0.001)]
    return rism.Mixture(species, permittivity=water.permittivity)


def solve_precisely(fluid, closure="kh"):
    return rism.solve_solvent(fluid, GRID, closure=closure, tolerance=1e-9)


def get_densities(fluid):
    return np.array([species.density for species in fluid.species])


def scale_densities(fluid, factors):
    densities = get_densities(fluid) * factors
    species = [replace(s, density=d) for s, d in zip(fluid.species, densities, strict=True)]
    return replace(fluid, species=species)


def read_reported_values(path, variable):
    [line] = re.findall(rf" {variable} +\[\S+\](.*)", path.read_text())
    return np.array(line.split(), float)


@pytest.mark.slow
@pytest.mark.skipif(not rism1d.is_installed(), reason="needs AmberTools")
@pytest.mark.parametrize("closure", ["kh", "pse2"])
@pytest.mark.parametrize(
    ("liquid", "theory"), [("pure", "drism"), ("mixture", "xrism"), ("salt", "drism")]
)
def test_results_match_rism1d(liquid, theory, closure, tmp_path):
    fluid = build_fluid(liquid, theory=theory)
    job_result = rism1d.run_job(rism1d.Job(fluid, GRID, closure, 1e-8), tmp_path, "gnst", 20)
    assert job_result.g is not None
    solved, report_path = solve_precisely(fluid, closure), tmp_path / "solvent.therm"
    assert solved.pressure == pytest.approx(read_reported_values(report_path, "Pfe")[0], rel=2e-4)
    expected_volumes = read_reported_values(report_path, "PMV")
    np.testing.assert_allclose(solved.partial_molar_volumes, expected_volumes, atol=0.005)

    sites = np.array(solved.distinct_sites)
    r, *expected_numbers = np.loadtxt(tmp_path / "solvent.nvv").T
    numbers = solved.running_coordination_numbers[:, sites[:, None], sites].reshape(GRID.points, -1)
    for actual, expected in zip(numbers.T, expected_numbers, strict=True):
        np.testing.assert_allclose(np.interp(r, GRID.r, actual), expected, rtol=1e-3, atol=0.01)
    first_shell = solved.coordination_numbers[0]
    expected_count = np.interp(first_shell.radius, r, expected_numbers[0])
    assert first_shell.count == pytest.approx(expected_count, rel=1e-3)

    # rism1d writes ρₐρ_b ĥ/ρ. So subtract the intramolecular term, and rescale.
    k, *expected_curves = np.loadtxt(tmp_path / "solvent.svv")[1:200].T
    owners = np.repeat(range(len(fluid.species)), [len(s.molecule) for s in fluid.species])
    fractions = get_densities(fluid)[owners] / fluid.density
    structure_factor = solved.structure_factor
    pairs = sites[np.transpose(np.tril_indices(len(sites)))]
    for (a, b), expected in zip(pairs, expected_curves, strict=True):
        distance = np.linalg.norm(np.subtract(fluid.sites[a].xyz, fluid.sites[b].xyz))
        omega = np.sinc(GRID.k * distance / np.pi) * (owners[a] == owners[b])
        actual = (structure_factor[:, a, b] - omega) * np.sqrt(fractions[a] * fractions[b])
        np.testing.assert_allclose(CubicSpline(GRID.k, actual)(k), expected, atol=0.005)


@all_cases
def test_pressure_satisfies_gibbs_duhem(liquid, closure):
    """In XRISM, dP = Σ ρᵢ dμᵢ is exact. The step changes the composition as well."""
    fluid = build_fluid(liquid)
    steps = np.where(np.arange(len(fluid.species)) == 0, 1e-3, 3e-3)
    high, low = (solve_precisely(scale_densities(fluid, 1 + s), closure) for s in (steps, -steps))
    functional = closure.rstrip("2")
    excess_changes = [
        getattr(upper, functional) - getattr(lower, functional)
        for upper, lower in zip(high.free_energy, low.free_energy, strict=True)
    ]
    expected = get_densities(fluid) @ (excess_changes + 2 * fluid.kt * steps)
    assert high.pressure - low.pressure == pytest.approx(
        expected * MPA_PER_ENERGY_DENSITY, rel=1e-3
    )


@pytest.mark.parametrize("closure", [0.3, "hnc"])
def test_pressure_satisfies_the_energy_equation_of_state(closure):
    """T ∂P/∂T − P = u − ρ ∂u/∂ρ, where u is the energy density. It tests the closure's term."""
    fluid, step = rism.Solvent(ARGON, 0.02, 150), 0.01

    def compute_energy_density(factor):
        solved = solve_precisely(replace(fluid, density=fluid.density * factor), closure)
        potential = 4 * 0.238 * ((3.4 / GRID.r) ** 12 - (3.4 / GRID.r) ** 6)
        integral = 2 * np.pi * GRID.spacing * (GRID.r**2 * potential) @ (solved.h[:, 0, 0] + 1)
        return solved.solvent.density**2 * integral * MPA_PER_ENERGY_DENSITY

    factors = (1 + step, 1 - step)
    hot, cold = (solve_precisely(replace(fluid, temperature=150 * f), closure) for f in factors)
    dense, dilute = map(compute_energy_density, factors)
    actual = (hot.pressure - cold.pressure) / (2 * step) - (hot.pressure + cold.pressure) / 2
    assert actual == pytest.approx((dense + dilute) / 2 - (dense - dilute) / (2 * step), rel=2e-3)


def test_dilute_gas_has_the_ideal_pressure():
    solved = rism.solve_solvent(rism.Solvent(ARGON, 1e-8, 300))
    assert solved.pressure == pytest.approx(1e22 * 1.380649e-23 * 300 / 1e6, rel=1e-5)


@all_cases
def test_kirkwood_buff_integrals_are_the_integrals_of_h(liquid, closure):
    fluid = build_fluid(liquid, theory="drism")
    solved, densities = solve_precisely(fluid, closure), get_densities(fluid)
    integrals, volumes = solved.kirkwood_buff_integrals, solved.partial_molar_volumes
    sites = np.cumsum([0, *(len(species.molecule) for species in fluid.species[:-1])])
    direct = 4 * np.pi * GRID.spacing * np.tensordot(GRID.r**2, solved.h[:, sites][:, :, sites], 1)
    np.testing.assert_allclose(integrals, direct, rtol=1e-3)
    # Kirkwood and Buff: Σⱼ (δᵢⱼ + ρⱼGᵢⱼ) Vⱼ = kTκ for every species i.
    expected = solved.compressibility / fluid.density
    np.testing.assert_allclose(volumes + integrals @ (densities * volumes), expected, rtol=1e-9)
    charges = np.array([species.molecule.charge for species in fluid.species])
    np.testing.assert_allclose(integrals @ (densities * charges), -charges, atol=1e-9)


def test_trace_species_has_the_volume_and_the_shells_of_a_solute():
    water = build_liquid("water")
    solved = solve_precisely(rism.Mixture([*water.species, rism.Species(ARGON, 1e-15)]))
    solution = rism.solve(ARGON, solve_precisely(water))
    assert solved.partial_molar_volumes[1] == pytest.approx(solution.partial_molar_volume)
    expected = solved.compressibility / water.density - solution.partial_molar_volume
    assert solved.kirkwood_buff_integrals[0, 1] == pytest.approx(expected)
    counts = [shell.count for shell in solved.coordination_numbers if shell.site == "Ar"]
    assert counts[:2] == pytest.approx([shell.count for shell in solution.coordination_numbers])


def test_first_shell_ends_at_the_first_minimum_of_g():
    solution = rism.solve(build_ion("Na"), solve_precisely(build_liquid("water")))
    oxygen_shell, r, h = solution.coordination_numbers[0], GRID.r, solution.h[:, 0, 0]
    assert (oxygen_shell.site, oxygen_shell.neighbour) == ("Na+", "O1")
    assert oxygen_shell.peak_radius == pytest.approx(r[h.argmax()], abs=GRID.spacing / 2)
    assert oxygen_shell.peak_height == pytest.approx(h.max() + 1, rel=0.01)
    minimum_index = np.where((r > 2.5) & (r < 4), h, np.inf).argmin()
    assert oxygen_shell.radius == pytest.approx(r[minimum_index], abs=GRID.spacing / 2)


def test_fluid_without_interactions_has_no_shell():
    ideal_gas = rism.Solvent(rism.Molecule([rism.Site("X", 3, 0, 0, (0, 0, 0))]), 0.01)
    solved = solve_precisely(ideal_gas)
    assert solved.coordination_numbers == ()
    expected = 4 / 3 * np.pi * GRID.r**3 * ideal_gas.density
    np.testing.assert_allclose(solved.running_coordination_numbers[40:, 0, 0], expected[40:], 1e-3)


def test_one_reduced_attraction_withholds_the_results_that_it_determines():
    species = [rism.Species(ARGON, 0.01)] * 2
    solved = rism.solve_solvent(rism.Mixture(species, attraction=[1, 0.9]))
    for name in (
        "pressure",
        "partial_molar_volumes",
        "kirkwood_buff_integrals",
        "structure_factor",
    ):
        assert getattr(solved, name) is None
