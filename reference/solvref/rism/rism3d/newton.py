"""Newton's method for 3D-RISM, with its linear systems solved on a coarse grid.

With the depletion D = 1 − ∂h/∂γ, the Jacobian is 1 + (χ − 1)D. It is near 1 at large k, so there
the step is the defect itself. The long waves are solved on a grid with about a 27th of the points.
Under KH the Jacobian is positive definite in the inner product weighted by D, and conjugate
gradients apply; other closures take GMRES.
"""

import math
from collections.abc import Callable

import numpy as np

from solvref.rism.core.array_types import Float32Array
from solvref.rism.core.closures import ClosureRule
from solvref.rism.core.errors import ConvergenceError

from .convolution import convolve_field
from .equation import Iterate, SoluteEquation
from .grid import RadialTable, Spectrum, add_spectrum, resize_spectrum

STEP_SPACING = 0.8  # Å
MAX_STEP_COUNT = 60
MAX_KRYLOV_COUNT = 100
FORCING = 0.15  # the factor by which a step reduces the linear residual
LINEAR_RESIDUAL = 0.2  # below this residual the equations are nearly linear
SLOW_CONTRACTION = 0.7  # a step that leaves more of the defect calls for a finer grid


class NewtonSolver:
    """The iteration for one equation.

    Parameters
    ----------
    equation : SoluteEquation
    on_step : callable, optional
        Called with the residual after each step.

    Attributes
    ----------
    step_count : int
        The Newton steps so far.
    """

    def __init__(
        self, equation: SoluteEquation, on_step: Callable[[float], None] | None = None
    ) -> None:
        self.equation, self._on_step = equation, on_step
        self.step_count = 0
        self._root_density = np.sqrt(equation.solvent.density, dtype=np.float32)[
            :, None, None, None
        ]
        self._set_step_spacing(STEP_SPACING)

    def _set_step_spacing(self, spacing: float) -> None:
        grid = self.equation.grid
        self._step_spacing, self._step_grid = spacing, grid.with_spacing(spacing)
        if self._step_grid.point_count > grid.point_count / 2:
            self._step_grid = grid

    def solve(self, gamma: Spectrum, closure: ClosureRule, tolerance: float) -> Iterate:
        """Iterate `closure` from the spectrum `gamma` until the residual is under `tolerance`.

        Raises
        ------
        ConvergenceError
            If the residual stays above the tolerance.
        """
        with np.errstate(over="ignore", invalid="ignore"):  # A diverging trial is rejected.
            iterate = self.equation.evaluate(gamma, closure, self._step_grid)
            for _ in range(MAX_STEP_COUNT if closure.is_kh else MAX_STEP_COUNT // 3):
                if iterate.residual < tolerance or not math.isfinite(iterate.residual):
                    break
                trial = self._take_step(iterate, closure)
                if self._step_grid is not self.equation.grid and _is_slow(iterate, trial):
                    self._set_step_spacing(self._step_spacing / 1.5)
                    gamma = (trial or iterate).gamma
                    trial = self.equation.evaluate(gamma, closure, self._step_grid)
                if trial is None:
                    break
                iterate = trial
                if self._on_step:
                    self._on_step(iterate.residual)
        if not iterate.residual < tolerance:
            raise ConvergenceError(
                f"3D-RISM did not converge: after {self.step_count} Newton steps the residual is "
                f"{iterate.residual:.1e}, and the tolerance is {tolerance:.1e}."
            )
        return iterate

    def _take_step(self, iterate: Iterate, closure: ClosureRule) -> Iterate | None:
        """Return the first improvement among the step, its half and so on, or None."""
        self.step_count += 1
        is_convex = closure.is_kh
        step = self._solve_step(iterate.defect, iterate.mean_depletion, is_convex)
        for _ in range(8 if self._step_grid is self.equation.grid else 3):
            trial = self.equation.evaluate(iterate.gamma + step, closure, self._step_grid)
            # Near the solution, rounding errors hide the changes of the functional.
            if is_convex and iterate.residual > LINEAR_RESIDUAL:
                if trial.closure_energy > iterate.closure_energy:
                    return trial
            elif trial.norm < iterate.norm:
                return trial
            step /= 2
        return None

    def _solve_step(self, defect: Spectrum, depletion: Float32Array, is_convex: bool) -> Spectrum:
        grid, mode_grid = self._step_grid, self.equation.mode_grid
        right_side = grid.to_field(resize_spectrum(defect, mode_grid, grid)) * self._root_density
        solve = self._run_conjugate_gradients if is_convex else self._run_gmres
        correction = (solve(right_side, depletion) - right_side) / self._root_density
        step = defect.copy()
        add_spectrum(step, mode_grid, grid.to_spectrum(correction), grid)
        return step

    def _convolve(self, table: RadialTable, field: Float32Array) -> Float32Array:
        return convolve_field(table, field, self._step_grid, self.equation.max_wavenumber)

    def _run_conjugate_gradients(
        self, right_side: Float32Array, depletion: Float32Array
    ) -> Float32Array:
        tables = self.equation.solvent.tables
        solution, residual = np.zeros_like(right_side), right_side.copy()
        direction, previous_product = np.zeros_like(right_side), 1.0
        weighted = depletion * residual
        target = FORCING**2 * np.vdot(weighted, residual)
        for _ in range(MAX_KRYLOV_COUNT):
            if np.vdot(weighted, residual) <= target:
                break
            preconditioned = self._convolve(tables.preconditioner, weighted)
            preconditioned += residual
            product = float(np.vdot(weighted, preconditioned))
            direction *= product / previous_product
            direction += preconditioned
            weighted = depletion * direction
            image = self._convolve(tables.symmetric_indirect, weighted)
            image += direction
            length, previous_product = product / float(np.vdot(weighted, image)), product
            solution += length * direction
            residual -= length * image
            weighted = depletion * residual
        # The inner product ignores points without depletion, where the residual is the remainder.
        return solution + residual

    def _run_gmres(self, right_side: Float32Array, depletion: Float32Array) -> Float32Array:
        from scipy.sparse.linalg import LinearOperator, gmres

        tables, excluded = self.equation.solvent.tables, np.maximum(depletion, 0)

        def precondition(vector: Float32Array) -> Float32Array:
            field = vector.reshape(right_side.shape)
            return field + self._convolve(tables.preconditioner, excluded * field)

        def multiply(vector: Float32Array) -> Float32Array:
            field = precondition(vector)
            return (field + self._convolve(tables.symmetric_indirect, depletion * field)).ravel()

        operator = LinearOperator((right_side.size,) * 2, multiply, dtype=np.float32)
        vector = gmres(operator, right_side.ravel(), rtol=FORCING, restart=25, maxiter=3)[0]
        return precondition(vector)


def _is_slow(iterate: Iterate, trial: Iterate | None) -> bool:
    """Test whether a step failed, or gained too little where the equations are nearly linear."""
    if trial is None:
        return True
    return iterate.residual < LINEAR_RESIDUAL and trial.norm > SLOW_CONTRACTION * iterate.norm
