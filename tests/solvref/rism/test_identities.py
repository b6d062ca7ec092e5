"""The theory's identities, on randomly generated systems.

Molecules are chains of 1 to 4 sites with σ from 2.6 to 3.8 Å, ε from 0.02 to 0.12 kcal/mol, charges
up to about 0.3 e and bonds of 1.0 to 1.6 Å. Solvents have 1 to 3 sites, whose ε is divided by
their number, a packing fraction of 0.25 to 0.4 and 300 to 450 K, which is outside the spinodal.

Identities of the discrete equations hold to `SOLVER_ERROR`. The others state the grid's error that
limits them.
"""

from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation
from scipy.special import erf

from solvdata.constants import COULOMB
from solvref import rism
from solvref.rism import Grid, Mixture, Molecule, Site, Solvent, Species
from solvref.rism.rism1d import transform

GRID = Grid(256, 20.48)
WIDE_GRID = Grid(1024, 81.92)
TOLERANCE = 1e-10
SOLVER_ERROR = 1e-6
few_examples = settings(max_examples=12)


@st.composite
def draw_molecule(draw, max_site_count=4, min_site_count=1):
    site_count = draw(st.integers(min_site_count, max_site_count))
    charges = np.array([draw(st.floats(-0.2, 0.2)) for _ in range(site_count)]).round(3)
    position, sites = np.zeros(3), []
    for index, charge in enumerate(charges - charges.mean()):
        sigma, epsilon = draw(st.floats(2.6, 3.8)), draw(st.floats(0.02, 0.12))
        sites.append(Site(f"S{index}", sigma, epsilon, charge, position.tolist()))
        direction = np.array([1, draw(st.floats(-1.5, 1.5)), draw(st.floats(-1.5, 1.5))])
        position = position + draw(st.floats(1.0, 1.6)) * direction / np.linalg.norm(direction)
    return Molecule(sites)


@st.composite
def draw_solvent(draw, min_site_count=1):
    chain = draw(draw_molecule(3, min_site_count))
    molecule = transform_sites(chain, epsilon=lambda epsilon: epsilon / len(chain))
    sigma = max(site.sigma for site in molecule.sites)
    volume = np.pi / 6 * sigma**3 + np.pi / 4 * sigma**2 * molecule.diameter
    return Solvent(molecule, draw(st.floats(0.25, 0.4)) / volume, draw(st.floats(300, 450)))


def solve_precisely(solvent, grid=GRID, closure="kh"):
    return rism.solve_solvent(solvent, grid, closure=closure, tolerance=TOLERANCE)


def compute_free_energies(solute, solvent, grid=GRID, closure="kh"):
    solution = rism.solve(solute, solve_precisely(solvent, grid, closure))
    return np.array(astuple(solution.free_energy))


def transform_sites(molecule, **transforms):
    """Apply a function to each named field of every site."""
    sites = []
    for site in molecule.sites:
        fields = {name: function(getattr(site, name)) for name, function in transforms.items()}
        sites.append(replace(site, **fields))
    return Molecule(sites)


def get_site_values(molecule, name):
    return np.array([getattr(site, name) for site in molecule.sites])


def compute_potentials(row_molecule, column_molecule, r):
    """Compute the Lennard-Jones and Coulomb energies, each of shape (r, rows, columns)."""

    def combine_values(operation, name):
        row_values = get_site_values(row_molecule, name)
        return operation.outer(row_values, get_site_values(column_molecule, name))

    sigma = combine_values(np.add, "sigma") / 2
    epsilon = np.sqrt(combine_values(np.multiply, "epsilon"))
    ratio = (sigma / r[:, None, None]) ** 6
    charges = COULOMB * combine_values(np.multiply, "charge")
    return 4 * epsilon * ratio * (ratio - 1), charges / r[:, None, None]


def compute_fourier_transform(function, grid):
    kernel = 4 * np.pi * grid.spacing * grid.r**2 * np.sinc(np.outer(grid.k, grid.r) / np.pi)
    return np.tensordot(kernel, function, 1)


def transform_c(c, molecule, solvent, grid, split_length):
    """Compute ĉ, with a Coulomb splitting length that differs from the solver's."""
    r, k = grid.r[:, None, None], grid.k[:, None, None]
    coulomb = compute_potentials(molecule, solvent.molecule, grid.r)[1] / solvent.kt
    tail = (coulomb * r)[0] * 4 * np.pi * np.exp(-((k * split_length / 2) ** 2)) / k**2
    return compute_fourier_transform(c + coulomb * erf(r / split_length), grid) - tail


