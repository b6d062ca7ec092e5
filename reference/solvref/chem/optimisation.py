"""Geometry optimisation by BFGS in Cartesian coordinates, from a valence force field's Hessian.

Cartesian coordinates have no singularity at a linear group, and with the model Hessian they
converge almost as fast as internal coordinates. All quantities are in atomic units.
"""

from collections.abc import Callable
from itertools import combinations, product

import numpy as np
from rdkit import Chem
from scipy.optimize import minimize

from .conformers import GeometryError

# Maps coordinates of shape (atom_count, 3) to the energy and its gradient of the same shape.
type EnergyFunction = Callable[[np.ndarray], tuple[float, np.ndarray]]

FORCE_TOLERANCE = 4.5e-4  # hartree/bohr, on every coordinate
_MAX_ITERATIONS = 300
# Approximate force constants. They affect the number of iterations, not the minimum.
_STRETCH_CONSTANT = 0.33  # per unit of bond order
_BEND_CONSTANT = 0.13
_SINGLE_BOND_TORSION_CONSTANT = 0.02  # divided among the bond's dihedral angles
_MULTIPLE_BOND_TORSION_CONSTANT = 0.1
_OUT_OF_PLANE_CONSTANT = 0.03
_DIAGONAL_SHIFT = 0.001
_MIN_SINE = 0.25  # an angle with a smaller sine is treated as linear


def _normalise_vectors(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / lengths, lengths


# The next three functions map positions to Wilson's B vectors, both (terms, atoms per term, 3).
def _differentiate_stretches(positions: np.ndarray) -> np.ndarray:
    direction, _ = _normalise_vectors(positions[:, 0] - positions[:, 1])
    return np.stack([direction, -direction], axis=1)


def _differentiate_bends(positions: np.ndarray) -> np.ndarray:
    (u, r), (v, s) = (_normalise_vectors(positions[:, k] - positions[:, 1]) for k in (0, 2))
    cosine = np.sum(u * v, axis=1, keepdims=True)
    sine = np.sqrt(np.maximum(1 - cosine**2, _MIN_SINE**2))
    first, last = (cosine * u - v) / (r * sine), (cosine * v - u) / (s * sine)
    return np.stack([first, -first - last, last], axis=1)


def _differentiate_torsions(positions: np.ndarray) -> np.ndarray:
    (u, r), (v, s), (w, t) = (
        _normalise_vectors(positions[:, k + 1] - positions[:, k]) for k in range(3)
    )
    m, n = np.cross(u, v), np.cross(v, w)
    m2, n2 = np.sum(m * m, axis=1, keepdims=True), np.sum(n * n, axis=1, keepdims=True)
    is_defined = np.minimum(m2, n2) > _MIN_SINE**2
    first = -m * is_defined / (r * np.maximum(m2, _MIN_SINE**2))
    last = n * is_defined / (t * np.maximum(n2, _MIN_SINE**2))
    shift = r * np.sum(u * v, axis=1, keepdims=True) * first
    shift = (shift - t * np.sum(w * v, axis=1, keepdims=True) * last) / s
    return np.stack([first, -first - shift, shift - last, last], axis=1)


def _build_model_hessian(mol: Chem.Mol, xyz: np.ndarray) -> np.ndarray:
    """Return a positive definite Hessian of shape (3 * atom_count, 3 * atom_count)."""
    neighbours = [[other.GetIdx() for other in atom.GetNeighbors()] for atom in mol.GetAtoms()]
    stretches: dict[tuple[int, ...], float] = {}  # force constants by atom indices
    bends: dict[tuple[int, ...], float] = {}
    torsions: dict[tuple[int, ...], float] = {}
    for bond in mol.GetBonds():
        j, k, order = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), bond.GetBondTypeAsDouble()
        stretches[j, k] = _STRETCH_CONSTANT * order
        constant = _MULTIPLE_BOND_TORSION_CONSTANT if order > 1 else _SINGLE_BOND_TORSION_CONSTANT
        dihedrals = [(i, j, k, m) for i, m in product(neighbours[j], neighbours[k])]
        dihedrals = [indices for indices in dihedrals if len(set(indices)) == 4]
        torsions |= {indices: constant / len(dihedrals) for indices in dihedrals}
    for j, bonded in enumerate(neighbours):
        bends |= {(i, j, k): _BEND_CONSTANT for i, k in combinations(bonded, 2)}
        if len(bonded) == 3:
            torsions[j, *bonded] = _OUT_OF_PLANE_CONSTANT
    hessian = _DIAGONAL_SHIFT * np.eye(xyz.size)
    for terms, differentiate in (
        (stretches, _differentiate_stretches),
        (bends, _differentiate_bends),
        (torsions, _differentiate_torsions),
    ):
        if terms:
            atom_indices = np.array(list(terms))
            wilson = np.zeros((len(terms), *xyz.shape))
            wilson[np.arange(len(terms))[:, None], atom_indices] = differentiate(xyz[atom_indices])
            wilson = wilson.reshape(len(terms), -1)
            hessian += wilson.T * list(terms.values()) @ wilson
    return hessian


def estimate_relaxed_energy(
    energy_function: EnergyFunction, mol: Chem.Mol, xyz: np.ndarray
) -> float:
    """Estimate the energy of the nearest minimum from one Newton step.

    Parameters
    ----------
    energy_function, mol, xyz
        As for `minimise_energy`.

    Returns
    -------
    float
        In hartree.
    """
    energy, gradient = energy_function(xyz)
    step = np.linalg.solve(_build_model_hessian(mol, xyz), gradient.ravel())
    return energy - 0.5 * float(gradient.ravel() @ step)


def minimise_energy(
    energy_function: EnergyFunction, mol: Chem.Mol, xyz: np.ndarray
) -> tuple[float, np.ndarray]:
    """Minimise the energy until no force exceeds `FORCE_TOLERANCE`.

    Parameters
    ----------
    energy_function : callable
        Returns the energy in hartree and its gradient at coordinates in bohr.
    mol : Mol
        The molecule, whose bonds define the initial Hessian.
    xyz : ndarray of shape (atom_count, 3)
        The initial coordinates in bohr.

    Returns
    -------
    energy : float
        In hartree.
    xyz : ndarray of shape (atom_count, 3)
        The stationary point, in bohr.

    Raises
    ------
    GeometryError
        If the optimisation does not converge.
    """

    def evaluate_flattened(coordinates: np.ndarray) -> tuple[float, np.ndarray]:
        energy, gradient = energy_function(coordinates.reshape(-1, 3))
        return energy, gradient.ravel()

    inverse_hessian = np.linalg.inv(_build_model_hessian(mol, xyz))
    options = {
        "gtol": FORCE_TOLERANCE,
        "maxiter": _MAX_ITERATIONS,
        "hess_inv0": (inverse_hessian + inverse_hessian.T) / 2,
    }
    minimum = minimize(evaluate_flattened, xyz.ravel(), jac=True, method="BFGS", options=options)
    if (max_force := np.abs(minimum.jac).max()) > FORCE_TOLERANCE:
        raise GeometryError(
            f"a force of {max_force:.1e} hartree/bohr remains after {minimum.nit} iterations"
        )
    return float(minimum.fun), minimum.x.reshape(-1, 3)
