"""The solution of a solvent's equation on one grid."""

from dataclasses import dataclass

import numpy as np

from solvref.rism.core.array_types import Array
from solvref.rism.core.closures import ClosureRule
from solvref.rism.core.errors import ConvergenceError
from solvref.rism.core.grid import Grid

from . import transform
from .equations import SolventEquation, SolventSystem
from .functionals import Correlations
from .newton import Iterate, IterationCounts, NewtonSolver, solve_by_continuation

MAX_EIGENVALUE_LIMIT = 0.9999


@dataclass(frozen=True)
class GridSolution:
    """A solvent's converged functions on one grid. Its stability has not been tested.

    Attributes
    ----------
    system : SolventSystem
        The solvent.
    closure : ClosureRule
        The closure.
    grid : Grid
        The radial grid.
    gamma, h : ndarray of shape (points, class_count, class_count)
        The short-ranged γ, and h.
    chi : ndarray of shape (points, class_count, class_count)
        The scaled susceptibility at ``grid.k``.
    residual : float
        The root mean square residual.
    """

    system: SolventSystem
    closure: ClosureRule
    grid: Grid
    gamma: Array
    h: Array
    chi: Array
    residual: float

    def build_correlations(self, has_tail: bool) -> Correlations:
        """Wrap the functions for the evaluation of functionals.

        Parameters
        ----------
        has_tail : bool
            Include the Lennard-Jones potential beyond the grid's radius.

        Returns
        -------
        Correlations
        """
        potential, density = self.system.potential, self.system.solvent.density
        return Correlations(
            potential, density, self.closure, self.grid, has_tail, self.h, self.gamma
        )

    def compute_compressibility(self) -> float:
        """Compute ρkTκ = 1/(1 − ρΣĉ(0)), with the Lennard-Jones tail included."""
        return 1 / (1 - self.build_correlations(has_tail=True).c_integral)

    def compute_max_structure_factor(self) -> float:
        """Compute the largest eigenvalue of the molecular structure factor at the first k.

        The structure factor is χ over ω̂, summed over the sites of each species. In a pure liquid it
        is about ρkTκ. Its largest eigenvalue diverges at boiling or demixing.
        """
        sites = self.system.sites
        membership = sites.species_indices == np.arange(len(sites.molecules))[:, None]
        projection = membership * sites.sqrt_weight
        omega = sites.compute_omega(self.grid.radius, 1)[0]
        projection /= np.sqrt(np.diag(projection @ omega @ projection.T))[:, None]
        return float(np.linalg.eigvalsh(projection @ self.chi[0] @ projection.T)[-1])

    def transfer_to_grid(
        self, grid: Grid, tolerance: float, counts: IterationCounts
    ) -> GridSolution:
        """Solve on another grid, with this solution as the initial guess.

        Parameters
        ----------
        grid : Grid
            The other grid.
        tolerance : float
            The limit of the root mean square residual.
        counts : IterationCounts
            The totals to increment.

        Returns
        -------
        GridSolution
        """
        system, closure = self.system, self.closure
        grid.check_size(*system.potential.shape)
        guess = transform.resample_function(self.gamma, self.grid, grid)
        try:
            return solve_on_grid(system, grid, closure, tolerance, counts, guess, warm_start=True)
        except ConvergenceError:
            if closure.is_kh:
                raise
        return solve_on_grid(system, grid, closure, tolerance, counts, guess)


def solve_on_grid(
    system: SolventSystem,
    grid: Grid,
    closure: ClosureRule,
    tolerance: float,
    counts: IterationCounts,
    guess: Array | None = None,
    warm_start: bool = False,
) -> GridSolution:
    """Solve a solvent's equation on one grid.

    Parameters
    ----------
    system : SolventSystem
        The solvent.
    grid : Grid
        The radial grid.
    closure : ClosureRule
        The closure.
    tolerance : float
        The limit of the root mean square residual.
    counts : IterationCounts
        The totals to increment.
    guess : ndarray of shape (points, class_count, class_count), optional
        The initial γ; by default 0.
    warm_start : bool
        The guess is close to the solution under `closure`, so skip the continuation from KH.

    Returns
    -------
    GridSolution
        Its χ is positive semi-definite, because no eigenvalue exceeds the equation's limit.

    Raises
    ------
    ConvergenceError
        If the iteration fails, or χ diverges.
    """
    grid.check_size(*system.potential.shape)
    equation = SolventEquation(system, grid)
    solver = NewtonSolver(equation, counts)

    def solve_exact_equation(gamma: Array, stage: ClosureRule, stage_tolerance: float) -> Iterate:
        """Raise the eigenvalue limit until the solution lies below it."""
        while True:
            iterate = solver.solve_closure(gamma, stage, stage_tolerance)
            if not equation.uses_continuation:
                return iterate
            if equation.eigenvalue_limit > MAX_EIGENVALUE_LIMIT:
                raise ConvergenceError(
                    f"No convergence: after {counts.iterations} Newton steps χ still diverges."
                )
            gamma = iterate.gamma
            equation.eigenvalue_limit = 1 - (1 - equation.eigenvalue_limit) / 4

    if guess is None:
        guess = np.zeros(solver.weights.shape)
    if warm_start:
        solution = solve_exact_equation(guess, closure, tolerance)
    else:
        solution = solve_by_continuation(solve_exact_equation, guess, closure, tolerance)
    chi = equation.compute_chi()
    return GridSolution(system, closure, grid, solution.gamma, solution.h, chi, solution.residual)