def compute_omega(molecule, grid):
    return np.sinc(np.multiply.outer(grid.k / np.pi, molecule.distances))


def apply_reference_closure(h, c, molecule, solvent, threshold):
    exponent = h - c - sum(compute_potentials(molecule, solvent.molecule, GRID.r)) / solvent.kt
    return np.expm1(np.minimum(exponent, threshold)) + np.maximum(exponent - threshold, 0)


@few_examples
@given(draw_molecule(), draw_solvent(), st.sampled_from([0.0, 0.5, np.inf]), st.floats(0.7, 1.5))
def test_1_the_solution_satisfies_the_equations(solute, solvent, threshold, split_length):
    solved = solve_precisely(solvent, closure=threshold)
    solution = rism.solve(solute, solved)
    molecule = solvent.molecule
    for result, row_molecule in [(solved, molecule), (solution, solute)]:
        closure_h = apply_reference_closure(result.h, result.c, row_molecule, solvent, threshold)
        assert np.abs(closure_h - result.h).max() < SOLVER_ERROR

    w, c = (
        compute_omega(molecule, GRID),
        transform_c(solved.c, molecule, solvent, GRID, split_length),
    )
    h = np.linalg.solve(np.eye(len(molecule)) - solvent.density * w @ c, w @ c @ w)
    np.testing.assert_allclose(
        compute_fourier_transform(solved.h, GRID), h, atol=100 * SOLVER_ERROR
    )  # Å³
    c = transform_c(solution.c, solute, solvent, GRID, split_length)
    h = compute_omega(solute, GRID) @ c @ (w + solvent.density * h)
    np.testing.assert_allclose(
        compute_fourier_transform(solution.h, GRID), h, atol=100 * SOLVER_ERROR
    )


@few_examples
@given(draw_solvent())
def test_2_a_solvent_molecule_as_the_solute_gives_the_solvents_h(solvent):
    solved = solve_precisely(solvent)
    np.testing.assert_allclose(rism.solve(solvent.molecule, solved).h, solved.h, atol=SOLVER_ERROR)


@few_examples
@given(draw_molecule(), draw_solvent(), st.integers(0, 1000))
def test_3_free_energy_is_invariant_under_isometries_and_permutations(solute, solvent, seed):
    rng = np.random.default_rng(seed)

    def apply_random_isometry(molecule):
        matrix, shift = -Rotation.random(None, rng).as_matrix(), rng.normal(0, 20, 3)
        sites = transform_sites(molecule, xyz=lambda xyz: (matrix @ xyz + shift).tolist()).sites
        return Molecule([sites[i] for i in rng.permutation(len(sites))])

    transformed_solvent = replace(solvent, molecule=apply_random_isometry(solvent.molecule))
    assert compute_free_energies(
        apply_random_isometry(solute), transformed_solvent
    ) == pytest.approx(compute_free_energies(solute, solvent), abs=SOLVER_ERROR)


@few_examples
@given(draw_molecule(), draw_solvent())
def test_4_a_solute_without_interactions_has_no_free_energy(solute, solvent):
    noninteracting_solute = transform_sites(solute, epsilon=lambda _: 0, charge=lambda _: 0)
    solution = rism.solve(noninteracting_solute, solve_precisely(solvent))
    assert not solution.h.any()
    assert not solution.c.any()
    assert astuple(solution.free_energy) == (0, 0, 0, 0)


