"""The solution of a solvent, which any number of solutes reuse."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from solvref.rism.core.array_types import Array
from solvref.rism.core.closures import Closure, ClosureRule
from solvref.rism.core.fluids import Fluid
from solvref.rism.core.grid import Grid
from solvref.rism.core.susceptibility import Susceptibility
from solvref.rism.core.threads import limit_blas_threads
from solvref.rism.core.validation import validate_number

from . import archive, grids, thermodynamics, transform
from .coordination import FirstShell, compute_running_numbers, find_first_shells
from .equations import SolventEquation, SolventSystem
from .functionals import Correlations, Derivatives, FreeEnergies, compute_entropy
from .grid_solution import GridSolution, solve_on_grid
from .newton import IterationCounts, NewtonSolver
from .stability import COARSE_TOLERANCE, find_stable_solution

DEFAULT_TOLERANCE = 1e-6


class TemperatureDerivatives(NamedTuple):
    """T ∂/∂T of a solvent's functions, at a fixed density, permittivity and attraction factor.

    Attributes
    ----------
    gamma, h, chi : ndarray of shape (points, class_count, class_count)
        The derivatives of the fields of `GridSolution` with these names.
    """

    gamma: Array
    h: Array
    chi: Array


@dataclass(frozen=True, eq=False)
class SolvedSolvent:
    """A solvent's correlation functions, from `solve_solvent`, `stabilise` or `load`.

    Temperature derivatives are solved on first access, at a fixed density, permittivity and
    attraction factor.

    Attributes
    ----------
    grid_solution : GridSolution
        The solution over site classes, for the solvers and the file writers.
    tolerance : float
        The limit of the root mean square residual.
    automatic : bool
        Whether the solver chose the grid. If so, it also chooses one for each solute.
    iterations : int
        The number of Newton steps on all grids.
    products : int
        The number of products with the Jacobian in those steps.
    """

    grid_solution: GridSolution = field(repr=False)
    tolerance: float
    automatic: bool
    iterations: int
    products: int
    # Caches by grid radius, filled as solutes need them.
    _solutions: dict[float, GridSolution] = field(default_factory=dict, repr=False)
    _susceptibilities: dict[float, Susceptibility] = field(default_factory=dict, repr=False)
    _derivatives: dict[float, TemperatureDerivatives] = field(default_factory=dict, repr=False)

    @property
    def solvent(self) -> Fluid:
        """The solvent and its state."""
        return self.grid_solution.system.solvent

    @property
    def grid(self) -> Grid:
        """The radial grid."""
        return self.grid_solution.grid

    @property
    def closure(self) -> Closure:
        """The closure's name or threshold."""
        return self.grid_solution.closure.name

    @property
    def residual(self) -> float:
        """The root mean square of the difference between the closure's h and the equation's."""
        return self.grid_solution.residual

    @cached_property
    def correlations(self) -> Correlations:
        """The correlation functions over site classes."""
        return self.grid_solution.build_correlations(has_tail=self.automatic)

    def _expand_to_sites(self, function: Array) -> Array:
        return self.grid_solution.system.potential.expand_to_sites(function)

    @property
    def h(self) -> Array:
        """The total correlation functions, of shape (points, site_count, site_count)."""
        return self._expand_to_sites(self.grid_solution.h)

    @property
    def c(self) -> Array:
        """The direct correlation functions with their Coulomb tail, of the shape of `h`."""
        return self._expand_to_sites(self.correlations.c)

    @property
    def distinct_sites(self) -> list[int]:
        """The index of the first site of each class that shares its correlation functions."""
        return self.grid_solution.system.sites.representative_indices

    def g_at(self, r: Array) -> Array:
        """Interpolate the radial distribution functions.

        Parameters
        ----------
        r : ndarray of shape (distance_count,)
            Positive distances in Å.

        Returns
        -------
        ndarray of shape (distance_count, site_count, site_count)
        """
        h, _ = self.correlations.interpolate_functions(r)
        return 1 + self._expand_to_sites(h)

    @property
    def chi(self) -> Array:
        """The susceptibility ω̂ + ρĥ at ``grid.k``, of the shape of `h`.

        Between two species of a mixture, ρ is the geometric mean of their densities.
        """
        sites, grid = self.grid_solution.system.sites, self.grid
        scaled_h = self.grid_solution.chi - sites.compute_omega(grid.radius, grid.points)
        rho_h = scaled_h / np.sqrt(np.outer(sites.multiplicity, sites.multiplicity))
        omega = np.sinc(np.multiply.outer(grid.k / np.pi, sites.distances))
        omega *= sites.same_species[np.ix_(sites.classes, sites.classes)]
        return omega + self._expand_to_sites(rho_h)

    @property
    def structure_factor(self) -> Array | None:
        """The partial structure factors S(k) of the sites: `chi`, with its intramolecular term.

        None if an attraction factor is below 1, because that factor sets S at small k.
        """
        return self.chi if self.solvent.has_full_attraction else None

    @cached_property
    def coordination_numbers(self) -> tuple[FirstShell, ...]:
        """The first shell of each distinct site of the solvent around each distinct site."""
        return find_first_shells(self.correlations)

    @property
    def running_coordination_numbers(self) -> Array:
        """The number of sites within ``grid.r`` of a site, of the shape of `h`.

        Element [:, a, b] counts b and the sites that are equivalent to it, around one a.
        """
        return self.correlations.potential.expand_to_sites(
            compute_running_numbers(self.correlations)
        )

    @property
    def dh_dt(self) -> Array:
        """∂h/∂T in 1/K, of the shape of `h`."""
        h_derivative = self.get_temperature_derivatives(self.grid.radius).h
        return self._expand_to_sites(h_derivative) / self.solvent.temperature

    @cached_property
    def compressibility(self) -> float:
        """ρkTκ, which is χ(k → 0): about 0.02 to 0.06 in real liquids, and 1 in a perfect gas.

        With an attraction factor below 1 it describes the modified fluid, and is no prediction
        for the real liquid: `stabilise` chooses the factor by this value.
        """
        return 1 / (1 - self.correlations.c_integral)

    @property
    def dcompressibility_dt(self) -> float:
        """The temperature derivative of `compressibility`, in 1/K."""
        derivatives = self.get_temperature_derivatives(self.grid.radius)
        c_derivative = self.correlations.differentiate_c_integral(derivatives.gamma, derivatives.h)
        return self.compressibility**2 * c_derivative / self.solvent.temperature

    @cached_property
    @limit_blas_threads
    def pressure(self) -> float | None:
        """The pressure in MPa, by the free-energy route of the closure.

        None if an attraction factor is below 1, or where `thermodynamics.compute_pressure` is.
        """
        if not self.solvent.has_full_attraction:
            return None
        return thermodynamics.compute_pressure(self.correlations)

    @property
    def partial_molar_volumes(self) -> Array | None:
        """The volume of each species in Å³ per molecule, of shape (species_count,).

        None if an attraction factor is below 1.
        """
        if not self.solvent.has_full_attraction:
            return None
        return thermodynamics.compute_partial_molar_volumes(self.correlations, self.solvent)

    @property
    def kirkwood_buff_integrals(self) -> Array | None:
        """∫ h d³r of each pair of species in Å³, of shape (species_count, species_count).

        None if an attraction factor is below 1.
        """
        if not self.solvent.has_full_attraction:
            return None
        return thermodynamics.compute_kirkwood_buff_integrals(self.correlations, self.solvent)

    @property
    def permittivity(self) -> float:
        """The relative permittivity: the given one under DRISM, and 1 + 3y under XRISM."""
        return self.grid_solution.system.dielectric.permittivity

    @cached_property
    @limit_blas_threads
    def free_energy(self) -> tuple[FreeEnergies, ...] | None:
        """The solvation free energy of each species in this solvent, in kcal/mol.

        None if an attraction factor is below 1, because that removes part of this energy.
        """
        if not self.solvent.has_full_attraction:
            return None
        species_indices = range(len(self.solvent.species))
        return tuple(map(self.correlations.compute_free_energy, species_indices))

    @cached_property
    @limit_blas_threads
    def energy(self) -> tuple[Derivatives, ...] | None:
        """The solvation energy of each species in kcal/mol; None where `free_energy` is."""
        if not self.solvent.has_full_attraction:
            return None
        derivatives = self.get_temperature_derivatives(self.grid.radius)
        return tuple(
            self.correlations.compute_energy(derivatives.gamma, derivatives.h, species_index)
            for species_index in range(len(self.solvent.species))
        )

    @property
    def entropy(self) -> tuple[Derivatives, ...] | None:
        """The solvation entropy of each species in kcal/mol/K; None where `free_energy` is."""
        if self.free_energy is None or self.energy is None:
            return None
        return tuple(
            compute_entropy(free_energy, energy, self.solvent.temperature)
            for free_energy, energy in zip(self.free_energy, self.energy, strict=True)
        )

    @limit_blas_threads
    def on_grid(self, grid: Grid, tolerance: float | None = None) -> SolvedSolvent:
        """Solve the same solvent on another grid, with this solution as the initial guess.

        Parameters
        ----------
        grid : Grid
            The new grid, which solutes then use as well.
        tolerance : float, optional
            The limit of the root mean square residual; by default this solution's.

        Returns
        -------
        SolvedSolvent
        """
        tolerance = validate_tolerance(self.tolerance if tolerance is None else tolerance)
        if self.solvent.ionic_strength:
            grids.check_screening_radius(self.grid_solution.system.dielectric, grid)
        counts = IterationCounts()
        solution = self.grid_solution.transfer_to_grid(grid, tolerance, counts)
        return SolvedSolvent(solution, tolerance, False, counts.iterations, counts.products)

    def _get_solution(self, radius: float) -> GridSolution:
        """Return the solution at a radius, with this grid's spacing; solve it on first use."""
        if radius == self.grid.radius:
            return self.grid_solution
        if radius not in self._solutions:
            grid = Grid(round(radius / self.grid.spacing), radius)
            self._solutions[radius] = self.grid_solution.transfer_to_grid(
                grid, self.tolerance, IterationCounts()
            )
        return self._solutions[radius]

    def get_susceptibility(self, radius: float) -> Susceptibility:
        """Return χ over site classes for a grid radius, and solve it on first use.

        Parameters
        ----------
        radius : float
            The radius in Å, which sets the spacing of the wavenumbers.

        Returns
        -------
        Susceptibility
        """
        if radius not in self._susceptibilities:
            solution = self._get_solution(radius)
            self._susceptibilities[radius] = Susceptibility(
                solution.chi, solution.system.sites, radius
            )
        return self._susceptibilities[radius]

    @limit_blas_threads
    def get_temperature_derivatives(self, radius: float) -> TemperatureDerivatives:
        """Return the derivatives over site classes for a grid radius, and solve them on first use.

        Parameters
        ----------
        radius : float
            The radius in Å.

        Returns
        -------
        TemperatureDerivatives
        """
        if radius not in self._derivatives:
            solution = self._get_solution(radius)
            self._derivatives[radius] = _solve_temperature_derivatives(solution, self.tolerance)
        return self._derivatives[radius]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the solution as a NumPy archive that `load` reads.

        Parameters
        ----------
        path : path-like
            The output file, usually with the suffix ``.npz``.
        """
        metadata = archive.SolveMetadata(
            self.tolerance, self.automatic, self.iterations, self.products
        )
        archive.write_archive(path, self.grid_solution, metadata)

    @classmethod
    @limit_blas_threads
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a solution, and recompute its residual.

        Parameters
        ----------
        path : path-like
            A file that `save` of this or an earlier version wrote.

        Returns
        -------
        SolvedSolvent

        Raises
        ------
        InputError
            If the file is damaged or of another kind.
        """
        solution, metadata = archive.read_archive(path)
        return cls(solution, **metadata._asdict())


