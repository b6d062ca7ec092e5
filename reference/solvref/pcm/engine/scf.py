"""Self-consistent fields of one solute in a sequence of reaction fields.

A reaction field is linear in the density and cheap to apply. So the Fock matrices of earlier
fields remain valid for the extrapolation (Pulay's DIIS), and later fields need few iterations.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from pyscf.data.elements import chemcore
from pyscf.scf.hf import init_guess_by_minao
from scipy.linalg import eigh

from solvdata.errors import ConvergenceError

from .exchange import ExchangeBuilder
from .functional import FunctionalIntegrator
from .levels import Level, build_auxiliary_mol, build_orbital_mol
from .repulsion import RepulsionIntegrals
from .solute import Solute

# Maps fitted densities of shape (count, auxiliary_size) to the solvent's energies (count,) and to
# the fitted densities that represent its reaction fields.
type ReactionField = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

# The iteration limit and the level shift (hartree) of each attempt. The shift damps oscillations.
_ATTEMPTS = ((40, 0.0), (150, 0.25))
_MAX_DIIS_VECTORS = 24
_LINEAR_DEPENDENCE_THRESHOLD = 1e-8  # on the eigenvalues of the overlap matrix


def apply_vacuum_field(fitted_densities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the zero energies and fields of the gas phase, as a `ReactionField`."""
    return np.zeros(len(fitted_densities)), np.zeros_like(fitted_densities)


@dataclass(frozen=True, slots=True)
class _Determinant:
    """Occupied orbitals, with the quantities that do not depend on the reaction field."""

    orbitals: list[np.ndarray]  # (basis_size, electron_count) for each spin
    energy: float
    fitted_density: np.ndarray
    partial_fock: np.ndarray  # (spin_count, basis_size, basis_size), without the Coulomb matrix


@dataclass(frozen=True, slots=True)
class ScfSolution:
    """A converged self-consistent field.

    Attributes
    ----------
    energy : float
        In hartree, including the solvent's term and the scaled PT2 term.
    kinetic_energy : float
        That of the electrons, in hartree.
    fitted_density : ndarray of shape (auxiliary_size,)
        As from `RepulsionIntegrals.fit_density`.
    """

    energy: float
    kinetic_energy: float
    fitted_density: np.ndarray


