"""Morgan fingerprints."""

from collections.abc import Sequence

import numpy as np
from rdkit import Chem
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from sklearn.utils import check_scalar

from solvdata.schema import PAIR_COLUMNS

from .molecules import MoleculeFeaturiser


class Fingerprints(MoleculeFeaturiser):
    """Morgan fingerprints: how often each atom environment occurs in a molecule.

    Parameters
    ----------
    roles : {"solute", "solvent"} or a sequence of these
        The molecules to describe.
    radius : int
        The largest radius of an environment, in bonds.
    size : int
        The number of columns for each molecule, into which the environments are hashed.
    counts : bool
        If false, each column is 0 or 1.
    """

    dtype = np.float32  # exact for counts, and half the memory of a wide table

    def __init__(
        self,
        roles: str | Sequence[str] = PAIR_COLUMNS,
        radius: int = 2,
        size: int = 2048,
        counts: bool = True,
    ) -> None:
        self.roles = roles
        self.radius = radius
        self.size = size
        self.counts = counts

    @property
    def names(self) -> list[str]:
        """``morgan_0``, ``morgan_1`` and so on."""
        check_scalar(self.radius, "radius", (int, np.integer), min_val=0)
        check_scalar(self.size, "size", (int, np.integer), min_val=1)
        return [f"morgan_{index}" for index in range(self.size)]

    def describe(self, molecule: Chem.Mol) -> np.ndarray:
        """Compute the fingerprint of `molecule`, as an array of shape (size,)."""
        generator = GetMorganGenerator(radius=int(self.radius), fpSize=int(self.size))
        counts = generator.GetCountFingerprintAsNumPy(molecule)
        return counts if self.counts else counts > 0
