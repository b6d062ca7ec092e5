"""The solution of a solute at infinite dilution in a solved solvent."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from solvref.rism.core.array_types import Array
from solvref.rism.core.closures import KH, Closure
from solvref.rism.core.errors import InputError
from solvref.rism.core.fluids import Fluid
from solvref.rism.core.grid import Grid
from solvref.rism.core.molecules import Molecule
from solvref.rism.core.potential import PairPotential
from solvref.rism.core.sites import SiteClasses
from solvref.rism.core.threads import limit_blas_threads

from . import grids, transform
from .coordination import FirstShell, compute_running_numbers, find_first_shells
from .equations import SoluteEquation
from .functionals import SFED_R, Correlations, Derivatives, FreeEnergies, Sfeds, compute_entropy
from .newton import Iterate, IterationCounts, NewtonSolver, solve_by_continuation
from .solvent import SolvedSolvent, solve_solvent, validate_tolerance

INITIAL_GUESS_TOLERANCE = 5e-3
# In molecules per Å³. The free energy's error is proportional to the density times the residual,
# so above this density the tolerance is scaled down.
_REFERENCE_DENSITY = 0.01


@dataclass(frozen=True, eq=False)
class Solution:
    """A solute's converged correlation functions and solvation thermodynamics, from `solve`.

    Attributes
    ----------
    solute : Molecule
        The solute.
    solvent : Solvent or Mixture
        The solvent and its state.
    grid : Grid
        The radial grid.
    closure : str or float
        The closure's name or threshold.
    free_energy : FreeEnergies
        The solvation free energies in kcal/mol. HNC, KH and GF are each the integral of
        `sfed_on_grid` plus `tail`.
    sfed, sfed_on_grid : Sfeds
        The free energy densities in kcal/mol/Å, at `SFED_R` and at ``grid.r``.
    tail : float
        The Lennard-Jones energy beyond the radius, in kcal/mol. On a caller's grid the potential
        ends at the radius, and this is 0.
    partial_molar_volume : float or None
        The volume in Å³. None if an attraction factor of the solvent is below 1, because it is
        proportional to the compressibility, which that factor sets.
    residual : float
        The root mean square of the difference between the closure's h and the equation's.
    iterations : int
        The number of Newton steps on all grids.
    products : int
        The number of products with the Jacobian in those steps.
    correlations : Correlations
        The correlation functions over site classes.
    solved_solvent : SolvedSolvent
        The solvent's solution.
    """

    solute: Molecule = field(repr=False)
    solvent: Fluid = field(repr=False)
    grid: Grid
    closure: Closure
    free_energy: FreeEnergies
    sfed: Sfeds = field(repr=False)
    sfed_on_grid: Sfeds = field(repr=False)
    tail: float
    partial_molar_volume: float | None
    residual: float
    iterations: int
    products: int
    correlations: Correlations = field(repr=False)
    solved_solvent: SolvedSolvent = field(repr=False)
    _sfeds_by_class: Array = field(repr=False)
    _tolerance: float = field(repr=False)

    @property
    def h(self) -> Array:
        """The total correlation functions, of shape (points, solute sites, solvent sites)."""
        return self.correlations.potential.expand_to_sites(self.correlations.h)

    @property
    def c(self) -> Array:
        """The direct correlation functions with their Coulomb tail, of the shape of `h`."""
        return self.correlations.potential.expand_to_sites(self.correlations.c)

    @cached_property
    def coordination_numbers(self) -> tuple[FirstShell, ...]:
        """The first shell of each distinct site of the solvent around each distinct solute site."""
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
    def sfed_by_site(self) -> Sfeds:
        """Each solute site's contribution to `sfed`, of shape (160, solute sites)."""
        return Sfeds(*self._sfeds_by_class[:, :, self.correlations.potential.rows.classes])

    @cached_property
    @limit_blas_threads
    def energy(self) -> Derivatives:
        """G − T ∂G/∂T in kcal/mol, at the solvent's fixed density, permittivity and attraction.

        The first access costs one linear solve.
        """
        correlations, grid, solvent = self.correlations, self.grid, self.solved_solvent
        susceptibility = solvent.get_susceptibility(grid.radius)
        equation = SoluteEquation(correlations.potential, susceptibility, grid)
        solver = NewtonSolver(equation, IterationCounts())
        chi_derivative = solvent.get_temperature_derivatives(grid.radius).chi[: grid.points]
        padding = [(0, grid.points - len(chi_derivative)), (0, 0), (0, 0)]
        weighted_c = solver.weights * (correlations.h - correlations.gamma)
        source = equation.compute_temperature_source(weighted_c, np.pad(chi_derivative, padding))
        iterate = solver.evaluate_residual(correlations.gamma, correlations.closure)
        gamma_derivative, h_derivative = solver.solve_temperature_derivative(
            iterate, correlations.closure, source, self._tolerance
        )
        return correlations.compute_energy(gamma_derivative, h_derivative)

    @property
    def entropy(self) -> Derivatives:
        """−∂G/∂T in kcal/mol/K, with the same variables fixed as for `energy`."""
        return compute_entropy(self.free_energy, self.energy, self.solvent.temperature)


