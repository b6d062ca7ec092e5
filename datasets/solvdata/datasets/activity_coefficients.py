"""The pure-component data that convert an activity coefficient γ to a solvation free energy.

This module needs `thermo`, so only curation and `pure_liquids` import it, and `load` never does.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from rdkit import Chem, rdBase
from rdkit.Chem import rdMolDescriptors

from solvdata.constants import GAS_CONSTANT, KJ_PER_KCAL, ROOM_TEMPERATURE
from solvdata.errors import MissingDependencyError

try:
    import chemicals
    import thermo
except ImportError as error:
    raise MissingDependencyError("Vapour pressures need thermo. Install solvbench[qm].") from error

MAX_IDEAL_PRESSURE = 2e5  # Pa; above it, a vapour is not treated as an ideal gas

# The methods of thermo that are fitted to measurements, in its order of preference.
_EVALUATED_PRESSURE_METHODS = """IAPWS_PSAT HEOS_FIT WAGNER_MCGARRY WAGNER_POLING
ANTOINE_EXTENDED_POLING DIPPR_PERRY_8E VDI_PPDS ANTOINE_POLING VDI_TABULAR""".split()
# These may describe sublimation, so they are used only above the melting point.
_UNEVALUATED_PRESSURE_METHODS = ["ANTOINE_WEBBOOK", "LANDOLT"]
_VOLUME_METHODS = ["HEOS_FIT", "DIPPR_PERRY_8E", "VDI_PPDS", "VDI_TABULAR"]


def compute_ideal_free_energy(
    pressure: pd.Series, volume: pd.Series, temperature: pd.Series
) -> pd.Series:
    """Compute RT ln(PV/RT), the solvation free energy for γ = 1.

    Parameters
    ----------
    pressure : Series of shape (row_count,)
        The solute's vapour pressure, in Pa.
    volume : Series of shape (row_count,)
        The solvent's molar volume, in m³/mol.
    temperature : Series of shape (row_count,)
        In K.

    Returns
    -------
    Series of shape (row_count,)
        In kcal/mol.
    """
    thermal_energy = GAS_CONSTANT * temperature
    return thermal_energy * np.log(pressure * volume / (1000 * KJ_PER_KCAL * thermal_energy))


@cache
def _find_compound(smiles: str) -> Any:
    """Look a molecule up in the offline database that ships with `chemicals`."""
    with rdBase.BlockLogs():
        inchi_key = Chem.MolToInchiKey(Chem.MolFromSmiles(smiles))
    return chemicals.identifiers.get_pubchem_db().search_InChI_key(inchi_key)


@cache
def _load_correlations(property_class: Any, smiles: str) -> Any:
    compound = _find_compound(smiles)
    return property_class(CASRN=compound.CASs, MW=compound.MW) if compound else None


def _evaluate_correlation(correlations: Any, methods: Sequence[str], temperature: float) -> float:
    """Evaluate the first of `methods` whose range includes `temperature`; NaN if there is none."""
    if correlations is None:
        return np.nan
    for method in methods:
        if method in correlations.all_methods:
            lower, upper = correlations.T_limits[method]
            if lower <= temperature <= upper:
                return float(correlations.calculate(temperature, method))
    return np.nan


@cache
def compute_vapour_pressure(smiles: str, temperature: float, evaluated_only: bool = False) -> float:
    """Compute a pure liquid's vapour pressure from a correlation of measurements.

    Parameters
    ----------
    smiles : str
        The liquid.
    temperature : float
        In K.
    evaluated_only : bool
        Use only reference equations and critically evaluated handbooks.

    Returns
    -------
    float
        In Pa; NaN if no correlation covers `temperature`.
    """
    if not (compound := _find_compound(smiles)):
        return np.nan
    methods = _EVALUATED_PRESSURE_METHODS
    if not evaluated_only and temperature >= (chemicals.Tm(compound.CASs) or 0):
        methods = methods + _UNEVALUATED_PRESSURE_METHODS
    correlations = _load_correlations(thermo.VaporPressure, smiles)
    return _evaluate_correlation(correlations, methods, temperature)


@cache
def compute_molar_volume(smiles: str, temperature: float) -> float:
    """Compute a pure liquid's molar volume from a correlation of measurements.

    Parameters
    ----------
    smiles : str
        The liquid.
    temperature : float
        In K.

    Returns
    -------
    float
        In m³/mol; NaN if no correlation covers `temperature`.
    """
    correlations = _load_correlations(thermo.VolumeLiquid, smiles)
    return _evaluate_correlation(correlations, _VOLUME_METHODS, temperature)


@cache
def _count_volume_increments(smiles: str) -> list[float]:
    """Return 1; the counts of H, C, N, O and F; heavier atoms' summed periods; rings; donors."""
    mol = Chem.AddHs(Chem.MolFromSmiles(smiles))
    atomic_numbers = [atom.GetAtomicNum() for atom in mol.GetAtoms()]
    periods = [Chem.GetPeriodicTable().GetRow(number) for number in atomic_numbers if number > 9]
    return [
        1,
        *(atomic_numbers.count(number) for number in (1, 6, 7, 8, 9)),
        sum(periods),
        rdMolDescriptors.CalcNumRings(mol),
        rdMolDescriptors.CalcNumHBD(mol),
    ]


def estimate_molar_volumes(liquids: pd.DataFrame) -> pd.Series:
    """Estimate molar volumes from increments for atoms, rings and donors, with thermal expansion.

    The increments minimise the relative errors of the known volumes, with equal weight per solvent.

    Parameters
    ----------
    liquids : DataFrame
        ``solvent`` (SMILES), ``temperature`` (K) and ``volume`` (m³/mol; NaN if unknown).

    Returns
    -------
    Series of shape (row_count,)
        In m³/mol, for every row.
    """
    counts = np.array([_count_volume_increments(smiles) for smiles in liquids["solvent"]])
    temperature_offset = liquids["temperature"].to_numpy() - ROOM_TEMPERATURE
    molecule_size = counts[:, 1:7].sum(axis=1)
    design = np.column_stack([counts, temperature_offset, temperature_offset * molecule_size])
    is_known = liquids["volume"].notna().to_numpy()
    weights = liquids[is_known].groupby("solvent")["volume"].transform("size").to_numpy() ** -0.5
    row_scales = weights / liquids["volume"][is_known].to_numpy()
    increments = np.linalg.lstsq(design[is_known] * row_scales[:, None], weights, rcond=None)[0]
    return pd.Series(design @ increments, liquids.index)
