"""Free energies, energies and entropies, from the correlation functions of a solute or solvent."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from solvref.rism.core.array_types import Array
from solvref.rism.core.closures import ClosureRule
from solvref.rism.core.grid import Grid
from solvref.rism.core.potential import PairPotential, compute_long_range_coulomb

from .bridge import integrate_bridge_term
from .transform import integrate_over_volume, interpolate_function

SFED_R: Array = (40 * np.arange(1, 161) - 0.5) * 20.48 / 16384
"""The distances in Å at which SFEDs are reported: every 40th point of Conn et al.'s grid to 8 Å."""
SFED_R.flags.writeable = False


@dataclass(frozen=True)
class FreeEnergies:
    """A solvation free energy by four functionals.

    Attributes
    ----------
    hnc, kh, gf, hncb : float
        The hypernetted-chain, Kovalenko–Hirata, Gaussian-fluctuation and bridge-corrected HNC
        values, in kcal/mol.
    """

    hnc: float
    kh: float
    gf: float
    hncb: float


@dataclass(frozen=True)
class PseFreeEnergies(FreeEnergies):
    """The free energies under a PSE-n closure.

    Attributes
    ----------
    pse : float
        The value of that closure's functional, in kcal/mol.
    """

    pse: float


@dataclass(frozen=True)
class Derivatives:
    """A solvation energy in kcal/mol, or an entropy in kcal/mol/K, by each functional.

    Attributes
    ----------
    hnc, kh, gf : float
        The values for the functionals of `FreeEnergies`.
    pse : float or None
        The value for the PSE-n functional; None under any other closure.
    """

    hnc: float
    kh: float
    gf: float
    pse: float | None = None


@dataclass(frozen=True, eq=False)
class Sfeds:
    """Solvation free energy densities (SFEDs) w(r).

    Attributes
    ----------
    hnc, kh, gf : ndarray
        The density of each functional in kcal/mol/Å, with r along the first axis.
    """

    hnc: Array
    kh: Array
    gf: Array


def _sum_columns(function: Array, weights: Array) -> Array:
    return (function.reshape(-1, len(weights)) @ weights).reshape(function.shape[:2])