class ScfSolver:
    """A Kohn–Sham solver that keeps its integrals and its DIIS history between solves.

    Parameters
    ----------
    solute : Solute
        The molecule. An open shell is treated as unrestricted.
    level : Level
        The level of theory.

    Attributes
    ----------
    mol : pyscf.gto.Mole
    repulsion : RepulsionIntegrals
    """

    def __init__(self, solute: Solute, level: Level) -> None:
        self._level = level
        self.mol = mol = build_orbital_mol(solute, level)
        self.repulsion = RepulsionIntegrals(mol, build_auxiliary_mol(solute, level))
        self._functional = FunctionalIntegrator(mol, level)
        self._exchange = ExchangeBuilder(self.repulsion)
        self._electron_counts = mol.nelec if mol.spin else mol.nelec[:1]
        self._occupancy = 2 / len(self._electron_counts)
        self._kinetic_matrix = mol.intor_symmetric("int1e_kin")
        self._core_hamiltonian = self._kinetic_matrix + mol.intor_symmetric("int1e_nuc")
        if mol.has_ecp():
            self._core_hamiltonian += mol.intor_symmetric("ECPscalar")
        self._overlap = mol.intor_symmetric("int1e_ovlp")
        eigenvalues, eigenvectors = np.linalg.eigh(self._overlap)
        mask = eigenvalues > _LINEAR_DEPENDENCE_THRESHOLD
        self._orthonormal_basis = eigenvectors[:, mask] / np.sqrt(eigenvalues[mask])
        self._dual_basis = self._orthonormal_basis.T @ self._overlap
        self._history: list[_Determinant] = []
        self._last_converged: list[_Determinant] = []  # empty before the first solve

    def solve(self, field: ReactionField) -> ScfSolution:
        """Converge the self-consistent field.

        Parameters
        ----------
        field : callable
            The reaction field.

        Returns
        -------
        ScfSolution

        Raises
        ------
        ConvergenceError
            If the orbital gradient stays above the level's tolerance, also with a level shift.
        """
        for attempt_index, (max_iterations, level_shift) in enumerate(_ATTEMPTS):
            # A radical or a retry restarts from the last solution only. The history may contain
            # another of a radical's degenerate states, to which DIIS would drift.
            reuse_history = attempt_index == 0 and not self.mol.spin
            history = self._history if reuse_history else self._last_converged
            history = history or [self._build_initial_guess(field)]
            focks, errors = self._build_focks_and_errors(history, field)
            for _ in range(max_iterations):
                fock = np.tensordot(_compute_diis_weights(errors), focks, 1)
                error_norms = [np.linalg.norm(error) for error in errors]
                if min(error_norms) < self._level.tolerance:
                    best = history[np.argmin(error_norms)]
                    self._history, self._last_converged = history, [best]
                    return self._build_solution(best, fock, field)
                if level_shift:
                    covariant = [self._overlap @ orbitals for orbitals in history[-1].orbitals]
                    fock = fock - level_shift * np.array([sc @ sc.T for sc in covariant])
                determinant = self._build_determinant(self._compute_occupied_orbitals(fock))
                [new_fock], [new_error] = self._build_focks_and_errors([determinant], field)
                history = [*history, determinant]
                focks, errors = [*focks, new_fock], [*errors, new_error]
                if len(history) > _MAX_DIIS_VECTORS:
                    del history[0], focks[0], errors[0]
        raise ConvergenceError(
            f"The SCF did not converge in {len(_ATTEMPTS)} attempts: the orbital gradient is "
            f"{min(error_norms):.1e} hartree, and must be below {self._level.tolerance:.0e}."
        )

    def _build_initial_guess(self, field: ReactionField) -> _Determinant:
        """Iterate once from atomic densities, scaling the functional to replace exact exchange."""
        density, spin_count = np.asarray(init_guess_by_minao(self.mol)), len(self._electron_counts)
        spin_densities = np.array([density / spin_count] * spin_count)
        _, potentials = self._functional.evaluate_functional(spin_densities)
        fitted = self.repulsion.fit_density(density)[None]
        coulomb = self.repulsion.build_coulomb_matrices(fitted + field(fitted)[1])
        scaled_potentials = potentials / (1 - self._functional.exact_exchange_fraction)
        fock = self._core_hamiltonian + coulomb + scaled_potentials
        return self._build_determinant(self._compute_occupied_orbitals(fock))

    def _build_determinant(self, orbitals: list[np.ndarray]) -> _Determinant:
        densities = self._occupancy * np.array([occupied @ occupied.T for occupied in orbitals])
        energy, fock = self._functional.evaluate_functional(densities)
        energy += np.sum(densities * self._core_hamiltonian)
        fock += self._core_hamiltonian
        exchange_fraction = self._functional.exact_exchange_fraction
        for spin, occupied in enumerate(orbitals):
            if occupied.size:
                trace, exchange_matrix = self._exchange.build_matrix(spin, occupied)
                energy -= exchange_fraction * self._occupancy * trace / 2
                fock[spin] -= exchange_fraction * exchange_matrix
        fitted = self.repulsion.fit_density(densities.sum(axis=0))
        total_energy = energy + fitted @ fitted / 2 + self.mol.energy_nuc()
        return _Determinant(orbitals, total_energy, fitted, fock)

    def _build_focks_and_errors(
        self, determinants: list[_Determinant], field: ReactionField
    ) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Return each determinant's Fock matrices, and its flat FD − DF in an orthonormal basis."""
        fitted = np.array([determinant.fitted_density for determinant in determinants])
        coulomb_matrices = self.repulsion.build_coulomb_matrices(fitted + field(fitted)[1])
        focks, errors = [], []
        for determinant, coulomb in zip(determinants, coulomb_matrices, strict=True):
            fock = determinant.partial_fock + coulomb
            products = [
                self._orthonormal_basis.T @ (matrix @ occupied) @ (self._dual_basis @ occupied).T
                for matrix, occupied in zip(fock, determinant.orbitals, strict=True)
            ]
            focks.append(fock)
            errors.append(self._occupancy * np.ravel([fd - fd.T for fd in products]))
        return focks, errors

    def _diagonalise_fock(self, fock: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        matrix = self._orthonormal_basis.T @ fock @ self._orthonormal_basis
        return eigh(matrix, driver="evd", overwrite_a=True, check_finite=False)

    def _compute_occupied_orbitals(self, fock: np.ndarray) -> list[np.ndarray]:
        return [
            self._orthonormal_basis @ self._diagonalise_fock(matrix)[1][:, :count]
            for matrix, count in zip(fock, self._electron_counts, strict=True)
        ]

    def _build_solution(
        self, determinant: _Determinant, fock: np.ndarray, field: ReactionField
    ) -> ScfSolution:
        """Combine the determinant's energy with the properties of the extrapolated orbitals.

        The energy's error is of second order in the orbitals' error, and the others' of first.
        """
        density, spin_channels = np.zeros_like(self._core_hamiltonian), []
        for matrix, count in zip(fock, self._electron_counts, strict=True):
            orbital_energies, eigenvectors = self._diagonalise_fock(matrix)
            orbitals = self._orthonormal_basis @ eigenvectors
            density += self._occupancy * orbitals[:, :count] @ orbitals[:, :count].T
            valence = slice(chemcore(self.mol), count)
            gaps = orbital_energies[count:] - orbital_energies[valence, None]
            spin_channels.append((orbitals[:, valence], orbitals[:, count:], gaps))
        energy = determinant.energy + field(determinant.fitted_density[None])[0][0]
        if self._level.pt2:
            energy += np.dot(self._level.pt2, self._exchange.compute_pt2_energies(spin_channels))
        kinetic_energy = float(np.vdot(density, self._kinetic_matrix))
        return ScfSolution(float(energy), kinetic_energy, self.repulsion.fit_density(density))


def _compute_diis_weights(errors: list[np.ndarray]) -> np.ndarray:
    """Return the weights, summing to 1, that minimise the norm of the combined error."""
    stacked = np.array(errors)
    gram_matrix = stacked @ stacked.T
    # The errors span many orders of magnitude, so the matrix is scaled to a unit diagonal.
    scale = 1 / np.sqrt(np.diag(gram_matrix) + 1e-30)
    matrix = gram_matrix * np.outer(scale, scale) + 1e-13 * np.eye(len(errors))
    weights = scale * np.linalg.solve(matrix, scale)
    return weights / weights.sum()
