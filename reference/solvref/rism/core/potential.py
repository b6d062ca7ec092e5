"""The Lennard-Jones and Coulomb potential between two sets of sites.

The Coulomb term is split: erf(r/a)/r is long-ranged and handled analytically in k, so that only
short-ranged functions are transformed.
"""

import numpy as np
from scipy.special import erf, erfc

from solvdata.constants import COULOMB

from .array_types import Array
from .grid import Grid
from .sites import SiteClasses

COULOMB_SPLIT_LENGTH = 1.0  # Å: the a of erf(r/a)/r


def compute_long_range_coulomb(r: Array) -> Array:
    """Compute the long-ranged part of the potential between two unit charges.

    Parameters
    ----------
    r : ndarray
        Positive distances in Å.

    Returns
    -------
    ndarray
        The energy in kcal/mol, of the shape of `r`.
    """
    return COULOMB * erf(r / COULOMB_SPLIT_LENGTH) / r


def compute_long_range_coulomb_in_k(k: Array) -> Array:
    """Compute the Fourier transform of `compute_long_range_coulomb`.

    Parameters
    ----------
    k : ndarray
        Positive wavenumbers in 1/Å.

    Returns
    -------
    ndarray
        The transform in Å³ kcal/mol, of the shape of `k`.
    """
    k_squared = k * k
    return 4 * np.pi * COULOMB * np.exp(k_squared * -(COULOMB_SPLIT_LENGTH**2 / 4)) / k_squared


class PairPotential:
    """The potential βu between each pair of site classes, with Lorentz–Berthelot mixing.

    Parameters
    ----------
    rows : SiteClasses
        The solute's sites or, for the solvent's equation, the solvent's.
    columns : SiteClasses
        The solvent's sites.
    kt : float
        The thermal energy in kcal/mol.
    attraction : float or ndarray of shape (row_count, column_count)
        The factor on the attractive (WCA) part of the Lennard-Jones potential.

    Attributes
    ----------
    pair_weights : ndarray of shape (row_count, column_count)
        The products of the classes' weights: the number of site pairs per pair of molecules.
    sigma, epsilon : ndarray of shape (row_count, column_count)
        The mixed Lennard-Jones parameters, in Å and in units of kT.
    coulomb_coefficients : ndarray of shape (row_count, column_count)
        The coefficients of 1/r in βu, in Å.
    """

    def __init__(
        self, rows: SiteClasses, columns: SiteClasses, kt: float, attraction: float | Array = 1.0
    ) -> None:
        self.rows, self.columns, self.kt, self.attraction = rows, columns, kt, attraction
        self.pair_weights = rows.weight[:, None] * columns.weight
        self.sigma = (rows.sigma[:, None] + columns.sigma) / 2
        self.epsilon = np.sqrt(rows.epsilon[:, None] * columns.epsilon) / kt
        self.coulomb_coefficients = rows.charge[:, None] * columns.charge * (COULOMB / kt)
        self._c6 = 4 * self.epsilon * self.sigma**6
        # Of r⁻¹², r⁻⁶ and erfc(r/a)/r.
        coefficients = [self._c6 * self.sigma**6, -self._c6, self.coulomb_coefficients]
        self._coefficients = np.array(coefficients).reshape(3, -1)

    @property
    def shape(self) -> tuple[int, int]:
        """(row_count, column_count), the numbers of site classes on the two sides."""
        return len(self.rows), len(self.columns)

    def compute_short_range(self, r: Array) -> Array:
        """Compute βu without the long-ranged part of the Coulomb term.

        Parameters
        ----------
        r : ndarray of shape (point_count,)
            Positive distances in Å.

        Returns
        -------
        ndarray of shape (point_count, row_count, column_count)
        """
        inverse_r6 = 1 / (r * r * r) ** 2
        screened_coulomb = erfc(r / COULOMB_SPLIT_LENGTH) / r
        basis = np.array([inverse_r6 * inverse_r6, inverse_r6, screened_coulomb]).T
        potential = basis @ self._coefficients
        if np.any(self.attraction < 1):
            # Weeks, Chandler and Andersen's attraction: −ε up to the minimum, and all of u beyond.
            attractive_part = basis[:, :2] @ self._coefficients[:2]
            inside_minimum = r[:, None] < 2 ** (1 / 6) * self.sigma.ravel()
            np.copyto(attractive_part, -self.epsilon.ravel(), where=inside_minimum)
            potential -= (1 - np.ravel(self.attraction)) * attractive_part
        return potential.reshape(len(r), *self.shape)

    def compute_long_range(self, r: Array) -> Array:
        """Compute the long-ranged part of the Coulomb term of βu.

        Parameters
        ----------
        r : ndarray of shape (point_count,)
            Positive distances in Å.

        Returns
        -------
        ndarray of shape (point_count, row_count, column_count)
        """
        return np.multiply.outer(compute_long_range_coulomb(r) / COULOMB, self.coulomb_coefficients)

    def integrate_tail(self, radius: float) -> Array:
        """Compute ∫ βu d³r of the Lennard-Jones potential beyond a radius.

        Parameters
        ----------
        radius : float
            The lower limit in Å.

        Returns
        -------
        ndarray of shape (row_count, column_count)
            The integrals in Å³.
        """
        prefactor = 4 * np.pi * self.attraction / radius**3
        return prefactor * self._c6 * ((self.sigma / radius) ** 6 / 9 - 1 / 3)

    def compute_weights(self, grid: Grid) -> Array:
        """Compute the weights that make the radial transform of a pair function orthogonal.

        Parameters
        ----------
        grid : Grid
            The radial grid.

        Returns
        -------
        ndarray of shape (points, row_count, column_count)
            r √pair_weights.
        """
        return grid.r[:, None, None] * np.sqrt(self.pair_weights)

    def expand_to_sites(self, function: Array) -> Array:
        """Repeat a function of pairs of site classes for every pair of sites.

        Parameters
        ----------
        function : ndarray of shape (point_count, row_count, column_count)
            The values for each pair of classes.

        Returns
        -------
        ndarray of shape (point_count, row_site_count, column_site_count)
        """
        return function[:, self.rows.classes[:, None], self.columns.classes]