@pytest.mark.parametrize("closure", ["kh", "hnc", "pse2"])
@settings(max_examples=4)
@given(solute=draw_molecule(2), solvent=draw_solvent())
def test_5_and_19_the_closed_forms_equal_kirkwoods_charging_integral(solute, solvent, closure):
    """The coupling parameter is λ = s¹², so that the core's radius is proportional to s."""
    solved = solve_precisely(solvent, closure=closure)
    full_potential = sum(compute_potentials(solute, solvent.molecule, GRID.r))
    nodes, weights = np.polynomial.legendre.leggauss(40)
    integral = 0.0
    for s, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
        scaled_solute = transform_sites(
            solute, epsilon=lambda e, s=s: e * s**24, charge=lambda q, s=s: q * s**12
        )
        solution = rism.solve(scaled_solute, solved)
        # g from the exponent, because 1 + h underflows where u is large.
        exponent = solution.h - solution.c - s**12 * full_potential / solvent.kt
        g = np.where(exponent < 0, np.exp(exponent.clip(max=0)), 1 + solution.h)
        energy = (
            4
            * np.pi
            * solvent.density
            * GRID.spacing
            * GRID.r**2
            @ (g * full_potential).sum((1, 2))
        )
        integral += weight * 12 * s**11 * energy
    # The quadrature's error: the integrand oscillates as the core's edge passes the grid's points.
    closed_form = getattr(rism.solve(solute, solved).free_energy, closure.rstrip("2"))
    assert integral == pytest.approx(closed_form, abs=0.005)


@few_examples
@given(draw_molecule(), draw_solvent())
def test_6_gf_is_below_kh_and_kh_below_hnc(solute, solvent):
    solution = rism.solve(solute, solvent)
    for values in (solution.sfed, solution.sfed_on_grid, solution.free_energy):
        assert np.all(values.gf <= values.kh)
        assert np.all(values.kh <= values.hnc)
    assert solution.free_energy.gf < solution.free_energy.kh < solution.free_energy.hnc


@few_examples
@given(draw_molecule(), draw_solvent())
def test_7_site_contributions_sum_to_the_sfed(solute, solvent):
    grid = Grid(410, 20.5)  # every 0.05 Å, like the SFED, but shifted by half of that
    solution = rism.solve(solute, solve_precisely(solvent, grid))
    np.testing.assert_allclose(solution.sfed_by_site.kh.sum(axis=1), solution.sfed.kh, atol=1e-12)
    site_terms = (
        -2 * np.pi * solvent.density * solvent.kt * (solution.c * (2 + solution.h)).sum(axis=2)
    )
    expected = CubicSpline(grid.r, site_terms * grid.r[:, None] ** 2)(rism.SFED_R)
    np.testing.assert_allclose(
        solution.sfed_by_site.gf, expected, atol=0.01 * np.abs(expected).max()
    )


@few_examples
@given(draw_molecule(), draw_solvent())
def test_7_each_sfed_integrates_to_its_free_energy(solute, solvent):
    solution = rism.solve(solute, solve_precisely(solvent))
    h, c = solution.h, solution.c
    for functional, term in [("hnc", h**2), ("kh", h**2 * (h < 0)), ("gf", 0)]:
        prefactor = 2 * np.pi * solvent.density * solvent.kt * GRID.r**2
        sfed = prefactor * (term - 2 * c - c * h).sum((1, 2))
        np.testing.assert_allclose(
            getattr(solution.sfed_on_grid, functional), sfed, atol=SOLVER_ERROR
        )
        assert sfed.sum() * GRID.spacing == pytest.approx(getattr(solution.free_energy, functional))


def extrapolate_to_zero(function, grid=WIDE_GRID):
    """Extrapolate an even function of k from its first three values."""
    values = function[:3]
    return np.polyfit(grid.k[:3] ** 2, values.reshape(3, -1), 2)[-1].reshape(values.shape[1:])


@few_examples
@given(draw_molecule(), draw_solvent(min_site_count=2))
def test_8_h_at_zero_k_is_site_independent_and_neutral(solute, solvent):
    h = extrapolate_to_zero(
        transform.transform_to_k(
            rism.solve(solute, solve_precisely(solvent, WIDE_GRID)).h, WIDE_GRID
        )
    )
    # The extrapolation's error, of order (k × 5 Å)⁶, and the Lennard-Jones tail's k³.
    assert np.ptp(h) * solvent.density < 1e-3
    assert np.abs(h @ get_site_values(solvent.molecule, "charge")).max() * solvent.density < 1e-4


@few_examples
@given(draw_molecule(), draw_solvent())
def test_9_the_partial_molar_volume_matches_kirkwood_buff(solute, solvent):
    solved = solve_precisely(solvent, WIDE_GRID)
    solution = rism.solve(solute, solved)
    volume = extrapolate_to_zero(solved.chi).mean() / solvent.density
    volume -= extrapolate_to_zero(transform.transform_to_k(solution.h, WIDE_GRID)).mean()
    assert solution.partial_molar_volume == pytest.approx(volume, rel=1e-3)


