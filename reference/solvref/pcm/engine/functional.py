"""The exchange-correlation energy, from basis functions that are evaluated once on a grid."""

import numpy as np
from pyscf import gto
from pyscf.dft import gen_grid, numint

from .levels import Level, get_atom_grids
from .precision import convert_to_single

_BLOCK_SIZE = 2**18  # values per block, so that a block fits the CPU cache
_MIN_BLOCK_POINTS = 1024
_WEIGHT_THRESHOLD = 1e-12
_VALUE_THRESHOLD = 1e-6  # a basis function that stays below it is screened out of a block
# Keeps `convert_to_single` from flushing the tiny but significant weights near a heavy nucleus.
_WEIGHT_SCALE = 1e12


class FunctionalIntegrator:
    """Integrates a generalised gradient functional on a molecule's grid.

    The first density and potential are built in double precision, and later ones incrementally.
    An increment needs only single precision, because its error vanishes as the SCF converges.

    Parameters
    ----------
    mol : pyscf.gto.Mole
        The molecule in its orbital basis set.
    level : Level
        The functional and the grid.

    Attributes
    ----------
    exact_exchange_fraction : float
        The hybrid functional's coefficient of exact exchange.
    """

    def __init__(self, mol: gto.Mole, level: Level) -> None:
        self._functional_name, self._numint = level.functional, numint.NumInt()
        self.exact_exchange_fraction = float(self._numint.libxc.hybrid_coeff(level.functional))
        grid = gen_grid.Grids(mol)
        grid.atom_grid = get_atom_grids(mol, level)
        grid.build(sort_grids=True)
        mask = np.abs(grid.weights) > _WEIGHT_THRESHOLD
        points, self._weights = grid.coords[mask], grid.weights[mask]
        self._basis_size = mol.nao
        block_points = max(_BLOCK_SIZE // (4 * mol.nao), _MIN_BLOCK_POINTS)
        buffer = np.empty(4 * mol.nao * block_points)
        # A block has a slice of the grid, the flat matrix indices of its significant basis
        # functions, and their values and gradients with the shape (4, functions, points).
        self._blocks = []
        for start in range(0, len(points), block_points):
            point_slice = slice(start, start + block_points)
            values = numint.eval_ao(mol, points[point_slice], deriv=1, out=buffer)
            values = values.transpose(0, 2, 1)
            [significant] = np.nonzero(np.abs(values[0]).max(axis=1) > _VALUE_THRESHOLD)
            flat_indices = mol.nao * significant[:, None] + significant
            self._blocks.append((point_slice, flat_indices, values.take(significant, axis=1)))
        spin_count = 2 if mol.spin else 1
        self._density_matrices, self._potentials = np.zeros((2, spin_count, mol.nao, mol.nao))
        self._densities, self._derivatives = np.zeros((2, spin_count, 4, len(points)))
        self._is_incremental = False

    def evaluate_functional(self, density_matrices: np.ndarray) -> tuple[float, np.ndarray]:
        """Compute the exchange-correlation energy and potential, without exact exchange.

        Parameters
        ----------
        density_matrices : ndarray of shape (spin_count, basis_size, basis_size)
            One per spin, or the total density matrix of a closed shell.

        Returns
        -------
        energy : float
            In hartree.
        potentials : ndarray of shape (spin_count, basis_size, basis_size)
        """
        matrix_changes = density_matrices - self._density_matrices
        self._densities += [self._evaluate_density(change) for change in matrix_changes]
        is_closed_shell = len(density_matrices) == 1
        energy_per_electron, derivatives, *_ = self._numint.eval_xc_eff(
            self._functional_name,
            self._densities[0] if is_closed_shell else self._densities,
            xctype="GGA",
            spin=int(not is_closed_shell),
        )
        derivatives = derivatives.reshape(self._densities.shape) * self._weights
        derivative_changes = derivatives - self._derivatives
        self._potentials += [self._integrate_potential(change) for change in derivative_changes]
        self._density_matrices, self._derivatives = density_matrices, derivatives
        if not self._is_incremental:
            self._is_incremental = True
            # In place, so that each double-precision block is freed before the next is converted.
            for index, (point_slice, flat_indices, values) in enumerate(self._blocks):
                self._blocks[index] = point_slice, flat_indices, convert_to_single(values)
        energy = energy_per_electron * self._weights @ self._densities[:, 0].sum(axis=0)
        return float(energy), self._potentials.copy()

    def _match_precision(self, array: np.ndarray) -> np.ndarray:
        return convert_to_single(array) if self._is_incremental else array

    def _evaluate_density(self, density_matrix: np.ndarray) -> np.ndarray:
        """Return ρ and its gradient, with the shape (4, point_count)."""
        flat_matrix = self._match_precision(density_matrix.ravel())
        density = np.empty((4, len(self._weights)))
        for point_slice, flat_indices, values in self._blocks:
            contracted = flat_matrix[flat_indices] @ values[0]
            density[:, point_slice] = np.einsum("anp,np->ap", values, contracted)
        return density * [[1], [2], [2], [2]]

    def _integrate_potential(self, derivatives: np.ndarray) -> np.ndarray:
        factors = self._match_precision(derivatives * _WEIGHT_SCALE * [[0.5], [1], [1], [1]])
        flat_matrix = np.zeros(self._basis_size**2)
        for point_slice, flat_indices, values in self._blocks:
            weighted = np.einsum("anp,ap->np", values, factors[:, point_slice])
            flat_matrix[flat_indices] += values[0] @ weighted.T
        matrix = flat_matrix.reshape(self._basis_size, self._basis_size) / _WEIGHT_SCALE
        return matrix + matrix.T
