"""Each compiled loop, compared with the same formula in NumPy."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.fft import dst
from scipy.integrate import quad

from solvref import rism
from solvref.rism.core import pointwise
from solvref.rism.core.closures import ClosureRule
from solvref.rism.core.sites import SiteClasses
from solvref.rism.molecular import build_molecule_sites
from solvref.rism.rism1d import bridge, products, transform
from solvref.rism.rism1d.krylov import LinearSystem, Operator
from solvref.rism.rism1d.xrism import XrismKernel

# Around the SIMD widths of 4, 8 and 16 lanes.
MATRIX_SHAPES = [(1, 1), (3, 2), (2, 9), (8, 8), (17, 5), (13, 37)]


@pytest.fixture
def draw_normal():
    rng = np.random.default_rng(0)
    return lambda *shape, dtype=float: rng.normal(size=shape).astype(dtype)


def transpose_matrices(matrices):
    return matrices.transpose(0, 2, 1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("point_count", [16, 18, 40, 210, 896, 22, 33])
@pytest.mark.parametrize("column_count", [1, 7, 16, 43])
def test_dst_matches_scipy(draw_normal, dtype, point_count, column_count):
    x, tolerance = draw_normal(point_count, column_count, dtype=dtype), 100 * np.finfo(dtype).eps
    assert (transform.get_plan(point_count) is None) == (point_count in (22, 33))
    truncated = dst(x, 4, axis=0, norm="ortho")[:11]
    assert_allclose(transform.apply_dst(x, output_count=11), truncated, atol=tolerance)
    padded = dst(x[:9], 4, point_count, axis=0, norm="ortho")
    assert_allclose(transform.apply_dst(x[:9], point_count), padded, atol=tolerance)


@pytest.mark.parametrize(("m", "n"), MATRIX_SHAPES)
def test_two_sided_product_matches_matmul(draw_normal, m, n):
    left, right, x = draw_normal(20, m, m), draw_normal(20, n, n), draw_normal(20, m, n)
    expected = transpose_matrices(left) @ x @ right
    products.multiply_both_sides(left, right, x)
    assert_allclose(x, expected, atol=1e-12)


@pytest.mark.parametrize(("m", "n"), MATRIX_SHAPES)
@pytest.mark.parametrize("method", ["conjugate gradients", "gmres"])
def test_krylov_solution_satisfies_the_linear_system(draw_normal, m, n, method):
    def draw_positive_definite(size):
        factor = draw_normal(9, size, size) / np.sqrt(size)
        return factor @ transpose_matrices(factor) + 0.3 * np.eye(size)

    left, right = draw_positive_definite(m), draw_positive_definite(n)
    gains, is_spectral = 1 + draw_normal(9, m, n) ** 2, np.arange(9) % 3 == 0
    (left_values, left_vectors), (right_values, right_vectors) = map(np.linalg.eigh, (left, right))
    inverse_gains = 1 / (left_values[:, :, None] * right_values[:, None])
    preconditioner = Operator(left_vectors, right_vectors, inverse_gains)
    left[is_spectral], right[is_spectral] = left_vectors[is_spectral], right_vectors[is_spectral]
    response = Operator(left, right, gains, is_spectral.astype(np.uint8))
    depletion, column_scales = np.tanh(draw_normal(24, m * n) ** 2).astype(np.float32), None
    if method == "gmres":
        depletion -= 0.01
        column_scales = np.linspace(1, 3, m * n, dtype=np.float32)
    depletion[-3:] = 0
    rhs = draw_normal(24, m * n, dtype=np.float32)
    x = rhs.copy()
    system = LinearSystem(transform.get_plan(24), m, n)
    system.solve(response, preconditioner, depletion, x, 5, 1e-6, 500, column_scales)

    modes = transform.apply_dst((depletion * x).astype(float), output_count=9).reshape(9, m, n)
    image = transpose_matrices(left) @ modes @ right
    image[is_spectral] = (left @ (gains * image) @ transpose_matrices(right))[is_spectral]
    assert_allclose(x + transform.apply_dst(image - modes, 24).reshape(24, -1), rhs, atol=3e-3)


def test_omega_matches_the_projected_sinc_matrix():
    molecule, k = build_molecule_sites("CC(C)=O"), rism.Grid(4096, 40).k
    sites = SiteClasses.from_solute(molecule)
    basis = (sites.classes[:, None] == np.arange(len(sites))) / sites.sqrt_weight
    expected = basis.T @ np.sinc(np.multiply.outer(k / np.pi, molecule.distances)) @ basis
    assert_allclose(sites.compute_omega(40, 4096), expected, atol=1e-8)
    assert_allclose(sites.compute_omega(40, 96, 4000), expected[4000:], atol=1e-8)


@pytest.mark.parametrize("order", [2, 5, math.inf])
@pytest.mark.parametrize("threshold", [0, 0.7, math.inf])
def test_closure_matches_its_series(draw_normal, threshold, order):
    gamma, weights = draw_normal(301), 1 + draw_normal(301) ** 2
    potential = np.linspace(-2, 7, 301) ** 2 - 3
    values = ClosureRule(threshold, order).evaluate(gamma, potential, weights)

    def compute_h(exponent):
        clipped = np.minimum(exponent, threshold)
        series = sum(clipped**i / math.factorial(i) for i in range(1, int(min(order, 60)) + 1))
        return np.where(exponent > 0, series + exponent - clipped, np.expm1(exponent))

    h, exponent = values.h, gamma - potential
    assert_allclose(h, compute_h(exponent), rtol=1e-13)
    assert_allclose(values.weighted_c, weights * (h - gamma))
    slope = (compute_h(exponent + 1e-6) - compute_h(exponent - 1e-6)) / 2e-6
    assert_allclose(1 - values.depletion, slope, rtol=1e-5, atol=1e-6)
    objective = np.sum(weights**2 * (h - gamma - np.minimum(h, 0) ** 2 / 2))
    assert_allclose(values.local_objective, objective)


def test_h_difference_and_its_norms(draw_normal):
    h, weighted_h, weights = draw_normal(301), draw_normal(301), 1 + draw_normal(301) ** 2
    difference, expected = np.empty(301, np.float32), weighted_h - weights * h
    square_sums = pointwise.compute_h_difference(h, weighted_h, weights, difference)
    assert_allclose(difference, expected, atol=1e-5)
    assert_allclose(square_sums, [np.sum((expected / weights) ** 2), np.sum(expected**2)])


def test_weighted_step_is_unweighted_and_added(draw_normal):
    gamma, step = draw_normal(301), draw_normal(301, dtype=np.float32)
    weights, updated_gamma = 1 + draw_normal(301) ** 2, np.empty(301)
    pointwise.add_weighted_step(gamma, step, weights, 0.5, updated_gamma)
    assert_allclose(updated_gamma, gamma + 0.5 * step / weights)


@pytest.mark.parametrize("rho", [1e-6, 0.001])
@pytest.mark.parametrize("n", [1, 4])
def test_xrism_kernel_matches_a_dense_solve(draw_normal, rho, n):
    factor, q = draw_normal(7, n, n), draw_normal(7, n)
    x, scale = draw_normal(7, n, n), 1 + draw_normal(7) ** 2
    omega = factor @ transpose_matrices(factor) + 0.1 * np.eye(n)
    x += transpose_matrices(x)
    x[5] = 1e3 / rho * np.eye(n)
    c = scale[:, None, None] * x - q[:, :, None] * q[:, None]
    kernel, exceeds_limit = XrismKernel(omega, q, rho), np.empty(7, np.uint8)
    objective = kernel.solve(x, scale, 0.75, exceeds_limit)

    assert exceeds_limit.nonzero()[0].tolist() == [5]
    w, is_exact = np.linalg.cholesky(omega), exceeds_limit == 0
    assert_allclose(kernel.get_cholesky_factors(np.arange(7)), w, atol=1e-9)
    y = transpose_matrices(w) @ c @ w
    assert_allclose(x[5], y[5], rtol=1e-8)
    h = np.linalg.solve(np.eye(n) - rho * omega @ c, omega @ c @ omega)
    assert_allclose(x[is_exact], (h / scale[:, None, None])[is_exact], rtol=1e-8)
    eigenvalues = rho * np.linalg.eigvalsh(y[is_exact])
    terms = (-np.log1p(-eigenvalues) - eigenvalues) / (rho * scale[is_exact, None]) ** 2
    assert_allclose(objective, terms.sum(), rtol=1e-6)


def test_bridge_factor_matches_quadrature():
    r, factors = np.linspace(0.1, 6, 12), np.ones((1, 12))
    distances, core_radii = np.array([[0, 1.4]]), np.array([3.0, 2.5])
    table = bridge._tabulate_core_integral()
    pointwise.multiply_bridge_factors(distances, core_radii, table, bridge.TABLE_STEP, r, factors)

    def compute_integrand(cosine, distance):
        return np.exp(-((2.5**2 / (distance**2 + 1.4**2 - 2.8 * distance * cosine)) ** 6)) / 2

    expected = [quad(compute_integrand, -1, 1, args=distance)[0] for distance in r]
    assert_allclose(factors[0], expected, atol=1e-4)


def test_cell_means_weight_cells_by_overlap(draw_normal):
    values = draw_normal(25, 2, 3, dtype=np.float32)
    expected = values.repeat(8, axis=0).reshape(8, 25, 2, 3).mean(axis=1)
    assert_allclose(transform.compute_cell_means(values, 8), expected, atol=1e-6)
