"""The semi-empirical method GFN2-xTB, through tblite. All quantities are in atomic units."""

from typing import Any

import numpy as np
from rdkit import Chem

from solvref.extras import require_packages

from .conformers import GeometryError, get_atomic_numbers
from .spin import count_unpaired_electrons


class Gfn2Calculator:
    """Single points of one molecule. Each starts from the previous wave function.

    Parameters
    ----------
    mol : Mol
        A molecule or an ion, with explicit hydrogens.
    initial_xyz : ndarray of shape (atom_count, 3)
        Coordinates in bohr.

    Raises
    ------
    MissingDependencyError
        If tblite is not installed.
    """

    def __init__(self, mol: Chem.Mol, initial_xyz: np.ndarray) -> None:
        require_packages("qm", "tblite")
        from tblite.interface import Calculator, Result

        self._calculator = Calculator(
            "GFN2-xTB",
            get_atomic_numbers(mol),
            initial_xyz,
            charge=Chem.GetFormalCharge(mol),
            uhf=count_unpaired_electrons(mol),
        )
        self._calculator.set("verbosity", 0)
        self._restart_data = Result()

    def _run_single_point(self, xyz: np.ndarray) -> Any:
        from tblite.exceptions import TBLiteRuntimeError

        try:
            self._calculator.update(xyz)
            return self._calculator.singlepoint(self._restart_data)
        except TBLiteRuntimeError as error:
            raise GeometryError(f"GFN2-xTB failed: {error}") from None

    def compute_energy_and_gradient(self, xyz: np.ndarray) -> tuple[float, np.ndarray]:
        """Evaluate the potential energy surface.

        Parameters
        ----------
        xyz : ndarray of shape (atom_count, 3)
            Coordinates in bohr.

        Returns
        -------
        energy : float
            In hartree.
        gradient : ndarray of shape (atom_count, 3)
            In hartree/bohr.
        """
        single_point = self._run_single_point(xyz)
        return float(single_point.get("energy")), single_point.get("gradient")

    def compute_charges(self, xyz: np.ndarray) -> np.ndarray:
        """Compute Mulliken charges.

        Parameters
        ----------
        xyz : ndarray of shape (atom_count, 3)
            Coordinates in bohr.

        Returns
        -------
        ndarray of shape (atom_count,)
            In e.
        """
        return self._run_single_point(xyz).get("charges")