@few_examples
@given(draw_solvent(min_site_count=2))
def test_10_the_permittivity_is_that_of_an_ideal_gas(solvent):
    charges = get_site_values(solvent.molecule, "charge")
    strength = 4 * np.pi * COULOMB * solvent.density / solvent.kt
    y = strength * np.sum((charges @ get_site_values(solvent.molecule, "xyz")) ** 2) / 9
    screening = extrapolate_to_zero(
        strength * (charges @ solve_precisely(solvent, WIDE_GRID).chi @ charges) / WIDE_GRID.k**2
    )
    assert 1 / (1 - screening) == pytest.approx(1 + 3 * y, rel=1e-3)


@few_examples
@given(draw_solvent())
def test_11_chi_is_symmetric_and_positive(solvent):
    solved = solve_precisely(solvent)
    chi = compute_omega(solvent.molecule, GRID) + solvent.density * compute_fourier_transform(
        solved.h, GRID
    )
    np.testing.assert_allclose(solved.chi, chi, atol=SOLVER_ERROR)
    np.testing.assert_allclose(solved.chi, solved.chi.transpose(0, 2, 1), atol=1e-12)
    assert np.linalg.eigvalsh(solved.chi).min() > -1e-12


@few_examples
@given(draw_molecule(1), draw_molecule(1), st.floats(200, 500))
def test_12_h_is_the_mayer_function_in_a_dilute_gas(solute, atom, temperature):
    gas = Solvent(atom, 1e-12, temperature)
    mayer = np.expm1(-compute_potentials(solute, atom, GRID.r)[0] / gas.kt)
    np.testing.assert_allclose(
        rism.solve(solute, solve_precisely(gas, closure="hnc")).h, mayer, atol=SOLVER_ERROR
    )


@few_examples
@given(draw_molecule(), draw_solvent())
def test_13_a_growing_threshold_tends_to_hnc(solute, solvent):
    hnc_h = rism.solve(solute, solve_precisely(solvent, closure="hnc")).h
    errors = [
        np.abs(rism.solve(solute, solve_precisely(solvent, closure=c)).h - hnc_h).max()
        for c in (0, 0.3, 5)
    ]
    assert errors[0] > max(errors[1], 1e-3)
    assert errors[2] < SOLVER_ERROR


@few_examples
@given(draw_molecule(), draw_solvent(), st.floats(0.8, 1.25))
def test_14_free_energy_is_invariant_under_charge_inversion_and_scaling(solute, solvent, s):
    def scale_molecule(molecule):
        return transform_sites(
            molecule,
            sigma=lambda sigma: sigma * s,
            xyz=lambda xyz: [x * s for x in xyz],
            charge=lambda charge: -charge * np.sqrt(s),
        )

    scaled_solvent = replace(
        solvent, molecule=scale_molecule(solvent.molecule), density=solvent.density / s**3
    )
    free_energies = compute_free_energies(
        scale_molecule(solute), scaled_solvent, Grid(GRID.points, GRID.radius * s)
    )
    assert free_energies == pytest.approx(compute_free_energies(solute, solvent), abs=SOLVER_ERROR)


@given(st.integers(200, 700), st.floats(15, 40), st.floats(0.7, 2))
def test_15_the_transform_is_invertible_and_maps_gaussians_to_gaussians(points, radius, width):
    grid = Grid(points, radius)
    gaussian = np.exp(-((grid.r / width) ** 2))
    expected = np.pi**1.5 * width**3 * np.exp(-((grid.k * width / 2) ** 2))
    np.testing.assert_allclose(transform.transform_to_k(gaussian, grid), expected, atol=1e-10)
    noise = np.random.default_rng(points).normal(size=points)
    np.testing.assert_allclose(
        transform.transform_to_r(transform.transform_to_k(noise, grid), grid), noise, atol=1e-9
    )


def build_ion(charge, sigma):
    return Molecule([Site("I", sigma, 0.1, charge, (0, 0, 0))])


def build_mixture(solvent, *extra_species, **state):
    species = [Species(solvent.molecule, solvent.density), *extra_species]
    return Mixture(species, solvent.temperature, **state)


