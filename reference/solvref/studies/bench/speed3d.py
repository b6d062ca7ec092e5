"""The 3D solver's CPU time and memory beside ``rism3d.snglpnt``'s, at equal accuracy.

The accuracy is the default's: the closure's free energy and PC+ within 0.05 kcal/mol of a solution
on a fine grid in a large box. Amber gets the grid with the fewest points that reaches it in each of
`ORIENTATION_COUNT` orientations, and the loosest tolerance that does.
"""

import itertools
import time
import timeit
import tracemalloc
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial.transform import Rotation

from solvdata.errors import ConvergenceError, build_unknown_name_error
from solvref import rism
from solvref.rism import formats
from solvref.rism.molecular import build_liquid, build_molecule_sites

from . import amber3d

ORIENTATION_COUNT = 3  # the protein has one, as its sampling errors average out
ALLOWED_ERROR = 0.05  # kcal/mol
# Amber's Lennard-Jones cutoff leaves the protein an error of many kcal/mol in a box of usual size.
# So it gets a spacing, buffer and tolerance no dearer than its defaults: a lower bound on its time.
AMBER_PROTEIN_SETTINGS = (0.5, 12, 1e-4)
AMBER_SPACINGS = (0.7, 0.6, 0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2)  # Å
AMBER_BUFFERS = (6, 7, 8, 9, 10, 12, 14, 16)  # Å
AMBER_TOLERANCES = (1e-2, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 1e-6)


@dataclass(frozen=True)
class Case:
    """A solute in a solvent.

    Attributes
    ----------
    solute : str or None
        SMILES, or None for the protein.
    solvent : str or mapping
        The name of a pure solvent, or the mole fraction of each component.
    closure : str
    theory : {"drism", "xrism"}
    limit_grid : tuple of float
        The spacing and the buffer, in Å, of the solution that stands for the limit.
    """

    solute: str | None
    solvent: str | Mapping[str, float] = "water"
    closure: str = "kh"
    theory: str = "drism"
    limit_grid: tuple[float, float] = (0.16, 11)


CASES = {
    "methane": Case("C"),
    "ethanol": Case("CCO"),
    "toluene": Case("Cc1ccccc1"),
    "paracetamol": Case("CC(=O)Nc1ccc(O)cc1"),
    "caffeine": Case("Cn1cnc2c1c(=O)n(C)c(=O)n2C"),
    "acetate": Case("CC(=O)[O-]"),
    "testosterone": Case("CC12CCC3C(CCC4=CC(=O)CCC34C)C1CCC2O"),
    "phenol, PSE-3": Case("Oc1ccccc1", closure="pse3"),
    "acetone in 0.1 M NaCl": Case("CC(C)=O", {"water": 0.9982, "NaCl": 0.0018}),
    "aniline in acetonitrile": Case("Nc1ccccc1", "acetonitrile", "kh", "xrism", (0.25, 17)),
    "protein": Case(None, limit_grid=(0.25, 12)),
}


@dataclass(frozen=True)
class Comparison:
    """Both programs on one case. The fields are ``--json`` keys.

    Attributes
    ----------
    case : str
    atoms : int
    seconds, amber_seconds : float
        The CPU time of the solve on one thread.
    megabytes, amber_megabytes : float
        The peak of allocated memory.
    error, amber_error : float
        The larger of the two free energies' errors, in kcal/mol. Ours is over all orientations.
    amber_spacing, amber_buffer, amber_tolerance : float
        The cheapest settings that reach the accuracy, or `AMBER_PROTEIN_SETTINGS`.
    """

    case: str
    atoms: int
    seconds: float
    megabytes: float
    error: float
    amber_seconds: float
    amber_megabytes: float
    amber_error: float
    amber_spacing: float
    amber_buffer: float
    amber_tolerance: float

    @property
    def speedup(self) -> float:
        """Amber's time over ours."""
        return self.amber_seconds / self.seconds


