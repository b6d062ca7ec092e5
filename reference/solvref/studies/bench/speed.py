"""CPU time on one core and peak memory of the solver and its peers, for fixed cases."""

import gc
import time
import timeit
import tracemalloc
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean
from typing import Any

from threadpoolctl import threadpool_limits

from solvref import rism
from solvref.rism.molecular import build_liquid, build_molecule_sites

from . import mdiis, rism1d

PAIRS = {
    "small": ("CO", "water"),
    "typical": ("CCCC(=O)OCC", "dmf"),
    "large": ("CCCCOP(=O)(OCCCC)OCCCC", "1-butanol"),
}
_FORMIC_ACID, _PHTHALATE = "OC=O", "CCCCC(CC)COC(=O)c1ccccc1C(=O)OCC(CC)CCCC"
# The solute and the number of grid points of each case that measures the scaling, in methanol.
_SCALING_CASES = {
    "512 points": (_FORMIC_ACID, 512),
    "13 × the sites": (_PHTHALATE, 512),
    "10 × the points": (_FORMIC_ACID, 5120),
}


@dataclass(frozen=True)
class SolventCase:
    """A solvent for the comparison with ``rism1d``. It must be stable with its full attraction.

    Attributes
    ----------
    components : str or mapping
        The name of a pure solvent, or the mole fraction of each component.
    theory : {"drism", "xrism"}
        The integral equation.
    closure : str
        The closure.
    derivative : bool
        Also solve for the temperature derivative.
    """

    components: str | Mapping[str, float]
    theory: str = "drism"
    closure: str = "kh"
    derivative: bool = False


_DILUTE_BRINE, _MOLAR_BRINE = ({"water": 1 - x, "NaCl": x} for x in (0.0018, 0.018))
SOLVENTS = {
    **{
        name: SolventCase(name, "xrism")
        for name in ("water", "methanol", "acetone", "ethanol", "dmso")
    },
    "water, DRISM": SolventCase("water"),
    "water, DRISM, PSE-3": SolventCase("water", closure="pse3"),
    "water, DRISM, ∂/∂T": SolventCase("water", derivative=True),
    "0.1 M NaCl, DRISM": SolventCase(_DILUTE_BRINE),
    "0.1 M NaCl, DRISM, PSE-3": SolventCase(_DILUTE_BRINE, closure="pse3"),
    "1 M NaCl, DRISM": SolventCase(_MOLAR_BRINE),
    "1 M NaCl, DRISM, ∂/∂T": SolventCase(_MOLAR_BRINE, derivative=True),
    "water–methanol, DRISM": SolventCase({"water": 0.5, "methanol": 0.5}),
    "acetonitrile, DRISM, PSE-2": SolventCase("acetonitrile", closure="pse2"),
    "0.5 M KBr, DRISM, PSE-2": SolventCase({"water": 0.991, "KBr": 0.009}, closure="pse2"),
    "methanol–acetonitrile": SolventCase({"methanol": 0.4, "acetonitrile": 0.6}, "xrism"),
}
CASE_COUNT = len(PAIRS) + len(SOLVENTS) + len(_SCALING_CASES)


@dataclass(frozen=True)
class Measurement:
    """The cost of one method on one case. The fields are ``--json`` keys.

    Attributes
    ----------
    case : str
        The name of the case.
    sites : str
        The numbers of sites.
    method : {"ours", "paper", "rism1d"}
        The solver.
    seconds : float
        The CPU time; a lower bound if the method did not converge.
    megabytes : float
        The peak memory.
    iterations : int
        The number of Newton or MDIIS steps.
    products : int or None
        The number of Jacobian-vector products, for our solver.
    converged : bool
        Whether the method finished before the timeout.
    difference : float or None
        From our result: of the KH free energy in kcal/mol for a pair, and of g(r) for a solvent.
    """

    case: str
    sites: str
    method: str
    seconds: float
    megabytes: float
    iterations: int
    products: int | None = None
    converged: bool = True
    difference: float | None = None


def _profile_call[T](function: Callable[[], T]) -> tuple[T, float, float]:
    """Return the function's value, its CPU seconds and its peak memory in MB."""
    tracemalloc.start()
    start = time.process_time()
    try:
        return function(), time.process_time() - start, tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def _measure_solver(case: str, sites: str, solve: Callable[[], Any]) -> tuple[Any, Measurement]:
    """Take the fastest of three calls, after a warm-up call and one that traces memory."""
    solve()
    solution, _, megabytes = _profile_call(solve)
    seconds = min(timeit.repeat(solve, gc.enable, timer=time.process_time, repeat=3, number=1))
    return solution, Measurement(
        case, sites, "ours", seconds, megabytes, solution.iterations, solution.products
    )


