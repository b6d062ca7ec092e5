"""The radii of a cavity's spheres, in bohr, indexed by atomic number."""

import numpy as np
from pyscf.data import radii
from pyscf.solvent import smd

from solvdata.constants import BOHR


def _override_radii(table: np.ndarray, angstroms_by_element: dict[int, float]) -> np.ndarray:
    table = table.copy()
    table[list(angstroms_by_element)] = np.array(list(angstroms_by_element.values())) / BOHR
    return table


# Gaussian's default: UFF's radii (Rappé et al., J. Am. Chem. Soc. 114, 10024) times 1.1.
# PySCF's copy misprints helium's as 1.81 Å.
UFF_RADII = 1.1 * _override_radii(radii.UFF, {2: 1.181})


def get_smd_radii(smd_name: str) -> np.ndarray:
    """Return the radii of Marenich et al. (J. Phys. Chem. B 113, 6378).

    They replace PySCF's values for bromine and iodine, which belong to the later model SMD18.

    Parameters
    ----------
    smd_name : str
        The solvent, whose hydrogen-bond acidity determines oxygen's radius.

    Returns
    -------
    ndarray
        Radii in bohr, indexed by atomic number.
    """
    acidity = smd.solvent_db[smd_name][2]
    return _override_radii(smd.smd_radii(acidity), {35: 3.06, 53: 1.98})
