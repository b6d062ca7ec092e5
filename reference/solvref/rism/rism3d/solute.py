"""A rigid solute at infinite dilution in a solved solvent, in three dimensions."""

import os
from collections.abc import Callable
from dataclasses import replace
from numbers import Integral

import numpy as np
from scipy import fft

from solvref.rism.core.closures import KH, Closure, ClosureRule
from solvref.rism.core.errors import ConvergenceError, InputError
from solvref.rism.core.fluids import Fluid, Mixture, Solvent
from solvref.rism.core.molecules import Molecule
from solvref.rism.core.threads import limit_blas_threads
from solvref.rism.core.validation import validate_number
from solvref.rism.rism1d.solvent import SolvedSolvent, solve_solvent

from . import placement
from .equation import Iterate, SoluteEquation
from .grid import Grid3D, resize_spectrum
from .newton import STEP_SPACING, NewtonSolver
from .potential import SolutePotential
from .solution import Solution3D
from .solvent import MAX_WAVENUMBER, BulkSolvent, get_bulk_solvent

DEFAULT_TOLERANCE = 1e-3
# The error of PC+ is proportional to the residual and to the solute's size, Σσ³.
SMALL_SOLUTE_TOLERANCE, SMALL_SOLUTE_SIZE = 4e-3, 250.0  # and Å³
MIN_TOLERANCE = 1e-4  # near the rounding error of single precision
GUESS_TOLERANCE = 0.15  # of a solution that only starts another
STAGE_TOLERANCE = 0.05  # of each closure between KH and the one that was asked for
MIN_STRIDE, MAX_THRESHOLD = 0.4, 15.0  # of Ξ, between those closures; few peaks are higher


@limit_blas_threads
def solve_3d(
    solute: Molecule,
    solvent: SolvedSolvent | BulkSolvent | Fluid,
    *,
    closure: Closure | None = None,
    spacing: float | None = None,
    buffer: float | None = None,
    tolerance: float | None = None,
    jobs: int | None = None,
    on_step: Callable[[float], None] | None = None,
) -> Solution3D:
    """Solve 3D-RISM for a solute.

    By default the grid is chosen to keep the closure's free energy, PC and PC+ within 0.05 kcal/mol
    of their limits, or within 0.1% for a solute of 256 atoms or more.

    Parameters
    ----------
    solute : Molecule
        It may have a net charge.
    solvent : SolvedSolvent, BulkSolvent, Solvent or Mixture
        From `solve_solvent` or `formats.read_xvv`. An unsolved fluid is solved on each call.
    closure : str, optional
        ``"kh"`` or ``"pse<n>"``. By default the solvent's, or KH for an .xvv file.
    spacing : float, optional
        In Å. The grid is then placed and sampled as by ``rism3d.snglpnt``.
    buffer : float, optional
        The least distance from an atom to a face of the box, in Å.
    tolerance : float, optional
        The limit of `Solution3D.residual`, from 1e-4 to 0.01. By default it is 0.001, and up to
        0.004 for a small solute on the automatic grid.
    jobs : int, optional
        The number of threads. By default, one for each core.
    on_step : callable, optional
        Called with the residual after each Newton step on the final grid.

    Returns
    -------
    Solution3D

    Raises
    ------
    InputError
        If a parameter is out of range, or the grid would be too large.
    ConvergenceError
        If no solution was found.
    """
    if not isinstance(solute, Molecule):
        raise InputError(f"solute must be a Molecule, not {type(solute).__name__}.")
    if not isinstance(solvent, SolvedSolvent | BulkSolvent | Solvent | Mixture):
        raise InputError(
            f"solvent must be a solved solvent or a fluid, not {type(solvent).__name__}."
        )
    if not (jobs is None or (isinstance(jobs, Integral) and jobs > 0)):
        raise InputError(f"jobs must be a positive integer, not {jobs!r}.")
    if tolerance is None:
        tolerance = DEFAULT_TOLERANCE
        if spacing is None:
            size = sum(site.sigma**3 for site in solute.sites)
            size_ratio = SMALL_SOLUTE_SIZE / max(size, SMALL_SOLUTE_SIZE)
            tolerance = max(SMALL_SOLUTE_TOLERANCE * size_ratio, DEFAULT_TOLERANCE)
    tolerance = validate_number("tolerance", tolerance, MIN_TOLERANCE, 0.01)
    if not isinstance(solvent, SolvedSolvent | BulkSolvent):
        solvent = solve_solvent(solvent, closure="kh" if closure is None else closure)
    if isinstance(solvent, SolvedSolvent):
        closure = solvent.closure if closure is None else closure
        solvent = get_bulk_solvent(solvent)
    rule = ClosureRule.parse("kh" if closure is None else closure)
    if not (rule.is_kh or rule.is_pse):
        raise InputError(f"3D-RISM's closure must be 'kh' or 'pse<n>', not {rule.name!r}.")

    potential = SolutePotential(solute, solvent)
    with fft.set_workers(jobs or os.process_cpu_count() or 1):
        grid, guess_solver, guess = _solve_coarse_grid(potential, rule, spacing, buffer)
        coarse = guess_solver.equation
        equation = SoluteEquation(potential, coarse.long_range, grid, coarse.max_wavenumber)
        solver = NewtonSolver(equation, on_step)
        gamma = resize_spectrum(guess.gamma, coarse.mode_grid, equation.mode_grid)
        if rule.is_kh:
            iterate = solver.solve(gamma, KH, tolerance)
        else:
            iterate = solver.solve(gamma, KH, STAGE_TOLERANCE)
            iterate = _continue_to_closure(solver, iterate, rule, tolerance)
    return Solution3D(solute, guess_solver.step_count + solver.step_count, equation, iterate, rule)


