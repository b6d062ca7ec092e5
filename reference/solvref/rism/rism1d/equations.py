"""The RISM equations of a solute and of a solvent, as implementations of `newton.Equation`.

Functions of r are weighted, and have the shape (points, row_count, column_count). Matrices in k
are scaled as `solvref.rism.core.sites` describes. A "temperature derivative" is T ∂/∂T.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np

from solvref.rism.core.array_types import Array
from solvref.rism.core.dielectric import Dielectric
from solvref.rism.core.errors import InputError
from solvref.rism.core.fluids import Fluid
from solvref.rism.core.grid import Grid
from solvref.rism.core.potential import PairPotential, compute_long_range_coulomb_in_k
from solvref.rism.core.sites import SiteClasses
from solvref.rism.core.susceptibility import Spectrum, Susceptibility, count_preconditioned_modes

from . import products
from .krylov import Operator
from .transform import apply_dst, compute_scale
from .xrism import XrismKernel

PRECONDITIONER_SHIFT = 0.02  # the preconditioner inverts A plus this
MAX_CACHED_OMEGA_SIZE = 2**23  # elements; a larger solute's ω̂ is recomputed in chunks
INITIAL_EIGENVALUE_LIMIT = 0.75


def _compute_outer_products(left: Array, right: Array) -> Array:
    """Compute the outer product of two vectors at each k."""
    return left[:, :, None] * right[:, None, :]


def _compose_matrices(eigenvalues: Array, eigenvectors: Array) -> Array:
    """Compute V diag(λ) Vᵀ at each k."""
    return (eigenvectors * eigenvalues[:, None]) @ eigenvectors.transpose(0, 2, 1)


def _invert_shifted_response(left: Spectrum, right: Spectrum) -> Operator:
    """Build the preconditioner for A: c ↦ left c right."""
    eigenvalues = _compute_outer_products(left.eigenvalues, right.eigenvalues)
    gains = (1 + PRECONDITIONER_SHIFT) / (eigenvalues + PRECONDITIONER_SHIFT)
    return Operator(left.eigenvectors, right.eigenvectors, gains)


class SoluteEquation:
    """The equation ĥ = ω̂ ĉ χ of a solute at infinite dilution, with Q = ½⟨c, h⟩.

    Parameters
    ----------
    potential : PairPotential
        The solute–solvent potential.
    susceptibility : Susceptibility
        The solvent's χ, for the grid's radius.
    grid : Grid
        The radial grid.
    coarse_equation : SoluteEquation, optional
        The same equation on a coarser grid of the same radius, whose operators are reused.
    """

    def __init__(
        self,
        potential: PairPotential,
        susceptibility: Susceptibility,
        grid: Grid,
        coarse_equation: Self | None = None,
    ) -> None:
        self.grid, self.potential, self._susceptibility = grid, potential, susceptibility
        solute = potential.rows
        self._chi = susceptibility.get_chi(grid.points)
        self._chunk_size = max(1, MAX_CACHED_OMEGA_SIZE // len(solute) ** 2)
        self._omega = solute.compute_omega(grid.radius, min(grid.points, self._chunk_size))
        self._response_by_mode_count: dict[int, Operator] = {}
        self._preconditioner: Operator | None = None
        if coarse_equation:
            self._response_by_mode_count = coarse_equation._response_by_mode_count
            self._preconditioner = coarse_equation._preconditioner
        # The long-ranged part of ĉ has rank 1, and so has its term in ĥ.
        charges = solute.charge * solute.sqrt_weight
        coulomb = -compute_long_range_coulomb_in_k(grid.k) / (potential.kt * compute_scale(grid))
        self._solute_field = np.concatenate([omega @ charges for _, omega in self._iterate_omega()])
        self._solute_field *= coulomb[:, None]
        self._long_range_h = self._compute_long_range_h(self._chi)

    def _iterate_omega(self) -> Iterator[tuple[slice, Array]]:
        """Yield the solute's ω̂ in chunks, each with its slice of the modes."""
        yield slice(self._chunk_size), self._omega
        for start in range(self._chunk_size, self.grid.points, self._chunk_size):
            stop = min(start + self._chunk_size, self.grid.points)
            omega = self.potential.rows.compute_omega(self.grid.radius, stop - start, start)
            yield slice(start, stop), omega

    def _get_omega(self, mode_count: int) -> Array:
        if mode_count <= len(self._omega):
            return self._omega[:mode_count]
        return self.potential.rows.compute_omega(self.grid.radius, mode_count)

    def _compute_long_range_h(self, chi: Array) -> Array:
        solvent = self.potential.columns
        solvent_factor = chi @ (solvent.charge * solvent.sqrt_weight)
        return _compute_outer_products(self._solute_field, solvent_factor)

    def _convolve_in_place(self, c: Array, chi: Array) -> Array:
        """Replace the DST coefficients of c by those of ω̂ ĉ χ, and return them."""
        for modes, omega in self._iterate_omega():
            products.multiply_both_sides(omega, chi[modes], c[modes])
        return c

    def compute_h(self, c: Array) -> tuple[Array, float]:
        """Compute h and Q; see `newton.Equation.compute_h`."""
        coefficients = apply_dst(c)
        linear_term = np.vdot(coefficients, self._long_range_h)
        coefficients = self._convolve_in_place(coefficients, self._chi)
        coefficients += self._long_range_h
        h = apply_dst(coefficients)
        return h, float(np.vdot(c, h) + linear_term) / 2

    def apply_response(self, delta_c: Array) -> Array:
        """Compute A δc; see `newton.Equation.apply_response`."""
        return apply_dst(self._convolve_in_place(apply_dst(delta_c), self._chi))

    def compute_temperature_source(self, c: Array, chi_derivative: Array) -> Array:
        """Compute T ∂h/∂T at a fixed short-ranged c.

        Parameters
        ----------
        c : ndarray of shape (points, row_count, column_count)
            The weighted short-ranged c.
        chi_derivative : ndarray of shape (points, column_count, column_count)
            The solvent's T ∂χ/∂T.

        Returns
        -------
        ndarray of shape (points, row_count, column_count)
            The weighted derivative.
        """
        coefficients = self._convolve_in_place(apply_dst(c), chi_derivative)
        return apply_dst(
            coefficients + self._compute_long_range_h(chi_derivative) - self._long_range_h
        )

    def build_response(self, mode_count: int) -> Operator:
        """Build A − 1; see `newton.Equation.build_response`. The last one is cached."""
        if mode_count not in self._response_by_mode_count:
            self._response_by_mode_count.clear()
            self._response_by_mode_count[mode_count] = Operator(
                self._get_omega(mode_count), self._chi[:mode_count]
            )
        return self._response_by_mode_count[mode_count]

    def build_preconditioner(self) -> Operator:
        """Build P − 1; see `newton.Equation.build_preconditioner`. It is cached."""
        if self._preconditioner is None:
            solvent_spectrum = self._susceptibility.spectrum
            omega = self._get_omega(len(solvent_spectrum.eigenvalues))
            solute_spectrum = Spectrum.from_matrices(omega, self.potential.rows, self.grid.radius)
            self._preconditioner = _invert_shifted_response(solute_spectrum, solvent_spectrum)
        return self._preconditioner