def _measure_pair(case: str, timeout: float) -> Iterator[Measurement]:
    solute, solvent = (
        build_molecule_sites(PAIRS[case][0]),
        rism.stabilise(build_liquid(PAIRS[case][1])),
    )
    sites = f"{len(solute)} in {len(solvent.solvent.sites)}"
    solution, measurement = _measure_solver(case, sites, partial(rism.solve, solute, solvent))
    yield measurement
    chi = rism.solve_solvent(solvent.solvent, mdiis.GRID).chi
    peer, seconds, megabytes = _profile_call(
        partial(mdiis.solve_solute, solute, solvent.solvent, chi, timeout)
    )
    difference = None if peer.free_energy is None else peer.free_energy - solution.free_energy.kh
    yield Measurement(
        case,
        sites,
        "paper",
        seconds,
        megabytes,
        peer.iterations,
        converged=difference is not None,
        difference=difference,
    )


def _measure_solvent(name: str, timeout: float) -> Iterator[Measurement]:
    """Give both programs our grid and tolerance. Our time includes the stability test."""
    case = SOLVENTS[name]
    solvent = build_liquid(case.components, theory=case.theory)

    def solve_case() -> rism.SolvedSolvent:
        solution = rism.solve_solvent(solvent, closure=case.closure)
        if case.derivative:
            _ = solution.dh_dt  # computed on first access
        return solution

    solution, measurement = _measure_solver(name, str(len(solvent.sites)), solve_case)
    yield measurement
    if rism1d.is_installed():
        job = rism1d.Job(solvent, solution.grid, case.closure, solution.tolerance, case.derivative)
        peer = rism1d.time_job(job, timeout)
        yield Measurement(
            name,
            measurement.sites,
            "rism1d",
            peer.seconds,
            peer.peak_bytes / 1e6,
            peer.iterations,
            converged=peer.g is not None,
            difference=None if peer.g is None else rism1d.compute_max_difference(peer.g, solution),
        )


def _measure_scaling(case: str) -> Iterator[Measurement]:
    smiles, point_count = _SCALING_CASES[case]
    solute = build_molecule_sites(smiles)
    solvent = rism.solve_solvent(build_liquid("methanol"), rism.Grid(point_count, 40.96))
    yield _measure_solver(case, f"{len(solute)} in 6", partial(rism.solve, solute, solvent))[1]


def measure_cases(timeout: float, on_case: Callable[[], None]) -> list[Measurement]:
    """Measure all `CASE_COUNT` cases on one thread.

    Parameters
    ----------
    timeout : float
        The limit of CPU time of each run of a peer, in seconds.
    on_case : callable
        Called after each case.

    Returns
    -------
    list of Measurement
        One per case and method.
    """
    cases = [
        *(_measure_pair(case, timeout) for case in PAIRS),
        *(_measure_solvent(name, timeout) for name in SOLVENTS),
        *map(_measure_scaling, _SCALING_CASES),
    ]
    measurements: list[Measurement] = []
    with threadpool_limits(1):
        for case_measurements in cases:
            measurements += case_measurements
            on_case()
    return measurements


def compute_speedups(measurements: list[Measurement]) -> dict[str, float | None]:
    """Compute the ratios of the peers' CPU times to ours.

    Parameters
    ----------
    measurements : list of Measurement
        The output of `measure_cases`.

    Returns
    -------
    dict
        ``paper`` is the ratio on the typical pair. ``rism1d`` and ``rism1d_worst`` are the
        geometric mean and the minimum over the solvents, or None if ``rism1d`` was not run.
    """
    solver_seconds = {row.case: row.seconds for row in measurements if row.method == "ours"}
    ratios = {
        (row.method, row.case): row.seconds / solver_seconds[row.case] for row in measurements
    }
    rism1d_ratios = [ratio for (method, _), ratio in ratios.items() if method == "rism1d"]
    return {
        "paper": ratios["paper", "typical"],
        "rism1d": geometric_mean(rism1d_ratios) if rism1d_ratios else None,
        "rism1d_worst": min(rism1d_ratios, default=None),
    }
