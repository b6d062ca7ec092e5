"""The solute's cavity, and the apparent charges on its surface, in atomic units.

The surface is PySCF's: Gaussian charges on Lebedev grids, switched off inside other spheres
(Lange and Herbert's SWIG). The electrons act on it through their fitted density, which needs
only two-centre integrals.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from pyscf import gto
from pyscf.solvent import pcm
from scipy.linalg import lu_factor, lu_solve, solve_triangular
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import erf

from solvdata.constants import BOHR
from solvdata.features.continuum import SIGMA, SIGMA_PARTS
from solvref.pcm.engine.repulsion import RepulsionIntegrals
from solvref.pcm.engine.solute import Solute

_MIN_SWITCHING_VALUE = 1e-6  # a surface point with a smaller value is discarded
_ERF_CUTOFF = 6.0  # beyond it, erf is 1 in double precision
_SIGMA_AVERAGING_RADIUS = 0.5  # Å

# Maps the solute's potential on the surface to the surface charges, both (point_count, count).
type ResponseFunction = Callable[[np.ndarray], np.ndarray]


class Cavity:
    """A discretised cavity surface with its factorised Coulomb matrix S.

    Parameters
    ----------
    mol : pyscf.gto.Mole
        The solute.
    repulsion : RepulsionIntegrals
        Its density-fitting basis and metric.
    element_radii : ndarray
        Sphere radii in bohr, indexed by atomic number.
    points_per_sphere : int
        The size of the Lebedev grid.

    Attributes
    ----------
    area : float
        In Å².
    volume : float
        In Å³.
    """

    def __init__(
        self,
        mol: gto.Mole,
        repulsion: RepulsionIntegrals,
        element_radii: np.ndarray,
        points_per_sphere: int,
    ) -> None:
        surface = pcm.gen_surface(mol, ng=points_per_sphere, rad=element_radii)
        mask = surface["switch_fun"] > _MIN_SWITCHING_VALUE
        self._points, self._normals = surface["grid_coords"][mask], surface["norm_vec"][mask]
        self._areas, self._radii = surface["area"][mask], surface["R_vdw"][mask]
        self._exponents = surface["charge_exp"][mask]
        point_counts = np.diff(surface["gslice_by_atom"]).ravel()
        self._atom_indices = np.repeat(range(mol.natm), point_counts)[mask]

        self.area = float(self._areas.sum()) * BOHR**2
        heights = np.sum((self._points - mol.atom_coords().mean(axis=0)) * self._normals, axis=1)
        self.volume = float(self._areas @ heights) / 3 * BOHR**3  # by the divergence theorem

        charges = gto.fakemol_for_charges(self._points, expnt=self._exponents**2)
        nuclei = gto.fakemol_for_charges(mol.atom_coords())
        self._nuclear_potential = gto.intor_cross("int2c2e", charges, nuclei) @ mol.atom_charges()
        charges.cart = mol.cart
        self._auxiliary_potentials = gto.intor_cross("int2c2e", charges, repulsion.auxiliary_mol)
        self._whitening = repulsion.whitening

        single_layer = self._compute_inverse_distances()
        rows, columns, distances, scaled_distances = self._near_pairs
        single_layer[rows, columns] = erf(scaled_distances) / distances
        self_energy = self._exponents * np.sqrt(2 / np.pi) / surface["switch_fun"][mask]
        np.fill_diagonal(single_layer, self_energy)
        self._cholesky_factor = np.asfortranarray(np.linalg.cholesky(single_layer))

    def _compute_inverse_distances(self) -> np.ndarray:
        """Return 1/r between points. The diagonal and `_near_pairs` must be overwritten."""
        points = self._points
        squared_norms = (points * points).sum(axis=1)
        matrix = -2 * points @ points.T
        matrix += squared_norms
        matrix += squared_norms[:, None]
        np.sqrt(np.maximum(matrix, 1e-12, out=matrix), out=matrix)
        return np.reciprocal(matrix, out=matrix)

    @cached_property
    def _near_pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The rows, columns, r and ξr of the pairs of Gaussian charges that overlap."""
        cutoff = _ERF_CUTOFF * np.sqrt(2) / self._exponents.min()
        pairs = KDTree(self._points).query_pairs(cutoff, output_type="ndarray")
        rows, columns = np.vstack([pairs, pairs[:, ::-1]]).T
        distances = np.linalg.norm(self._points[rows] - self._points[columns], axis=1)
        squared_widths = self._exponents**-2.0
        scaled_distances = distances / np.sqrt(squared_widths[rows] + squared_widths[columns])
        return rows, columns, distances, scaled_distances

    @cached_property
    def _double_layer(self) -> np.ndarray:
        """The matrix DA/2π."""
        matrix = self._points @ self._normals.T
        matrix -= np.sum(self._points * self._normals, axis=1)
        rows, columns, distances, scaled = self._near_pairs
        damping = erf(scaled) - 2 / np.sqrt(np.pi) * scaled * np.exp(-(scaled**2))
        near_elements = matrix[rows, columns] * damping / distances**3
        inverse_distances = self._compute_inverse_distances()
        for _ in range(3):
            matrix *= inverse_distances
        matrix[rows, columns] = near_elements
        np.fill_diagonal(matrix, -self._exponents / (np.sqrt(2 * np.pi) * self._radii))
        matrix *= self._areas / (2 * np.pi)
        return matrix

    def compute_potential(self, fitted_densities: np.ndarray) -> np.ndarray:
        """Compute the solute's electrostatic potential on the surface.

        Parameters
        ----------
        fitted_densities : ndarray of shape (count, auxiliary_size)
            As from `RepulsionIntegrals.fit_density`.

        Returns
        -------
        ndarray of shape (point_count, count)
        """
        electronic = self._auxiliary_potentials @ (self._whitening @ fitted_densities.T)
        return self._nuclear_potential[:, None] - electronic

    def fit_charges(self, charges: np.ndarray) -> np.ndarray:
        """Express surface charges as fitted densities that have the same Coulomb matrices.

        Parameters
        ----------
        charges : ndarray of shape (point_count, count)
            In e.

        Returns
        -------
        ndarray of shape (count, auxiliary_size)
        """
        return -charges.T @ self._auxiliary_potentials @ self._whitening

    def _solve_conductor(self, potential: np.ndarray) -> np.ndarray:
        """Return −S⁻¹v."""
        solve = partial(solve_triangular, self._cholesky_factor, lower=True, check_finite=False)
        return -solve(solve(potential), trans=1)

    def build_conductor_response(self, strength: float) -> ResponseFunction:
        """Build the response of C-PCM, q = −f S⁻¹v.

        Parameters
        ----------
        strength : float
            The scaling factor f, from 0 to 1.

        Returns
        -------
        callable
            Maps potentials v to charges q, both of shape (point_count, count).
        """
        return lambda potential: strength * self._solve_conductor(potential)

    def build_dielectric_response(self, strength: float) -> ResponseFunction:
        """Build the symmetrised response of IEF-PCM, (1 − fDA/2π) S q = −f (1 − DA/2π) v.

        Parameters
        ----------
        strength : float
            From 0 to 1. It is 4f/(3 + f), where f = (ε − 1)/(ε + 1).

        Returns
        -------
        callable
            Maps potentials v to charges q, both of shape (point_count, count).
        """
        if strength == 1:
            return self.build_conductor_response(1)
        f = 3 * strength / (4 - strength)
        matrix = -f * self._double_layer
        np.fill_diagonal(matrix, matrix.diagonal() + 1)
        transposed_lu = lu_factor(matrix.T, overwrite_a=True, check_finite=False)
        solve = partial(lu_solve, transposed_lu, check_finite=False)

        def compute_charges(potential: np.ndarray) -> np.ndarray:
            # With M = 1 − fDA/2π, f M⁻¹(1 − DA/2π) is 1 − (1 − f) M⁻¹.
            conductor_charges = self._solve_conductor(potential)
            correction = self._solve_conductor(solve(potential, trans=1))
            adjoint_correction = solve(conductor_charges)
            return conductor_charges - (1 - f) * (correction + adjoint_correction) / 2

        return compute_charges

    def compute_sigma_profile(self, solute: Solute, charges: np.ndarray) -> np.ndarray:
        """Compute the histogram of surface area by screening charge density.

        Parameters
        ----------
        solute : Solute
            The molecule, which assigns each atom's surface to one of `SIGMA_PARTS`.
        charges : ndarray of shape (point_count,)
            In e.

        Returns
        -------
        ndarray of shape (len(SIGMA_PARTS) * len(SIGMA),)
            Areas in Å².
        """
        points, areas = self._points * BOHR, self._areas * BOHR**2
        tree = KDTree(points)
        cutoff = 3 * _SIGMA_AVERAGING_RADIUS
        kernel = tree.sparse_distance_matrix(tree, cutoff, output_type="coo_matrix")
        kernel.data = np.exp(-((kernel.data / _SIGMA_AVERAGING_RADIUS) ** 2))
        sigma = np.clip(kernel @ charges / (kernel @ areas), SIGMA[0], SIGMA[-1])
        bin_weights = np.maximum(1 - np.abs(sigma[:, None] - SIGMA) / (SIGMA[1] - SIGMA[0]), 0)

        is_acceptor = np.isin(solute.atomic_numbers, (7, 8))
        distances = cdist(solute.xyz, solute.xyz)
        np.fill_diagonal(distances, np.inf)
        is_donor = (solute.atomic_numbers == 1) & is_acceptor[distances.argmin(axis=1)]
        masks = {"donor": is_donor, "acceptor": is_acceptor, "other": ~is_donor & ~is_acceptor}
        return np.concatenate(
            [areas * masks[part][self._atom_indices] @ bin_weights for part in SIGMA_PARTS]
        )
