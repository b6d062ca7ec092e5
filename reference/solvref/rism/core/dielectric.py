"""The solvent as a dielectric: DRISM's correction, and the screening by ions.

DRISM is by Perkyns and Pettitt. It adds ζ = d h_c d to ĥ, so that the permittivity is the given
one instead of XRISM's 1 + 3y, where y = 4πβΣρμ²/9.
"""

import math
from typing import NamedTuple

import numpy as np

from solvdata.constants import COULOMB

from .array_types import Array
from .errors import InputError
from .fluids import Fluid
from .molecules import Molecule
from .sites import SiteClasses

MIN_DIPOLE_MOMENT = 0.02  # e Å, or 0.1 D: a smaller one needs a correction far larger than ĥ
ZERO_DIPOLE_TOLERANCE = 1e-8  # e Å


class DipoleFrame(NamedTuple):
    """A molecule in DRISM's coordinate frame.

    Attributes
    ----------
    xyz : ndarray of shape (site_count, 3)
        The coordinates in Å.
    moment : float
        The dipole moment in e Å; exactly 0 for a nonpolar molecule.
    """

    xyz: Array
    moment: float


def align_with_dipole(molecule: Molecule) -> DipoleFrame:
    """Transform a molecule's coordinates to DRISM's frame.

    The origin is the centre of absolute charge, z is along the dipole, and x and y are the
    principal axes of the absolute charges.

    Parameters
    ----------
    molecule : Molecule
        A neutral molecule or an ion.

    Returns
    -------
    DipoleFrame
    """
    xyz = np.array([site.xyz for site in molecule.sites])
    charges = np.array([site.charge for site in molecule.sites])
    if not charges.any():
        return DipoleFrame(xyz - xyz.mean(axis=0), 0.0)
    weights = np.abs(charges) / np.abs(charges).sum()
    xyz -= weights @ xyz
    dipole = charges @ xyz
    if (moment := math.hypot(*dipole)) < ZERO_DIPOLE_TOLERANCE:
        return DipoleFrame(xyz, 0.0)
    projector = np.outer(dipole, dipole) / moment**2
    perpendicular = xyz - xyz @ projector
    # The dipole's axis gets the eigenvalue −1, which separates it from the other two.
    second_moments = (perpendicular.T * weights) @ perpendicular - projector
    axes = np.linalg.eigh(second_moments).eigenvectors[:, ::-1]
    return DipoleFrame(xyz @ axes * (1, 1, np.sign(dipole @ axes[:, 2])), moment)


class DrismCorrection(NamedTuple):
    """The factors of DRISM's ζ = d h_c d.

    Attributes
    ----------
    d : ndarray of shape (mode_count, class_count)
        j₀(kx) j₀(ky) j₁(kz), scaled like the site classes.
    h_c : ndarray of shape (mode_count,)
        The amplitude in Å³.
    h_c_derivative : ndarray of shape (mode_count,)
        T ∂h_c/∂T at a fixed permittivity.
    """

    d: Array
    h_c: Array
    h_c_derivative: Array


class Dielectric:
    """A solvent's permittivity under its theory, and the quantities that follow from it.

    Parameters
    ----------
    solvent : Solvent or Mixture
        The solvent.
    sites : SiteClasses
        Its site classes.

    Attributes
    ----------
    permittivity : float
        The solvent's given permittivity under DRISM, or 1 + 3y under XRISM.
    has_correction : bool
        Whether the solvent's equation includes DRISM's ζ.

    Raises
    ------
    InputError
        If DRISM is requested and no dipole is large enough to produce the permittivity.
    """

    def __init__(self, solvent: Fluid, sites: SiteClasses) -> None:
        self.solvent, self._sites = solvent, sites
        frames = [align_with_dipole(molecule) for molecule in sites.molecules]
        moments = [frame.moment for frame in frames]
        densities = [species.density for species in solvent.species]
        # At the origin, a nonpolar molecule's sites get d = 0.
        self._xyz = np.concatenate([frame.xyz * bool(frame.moment) for frame in frames])
        moment_sum = np.dot(densities, moments)
        squared_moment_sum = np.dot(densities, np.square(moments))
        self._y = 4 * np.pi * COULOMB * squared_moment_sum / (9 * solvent.kt)
        self.permittivity = solvent.permittivity or 1 + 3 * self._y
        # Without a dipole, XRISM's permittivity is 1, and DRISM at that value equals XRISM.
        self.has_correction = solvent.theory == "drism" and (any(moments) or self.permittivity > 1)
        if self.has_correction and max(moments) < MIN_DIPOLE_MOMENT:
            raise InputError(
                f"DRISM with permittivity={self.permittivity:g} needs a dipole moment of at least "
                f"{MIN_DIPOLE_MOMENT} e Å, but the largest is {max(moments):.2g} e Å. "
                "Use XRISM for this solvent."
            )
        # Where the species' dipoles differ, only this effective density gives the exact ε.
        self._polar_density = moment_sum**2 / squared_moment_sum if squared_moment_sum else 0.0

    def compute_correction(self, k: Array) -> DrismCorrection:
        """Compute DRISM's correction.

        Parameters
        ----------
        k : ndarray of shape (mode_count,)
            Wavenumbers in 1/Å.

        Returns
        -------
        DrismCorrection
        """
        sites = self._sites
        phases = self._xyz.T[:, None] * k[:, None] + 1e-100  # the offset prevents 0/0
        j0, kz = np.sin(phases) / phases, phases[2]
        j1 = np.where(np.abs(kz) < 0.01, kz / 3 * (1 - kz * kz / 10), (j0[2] - np.cos(kz)) / kz)
        d_by_site = j0[0] * j0[1] * j1
        membership = sites.classes[:, None] == np.arange(len(sites))
        d = d_by_site @ (membership * (sites.sqrt_weight / sites.multiplicity))
        envelope = np.exp(-((self.solvent.smoothing * k / 2) ** 2)) / self._polar_density
        ratio = (self.permittivity - 1) / self._y
        return DrismCorrection(d, (ratio - 3) * envelope, ratio * envelope)

    @property
    def kappa(self) -> float:
        """The inverse Debye length in 1/Å."""
        return math.sqrt(8 * np.pi * self._bjerrum_length * self.solvent.ionic_strength)

    @property
    def _bjerrum_length(self) -> float:
        return COULOMB / (self.solvent.kt * self.permittivity)

    def estimate_truncation_error(self, radius: float, r: float) -> float:
        """Estimate the error that a finite grid causes in h(r) between two ions.

        The estimate is from Debye–Hückel theory. The transform reflects r·h at the radius R,
        which adds sinh(κr)(1 − tanh κR) to e^(−κr).

        Parameters
        ----------
        radius : float
            The grid's radius R in Å.
        r : float
            The distance between the ions in Å.

        Returns
        -------
        float
            The absolute error in h for the ions of the largest charge.
        """
        kappa = self.kappa
        valence = max(abs(molecule.charge) for molecule in self._sites.molecules)
        reflected_term = -math.exp(kappa * (r - 2 * radius)) * math.expm1(-2 * kappa * r)
        denominator = r * (1 + math.exp(-2 * kappa * radius))
        return valence**2 * self._bjerrum_length * reflected_term / denominator
