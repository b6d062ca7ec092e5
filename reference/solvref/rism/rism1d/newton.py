"""Newton's method for a closure together with either RISM equation.

The unknown is γ = h − c, less the long-ranged Coulomb term. With the depletion D = 1 − ∂h/∂γ and
the response A = ∂h/∂c of the RISM equation, the Jacobian of the residual F is 1 + (A − 1)D. Under
KH, D ≥ 0: the Jacobian is then positive definite in the inner product weighted by D, and DF is the
gradient of an objective Φ that is convex in c. So conjugate gradients compute the step, and the
line search is on Φ. Under the other closures GMRES computes it, and the line search is on ‖F‖.

"Weighted" functions are multiplied by `PairPotential.compute_weights`; on them the transform is
orthogonal. All functions have the shape (points, row_count, column_count). Steps are computed in
single precision on a coarse grid, and residuals in double precision on the full grid.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from solvref.rism.core import pointwise
from solvref.rism.core.array_types import Array, Float32Array
from solvref.rism.core.closures import KH, ClosureRule
from solvref.rism.core.errors import ConvergenceError
from solvref.rism.core.grid import Grid
from solvref.rism.core.potential import PairPotential

from . import transform
from .krylov import LinearSystem, Operator

MAX_STEPS = 200  # under KH; other closures get an eighth of this for each threshold
MAX_PRODUCTS_PER_STEP = 200
FORCING_TERM = 0.1  # the relative residual of each step's linear solve
STEP_GRID_SPACING = 0.16  # Å: the initial spacing of the grid on which steps are computed
# Up to this many site pairs, a product is far cheaper than a step, so the forcing term is lower.
SMALL_SYSTEM_PAIR_COUNT = 16
PRECONDITIONER_UPDATE_RESIDUAL = 0.2  # below it, the preconditioner is no longer rebuilt
FAST_CONVERGENCE_RESIDUAL = 0.01  # below it, each step should at least halve the residual
INTERMEDIATE_TOLERANCE = 3e-3  # for each closure between KH and the requested one
# Φ is insensitive to pairs of dilute species with a weight below this. They are held fixed while
# conjugate gradients solve the other pairs, and then GMRES solves all with equal weights.
DILUTE_PAIR_WEIGHT = 1e-3


class Equation(Protocol):
    """A RISM equation on weighted functions.

    Attributes
    ----------
    grid : Grid
        The radial grid.
    potential : PairPotential
        The potential between the row and column sites.
    """

    grid: Grid
    potential: PairPotential

    def compute_h(self, c: Array) -> tuple[Array, float]:
        """Evaluate the equation, and make `c` the point at which it is linearised.

        Parameters
        ----------
        c : ndarray of shape (points, row_count, column_count)
            The weighted short-ranged c.

        Returns
        -------
        h : ndarray of shape (points, row_count, column_count)
            The weighted h.
        objective : float
            The term Q of Φ whose gradient is that h.
        """

    def build_response(self, mode_count: int) -> Operator:
        """Build A − 1 in single precision.

        Parameters
        ----------
        mode_count : int
            The number of wavenumbers on which it acts.

        Returns
        -------
        Operator
        """

    def build_preconditioner(self) -> Operator:
        """Build P − 1, where P approximates the inverse of A."""

    def apply_response(self, delta_c: Array) -> Array:
        """Compute A δc in double precision.

        Parameters
        ----------
        delta_c : ndarray of shape (points, row_count, column_count)
            A weighted change of c.

        Returns
        -------
        ndarray of shape (points, row_count, column_count)
            The weighted change of h.
        """


@dataclass
class IterationCounts:
    """Running totals over all grids of a solve.

    Attributes
    ----------
    iterations : int
        The number of Newton steps.
    products : int
        The number of products with the Jacobian in their linear solves.
    """

    iterations: int = 0
    products: int = 0


class Iterate(NamedTuple):
    """A value of γ and its residual.

    Attributes
    ----------
    gamma, h, depletion : ndarray
        γ, and the closure's h and D.
    rhs : ndarray of float32
        The weighted −F, which is the right-hand side of the next Newton step.
    objective : float
        Φ; 0 for a linear problem.
    residual : float
        The root mean square of F.
    weighted_norm : float
        The Euclidean norm of `rhs`.
    balanced_norm : float
        That norm without the factors of the mole fractions, so that dilute species count fully.
    """

    gamma: Array
    h: Array
    depletion: Float32Array
    rhs: Float32Array
    objective: float
    residual: float
    weighted_norm: float
    balanced_norm: float


class NewtonSolver:
    """The damped inexact Newton iteration for one equation on one grid.

    Parameters
    ----------
    equation : Equation
        The RISM equation.
    counts : IterationCounts
        The totals to increment.

    Attributes
    ----------
    weights : ndarray of shape (points, row_count, column_count)
        The factors that turn a function into a weighted one.
    """

    def __init__(self, equation: Equation, counts: IterationCounts) -> None:
        self.equation, self.counts = equation, counts
        potential, grid = equation.potential, equation.grid
        self.weights = potential.compute_weights(grid)
        self._short_range_potential = potential.compute_short_range(grid.r)
        self._is_symmetric = potential.rows is potential.columns
        self._is_mixture = len(potential.columns.molecules) > 1
        pair_fractions = potential.rows.mole_fraction[:, None] * potential.columns.mole_fraction
        self._balancing_scales = (pair_fractions.ravel() ** -0.5).astype(np.float32)
        self._is_abundant_pair = pair_fractions > DILUTE_PAIR_WEIGHT**2
        self._preconditioner: Operator | None = None
        self._is_small_system = pair_fractions.size <= SMALL_SYSTEM_PAIR_COUNT
        point_count = round(grid.radius / STEP_GRID_SPACING)
        self._set_step_grid(2 * point_count if self._is_small_system else point_count)

    def _set_step_grid(self, point_count: int) -> None:
        plan = transform.find_next_plan(min(point_count, self.equation.grid.points))
        self._step_point_count = plan.points
        self._linear_system = LinearSystem(plan, *self.equation.potential.shape)

    def _refine_step_grid(self) -> bool:
        """Double the points of the step grid, and return False if it was the full grid already."""
        if self._step_point_count >= self.equation.grid.points:
            return False
        self._set_step_grid(2 * self._step_point_count)
        return True

    def _build_iterate(
        self, gamma: Array, h: Array, depletion: Float32Array, equation_h: Array, objective: float
    ) -> Iterate:
        rhs = np.empty(h.shape, np.float32)
        square_sum, weighted_square_sum = pointwise.compute_h_difference(
            h.ravel(), equation_h.ravel(), self.weights.ravel(), rhs.ravel()
        )
        residual = math.sqrt(square_sum / h.size)
        balanced_norm = weighted_norm = math.sqrt(weighted_square_sum)
        if self._is_mixture:
            balanced_norm = float(np.linalg.norm(rhs.reshape(len(h), -1) * self._balancing_scales))
        return Iterate(gamma, h, depletion, rhs, objective, residual, weighted_norm, balanced_norm)

    def evaluate_residual(self, gamma: Array, closure: ClosureRule) -> Iterate:
        """Evaluate the closure and the RISM equation at one γ.

        Parameters
        ----------
        gamma : ndarray of shape (points, row_count, column_count)
            The short-ranged γ.
        closure : ClosureRule
            The closure.

        Returns
        -------
        Iterate
        """
        values = closure.evaluate(gamma, self._short_range_potential, self.weights)
        equation_h, equation_objective = self.equation.compute_h(values.weighted_c)
        objective = values.local_objective + equation_objective
        return self._build_iterate(gamma, values.h, values.depletion, equation_h, objective)

    def solve_closure(self, gamma: Array, closure: ClosureRule, tolerance: float) -> Iterate:
        """Iterate under one closure until the residual is below the tolerance.

        Parameters
        ----------
        gamma : ndarray of shape (points, row_count, column_count)
            The initial guess.
        closure : ClosureRule
            The closure.
        tolerance : float
            The limit of the root mean square residual.

        Returns
        -------
        Iterate

        Raises
        ------
        ConvergenceError
            If the residual stays above the tolerance.
        """
        # The line search rejects a trial step that overflows.
        with np.errstate(over="ignore", invalid="ignore"):
            return self._run_iteration(
                lambda trial: self.evaluate_residual(trial, closure),
                gamma,
                closure.is_kh,
                tolerance,
            )

    def solve_temperature_derivative(
        self, solution: Iterate, closure: ClosureRule, source: Array, tolerance: float
    ) -> tuple[Array, Array]:
        """Solve the linear equations for the temperature derivative of a solution.

        Parameters
        ----------
        solution : Iterate
            The result of the last call of `evaluate_residual`, at a converged γ.
        closure : ClosureRule
            Its closure.
        source : ndarray of shape (points, row_count, column_count)
            The weighted T ∂h/∂T of the RISM equation at a fixed short-ranged c.
        tolerance : float
            The limit of the root mean square residual.

        Returns
        -------
        gamma_derivative, h_derivative : ndarray of shape (points, row_count, column_count)
            T ∂γ/∂T and T ∂h/∂T.
        """
        closure_slope = 1 - solution.depletion.astype(float)

        def evaluate_linearised(gamma: Array) -> Iterate:
            h = closure_slope * (gamma + self._short_range_potential)  # as T ∂(βu)/∂T = −βu
            equation_h = self.equation.apply_response(self.weights * (h - gamma)) + source
            return self._build_iterate(gamma, h, solution.depletion, equation_h, 0.0)

        derivative = self._run_iteration(
            evaluate_linearised, np.zeros(solution.h.shape), closure.is_kh, tolerance
        )
        return derivative.gamma, derivative.h

    def _run_iteration(
        self,
        evaluate: Callable[[Array], Iterate],
        gamma: Array,
        is_convex: bool,
        tolerance: float,
    ) -> Iterate:
        current = evaluate(gamma)
        for _ in range(MAX_STEPS if is_convex else MAX_STEPS // 8):
            if current.residual < tolerance or not math.isfinite(current.residual):
                break
            # Conjugate gradients and Φ apply until dilute species dominate the residual.
            use_objective = (
                is_convex and current.weighted_norm > 3 * DILUTE_PAIR_WEIGHT * current.balanced_norm
            )
            step = self._compute_step(current, use_objective, tolerance)
            max_trial_count = 24 if is_convex else 6
            accepted = self._search_line(evaluate, current, step, use_objective, max_trial_count)
            if accepted is None:
                if not self._refine_step_grid():
                    break
                accepted = evaluate(current.gamma)  # restores the equation's linearisation point
            elif (
                not use_objective
                and current.residual < FAST_CONVERGENCE_RESIDUAL
                and accepted.balanced_norm > current.balanced_norm / 2
            ):
                self._refine_step_grid()
            current = accepted
        if not current.residual < tolerance:
            raise ConvergenceError(
                f"No convergence: after {self.counts.iterations} Newton steps the residual is "
                f"{current.residual:.1e}, and the tolerance is {tolerance:.1e}."
            )
        return current

    def _compute_step(
        self, current: Iterate, use_objective: bool, tolerance: float
    ) -> Float32Array:
        """Compute the weighted Newton step. Only step − rhs is smooth enough for a coarse grid."""
        self.counts.iterations += 1
        # A linear problem, whose objective is 0, has a constant Jacobian.
        is_changing = current.residual > PRECONDITIONER_UPDATE_RESIDUAL and current.objective != 0
        if self._preconditioner is None or (is_changing and not self._is_small_system):
            self._preconditioner = self.equation.build_preconditioner()

        full_count, step_count = len(current.h), self._step_point_count
        rhs, depletion = current.rhs, current.depletion
        if step_count != full_count:
            rhs = transform.resample_spectrally(rhs, step_count)
            depletion = transform.compute_cell_means(depletion, step_count)
        forcing = FORCING_TERM**2 if self._is_small_system else FORCING_TERM
        forcing = max(forcing, 0.7 * tolerance / current.residual)  # do not oversolve the last step
        step = rhs.copy()
        self._linear_system.solve(
            self.equation.build_response(min(step_count, full_count)),
            self._preconditioner,
            depletion.reshape(step_count, -1),
            step.reshape(step_count, -1),
            current.weighted_norm if use_objective else current.balanced_norm,
            forcing if use_objective else forcing / 3,
            MAX_PRODUCTS_PER_STEP,
            None if use_objective else self._balancing_scales,
        )
        self.counts.products += self._linear_system.products

        if step_count != full_count:
            step = current.rhs + transform.resample_spectrally(step - rhs, full_count)
        if use_objective and self._is_mixture:
            step *= self._is_abundant_pair
        return (step + step.transpose(0, 2, 1)) / 2 if self._is_symmetric else step

    def _search_line(
        self,
        evaluate: Callable[[Array], Iterate],
        current: Iterate,
        step: Float32Array,
        use_objective: bool,
        max_trial_count: int,
    ) -> Iterate | None:
        """Halve the step until it is an improvement, and return None if it never is."""
        for halving_count in range(max_trial_count):
            step_length, gamma = 0.5**halving_count, np.empty(step.shape)
            pointwise.add_weighted_step(
                current.gamma.ravel(),
                step.ravel(),
                self.weights.ravel(),
                step_length,
                gamma.ravel(),
            )
            trial = evaluate(gamma)
            if not use_objective:
                is_improvement = trial.balanced_norm < current.balanced_norm
            elif trial.weighted_norm < current.weighted_norm / 2:
                is_improvement = True
            elif abs(trial.objective - current.objective) > 1e-11 * abs(current.objective):
                descent = float(np.vdot(step, current.depletion * current.rhs))  # Armijo's rule
                is_improvement = trial.objective < current.objective - 1e-4 * step_length * descent
            else:  # the change of Φ is below its rounding error
                is_improvement = trial.weighted_norm < current.weighted_norm
            if is_improvement:
                return trial
        return None


def solve_by_continuation(
    solve_closure: Callable[[Array, ClosureRule, float], Iterate],
    gamma: Array,
    closure: ClosureRule,
    tolerance: float,
) -> Iterate:
    """Solve under KH, and then raise the closure's threshold from 0 to that of another closure.

    The threshold's increment doubles after each success, and shrinks after a failure.

    Parameters
    ----------
    solve_closure : callable
        A function like `NewtonSolver.solve_closure`.
    gamma : ndarray of shape (points, row_count, column_count)
        The initial guess for KH.
    closure : ClosureRule
        The final closure.
    tolerance : float
        The tolerance under the final closure.

    Returns
    -------
    Iterate

    Raises
    ------
    ConvergenceError
        If the continuation stops before the final closure.
    """

    def solve_stage(guess: Array, stage: ClosureRule) -> Iterate:
        is_final = stage.threshold == closure.threshold
        stage_tolerance = tolerance if is_final else max(tolerance, INTERMEDIATE_TOLERANCE)
        return solve_closure(guess, stage, stage_tolerance)

    solution = solve_stage(gamma, KH)
    threshold, increment = 0.0, 0.5
    while threshold < closure.threshold:
        # Once no point lies above the threshold, a higher one changes nothing.
        h_at_threshold = closure.compute_h(np.array([threshold]), np.zeros(1))[0]
        exceeds_threshold = solution.h.max() > h_at_threshold
        next_threshold = closure.threshold
        if exceeds_threshold:
            next_threshold = min(threshold + increment, closure.threshold)
        try:
            solution = solve_stage(solution.gamma, replace(closure, threshold=next_threshold))
            threshold, increment = next_threshold, increment * 2
        except ConvergenceError as error:
            increment /= 4
            if increment < 0.02 or not exceeds_threshold:
                raise ConvergenceError(
                    f"The closure converged up to C = {threshold:.3g} but not at "
                    f"{next_threshold:.3g}; only KH (C = 0) is sure to have a solution. {error}"
                ) from error
    return solution
