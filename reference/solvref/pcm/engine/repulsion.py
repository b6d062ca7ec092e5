"""Electron repulsion integrals by density fitting: (ij|kl) = Σ_P B_ijP B_klP."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from pyscf import gto
from pyscf.gto import moleintor
from scipy.linalg import cholesky, lapack
from scipy.spatial.distance import cdist

_METRIC_REGULARISATION = 1e-10  # Cartesian auxiliary sets are nearly linearly dependent
_MIN_BLOCK_SIZE = 2**21  # integrals; smaller blocks make the matrix products inefficient
_OVERLAP_THRESHOLD = 1e-8  # a pair of basis functions with a smaller product is screened out
_PANEL_COUNT = 6  # column panels of a triangular matrix, so that most of its zeros are skipped


class RepulsionIntegrals:
    """The three-index tensor B, stored for the pairs of basis functions that overlap.

    Parameters
    ----------
    mol, auxiliary_mol : pyscf.gto.Mole
        The molecule in the orbital and in the auxiliary basis set.

    Attributes
    ----------
    auxiliary_mol : pyscf.gto.Mole
    whitening : ndarray of shape (auxiliary_size, auxiliary_size)
        U⁻¹, where (P|Q) = UᵀU. It maps a fitted density to coefficients of the auxiliary basis.
    """

    def __init__(self, mol: gto.Mole, auxiliary_mol: gto.Mole) -> None:
        self.auxiliary_mol, auxiliary_size = auxiliary_mol, auxiliary_mol.nao
        metric = auxiliary_mol.intor("int2c2e", hermi=1)
        metric = metric + _METRIC_REGULARISATION * np.eye(auxiliary_size)
        self.whitening = whitening = np.ascontiguousarray(lapack.dtrtri(cholesky(metric))[0])
        self._overlap_mask = compute_overlap_mask(mol)
        self._pairs = np.nonzero(np.tril(self._overlap_mask))
        self._tensor = np.empty((len(self._pairs[0]), auxiliary_size))

        panels = list(pairwise(np.linspace(0, auxiliary_size, _PANEL_COUNT + 1, dtype=int)))
        rows, columns = self._pairs
        packed_indices = rows * (rows + 1) // 2 + columns
        for start, stop, block in _iterate_integral_blocks(mol, auxiliary_mol):
            pair_slice = slice(*np.searchsorted(rows, [start, stop]))
            screened = block.take(packed_indices[pair_slice] - start * (start + 1) // 2, axis=1)
            for left, right in panels:
                panel = whitening[:right, left:right]
                self._tensor[pair_slice, left:right] = screened[:right].T @ panel

    def iterate_rows(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Iterate over the first index i of B_ijP.

        Yields
        ------
        columns : ndarray of shape (column_count,)
            The basis functions j that overlap i.
        row : ndarray of shape (column_count, auxiliary_size)
            B_ijP for those j.
        """
        pair_indices = np.zeros(self._overlap_mask.shape, dtype=int)
        pair_indices[self._pairs] = pair_indices.T[self._pairs] = range(len(self._tensor))
        for mask, indices in zip(self._overlap_mask, pair_indices, strict=True):
            yield mask.nonzero()[0], self._tensor[indices[mask]]

    def fit_density(self, density_matrix: np.ndarray) -> np.ndarray:
        """Compute the fitted density d_P = Σ B_ijP D_ij.

        Parameters
        ----------
        density_matrix : ndarray of shape (basis_size, basis_size)
            The symmetric matrix D.

        Returns
        -------
        ndarray of shape (auxiliary_size,)
        """
        packed = (2 * density_matrix - np.diag(density_matrix.diagonal()))[self._pairs]
        return packed @ self._tensor

    def build_coulomb_matrices(self, fitted_densities: np.ndarray) -> np.ndarray:
        """Compute J = B d.

        Parameters
        ----------
        fitted_densities : ndarray of shape (count, auxiliary_size)
            The vectors d.

        Returns
        -------
        ndarray of shape (count, basis_size, basis_size)
            In hartree.
        """
        rows, columns = self._pairs
        matrices = np.zeros((len(fitted_densities), *self._overlap_mask.shape))
        packed = fitted_densities @ self._tensor.T
        matrices[:, rows, columns] = matrices[:, columns, rows] = packed
        return matrices


def compute_overlap_mask(mol: gto.Mole) -> np.ndarray:
    """Screen pairs of basis functions by the product of their most diffuse Gaussians.

    Parameters
    ----------
    mol : pyscf.gto.Mole
        The molecule in its orbital basis set.

    Returns
    -------
    ndarray of shape (basis_size, basis_size)
        True where the product is significant.
    """
    shells = np.repeat(range(mol.nbas), np.diff(mol.ao_loc))
    squared_widths = np.array([1 / mol.bas_exp(shell).min() for shell in shells])
    centres = np.array([mol.bas_coord(shell) for shell in shells])
    exponents = cdist(centres, centres, "sqeuclidean") / (squared_widths + squared_widths[:, None])
    return exponents < -np.log(_OVERLAP_THRESHOLD)


def _iterate_integral_blocks(
    mol: gto.Mole, auxiliary_mol: gto.Mole
) -> Iterator[tuple[int, int, np.ndarray]]:
    """Yield ranges of i, each with (P|ij) of shape (auxiliary_size, pairs j ≤ i) in one buffer."""
    integral_name = "int3c2e_cart" if mol.cart else "int3c2e_sph"
    environment = gto.conc_env(
        mol._atm, mol._bas, mol._env, auxiliary_mol._atm, auxiliary_mol._bas, auxiliary_mol._env
    )
    optimiser = moleintor.make_cintopt(*environment, integral_name)
    shell_offsets = mol.ao_loc.astype(int)
    integral_offsets = shell_offsets * (shell_offsets + 1) // 2 * auxiliary_mol.nao
    _, block_edges = np.unique(integral_offsets[:-1] // _MIN_BLOCK_SIZE, return_index=True)
    block_edges = np.append(block_edges, mol.nbas)
    buffer = np.empty(np.diff(integral_offsets[block_edges]).max())
    for start, stop in pairwise(block_edges):
        shell_ranges = (start, stop, 0, stop, mol.nbas, mol.nbas + auxiliary_mol.nbas)
        block = moleintor.getints3c(
            integral_name, *environment, shell_ranges, aosym="s2ij", cintopt=optimiser, out=buffer
        )
        yield int(shell_offsets[start]), int(shell_offsets[stop]), block.T
