"""Exact exchange and second-order correlation, from density-fitted integrals."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import orthogonal_procrustes

from .precision import convert_to_single
from .repulsion import RepulsionIntegrals

# B_iaP of shape (occupied, virtual, auxiliary_size), and the energy gaps (occupied, virtual).
type _Excitations = tuple[np.ndarray, np.ndarray]


@dataclass(slots=True)
class _SpinState:
    orbitals: np.ndarray  # C, (basis_size, occupied)
    half_transformed: np.ndarray  # B_ioP, (occupied, basis_size, auxiliary_size)
    exchange_matrix: np.ndarray  # K
    trace: float  # of CᵀKC


class ExchangeBuilder:
    """Builds each spin's first exchange matrix in double precision, and later ones incrementally.

    An increment needs only single precision, because its error vanishes as the SCF converges.

    Parameters
    ----------
    repulsion : RepulsionIntegrals
        The three-index integrals.
    """

    def __init__(self, repulsion: RepulsionIntegrals) -> None:
        self._repulsion, self._auxiliary_size = repulsion, repulsion.auxiliary_mol.nao
        self._single_rows = [
            (columns, row.astype(np.float32)) for columns, row in repulsion.iterate_rows()
        ]
        self._spin_states: dict[int, _SpinState] = {}

    def build_matrix(self, spin: int, orbitals: np.ndarray) -> tuple[float, np.ndarray]:
        """Build the exchange matrix K of the density D = CCᵀ.

        Parameters
        ----------
        spin : int
            0 or 1. It selects the previous matrix to update.
        orbitals : ndarray of shape (basis_size, occupied)
            The coefficients C.

        Returns
        -------
        trace : float
            The trace of KD, in hartree.
        matrix : ndarray of shape (basis_size, basis_size)
        """
        if spin in self._spin_states:
            self._update_state(self._spin_states[spin], orbitals)
        else:
            self._spin_states[spin] = self._build_state(orbitals)
        return self._spin_states[spin].trace, self._spin_states[spin].exchange_matrix

    def _build_state(self, orbitals: np.ndarray) -> _SpinState:
        half_transformed = self._transform_index(orbitals, self._repulsion.iterate_rows())
        matrix = np.asarray(sum(block @ block.T for block in half_transformed))
        trace = float(np.vdot(orbitals, matrix @ orbitals))
        return _SpinState(orbitals, half_transformed.astype(np.float32), matrix, trace)

    def _update_state(self, state: _SpinState, orbitals: np.ndarray) -> None:
        # The rotation keeps the density, and minimises the distance to the previous orbitals.
        orbitals = orbitals @ orthogonal_procrustes(orbitals, state.orbitals)[0]
        # With C = C₀ + 2Δ and M = C₀ + Δ, the density changes by 2(MΔᵀ + ΔMᵀ).
        delta = convert_to_single((orbitals - state.orbitals) / 2)
        increments = self._transform_index(delta, self._single_rows)
        product_sum = np.zeros(state.exchange_matrix.shape)
        for block, increment in zip(state.half_transformed, increments, strict=True):
            block += increment
            product_sum += block @ increment.T
            block += increment
        matrix = state.exchange_matrix + 2 * (product_sum + product_sum.T)
        density_change = orbitals @ orbitals.T - state.orbitals @ state.orbitals.T
        state.trace += float(np.vdot(density_change, state.exchange_matrix + matrix))
        state.orbitals, state.exchange_matrix = orbitals, matrix

    def _transform_index(
        self, orbitals: np.ndarray, rows: Iterable[tuple[np.ndarray, np.ndarray]]
    ) -> np.ndarray:
        """Return Σ_j B_ijP C_jo with the axes (o, i, P), in the precision of `orbitals`."""
        transformed = np.empty((*orbitals.T.shape, self._auxiliary_size), orbitals.dtype)
        for i, (columns, row) in enumerate(rows):
            np.matmul(orbitals[columns].T, row, out=transformed[:, i])
        return transformed

    def compute_pt2_energies(
        self, spin_channels: list[tuple[np.ndarray, np.ndarray, np.ndarray]]
    ) -> tuple[float, float]:
        """Compute the second-order correlation energies.

        Parameters
        ----------
        spin_channels : list of tuple
            For each spin, or once for a closed shell: the orbitals of shapes (basis_size, occupied)
            and (basis_size, virtual), and their energy gaps of shape (occupied, virtual).

        Returns
        -------
        opposite_spin, same_spin : float
            In hartree.
        """
        channels = [
            self._build_excitations(occupied, virtual, gaps)
            for occupied, virtual, gaps in spin_channels
            if gaps.size
        ]
        same_spin_sums = [self._sum_pair_energies(channel, channel) for channel in channels]
        direct, exchange = np.sum(same_spin_sums or [np.zeros(2)], axis=0)
        if len(spin_channels) == 1:
            return -direct, exchange - direct
        opposite_spin = self._sum_pair_energies(*channels)[0] if len(channels) == 2 else 0.0
        return -opposite_spin, (exchange - direct) / 2

    def _build_excitations(
        self, occupied: np.ndarray, virtual: np.ndarray, gaps: np.ndarray
    ) -> _Excitations:
        half_transformed = self._transform_index(convert_to_single(occupied), self._single_rows)
        return convert_to_single(virtual.T) @ half_transformed, convert_to_single(gaps)

    def _sum_pair_energies(self, first: _Excitations, second: _Excitations) -> np.ndarray:
        """Return Σ (ia|jb)²/Δ and, within one spin, Σ (ia|jb)(ib|ja)/Δ."""
        (left, left_gaps), (right, right_gaps) = first, second
        is_same_spin = first is second
        sums = np.zeros((2, len(left), len(right)))
        weights = np.ones((len(left), len(right)))
        if is_same_spin:  # the pairs ij and ji contribute equally
            weights = 2 * np.tril(weights) - np.eye(len(left))
        for i in range(len(left)):
            count = i + 1 if is_same_spin else len(right)
            integrals = right[:count].reshape(-1, self._auxiliary_size) @ left[i].T
            integrals = integrals.reshape(count, right.shape[1], left.shape[1])  # (j, b, a)
            amplitudes = integrals / (right_gaps[:count, :, None] + left_gaps[i])
            sums[0, i, :count] = (amplitudes * integrals).sum(axis=2).sum(axis=1, dtype=float)
            if is_same_spin:
                exchanged = integrals.transpose(0, 2, 1)
                sums[1, i, :count] = (amplitudes * exchanged).sum(axis=2).sum(axis=1, dtype=float)
        return np.sum(sums * weights, axis=(1, 2))