def _solve_coarse_grid(
    potential: SolutePotential, closure: ClosureRule, spacing: float | None, buffer: float | None
) -> tuple[Grid3D, NewtonSolver, Iterate]:
    """Solve KH roughly, widening an automatic box until it suffices. Also return the final grid."""
    is_automatic = buffer is None
    buffer = placement.estimate_buffer(potential) if buffer is None else buffer
    while True:
        grid, max_wavenumber = placement.place_grid(potential, closure, spacing, buffer)
        max_wavenumber = min(max_wavenumber, MAX_WAVENUMBER)
        long_range = potential.compute_long_range(grid.with_max_wavenumber(max_wavenumber))
        coarse_grid = grid.with_spacing(STEP_SPACING)
        equation = SoluteEquation(potential, long_range, coarse_grid, max_wavenumber)
        solver = NewtonSolver(equation)
        iterate = solver.solve(np.zeros_like(equation.source), KH, GUESS_TOLERANCE)
        if not is_automatic:
            return grid, solver, iterate
        h = equation.compute_h(iterate.gamma, KH)
        if not (increase := placement.compute_buffer_increase(potential, coarse_grid, h)):
            return grid, solver, iterate
        buffer += increase


def _continue_to_closure(
    solver: NewtonSolver, iterate: Iterate, closure: ClosureRule, tolerance: float
) -> Iterate:
    """Follow a KH solution to PSE-n, by raising the threshold above which the closure is linear."""
    threshold, stride = 0.0, 2.0
    while threshold < closure.threshold:
        is_last_stage = threshold + stride > MAX_THRESHOLD
        stage = closure if is_last_stage else replace(closure, threshold=threshold + stride)
        try:
            iterate = solver.solve(
                iterate.gamma, stage, tolerance if is_last_stage else STAGE_TOLERANCE
            )
        except ConvergenceError as error:
            stride /= 4
            if stride < MIN_STRIDE or threshold + stride > MAX_THRESHOLD:
                raise ConvergenceError(
                    f"{closure.name} converged only with its peaks linearised above Ξ = "
                    f"{threshold:.3g}; only KH is sure to have a solution. {error}"
                ) from error
        else:
            threshold, stride = stage.threshold, 1.5 * stride
    return iterate
