"""The nuclei, the charge and the spin of a molecule."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from solvref.chem.conformers import get_atomic_numbers, molecule
from solvref.chem.spin import count_unpaired_electrons


@dataclass(frozen=True, slots=True)
class Solute:
    """The input of an electronic-structure calculation.

    Attributes
    ----------
    atomic_numbers : ndarray of shape (atom_count,)
        The elements.
    xyz : ndarray of shape (atom_count, 3)
        Coordinates in Å.
    unpaired_electrons : int
        Twice the total spin.
    charge : int
        In e.
    """

    atomic_numbers: np.ndarray
    xyz: np.ndarray
    unpaired_electrons: int = 0
    charge: int = 0

    @classmethod
    def from_smiles(cls, smiles: str, xyz: np.ndarray) -> Self:
        """Build a neutral solute.

        Parameters
        ----------
        smiles : str
            The molecule.
        xyz : ndarray of shape (atom_count, 3)
            Coordinates in Å, in the order of `solvref.chem.conformers.molecule`.

        Returns
        -------
        Solute
        """
        mol = molecule(smiles)
        return cls(get_atomic_numbers(mol), np.asarray(xyz, float), count_unpaired_electrons(mol))