def compute_three_y(solvent):
    dipoles = [
        get_site_values(s.molecule, "charge") @ get_site_values(s.molecule, "xyz")
        for s in solvent.species
    ]
    squared_moment_sum = sum(
        s.density * dipole @ dipole for s, dipole in zip(solvent.species, dipoles, strict=True)
    )
    return 4 * np.pi * COULOMB * squared_moment_sum / (3 * solvent.kt)


@st.composite
def draw_polar_solvent(draw):
    """Draw ±0.25 to 0.4 e on two sites, and a permittivity of 1 to 3 times 1 + 3y."""
    solvent, charge = draw(draw_solvent(min_site_count=2)), draw(st.floats(0.25, 0.4))
    sites = zip(solvent.molecule.sites, (charge, -charge, 0), strict=False)
    solvent = replace(solvent, molecule=Molecule([replace(site, charge=q) for site, q in sites]))
    return replace(solvent, permittivity=(1 + compute_three_y(solvent)) * draw(st.floats(1, 3)))


@st.composite
def draw_salt_solution(draw):
    """Draw a 1:1 or 2:1 salt, at 1 to 3 formula units per 100 molecules and ε = 60."""
    solvent, valence = draw(draw_polar_solvent()), draw(st.sampled_from([1, 2]))
    density = solvent.density * draw(st.floats(0.01, 0.03))
    cation = Species(build_ion(valence, draw(st.floats(3.5, 4.5))), density)
    anion = Species(build_ion(-1, draw(st.floats(3.5, 4.5))), valence * density)
    return build_mixture(solvent, cation, anion, permittivity=60)


@few_examples
@given(
    draw_molecule(),
    draw_solvent() | draw_polar_solvent(),
    st.floats(-9, -0.3),
    st.sampled_from(["kh", "pse2"]),
)
def test_16_two_identical_species_equal_the_pure_solvent(solute, solvent, exponent, closure):
    minor_density = solvent.density * 10**exponent
    major_component = replace(solvent, density=solvent.density - minor_density)
    mixture = build_mixture(
        major_component, Species(solvent.molecule, minor_density), permittivity=solvent.permittivity
    )
    solved_pure, solved_mixture = (
        solve_precisely(solvent, closure=closure),
        solve_precisely(mixture, closure=closure),
    )
    np.testing.assert_allclose(solved_mixture.h, np.tile(solved_pure.h, (2, 2)), atol=SOLVER_ERROR)
    solution, expected = rism.solve(solute, solved_mixture), rism.solve(solute, solved_pure)
    np.testing.assert_allclose(solution.h, np.tile(expected.h, 2), atol=SOLVER_ERROR)
    assert astuple(solution.free_energy) == pytest.approx(
        astuple(expected.free_energy), abs=SOLVER_ERROR
    )
    assert solution.partial_molar_volume == pytest.approx(expected.partial_molar_volume)


@few_examples
@given(draw_molecule(), draw_solvent(), st.floats(-15, -12))
def test_17_a_species_at_vanishing_density_is_a_solute(solute, solvent, exponent):
    mixture = solve_precisely(build_mixture(solvent, Species(solute, 10**exponent)))
    solution, site_count = rism.solve(solute, solve_precisely(solvent)), len(solvent.molecule)
    np.testing.assert_allclose(
        mixture.h[:, site_count:, :site_count], solution.h, atol=SOLVER_ERROR
    )
    assert astuple(mixture.free_energy[1]) == pytest.approx(
        astuple(solution.free_energy), abs=SOLVER_ERROR
    )


@few_examples
@given(draw_polar_solvent(), st.none() | draw_polar_solvent(), st.floats(0.8, 1))
def test_18_drism_reproduces_its_permittivity_and_reduces_to_xrism(
    solvent, cosolvent, permittivity_factor
):
    permittivity = solvent.permittivity * permittivity_factor  # which may be below XRISM's
    if cosolvent:
        cosolvent_species = Species(cosolvent.molecule, cosolvent.density / 2)
        solvent = build_mixture(replace(solvent, density=solvent.density / 2), cosolvent_species)
    charges = np.concatenate(
        [get_site_values(s.molecule, "charge") * s.density**0.5 for s in solvent.species]
    )
    chi = solve_precisely(replace(solvent, permittivity=permittivity), WIDE_GRID).chi
    screening = extrapolate_to_zero(
        4 * np.pi * COULOMB / solvent.kt * (charges @ chi @ charges) / WIDE_GRID.k**2
    )
    assert 1 / (1 - screening) == pytest.approx(permittivity, rel=1e-3)
    drism, xrism = (
        solve_precisely(replace(solvent, permittivity=e))
        for e in (1 + compute_three_y(solvent), None)
    )
    np.testing.assert_allclose(drism.h, xrism.h, atol=SOLVER_ERROR)


