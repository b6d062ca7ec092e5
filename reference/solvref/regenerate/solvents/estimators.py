"""Estimators of the properties that no handbook gives, with leave-one-out predictions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rdkit import Chem
from rdkit.Chem import Crippen, Descriptors, rdFingerprintGenerator
from scipy.spatial.distance import pdist, squareform

# The kernel's settings are empirical. Changing one changes the stored estimates.
_RIDGE = 3e-3
_CARBON_GROUP_COUNT = 7  # the first entries of _GROUPS; the alkyne after them has full weight
_CARBON_GROUP_WEIGHT = 0.25  # a carbon atom changes a liquid less than a polar group does
_REFERENCE_VOLUME = 100  # Å³; groups are counted per this volume
_TANIMOTO_WEIGHT = 0.3
_BOND_OVERLAP_VOLUME = 5.92  # Å³
_CRITICAL_TEMPERATURE_SCALE = 175  # K/Å^¾; the trend from which the regression starts
# Functional groups, and features of the skeleton that affect packing or association.
_GROUPS = [
    Chem.MolFromSmarts(smarts)
    for smarts in (
        "[CH3]", "[CH2X4]", "[CH1X4]", "[CH0X4]", "[CX4;R]", "c", "C=C", "C#C",
        "[OH][CH2,CH3]", "[OH][CH1X4]", "[OH][CH0X4]", "[OH]c", "[OH]C=O",
        "[OX2H0;!R;!$(O*=O)]", "[OX2H0;R;!$(O*=O)]", "[OX2H0;r3]",
        "O=[CX3;!$(C[N,O,Cl])]", "O=[C;!R][OX2H0]", "O=[C;R][OX2H0;R]", "O=C(O)O",
        "O=C[NH0]", "O=C[NH1,NH2]", "N#C", "[N+](=O)[O-]",
        "[NH2;!$(NC=O)]", "[NH1;!$(NC=O)]", "[NX3H0+0;!$(N*=O)]", "n",
        "[SX2,s]", "S=O", "P=O", "F", "Cl", "Br", "I",
        "[F,Cl,Br,I][CX4;!$(C([F,Cl,Br,I])[F,Cl,Br,I])]",
        "[F,Cl,Br,I][$([BX3H0]),$([X4H0;!$(*[#6,#7,#8])])]",
    )
]  # fmt: skip


class Estimate(NamedTuple):
    """An estimator's predictions.

    Attributes
    ----------
    values : ndarray of shape (molecule_count,)
        The predictions. A regression's are leave-one-out for the molecules with a training value.
    method : str
        The description for the table's source column.
    """

    values: np.ndarray
    method: str


def _count_groups(molecules: Sequence[Chem.Mol]) -> np.ndarray:
    """Count functional groups, in an array of shape (molecule_count, group_count)."""
    return np.array(
        [[len(mol.GetSubstructMatches(group)) for group in _GROUPS] for mol in molecules], float
    )


def _compute_volumes(molecules: Sequence[Chem.Mol]) -> np.ndarray:
    """Sum the atoms' van der Waals spheres, less a constant overlap per bond, in Å³."""
    table = Chem.GetPeriodicTable()
    return np.array(
        [
            sum(4 / 3 * np.pi * table.GetRvdw(atom.GetAtomicNum()) ** 3 for atom in mol.GetAtoms())
            - _BOND_OVERLAP_VOLUME * mol.GetNumBonds()
            for mol in map(Chem.AddHs, molecules)
        ]
    )


def _predict_kernel_ridge(molecules: Sequence[Chem.Mol], target: np.ndarray) -> np.ndarray:
    """Return predictions where `target` is NaN, and exact leave-one-out predictions elsewhere."""
    kernel, is_labelled = _compute_kernel(molecules), np.isfinite(target)
    inverse = np.linalg.inv(
        kernel[np.ix_(is_labelled, is_labelled)] + _RIDGE * np.eye(is_labelled.sum())
    )
    weights = inverse @ target[is_labelled]
    predicted = kernel[:, is_labelled] @ weights
    predicted[is_labelled] = target[is_labelled] - weights / inverse.diagonal()
    return predicted


