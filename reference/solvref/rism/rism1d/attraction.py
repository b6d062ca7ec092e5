"""Selection of the attraction factor of a pure liquid that lies inside or near the spinodal."""

from dataclasses import replace

import numpy as np

from solvref.rism.core.closures import Closure, ClosureRule
from solvref.rism.core.errors import ConvergenceError, InputError, SpinodalError
from solvref.rism.core.fluids import Fluid
from solvref.rism.core.threads import limit_blas_threads

from . import grids
from .equations import SolventSystem
from .grid_solution import GridSolution, solve_on_grid
from .newton import IterationCounts
from .solvent import DEFAULT_TOLERANCE, SolvedSolvent, refine_solution
from .stability import COARSE_TOLERANCE

MAX_LIQUID_COMPRESSIBILITY = 0.2  # ρkTκ; an ideal gas has 1
_MIN_PERCENT, _MAX_PERCENT = -100, 100  # factors are whole percentages
_FIRST_STEP_PERCENT = 10
# Within this distance of the maximum, the error of a coarse solution could change the factor.
_REFINEMENT_MARGIN = 0.003


@limit_blas_threads
def stabilise(solvent: Fluid, *, closure: Closure = "kh") -> SolvedSolvent:
    """Solve a pure liquid with the largest attraction factor that gives ρkTκ ≤ 0.2.

    The factor is 1 if the unmodified theory meets that limit. It is negative for a highly branched
    molecule such as isooctane, whose buried sites give a gas-like ρkTκ even without attraction.

    Parameters
    ----------
    solvent : Solvent
        A pure liquid at its liquid density. For another state, or for a mixture, pass the
        resulting factor to `Solvent` or `Mixture` and call `solve_solvent`.
    closure : str or float
        The closure under which the factor is selected.

    Returns
    -------
    SolvedSolvent
        The solution. The factor is ``.solvent.attraction``.

    Raises
    ------
    InputError
        If `solvent` has several species.
    SpinodalError
        If no factor from −1 to 1 meets the limit.
    ConvergenceError
        If the closure has no solution at a factor that the search needs.
    """
    if len(solvent.species) > 1:
        raise InputError(
            f"stabilise takes a pure liquid, not {len(solvent.species)} species. Stabilise each "
            "as a pure liquid, and pass the factors as Mixture(attraction=[...])."
        )
    closure_rule, unscaled_system, counts = (
        ClosureRule.parse(closure),
        SolventSystem(solvent),
        IterationCounts(),
    )
    grid = grids.choose_coarse_grid(
        unscaled_system.potential, grids.choose_radius(unscaled_system.sites)
    )
    solutions: dict[int, GridSolution] = {}
    failures: dict[int, ConvergenceError] = {}
    excess_moduli: dict[int, float] = {}  # 1/ρkTκ minus its value at the limit

    # 1/κ falls about linearly with the factor, as in van der Waals's theory. So secant steps from
    # the stable side find the limit without entering the spinodal, where Newton's method is slow.
    lower, upper, percent = _MIN_PERCENT - 1, _MAX_PERCENT + 1, 0
    while upper - lower > 1:
        nearest = min(solutions, key=lambda solved: abs(solved - percent), default=None)
        guess = None if nearest is None else solutions[nearest].gamma
        system = SolventSystem(replace(solvent, attraction=percent / 100), unscaled_system.sites)
        try:
            solution = solve_on_grid(
                system,
                grid,
                closure_rule,
                COARSE_TOLERANCE,
                counts,
                guess,
                warm_start=guess is not None,
            )
        except ConvergenceError as error:
            if closure_rule.threshold == 0:
                raise
            failures[percent] = error  # only KH has a solution inside the spinodal
            upper, percent = percent, (lower + percent) // 2
            continue
        compressibility = solution.compute_compressibility()
        if abs(compressibility - MAX_LIQUID_COMPRESSIBILITY) < _REFINEMENT_MARGIN:
            solution = solution.transfer_to_grid(grid, DEFAULT_TOLERANCE, counts)
            compressibility = solution.compute_compressibility()
        solutions[percent] = solution
        excess_moduli[percent] = 1 / compressibility - 1 / MAX_LIQUID_COMPRESSIBILITY
        lower, upper = (percent, upper) if excess_moduli[percent] >= 0 else (lower, percent)
        percent = int(np.clip(_estimate_root(excess_moduli), lower + 1, upper - 1))
    if upper in failures:  # the branch of solutions ends below the limit of ρkTκ
        raise ConvergenceError(
            f"The closure {closure_rule.name} has no solution for this liquid at an attraction "
            f"factor of {upper / 100:g}; only KH always has one. {failures[upper]}"
        )
    if lower < _MIN_PERCENT:
        compressibility = solutions[_MIN_PERCENT].compute_compressibility()
        raise SpinodalError(
            f"No attraction factor gives the solvent ρkTκ ≤ {MAX_LIQUID_COMPRESSIBILITY}: the "
            f"lowest gives {compressibility:.2f}. Check its density."
        )
    return refine_solution(solutions[lower], counts, None, DEFAULT_TOLERANCE)


def _estimate_root(samples: dict[int, float]) -> float:
    """Return the root of the secant through the two samples that are nearest to zero."""
    if len(samples) == 1:
        [(x, y)] = samples.items()
        return x + float(np.copysign(_FIRST_STEP_PERCENT, y))
    (x0, y0), (x1, y1) = sorted(samples.items(), key=lambda sample: abs(sample[1]))[:2]
    slope = (y1 - y0) / (x1 - x0)
    return x0 - y0 / slope if slope < 0 else float(np.copysign(np.inf, y0))
