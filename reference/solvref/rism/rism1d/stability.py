"""The test that a solvent's solution belongs to the theory, and not to the finite grid."""

from solvref.rism.core.errors import InputError, SpinodalError
from solvref.rism.core.grid import MAX_RADIUS, Grid

from . import grids
from .grid_solution import GridSolution
from .newton import IterationCounts

COARSE_TOLERANCE = 1e-4  # for a solution that is only an initial guess or a stability test
MAX_STABLE_GROWTH = 1.25  # of the structure factor at the first k, when the radius doubles
DIVERGENT_GROWTH = 4  # a growth that needs no confirmation beyond the default radius
LOW_COMPRESSIBILITY = 0.25  # a ρkTκ that is far from the spinodal


def find_stable_solution(
    coarse_solution: GridSolution, requested_grid: Grid | None, counts: IterationCounts
) -> GridSolution:
    """Double the radius of a coarse solution until χ(k → 0) no longer grows with it.

    Inside the spinodal χ(k → 0) grows as the cube of the radius. Near the spinodal it is finite,
    but the correlations are long-ranged and need a larger radius.

    Parameters
    ----------
    coarse_solution : GridSolution
        A solution on a coarse grid.
    requested_grid : Grid or None
        The caller's final grid, if there is one.
    counts : IterationCounts
        The totals to increment.

    Returns
    -------
    GridSolution
        The coarse solution at the smallest sufficient radius.

    Raises
    ------
    SpinodalError
        If χ(k → 0) keeps growing.
    InputError
        If the solvent is stable, but needs a larger radius than that of `requested_grid`.
    """
    solution = coarse_solution
    structure_factor = solution.compute_max_structure_factor()
    # Far from the spinodal, ĉ(0) already gives the limit of χ, which saves the wider grid.
    if (
        structure_factor < LOW_COMPRESSIBILITY
        and 0 < solution.compute_compressibility() < MAX_STABLE_GROWTH * structure_factor
    ):
        return solution

    default_radius = grids.choose_radius(solution.system.sites)
    requested_radius = requested_grid.radius if requested_grid else 0
    max_test_radius = min(max(4 * default_radius, requested_radius), grids.RADII[-1] / 2)
    structure_factors = {solution.grid.radius: structure_factor}
    while True:
        radius = solution.grid.radius
        wider_grid = Grid(2 * solution.grid.points, 2 * radius)
        wider_solution = solution.transfer_to_grid(wider_grid, COARSE_TOLERANCE, counts)
        structure_factors[wider_grid.radius] = wider_solution.compute_max_structure_factor()
        growth = structure_factors[wider_grid.radius] / structure_factors[radius]
        if growth < MAX_STABLE_GROWTH:
            break
        last_radius = default_radius if growth > DIVERGENT_GROWTH else max_test_radius
        if radius >= last_radius or 2 * wider_grid.radius > MAX_RADIUS:
            values = ", ".join(
                f"{value:.3g} at {r:.0f} Å" for r, value in structure_factors.items()
            )
            raise SpinodalError(
                f"The solvent lies inside the theory's spinodal, or too near it: χ(k → 0) grows "
                f"with the radius ({values}). It would boil or demix at this density, temperature "
                "and composition."
            )
        solution = wider_solution
    if requested_grid and solution.grid.radius > requested_radius:
        raise InputError(
            f"The grid's radius, {requested_radius:g} Å, is too short for this solvent. It is "
            f"stable, but its correlations need {solution.grid.radius:g} Å. Raise the radius, or "
            "omit the grid."
        )
    return solution