@dataclass(frozen=True, eq=False)
class Correlations:
    """Converged correlation functions over site classes, and their functionals.

    The rows belong to a solute or to the solvent's species, and the columns to the solvent.

    Attributes
    ----------
    potential : PairPotential
        The potential between the row and column sites.
    density : float
        The solvent's total number density in molecules per Å³.
    closure : ClosureRule
        The closure.
    grid : Grid
        The radial grid.
    has_tail : bool
        Whether the Lennard-Jones potential continues beyond the grid's radius.
    h, gamma : ndarray of shape (points, row_count, column_count)
        h and the short-ranged γ.
    """

    potential: PairPotential
    density: float
    closure: ClosureRule
    grid: Grid
    has_tail: bool
    h: Array
    gamma: Array

    @property
    def c(self) -> Array:
        """The direct correlation functions with their Coulomb tail, of the shape of `h`."""
        return self.h - self.gamma - self.potential.compute_long_range(self.grid.r)

    def interpolate_functions(self, r: Array) -> tuple[Array, Array]:
        """Evaluate h and γ between the grid's points.

        Only γ is interpolated, because it is smooth where h is steep. The closure then gives h.

        Parameters
        ----------
        r : ndarray of shape (distance_count,)
            Positive distances in Å.

        Returns
        -------
        h, gamma : ndarray of shape (distance_count, row_count, column_count)
        """
        gamma = interpolate_function(self.gamma, self.grid, r)
        return self.closure.compute_h(gamma, self.potential.compute_short_range(r)), gamma

    @cached_property
    def sfeds(self) -> Array:
        """The SFEDs on the grid, as `interpolate_sfeds` returns them."""
        return self._compute_sfeds(self.grid.r, self.h, self.gamma)

    def interpolate_sfeds(self, r: Array) -> Array:
        """Compute w = 2πρkT r² Σ [−2c − ch + t], where t is h² (HNC), h²Θ(−h) (KH) or 0 (GF).

        Parameters
        ----------
        r : ndarray of shape (distance_count,)
            Positive distances in Å.

        Returns
        -------
        ndarray of shape (3, distance_count, row_count)
            The HNC, KH and GF densities in kcal/mol/Å, for one site of each row class.
        """
        return self._compute_sfeds(r, *self.interpolate_functions(r))

    def _compute_sfeds(self, r: Array, h: Array, gamma: Array) -> Array:
        # The solvent is neutral, so the long-ranged part of c cancels in the sum of −2c.
        weights, buffer = self.potential.columns.weight, gamma - h
        gf = 2 * _sum_columns(buffer, weights) + self._sum_coulomb_term(r, h)
        gf += _sum_columns(np.multiply(buffer, h, out=buffer), weights)
        hnc = gf + _sum_columns(np.square(h, out=buffer), weights)
        kh = gf + _sum_columns(np.square(np.minimum(h, 0, out=buffer), out=buffer), weights)
        # The maximum preserves GF ≤ KH ≤ HNC against rounding errors.
        return self._compute_sfed_prefactor(r) * np.array([np.maximum(hnc, kh), kh, gf])

    def _compute_sfed_prefactor(self, r: Array) -> Array:
        return (2 * np.pi * self.density * self.potential.kt * r**2)[:, None]

    def _sum_coulomb_term(self, r: Array, h: Array) -> Array:
        """Compute Σ h βu over the columns, for the long-ranged part of u."""
        rows, columns, kt = self.potential.rows, self.potential.columns, self.potential.kt
        solvent_charge = _sum_columns(h, columns.weight * columns.charge)
        return solvent_charge * (compute_long_range_coulomb(r) / kt)[:, None] * rows.charge

    @cached_property
    def tail_integrals(self) -> Array:
        """∫ βu d³r beyond the grid in Å³, of shape (row_count, column_count); 0 without a tail."""
        if not self.has_tail:
            return np.zeros(self.potential.shape)
        return self.potential.integrate_tail(self.grid.radius)

    @cached_property
    def c_integrals(self) -> Array:
        """ĉ(0) of the short-ranged c in Å³, of shape (row_count, column_count)."""
        return integrate_over_volume(self.h - self.gamma, self.grid) - self.tail_integrals

    @cached_property
    def c_integral(self) -> float:
        """ρΣĉ(0), summed over all site pairs."""
        return self.density * float(np.vdot(self.potential.pair_weights, self.c_integrals))

    def differentiate_c_integral(self, gamma_derivative: Array, h_derivative: Array) -> float:
        """Compute T ∂/∂T of `c_integral`.

        Parameters
        ----------
        gamma_derivative, h_derivative : ndarray of shape (points, row_count, column_count)
            T ∂γ/∂T and T ∂h/∂T.

        Returns
        -------
        float
        """
        c_derivative = h_derivative - gamma_derivative
        integrals = integrate_over_volume(c_derivative, self.grid) + self.tail_integrals
        return self.density * float(np.vdot(self.potential.pair_weights, integrals))

    def count_sites(self, species_index: int) -> Array:
        """Count the sites that one molecule of a species has in each row class.

        Parameters
        ----------
        species_index : int
            The row molecule.

        Returns
        -------
        ndarray of shape (row_count,)
        """
        rows = self.potential.rows
        return rows.multiplicity * (rows.species_indices == species_index)

    def _convert_to_energy(self, integrals: Array, species_index: int) -> float:
        """Compute ρkT Σ integrals, over the site pairs of one row molecule."""
        total = self.count_sites(species_index) @ integrals @ self.potential.columns.weight
        return self.density * self.potential.kt * float(total)

    def compute_tail_energy(self, species_index: int = 0) -> float:
        """Compute the Lennard-Jones energy beyond the grid.

        Parameters
        ----------
        species_index : int
            The row molecule.

        Returns
        -------
        float
            The energy in kcal/mol.
        """
        return self._convert_to_energy(self.tail_integrals, species_index)

    @cached_property
    def _positive_exponent(self) -> Array:
        """Θ(Ξ) Ξ."""
        return np.maximum(self.gamma - self.potential.compute_short_range(self.grid.r), 0)

    def _integrate_pse_term(self, power: float, factor: Array | float, species_index: int) -> float:
        """Compute ρkT Σ∫ factor Θ(Ξ) Ξᵖ/p! d³r, where p is `power`."""
        term = self._positive_exponent**power * (factor / math.gamma(power + 1))
        return self._convert_to_energy(integrate_over_volume(term, self.grid), species_index)

    @cached_property
    def _bridge_integrals(self) -> Array:
        return integrate_bridge_term(self.potential, self.grid, self.h)

    def compute_free_energy(self, species_index: int = 0) -> FreeEnergies:
        """Compute the solvation free energy of one molecule.

        Parameters
        ----------
        species_index : int
            The row molecule.

        Returns
        -------
        FreeEnergies
            `PseFreeEnergies` under a PSE-n closure.
        """
        sums = self.sfeds.sum(axis=1) @ self.count_sites(species_index)
        hnc, kh, gf = (sums * self.grid.spacing + self.compute_tail_energy(species_index)).tolist()
        hncb = hnc + self._convert_to_energy(self._bridge_integrals, species_index)
        if not self.closure.is_pse:
            return FreeEnergies(hnc, kh, gf, hncb)
        # Kast and Kloss: HNC's functional, less ρkT Σ∫ Θ(Ξ) Ξⁿ⁺¹/(n + 1)! d³r.
        pse = hnc - self._integrate_pse_term(self.closure.order + 1, 1, species_index)
        return PseFreeEnergies(hnc, kh, gf, hncb, pse)

    def compute_energy(
        self, gamma_derivative: Array, h_derivative: Array, species_index: int = 0
    ) -> Derivatives:
        """Compute the solvation energy G − T ∂G/∂T of one molecule, at a fixed density.

        Each G is kT times an integral, so the energy is −kT times that integral's T ∂/∂T.

        Parameters
        ----------
        gamma_derivative, h_derivative : ndarray of shape (points, row_count, column_count)
            T ∂γ/∂T and T ∂h/∂T.
        species_index : int
            The row molecule.

        Returns
        -------
        Derivatives
            The energies in kcal/mol.
        """
        r, h, weights = self.grid.r, self.h, self.potential.columns.weight
        gf_terms = (gamma_derivative - h_derivative) * (h + 2) + (self.gamma - h) * h_derivative
        gf = _sum_columns(gf_terms, weights) + self._sum_coulomb_term(r, h_derivative - h)
        hnc = gf + 2 * _sum_columns(h * h_derivative, weights)
        kh = gf + 2 * _sum_columns(np.minimum(h, 0) * h_derivative, weights)
        integrands = self._compute_sfed_prefactor(r) * np.array([hnc, kh, gf])
        sums = integrands.sum(axis=1) @ self.count_sites(species_index)
        energies = (self.compute_tail_energy(species_index) - sums * self.grid.spacing).tolist()
        if self.closure.is_pse:
            exponent_derivative = gamma_derivative + self.potential.compute_short_range(r)
            term = self._integrate_pse_term(self.closure.order, exponent_derivative, species_index)
            energies.append(energies[0] + term)
        return Derivatives(*energies)


def compute_entropy(
    free_energy: FreeEnergies, energy: Derivatives, temperature: float
) -> Derivatives:
    """Compute the solvation entropy S = (E − G)/T.

    Parameters
    ----------
    free_energy : FreeEnergies
        G in kcal/mol.
    energy : Derivatives
        E in kcal/mol.
    temperature : float
        T in K.

    Returns
    -------
    Derivatives
        S in kcal/mol/K, for each functional that has an energy.
    """
    entropies = {
        functional: (value - getattr(free_energy, functional)) / temperature
        for functional, value in vars(energy).items()
        if value is not None
    }
    return Derivatives(**entropies)