def _solve_temperature_derivatives(
    solution: GridSolution, tolerance: float
) -> TemperatureDerivatives:
    grid, closure = solution.grid, solution.closure
    equation = SolventEquation(solution.system, grid)
    equation.eigenvalue_limit = 1  # a converged solution lies below it
    solver = NewtonSolver(equation, IterationCounts())
    iterate = solver.evaluate_residual(solution.gamma, closure)
    source = equation.compute_temperature_source(solver.weights * (solution.h - solution.gamma))
    gamma, h = solver.solve_temperature_derivative(iterate, closure, source, tolerance)
    # χ comes from the equation's h, because only that satisfies the sum rules at small k exactly.
    weighted_h = equation.apply_response(solver.weights * (h - gamma)) + source
    scaled_h = transform.transform_to_k(weighted_h / grid.r[:, None, None], grid)
    return TemperatureDerivatives(gamma, h, solution.system.solvent.density * scaled_h)


def validate_tolerance(tolerance: float) -> float:
    """Check that a tolerance is in the supported range.

    Parameters
    ----------
    tolerance : float
        A limit of the root mean square residual.

    Returns
    -------
    float
        The tolerance.
    """
    return validate_number("tolerance", tolerance, 1e-13, 1e-2)


@limit_blas_threads
def solve_solvent(
    solvent: Fluid,
    grid: Grid | None = None,
    *,
    closure: Closure = "kh",
    tolerance: float = DEFAULT_TOLERANCE,
) -> SolvedSolvent:
    """Solve the RISM equation of a pure solvent or a mixture.

    Parameters
    ----------
    solvent : Solvent or Mixture
        The solvent and its state.
    grid : Grid, optional
        The grid for the solvent and its solutes. By default the solver chooses each.
    closure : str or float
        ``"kh"``, ``"hnc"``, ``"pse<n>"``, or the threshold C above which HNC is linearised.
    tolerance : float
        The limit of the root mean square residual, from 10⁻¹³ to 10⁻².

    Returns
    -------
    SolvedSolvent

    Raises
    ------
    SpinodalError
        If the solvent is unstable in the theory.
    ConvergenceError
        If the residual stays above the tolerance.
    InputError
        If an argument is invalid, or the grid is too large or too short.
    """
    closure_rule, tolerance = ClosureRule.parse(closure), validate_tolerance(tolerance)
    system, counts = SolventSystem(solvent), IterationCounts()
    radius = grids.choose_radius(system.sites)
    final_grid = grid or grids.choose_solvent_grid(system.potential, radius, closure_rule)
    final_grid.check_size(*system.potential.shape)
    if grid and solvent.ionic_strength:
        grids.check_screening_radius(system.dielectric, grid)
    coarse_grid = grids.choose_coarse_grid(system.potential, min(radius, final_grid.radius))
    coarse_solution = solve_on_grid(system, coarse_grid, closure_rule, COARSE_TOLERANCE, counts)
    return refine_solution(coarse_solution, counts, grid, tolerance)


def refine_solution(
    coarse_solution: GridSolution, counts: IterationCounts, grid: Grid | None, tolerance: float
) -> SolvedSolvent:
    """Test a solvent's stability, and solve it on its final grid.

    Parameters
    ----------
    coarse_solution : GridSolution
        The solution on a coarse grid.
    counts : IterationCounts
        The totals so far, which are incremented.
    grid : Grid or None
        The final grid, or None for the default.
    tolerance : float
        The limit of the root mean square residual.

    Returns
    -------
    SolvedSolvent
    """
    system = coarse_solution.system
    stable_solution = find_stable_solution(coarse_solution, grid, counts)
    radius = stable_solution.grid.radius
    if system.solvent.ionic_strength:
        radius = grids.choose_screening_radius(system.dielectric, radius)
    final_grid = grid or grids.choose_solvent_grid(
        system.potential, radius, stable_solution.closure
    )
    solution = stable_solution.transfer_to_grid(final_grid, tolerance, counts)
    return SolvedSolvent(solution, tolerance, grid is None, counts.iterations, counts.products)
