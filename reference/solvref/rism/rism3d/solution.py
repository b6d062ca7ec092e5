"""The result of a 3D-RISM calculation."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from solvref.rism.core.array_types import Array, Float32Array
from solvref.rism.core.closures import Closure, ClosureRule
from solvref.rism.core.molecules import Molecule

from .equation import Iterate, SoluteEquation
from .grid import Grid3D
from .solvent import BulkSolvent


@dataclass(frozen=True)
class FreeEnergies3D:
    """A solvation free energy by five functionals, in kcal/mol.

    Attributes
    ----------
    kh, gf : float
        The Kovalenko–Hirata and Gaussian-fluctuation values.
    pse : float
        The value of the closure that was solved. KH is PSE-1, so under KH it equals `kh`.
    pc, pc_plus : float
        `pse` less the theory's pressure times the partial molar volume V, and that plus ρkTV.
    """

    kh: float
    gf: float
    pse: float
    pc: float
    pc_plus: float


@dataclass(frozen=True, eq=False)
class Solution3D:
    """A converged solute, from `solve_3d`.

    Attributes
    ----------
    solute : Molecule
    iterations : int
        The number of Newton steps on all grids.
    """

    solute: Molecule = field(repr=False)
    iterations: int
    _equation: SoluteEquation = field(repr=False)
    _iterate: Iterate = field(repr=False)
    _closure: ClosureRule = field(repr=False)

    @property
    def solvent(self) -> BulkSolvent:
        """The solvent. Its `site_names` give the order of the distinct sites in the arrays."""
        return self._equation.solvent

    @property
    def grid(self) -> Grid3D:
        """The points at which `g` is given."""
        return self._equation.grid

    @property
    def closure(self) -> Closure:
        """The closure's name."""
        return self._closure.name

    @property
    def residual(self) -> float:
        """The norm of the equations' residual over that of h, for the site where it is largest."""
        return self._iterate.residual

    @cached_property
    def g(self) -> Float32Array:
        """Each distinct site's density over its bulk value; shape (site_count, nx, ny, nz)."""
        g = self._equation.compute_h(self._iterate.gamma, self._closure)
        g += 1
        return np.maximum(g, 0, out=g)

    @cached_property
    def free_energy(self) -> FreeEnergies3D:
        """The solvation free energy by each functional."""
        solvent, iterate = self.solvent, self._iterate
        depletion_term = float(iterate.integrals.negative_h_squared @ solvent.density) / 2
        outer_depletion = float(self._outer_depletion_integrals @ solvent.density) / 2
        outer_c = float(self._outer_c_integrals @ solvent.density)
        gf = solvent.kt * (iterate.gaussian_energy - outer_c)
        pse = solvent.kt * iterate.closure_energy
        kh = pse if self._closure.is_kh else gf + solvent.kt * (depletion_term + outer_depletion)
        pc = pse - solvent.pressure * self._volume
        pc_plus = pc + solvent.molecular_density * solvent.kt * self._volume
        return FreeEnergies3D(kh, gf, pse, pc, pc_plus)

    @property
    def partial_molar_volume(self) -> float | None:
        """The partial molar volume in Å³, or None if the solvent has a reduced attraction."""
        return self._volume if self.solvent.has_full_attraction else None

    @property
    def excess_site_counts(self) -> Array:
        """How many more of each distinct site there are than without the solute: ρ ∫ h d³r."""
        return self.solvent.density * (
            self._iterate.integrals.h + self._equation.long_range.outer_h
        )

    @property
    def _volume(self) -> float:
        c = self._iterate.integrals.c - self._equation.long_range.lennard_jones_integrals
        direct_sum = float((c + self._outer_c_integrals) @ self.solvent.density)
        return self.solvent.kt_compressibility * (1 - direct_sum)

    @property
    def _outer_depletion_integrals(self) -> Array:
        """∫ h²Θ(−h) over the part of the ion cloud outside the box."""
        long_range = self._equation.long_range
        return long_range.outer_h_squared * (long_range.outer_h < 0)

    @property
    def _outer_c_integrals(self) -> Array:
        """∫ c there, where it is h²/2 unless the closure is linear."""
        if self._closure.is_kh:
            return self._outer_depletion_integrals / 2
        return self._equation.long_range.outer_h_squared / 2