@few_examples
@given(draw_molecule(), draw_solvent())
def test_19_pse_interpolates_between_kh_and_hnc(solute, solvent):
    kh, pse1, pse2, pse5, pse16, hnc = (
        rism.solve(solute, solve_precisely(solvent, closure=closure))
        for closure in ("kh", "pse1", "pse2", "pse5", "pse16", "hnc")
    )
    np.testing.assert_allclose(pse1.h, kh.h, atol=SOLVER_ERROR)
    assert pse1.free_energy.pse == pytest.approx(kh.free_energy.kh, abs=SOLVER_ERROR)
    errors = [np.abs(solution.h - hnc.h).max() for solution in (pse1, pse2, pse5, pse16)]
    assert errors[0] > errors[1] > max(errors[2], 1e-4)
    assert errors[3] < SOLVER_ERROR
    assert pse16.free_energy.pse == pytest.approx(hnc.free_energy.hnc, abs=SOLVER_ERROR)


@few_examples
@given(draw_salt_solution(), st.floats(-1, 1))
def test_20_the_excess_charge_cancels_the_ion_charge(salt, charge):
    solved = solve_precisely(salt, WIDE_GRID)
    charge_densities = np.concatenate(
        [get_site_values(s.molecule, "charge") * s.density for s in salt.species]
    )
    h = np.concatenate([solved.h[:, -2:], rism.solve(build_ion(charge, 4), solved).h], axis=1)
    excess_charges = 4 * np.pi * WIDE_GRID.spacing * WIDE_GRID.r**2 @ (h @ charge_densities)
    # The charge beyond the radius R is about κR e^(−κR), with κ above 0.12/Å.
    assert -excess_charges == pytest.approx([salt.sites[-2].charge, -1, charge], abs=2e-3)


@pytest.mark.parametrize("attraction", [1, 0.9])
@few_examples
@given(
    draw_molecule(),
    draw_solvent() | draw_polar_solvent() | draw_salt_solution(),
    st.sampled_from(["kh", "pse2"]),
)
def test_21_the_temperature_derivative_is_a_central_difference(
    attraction, solute, solvent, closure
):
    solvent, step = replace(solvent, attraction=attraction), 0.01  # K
    grid = Grid(320, 40.96)
    if solvent.ionic_strength:
        closure = "kh"  # under PSE-n, the least polar of these salt solutions do not converge
    solved_solvents = [
        solve_precisely(replace(solvent, temperature=solvent.temperature + shift), grid, closure)
        for shift in (-step, 0, step)
    ]
    solutions = [rism.solve(solute, solved) for solved in solved_solvents]

    def compute_central_difference(values):
        return (np.array(values[2]) - values[0]) / (2 * step)

    # The finite-difference error, where a point passes KH's kink, and the tolerance over the step.
    np.testing.assert_allclose(
        solved_solvents[1].dh_dt,
        compute_central_difference([solved.h for solved in solved_solvents]),
        atol=1e-6,
    )
    expected = compute_central_difference([solved.compressibility for solved in solved_solvents])
    assert solved_solvents[1].dcompressibility_dt == pytest.approx(expected, abs=1e-7)
    functionals = ["hnc", "kh", "gf"] if closure == "kh" else ["hnc", "kh", "gf", "pse"]
    for functional in functionals:
        values = [getattr(solution.free_energy, functional) for solution in solutions]
        assert getattr(solutions[1].entropy, functional) == pytest.approx(
            -compute_central_difference(values), abs=1e-6
        )
        energy = values[1] - solvent.temperature * compute_central_difference(values)
        assert getattr(solutions[1].energy, functional) == pytest.approx(energy, abs=1e-3)
        if not solvent.has_full_attraction:
            continue
        species_slope = compute_central_difference(
            [getattr(solved.free_energy[-1], functional) for solved in solved_solvents]
        )
        assert getattr(solved_solvents[1].entropy[-1], functional) == pytest.approx(
            -species_slope, abs=1e-6
        )
