"""The levels of theory, with their basis sets, grids, memory estimates and dispersion."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from pyscf import gto
from pyscf.data.elements import ELEMENTS
from rdkit import Chem

from solvdata.constants import BOHR
from solvdata.errors import InvalidInputError
from solvref.extras import require_packages

from .repulsion import compute_overlap_mask
from .solute import Solute

_KRYPTON = 36
_OVERHEAD_BYTES = 1.3e9  # the interpreter, the libraries and the working buffers
_DEF2_ELEMENTS = {*range(1, 58), *range(72, 87)}


@dataclass(frozen=True, slots=True)
class Level:
    """A level of theory. The stored tables record these fields by name.

    Attributes
    ----------
    functional : str
        The density functional, in PySCF's notation.
    basis : str
        The orbital basis set up to krypton.
    heavy_basis : str
        The orbital basis set beyond krypton, used with the def2 core potential.
    cartesian : bool
        Use Cartesian instead of spherical Gaussians.
    pt2 : tuple of float, optional
        The scaling of the opposite-spin and the same-spin second-order energies.
    d3 : tuple of float, optional
        The parameters s6, s8, a1 and a2 of D3(BJ).
    fitting_basis : str
        The auxiliary basis set.
    grid : tuple
        For each period, the numbers of radial and angular points before pruning.
    sphere_points : int
        The number of points on each sphere of the cavity.
    tolerance : float
        The convergence threshold on the norm of FD − DF, in hartree.
    """

    functional: str
    basis: str
    heavy_basis: str
    cartesian: bool
    pt2: tuple[float, float] | None = None
    d3: tuple[float, float, float, float] | None = None
    fitting_basis: str = "def2-universal-jkfit"
    grid: tuple[tuple[int, int], ...] = (
        (18, 86), (28, 110), (40, 146), (50, 194), (55, 194), (60, 194),
    )  # fmt: skip
    sphere_points: int = 302
    tolerance: float = 1e-5


LEVELS = {
    # B3LYPG has VWN-RPA correlation, as Gaussian's B3LYP does.
    "b3lyp": Level("B3LYPG", "6-31G*", "def2-SVP", cartesian=True),
    # DSD-PBEP86-D3BJ: Kozuch and Martin, J. Comput. Chem. 34, 2327 (2013).
    "dsd": Level(
        "0.69*HF + 0.31*PBE, 0.44*P86",
        "def2-TZVP",
        "def2-TZVP",
        cartesian=False,
        pt2=(0.52, 0.22),
        d3=(0.48, 0.0, 0.0, 5.6),
    ),
}


@cache
def _load_basis(name: str, atomic_number: int) -> Any:
    return gto.basis.load(name, ELEMENTS[atomic_number])


def _build_mol(solute: Solute, basis_names: dict[int, str], cartesian: bool) -> gto.Mole:
    if unsupported := [ELEMENTS[z] for z in basis_names if z not in _DEF2_ELEMENTS]:
        raise InvalidInputError(f"There is no basis set for {' or '.join(unsupported)}.")
    return gto.M(
        atom=list(zip(solute.atomic_numbers.tolist(), solute.xyz.tolist(), strict=True)),
        basis={ELEMENTS[z]: _load_basis(name, z) for z, name in basis_names.items()},
        ecp={ELEMENTS[z]: "def2-SVP" for z in basis_names if z > _KRYPTON},
        cart=cartesian,
        spin=solute.unpaired_electrons,
        charge=solute.charge,
        verbose=0,
        parse_arg=False,
    )


def build_orbital_mol(solute: Solute, level: Level) -> gto.Mole:
    """Build the PySCF molecule of `solute` in the orbital basis set of `level`."""
    basis_names = {
        z: level.basis if z <= _KRYPTON else level.heavy_basis
        for z in solute.atomic_numbers.tolist()
    }
    return _build_mol(solute, basis_names, level.cartesian)


def build_auxiliary_mol(solute: Solute, level: Level) -> gto.Mole:
    """Build the PySCF molecule of `solute` in the density-fitting basis set of `level`."""
    basis_names = dict.fromkeys(solute.atomic_numbers.tolist(), level.fitting_basis)
    return _build_mol(solute, basis_names, level.cartesian)


def get_atom_grids(mol: gto.Mole, level: Level) -> dict[str, tuple[int, int]]:
    """Return the radial and angular point counts of `level` for each element of `mol`."""
    get_period = Chem.GetPeriodicTable().GetRow
    return {symbol: level.grid[get_period(symbol) - 1] for symbol in mol.elements}


@cache
def _count_atom_dimensions(atomic_number: int, level: Level) -> np.ndarray:
    """Count an atom's basis functions, auxiliary functions, grid points and electron pairs."""
    atom = Solute(np.array([atomic_number]), np.zeros((1, 3)), atomic_number % 2)
    mol, auxiliary_mol = build_orbital_mol(atom, level), build_auxiliary_mol(atom, level)
    [(radial_count, angular_count)] = get_atom_grids(mol, level).values()
    return np.array([mol.nao, auxiliary_mol.nao, radial_count * angular_count, mol.nelectron / 2])


def estimate_memory(atomic_numbers: np.ndarray, level: Level, overlap_fraction: float) -> float:
    """Estimate the peak memory of a calculation.

    Parameters
    ----------
    atomic_numbers : ndarray of shape (atom_count,)
        The elements.
    level : Level
        The level of theory.
    overlap_fraction : float
        The fraction of the pairs of basis functions that overlap.

    Returns
    -------
    float
        In bytes.
    """
    dimensions = [_count_atom_dimensions(z, level) for z in atomic_numbers.tolist()]
    basis_size, auxiliary_size, point_count, electron_pair_count = np.sum(dimensions, axis=0)
    tensor_size = auxiliary_size * (overlap_fraction * basis_size + 1.5 * electron_pair_count)
    return float(8 * basis_size * (tensor_size + 2 * point_count) + _OVERHEAD_BYTES)


def estimate_solute_memory(solute: Solute, level: Level) -> float:
    """Estimate the peak memory in bytes for `solute` at `level`, from its geometry."""
    overlap_fraction = float(compute_overlap_mask(build_orbital_mol(solute, level)).mean())
    return estimate_memory(solute.atomic_numbers, level, overlap_fraction)


def compute_dispersion_energy(solute: Solute, level: Level) -> float:
    """Compute the two-body D3(BJ) energy.

    Parameters
    ----------
    solute : Solute
        The molecule.
    level : Level
        The level of theory.

    Returns
    -------
    float
        In hartree; 0 for a level without the correction.

    Raises
    ------
    MissingDependencyError
        If dftd3 is needed and is not installed.
    """
    if level.d3 is None:
        return 0.0
    require_packages("qm", "dftd3")
    from dftd3.interface import DispersionModel, RationalDampingParam

    s6, s8, a1, a2 = level.d3
    model = DispersionModel(np.asarray(solute.atomic_numbers), solute.xyz / BOHR)
    damping = RationalDampingParam(s6=s6, s8=s8, a1=a1, a2=a2, s9=0.0)
    return float(model.get_dispersion(damping, grad=False)["energy"])