class SolventSystem:
    """The grid-independent inputs of a solvent's equation.

    Parameters
    ----------
    solvent : Solvent or Mixture
        The solvent and its state.
    sites : SiteClasses, optional
        Its site classes, if they have been computed already.

    Attributes
    ----------
    potential : PairPotential
        The solvent–solvent potential, with the attraction factors applied.
    """

    def __init__(self, solvent: Fluid, sites: SiteClasses | None = None) -> None:
        self.solvent = solvent
        self.sites = sites or SiteClasses.from_solvent(solvent)
        class_factors = np.take(solvent.attraction_factors, self.sites.species_indices)
        # An arithmetic mean, because a factor may be negative.
        pair_factors = (class_factors[:, None] + class_factors) / 2
        self.potential = PairPotential(self.sites, self.sites, solvent.kt, pair_factors)

    @cached_property
    def dielectric(self) -> Dielectric:
        """The solvent's dielectric properties."""
        return Dielectric(self.solvent, self.sites)


class SolventEquation:
    """The equation ĥ − ζ = (1 − ρω̂ĉ)⁻¹ω̂ĉω̂, with Q = ⟨c, ζ⟩ + ρ⁻² Σ f(x).

    Under XRISM ζ is zero. Under DRISM, ω̂ stands for ω̂ + ρζ.

    Here f(x) = −ln(1 − x) − x, and the x are the eigenvalues of ρWᵀĉW, where WWᵀ = ω̂. χ is positive
    semi-definite if all are below 1. Above `eigenvalue_limit`, f is continued as a parabola, so
    that it is defined for every iterate. An iterate solves the true equation only if
    `uses_continuation` is false.

    Parameters
    ----------
    system : SolventSystem
        The solvent.
    grid : Grid
        The radial grid.

    Attributes
    ----------
    eigenvalue_limit : float
        The x at which the parabola starts. The caller may raise it towards 1.
    """

    def __init__(self, system: SolventSystem, grid: Grid) -> None:
        solvent, sites = system.solvent, system.sites
        self.grid, self.potential, self._rho = grid, system.potential, solvent.density
        self.eigenvalue_limit = INITIAL_EIGENVALUE_LIMIT
        self._scale = compute_scale(grid)
        self._omega = corrected_omega = sites.compute_omega(grid.radius, grid.points)
        self._zeta_coefficients: Array | None = None
        if solvent.theory == "drism" and system.dielectric.has_correction:
            self._correction = d, h_c, _ = system.dielectric.compute_correction(grid.k)
            zeta = _compute_outer_products(d * h_c[:, None], d)
            self._zeta_coefficients = zeta / self._scale[:, None, None]
            corrected_omega = self._omega + self._rho * zeta
            if h_c[0] < 0:
                corrected_omega = _clip_negative_eigenvalues(corrected_omega, system.dielectric)
        coulomb_amplitude = np.sqrt(compute_long_range_coulomb_in_k(grid.k) / solvent.kt)
        self._coulomb_factors = coulomb_amplitude[:, None] * (sites.charge * sites.sqrt_weight)
        self._kernel = XrismKernel(corrected_omega, self._coulomb_factors, self._rho)
        self._exceeds_limit = np.empty(grid.points, np.uint8)

    def compute_h(self, c: Array) -> tuple[Array, float]:
        """Compute h and Q; see `newton.Equation.compute_h`."""
        coefficients = apply_dst(c)
        objective = 0.0
        if self._zeta_coefficients is not None:
            objective = float(np.vdot(coefficients, self._zeta_coefficients))
        objective += self._kernel.solve(
            coefficients, self._scale, self.eigenvalue_limit, self._exceeds_limit
        )
        self._continued_modes = modes = self._exceeds_limit.nonzero()[0]
        if self.uses_continuation:
            rho, scale = self._rho, self._scale[modes]
            self._x, eigenvectors = np.linalg.eigh(np.nan_to_num(rho * coefficients[modes]))
            self._eigenvectors = self._kernel.get_cholesky_factors(modes) @ eigenvectors
            f, f_prime = self._evaluate_continued_f(self._x)
            # Weighted functions measure Q in units of 1/scale², which depends on k.
            objective += float(f.sum(axis=1) @ (rho * scale) ** -2)
            f_prime /= rho * scale[:, None]
            coefficients[modes] = _compose_matrices(f_prime, self._eigenvectors)
        if self._zeta_coefficients is not None:
            coefficients += self._zeta_coefficients
        self._h_coefficients = coefficients
        return apply_dst(coefficients), objective

    @property
    def uses_continuation(self) -> bool:
        """Whether an eigenvalue exceeded `eigenvalue_limit` in the last call of `compute_h`."""
        return len(self._continued_modes) > 0

    def _compute_gains(self, x: Array) -> Array:
        """Compute 1/(1 − x), which is constant above the limit."""
        return 1 / (1 - np.minimum(x, self.eigenvalue_limit))

    def _evaluate_continued_f(self, x: Array) -> tuple[Array, Array]:
        """Compute f(x) and f′(x)."""
        clipped = np.minimum(x, self.eigenvalue_limit)
        excess, gain = x - clipped, self._compute_gains(x)
        f = -np.log1p(-clipped) - clipped + excess * clipped * gain + (excess * gain) ** 2 / 2
        return f, clipped * gain + excess * gain**2

    def compute_chi(self, mode_count: int | None = None) -> Array:
        """Compute χ = ω̂ + ρĥ for the c of the last call of `compute_h`.

        Parameters
        ----------
        mode_count : int, optional
            The number of wavenumbers; by default all.

        Returns
        -------
        ndarray of shape (mode_count, class_count, class_count)
        """
        modes = slice(mode_count)
        scale = self._scale[modes, None, None]
        return self._omega[modes] + self._rho * scale * self._h_coefficients[modes]

    def build_response(self, mode_count: int) -> Operator:
        """Build A − 1; see `newton.Equation.build_response`. Where f is exact, A δc = χ δĉ χ."""
        chi, in_range = self.compute_chi(mode_count), self._continued_modes < mode_count
        if not in_range.any():
            return Operator(chi, chi)
        # The derivative of a matrix function: divided differences, in the matrix's eigenvectors.
        x, modes = self._x[in_range], self._continued_modes[in_range]
        f_prime, gain = self._evaluate_continued_f(x)[1], self._compute_gains(x)
        is_continued = x > self.eigenvalue_limit
        gains = np.zeros(chi.shape)
        gains[modes] = np.divide(
            f_prime[:, :, None] - f_prime[:, None],
            x[:, :, None] - x[:, None],
            out=_compute_outer_products(gain, gain),
            where=is_continued[:, :, None] != is_continued[:, None],
        )
        chi[modes] = self._eigenvectors[in_range]
        return Operator(chi, chi, gains, self._exceeds_limit[:mode_count].copy())

    def build_preconditioner(self) -> Operator:
        """Build P − 1; see `newton.Equation.build_preconditioner`."""
        chi = self.compute_chi(count_preconditioned_modes(self.grid.radius))
        if (in_range := self._continued_modes < len(chi)).any():
            chi[self._continued_modes[in_range]] = _compose_matrices(
                self._compute_gains(self._x[in_range]), self._eigenvectors[in_range]
            )
        spectrum = Spectrum.from_matrices(chi, self.potential.rows, self.grid.radius)
        return _invert_shifted_response(spectrum, spectrum)

    def apply_response(self, delta_c: Array) -> Array:
        """Compute A δc; see `newton.Equation.apply_response`."""
        chi, coefficients = self.compute_chi(), apply_dst(delta_c)
        products.multiply_both_sides(chi, chi, coefficients)
        return apply_dst(coefficients)

    def compute_temperature_source(self, c: Array) -> Array:
        """Compute T ∂h/∂T at a fixed short-ranged c.

        Parameters
        ----------
        c : ndarray of shape (points, class_count, class_count)
            The weighted short-ranged c of the last call of `compute_h`.

        Returns
        -------
        ndarray of shape (points, class_count, class_count)
            The weighted derivative.
        """
        chi, scale, q = self.compute_chi(), self._scale[:, None, None], self._coulomb_factors
        screened_q = (chi @ q[:, :, None])[:, :, 0]
        derivative = _compute_outer_products(screened_q, screened_q)
        if self._zeta_coefficients is not None:
            # δĥ = e δh_c e, with e = χ (ω̂ + ρζ)⁻¹ d = (1 + ρχĉ) d.
            d, _, h_c_derivative = self._correction
            total_c = scale * apply_dst(c) - _compute_outer_products(q, q)
            e = d + self._rho * (chi @ (total_c @ d[:, :, None]))[:, :, 0]
            derivative += _compute_outer_products(e * h_c_derivative[:, None], e)
        return apply_dst(derivative / scale)


def _clip_negative_eigenvalues(corrected_omega: Array, dielectric: Dielectric) -> Array:
    """Keep ω̂ + ρζ positive semi-definite when the permittivity is below XRISM's."""
    eigenvalues, eigenvectors = np.linalg.eigh(corrected_omega)
    if eigenvalues.min() < -1e-3:
        raise InputError(
            f"permittivity={dielectric.permittivity:g} is too low for DRISM with these dipoles: "
            f"ω̂ + ρζ has the eigenvalue {eigenvalues.min():.2g}, and must have none below 0."
        )
    return _compose_matrices(np.maximum(eigenvalues, 0), eigenvectors)
