"""RISM solvers for rigid molecules. The manual is docs/solver.md."""

from .core.closures import Closure
from .core.errors import ConvergenceError, InputError, RismError, SpinodalError
from .core.fluids import Fluid, Mixture, Solvent, Species
from .core.grid import Grid
from .core.molecules import HYDROXYL_CORE, MAX_SITES, Molecule, Site
from .formats import Case
from .rism1d.attraction import stabilise
from .rism1d.coordination import FirstShell
from .rism1d.functionals import SFED_R, Derivatives, FreeEnergies, Sfeds
from .rism1d.solute import Solution, solve
from .rism1d.solvent import SolvedSolvent, solve_solvent
from .rism3d.solute import solve_3d
from .rism3d.solution import FreeEnergies3D, Solution3D
from .rism3d.solvent import BulkSolvent

__all__ = [
    "HYDROXYL_CORE",
    "MAX_SITES",
    "SFED_R",
    "BulkSolvent",
    "Case",
    "Closure",
    "ConvergenceError",
    "Derivatives",
    "FirstShell",
    "Fluid",
    "FreeEnergies",
    "FreeEnergies3D",
    "Grid",
    "InputError",
    "Mixture",
    "Molecule",
    "RismError",
    "Sfeds",
    "Site",
    "Solution",
    "Solution3D",
    "SolvedSolvent",
    "Solvent",
    "Species",
    "SpinodalError",
    "solve",
    "solve_3d",
    "solve_solvent",
    "stabilise",
]