def _choose_initial_radius(potential: PairPotential, solvent: SolvedSolvent) -> float:
    """Choose the default radius, or check that the caller's contains the solute."""
    radius = solvent.grid.radius
    default_radius = grids.choose_radius(
        potential.rows, potential.columns, compressibility=solvent.compressibility
    )
    if solvent.automatic:
        return max(radius, default_radius)
    exclusion_radius = potential.rows.molecules[0].diameter + potential.sigma.max()
    if radius < exclusion_radius:
        raise InputError(
            f"The grid's radius, {radius:g} Å, is too short for this solute, which excludes the "
            f"solvent up to {exclusion_radius:.1f} Å. Use {default_radius:g} Å, or omit the grid."
        )
    return radius


def _choose_final_grid(potential: PairPotential, solvent: SolvedSolvent, radius: float) -> Grid:
    if solvent.automatic:
        return grids.choose_solute_grid(potential, radius, solvent.grid_solution.closure)
    return solvent.grid


def _solve_on_coarse_grid(
    potential: PairPotential, solvent: SolvedSolvent, counts: IterationCounts
) -> tuple[SoluteEquation, Array]:
    """Solve KH on a coarse grid, and extend a default radius until the correlations decay."""
    radius = _choose_initial_radius(potential, solvent)
    previous: tuple[Array, Grid] | None = None
    while True:
        _choose_final_grid(potential, solvent, radius).check_size(*potential.shape)
        grid = grids.choose_coarse_grid(potential, radius)
        equation = SoluteEquation(potential, solvent.get_susceptibility(radius), grid)
        solver = NewtonSolver(equation, counts)
        if previous is None:
            guess = np.zeros(solver.weights.shape)
        else:
            guess = transform.resample_function(*previous, grid)
        iterate = solver.solve_closure(guess, KH, INITIAL_GUESS_TOLERANCE)
        if solvent.automatic:
            square_sums = np.square(iterate.h * solver.weights).sum(axis=(1, 2))
            h_squared_sfed = 2 * np.pi * solvent.solvent.density * potential.kt * square_sums
            radius = grids.choose_solute_radius(grid, h_squared_sfed, potential.columns)
        if radius == grid.radius:
            return equation, iterate.gamma
        previous = iterate.gamma, grid


def _solve_on_final_grid(
    potential: PairPotential, solvent: SolvedSolvent, tolerance: float, counts: IterationCounts
) -> tuple[Grid, Iterate]:
    coarse_equation, guess = _solve_on_coarse_grid(potential, solvent, counts)
    grid = _choose_final_grid(potential, solvent, coarse_equation.grid.radius)
    guess = transform.resample_function(guess, coarse_equation.grid, grid)
    susceptibility = solvent.get_susceptibility(grid.radius)
    equation = SoluteEquation(potential, susceptibility, grid, coarse_equation)
    del coarse_equation  # frees a large solute's ω̂
    solver, closure = NewtonSolver(equation, counts), solvent.grid_solution.closure
    return grid, solve_by_continuation(solver.solve_closure, guess, closure, tolerance)


@limit_blas_threads
def solve(
    solute: Molecule, solvent: SolvedSolvent | Fluid, *, tolerance: float | None = None
) -> Solution:
    """Solve a solute at infinite dilution, with the solvent's closure.

    Parameters
    ----------
    solute : Molecule
        The solute.
    solvent : SolvedSolvent, Solvent or Mixture
        The solvent. An unsolved one is solved on each call, with the defaults of `solve_solvent`.
        If it was solved on a caller's grid, the solute uses the same grid.
    tolerance : float, optional
        The limit of the root mean square residual; by default the solvent's.

    Returns
    -------
    Solution

    Raises
    ------
    ConvergenceError
        If the residual stays above the tolerance.
    InputError
        If the grid is too large, or too short for the solute.
    """
    if not isinstance(solvent, SolvedSolvent):
        solvent = solve_solvent(solvent)
    fluid, counts = solvent.solvent, IterationCounts()
    tolerance = validate_tolerance(solvent.tolerance if tolerance is None else tolerance)
    solute_sites = SiteClasses.from_solute(solute)
    potential = PairPotential(solute_sites, solvent.grid_solution.system.sites, fluid.kt)
    scaled_tolerance = tolerance * min(1, _REFERENCE_DENSITY / fluid.density)
    grid, iterate = _solve_on_final_grid(potential, solvent, scaled_tolerance, counts)

    closure = solvent.grid_solution.closure
    correlations = Correlations(
        potential, fluid.density, closure, grid, solvent.automatic, iterate.h, iterate.gamma
    )
    sfeds_by_class = correlations.interpolate_sfeds(SFED_R)
    volume = solvent.compressibility * (1 - correlations.c_integral) / fluid.density
    return Solution(
        solute=solute,
        solvent=fluid,
        grid=grid,
        closure=solvent.closure,
        free_energy=correlations.compute_free_energy(),
        sfed=Sfeds(*sfeds_by_class @ solute_sites.multiplicity),
        sfed_on_grid=Sfeds(*correlations.sfeds @ solute_sites.multiplicity),
        tail=correlations.compute_tail_energy(),
        partial_molar_volume=volume if fluid.has_full_attraction else None,
        residual=iterate.residual,
        iterations=counts.iterations,
        products=counts.products,
        correlations=correlations,
        solved_solvent=solvent,
        _sfeds_by_class=sfeds_by_class,
        _tolerance=tolerance,
    )