def _compute_kernel(molecules: Sequence[Chem.Mol]) -> np.ndarray:
    """Compute the kernel matrix, from the liquids' composition per unit volume."""
    volumes = _compute_volumes(molecules)[:, None]
    groups = np.hstack([_count_groups(molecules), np.ones_like(volumes)])
    groups[:, :_CARBON_GROUP_COUNT] *= _CARBON_GROUP_WEIGHT
    distance = squareform(pdist(np.sqrt(_REFERENCE_VOLUME * groups / volumes)))
    matern = (1 + distance) * np.exp(-distance)

    # A Tanimoto kernel on atom environments, Σ min / Σ max, resolves what the groups do not.
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=1)
    environments = np.array([generator.GetCountFingerprintAsNumPy(mol) for mol in molecules])
    environments = np.sqrt(environments[:, environments.any(axis=0)] / volumes)
    differences = squareform(pdist(environments, "cityblock"))
    totals = environments.sum(axis=1)
    sums = totals[:, None] + totals
    # The constant 1 gives the regression an intercept.
    return 1 + matern + _TANIMOTO_WEIGHT * (sums - differences) / (sums + differences)


def estimate_density(molecules: Sequence[Chem.Mol], measured: np.ndarray) -> Estimate:
    """Estimate densities by regressing the packing fraction on functional groups.

    Parameters
    ----------
    molecules : sequence of Mol
        The liquids.
    measured : ndarray of shape (molecule_count,)
        The training values in g/cm³, with NaN where missing.

    Returns
    -------
    Estimate
        One value per molecule in g/cm³.
    """
    masses = np.array([Descriptors.MolWt(mol) for mol in molecules])
    close_packed = masses / _compute_volumes(molecules)
    packing = _predict_kernel_ridge(molecules, np.log(measured / close_packed))
    return Estimate(close_packed * np.exp(packing), "regression of packing on functional groups")


def estimate_permittivity(molecules: Sequence[Chem.Mol], measured: np.ndarray) -> Estimate:
    """Estimate relative permittivities by regressing ln ε on functional groups.

    Parameters
    ----------
    molecules : sequence of Mol
        The liquids.
    measured : ndarray of shape (molecule_count,)
        The training values, with NaN where missing.

    Returns
    -------
    Estimate
        One value per molecule.
    """
    log_values = _predict_kernel_ridge(molecules, np.log(measured))
    return Estimate(np.exp(log_values), "regression on functional groups")


def estimate_refractive_index(molecules: Sequence[Chem.Mol], densities: np.ndarray) -> Estimate:
    """Estimate refractive indices by the Lorentz–Lorenz equation.

    That is (n² − 1)/(n² + 2) = R ρ/M, with RDKit's Wildman–Crippen refractivity R.

    Parameters
    ----------
    molecules : sequence of Mol
        The liquids.
    densities : ndarray of shape (molecule_count,)
        In g/cm³.

    Returns
    -------
    Estimate
        One value per molecule.
    """
    ratio = densities * [Crippen.MolMR(mol) / Descriptors.MolWt(mol) for mol in molecules]
    return Estimate(np.sqrt((1 + 2 * ratio) / (1 - ratio)), "Lorentz–Lorenz from the density")


def estimate_critical_temperature(molecules: Sequence[Chem.Mol], measured: np.ndarray) -> Estimate:
    """Estimate critical temperatures, relative to the fourth root of the molecular volume.

    Parameters
    ----------
    molecules : sequence of Mol
        The liquids.
    measured : ndarray of shape (molecule_count,)
        The training values in K, with NaN where missing.

    Returns
    -------
    Estimate
        One value per molecule in K.
    """
    size_trend = _CRITICAL_TEMPERATURE_SCALE * _compute_volumes(molecules) ** 0.25
    log_values = _predict_kernel_ridge(molecules, np.log(measured / size_trend))
    return Estimate(size_trend * np.exp(log_values), "regression on functional groups")
