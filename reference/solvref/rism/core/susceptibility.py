"""A solvent's susceptibility χ(k), which is all that a solute's equation needs of the solvent.

Matrices are over site classes, and scaled as `solvref.rism.core.sites` describes.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from .array_types import Array
from .sites import SiteClasses

PRECONDITIONER_CUTOFF = 3.0  # 1/Å; above it, ω̂ and χ are close enough to the identity
TRACE_MOLE_FRACTION = 1e-4


def count_preconditioned_modes(radius: float) -> int:
    """Count the wavenumbers of a grid that lie below `PRECONDITIONER_CUTOFF`.

    Parameters
    ----------
    radius : float
        The grid's radius in Å.

    Returns
    -------
    int
    """
    return round(PRECONDITIONER_CUTOFF * radius / math.pi)


class Spectrum(NamedTuple):
    """The eigendecomposition of ω̂ or χ at each k below `PRECONDITIONER_CUTOFF`.

    Attributes
    ----------
    eigenvalues : ndarray of shape (mode_count, class_count)
        Clipped at 0.
    eigenvectors : ndarray of shape (mode_count, class_count, class_count)
        One in each column.
    """

    eigenvalues: Array
    eigenvectors: Array

    @classmethod
    def from_matrices(cls, matrices: Array, sites: SiteClasses, radius: float) -> Self:
        """Diagonalise ω̂ or χ for a preconditioner.

        Parameters
        ----------
        matrices : ndarray of shape (mode_count, class_count, class_count)
            A symmetric matrix for each k. Those above the cutoff are ignored.
        sites : SiteClasses
            The classes that index the matrices.
        radius : float
            The grid's radius in Å.

        Returns
        -------
        Spectrum
        """
        matrices = matrices[: count_preconditioned_modes(radius)]
        is_abundant = sites.mole_fraction >= TRACE_MOLE_FRACTION
        if not is_abundant.all():
            # Decouple trace species: the others' rounding errors exceed their scaled functions.
            matrices = matrices * (np.outer(is_abundant, is_abundant) | sites.same_species)
        eigenvalues, eigenvectors = np.linalg.eigh(matrices)
        return cls(np.maximum(eigenvalues, 0), eigenvectors)


class Susceptibility:
    """A solvent's χ(k) for one grid radius, in the forms that every solute reuses.

    Parameters
    ----------
    chi : ndarray of shape (mode_count, class_count, class_count)
        The scaled χ = ω̂ + ρĥ at k = (i + ½)π/radius.
    sites : SiteClasses
        The solvent's site classes.
    radius : float
        The grid's radius in Å.

    Attributes
    ----------
    spectrum : Spectrum
        The eigendecomposition of χ at small k.
    """

    def __init__(self, chi: Array, sites: SiteClasses, radius: float) -> None:
        self._chi, self.sites, self.radius = chi, sites, radius
        self.spectrum = Spectrum.from_matrices(chi, sites, radius)

    def get_chi(self, mode_count: int) -> Array:
        """Return χ at the first wavenumbers.

        Parameters
        ----------
        mode_count : int
            The number of wavenumbers. Beyond the solvent's grid, ĥ is negligible and χ = ω̂.

        Returns
        -------
        ndarray of shape (mode_count, class_count, class_count)
        """
        stored_count = len(self._chi)
        if stored_count < mode_count:
            omega = self.sites.compute_omega(self.radius, mode_count - stored_count, stored_count)
            self._chi = np.concatenate([self._chi, omega])
        return self._chi[:mode_count]