def compare_cases(case_names: Sequence[str]) -> Iterator[Comparison]:
    """Measure each of `case_names`, which are keys of `CASES`."""
    amber3d.find_program()
    for name in case_names:
        if name not in CASES:
            raise build_unknown_name_error("case", name, CASES)
    for name in case_names:
        with TemporaryDirectory() as directory:
            yield _compare_case(name, Path(directory))


def compute_speedups(comparisons: Sequence[Comparison]) -> dict[str, float]:
    """Compute ``rism3d``, the geometric mean of the speed-ups, and ``rism3d_worst``."""
    ratios = [comparison.speedup for comparison in comparisons]
    return {"rism3d": geometric_mean(ratios), "rism3d_worst": min(ratios)}


def _compare_case(name: str, directory: Path) -> Comparison:
    case, xvv_path = CASES[name], directory / "solvent.xvv"
    fluid = build_liquid(case.solvent, theory=case.theory)
    formats.write_xvv(rism.solve_solvent(fluid, closure=case.closure), xvv_path)
    solvent = formats.read_xvv(xvv_path)
    solve = partial(rism.solve_3d, solvent=solvent, closure=case.closure, jobs=1)
    solute = build_molecule_sites(case.solute) if case.solute else amber3d.build_protein(directory)
    rotation_count = ORIENTATION_COUNT - 1 if case.solute else 0
    orientations = [solute, *(_rotate_molecule(solute, seed) for seed in range(rotation_count))]

    def compute_energies(molecule: rism.Molecule, *grid: float) -> np.ndarray:
        options = dict(zip(("spacing", "buffer", "tolerance"), grid, strict=False))
        free_energy = solve(molecule, **options).free_energy  # type: ignore[arg-type]
        return np.array([free_energy.pse, free_energy.pc_plus])

    limit = compute_energies(solute, *case.limit_grid, 3e-4)
    error = max(np.abs(compute_energies(molecule) - limit).max() for molecule in orientations)
    tracemalloc.start()
    solve(solute)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    timer = timeit.Timer(lambda: solve(solute).free_energy, timer=time.process_time)

    def is_accurate(grid: tuple[float, int]) -> bool:
        """Our solver gives Amber's result on Amber's grid, and so spares it the failing runs."""
        errors = (compute_energies(molecule, *grid) - limit for molecule in orientations)
        return all(np.abs(values).max() <= ALLOWED_ERROR for values in errors)

    grids = filter(is_accurate, _list_grids_by_size(solute))
    settings = ((*grid, tolerance) for grid in grids for tolerance in AMBER_TOLERANCES)
    amber3d.write_solute_files(solute, directory)
    for spacing, buffer, tolerance in settings if case.solute else [AMBER_PROTEIN_SETTINGS]:
        peer = amber3d.run_rism3d(directory, xvv_path, spacing, buffer, case.closure, tolerance)
        peer_error = np.abs([peer.free_energy, peer.correct_pc_plus(solvent)] - limit).max()
        if peer_error <= ALLOWED_ERROR or not case.solute:
            return Comparison(
                case=name,
                atoms=len(solute),
                seconds=float(np.median(timer.repeat(3, 1))),
                megabytes=megabytes,
                error=float(error),
                amber_seconds=peer.seconds,
                amber_megabytes=peer.megabytes,
                amber_error=float(peer_error),
                amber_spacing=spacing,
                amber_buffer=buffer,
                amber_tolerance=tolerance,
            )
    raise ConvergenceError(f"{amber3d.PROGRAM} reaches the accuracy on no grid for {name!r}.")


def _list_grids_by_size(solute: rism.Molecule) -> list[tuple[float, int]]:
    extents = np.ptp([site.xyz for site in solute.sites], axis=0)
    grids = itertools.product(AMBER_SPACINGS, AMBER_BUFFERS)
    return sorted(grids, key=lambda grid: float(np.prod((extents + 2 * grid[1]) / grid[0])))


def _rotate_molecule(molecule: rism.Molecule, seed: int) -> rism.Molecule:
    positions = Rotation.random(rng=seed).apply([site.xyz for site in molecule.sites]).tolist()
    sites = zip(molecule.sites, positions, strict=True)
    return rism.Molecule([replace(site, xyz=xyz) for site, xyz in sites])
