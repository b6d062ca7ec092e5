"""Assembling the solvent table from measured values and estimates."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from itertools import compress

import numpy as np
import pandas as pd
from chemicals.permittivity import permittivity_data_CRC
from rdkit import Chem, rdBase
from rdkit.Chem.Descriptors import MolWt

from solvdata.constants import AVOGADRO

from . import estimators, measured
from .compounds import Compound, identify_compound, load_identifiers, load_members
from .density_curves import build_density_curves

type _Lookup = Callable[[Compound], measured.Measurement | None]
type _Estimator = Callable[[np.ndarray], estimators.Estimate]

_DECIMALS = {
    "density": 4,
    "number_density": 8,
    "permittivity": 4,
    "refractive_index": 4,
    "melting_point": 1,
    "boiling_point": 1,
    "critical_temperature": 1,
    "lowest_temperature": 1,
    "highest_temperature": 1,
}
_IDENTIFIER_COLUMNS = ["name", "names", "formula", "cas"]
_WATER, _HEAVY_WATER = "O", "[2H]O[2H]"
_MIN_LIQUID_PERMITTIVITY = 1.7  # The handbook's lower values are of gases and near-critical fluids.


def build_solvent_table() -> pd.DataFrame:
    """Build the table that `solvdata.solvents` returns.

    Returns
    -------
    DataFrame
        One row per solvent. ``attrs`` holds the estimators' errors and the libraries' versions.
    """
    compounds = [identify_compound(smiles) for smiles in load_members().index]
    table = pd.DataFrame(
        {
            "name": [compound.names[0] for compound in compounds],
            "names": ["; ".join(compound.names) for compound in compounds],
            "formula": [compound.formula for compound in compounds],
            "cas": [next(iter(compound.cas_numbers), None) for compound in compounds],
            "chem21": [ranking or None for ranking in load_members()["chem21"]],
            "smd_name": [compound.smd_name for compound in compounds],
        },
        index=pd.Index([compound.smiles for compound in compounds], name="smiles"),
    )
    molecules = [Chem.MolFromSmiles(smiles) for smiles in table.index]

    # Each estimator after the first reads the column that was added before it.
    estimated_properties: dict[str, tuple[_Lookup, _Estimator]] = {
        "density": (measured.look_up_density, partial(estimators.estimate_density, molecules)),
        "refractive_index": (
            measured.look_up_refractive_index,
            lambda _: estimators.estimate_refractive_index(molecules, table["density"].to_numpy()),
        ),
        "permittivity": (
            measured.look_up_permittivity,
            partial(_estimate_permittivity, table, compounds, molecules),
        ),
    }
    estimator_errors = {}
    for column, (look_up, estimator) in estimated_properties.items():
        _add_measurements(table, column, compounds, look_up)
        estimator_errors[column] = _fill_with_estimates(table, column, compounds, estimator)

    masses = pd.Series([MolWt(molecule) for molecule in molecules], table.index)
    table.loc[_HEAVY_WATER, "density"] *= masses[_HEAVY_WATER] / masses[_WATER]
    table.loc[_HEAVY_WATER, "density_source"] = "estimated: water's number density"
    table.loc[_HEAVY_WATER, "smd_name"] = table.loc[_WATER, "smd_name"]
    table["number_density"] = table["density"] / masses * AVOGADRO * 1e-24

    _add_measurements(table, "melting_point", compounds, measured.look_up_melting_point)
    _add_measurements(table, "boiling_point", compounds, measured.look_up_boiling_point)
    curves, curve_errors = build_density_curves(compounds, table["melting_point"])
    table = table.join(curves)

    source_columns = sorted(table.filter(like="_source"))
    columns = [*_IDENTIFIER_COLUMNS, *_DECIMALS, "density_curve", *source_columns]
    table = table[[*columns, "smd_name", "chem21"]].round(_DECIMALS).reset_index()
    table.attrs = {
        "estimators": estimator_errors,
        "density_curve": curve_errors,
        "versions": {name: version(name) for name in ("chemicals", "pyscf", "rdkit", "thermo")},
    }
    return table


def find_changed_solvents(rebuilt: pd.DataFrame, stored: pd.DataFrame) -> list[str]:
    """Compare two solvent tables.

    Parameters
    ----------
    rebuilt, stored : DataFrame
        The tables.

    Returns
    -------
    list of str
        The names of the solvents that one table lacks, or whose rows differ by more than the last
        stored digit.
    """
    new, old = rebuilt.set_index("smiles").align(stored.set_index("smiles"))
    text_columns = new.columns.difference([*_DECIMALS, "density_curve"])
    is_changed = (new[text_columns].fillna("") != old[text_columns].fillna("")).any(axis=1)
    for column, decimals in _DECIMALS.items():
        tolerance = 1.5 * 10.0**-decimals
        is_changed |= ~np.isclose(new[column], old[column], rtol=0, atol=tolerance, equal_nan=True)
    is_changed |= np.array(
        [
            np.shape(first) != np.shape(second) or not np.allclose(first, second, rtol=0, atol=1e-7)
            for first, second in zip(new["density_curve"], old["density_curve"], strict=True)
        ]
    )
    return list(new["name"].fillna(old["name"])[is_changed])


def _add_measurements(
    table: pd.DataFrame, column: str, compounds: Sequence[Compound], look_up: _Lookup
) -> None:
    """Add a property's column and its source column, with missing cells where it is unmeasured."""
    values = [
        measured.look_up_literature(compound, column) or look_up(compound) for compound in compounds
    ]
    table[column] = [value.value if value else np.nan for value in values]
    table[f"{column}_source"] = [value.source if value else None for value in values]


def _fill_with_estimates(
    table: pd.DataFrame, column: str, compounds: Sequence[Compound], estimator: _Estimator
) -> dict[str, object]:
    """Fill a column's missing cells, and return the leave-one-out errors in percent."""
    # Heavy water takes water's value, and in training it would leak that value.
    is_training = [
        compound.is_training and compound.smiles != _HEAVY_WATER for compound in compounds
    ]
    training_values = table[column].where(np.array(is_training))
    estimate = estimator(training_values.to_numpy())
    source_column = f"{column}_source"
    table[column] = table[column].where(table[column].notna(), estimate.values)
    table[source_column] = table[source_column].fillna(f"estimated: {estimate.method}")
    table.loc[_HEAVY_WATER, column] = table.loc[_WATER, column]
    table.loc[_HEAVY_WATER, source_column] = "estimated: as water"

    errors = 100 * (estimate.values / training_values - 1).abs().dropna()
    return {
        "method": estimate.method,
        "tested_on": len(errors),
        "median_percent": round(float(errors.median()), 2),
        "mean_percent": round(float(errors.mean()), 2),
        "p90_percent": round(float(errors.quantile(0.9)), 2),
    }


def _estimate_permittivity(
    table: pd.DataFrame,
    compounds: Sequence[Compound],
    molecules: Sequence[Chem.Mol],
    training_values: np.ndarray,
) -> estimators.Estimate:
    """Estimate permittivities, with the handbook's other liquids as extra training data."""
    training_molecules = list(compress(molecules, (compound.is_training for compound in compounds)))
    with rdBase.BlockLogs():
        extra_molecules, extra_values = _load_handbook_permittivities(training_molecules)
    values, method = estimators.estimate_permittivity(
        [*molecules, *extra_molecules], np.r_[training_values, extra_values]
    )
    # The static permittivity includes the optical one, n².
    optical_permittivity = table["refractive_index"].to_numpy() ** 2
    return estimators.Estimate(np.maximum(values[: len(molecules)], optical_permittivity), method)


def _load_handbook_permittivities(
    excluded_molecules: Sequence[Chem.Mol],
) -> tuple[list[Chem.Mol], list[float]]:
    """Load the handbook's liquids, except `excluded_molecules` and their stereoisomers."""
    excluded_skeletons = {Chem.MolToInchiKey(molecule)[:14] for molecule in excluded_molecules}
    molecules, values = [], []
    for cas, row in load_identifiers().reindex(permittivity_data_CRC.index).dropna().iterrows():
        molecule = Chem.MolFromSmiles(row["smiles"])
        permittivity = measured.look_up_handbook_permittivity(cas)
        is_new = molecule is not None and row["inchikey"][:14] not in excluded_skeletons
        if is_new and permittivity and permittivity.value > _MIN_LIQUID_PERMITTIVITY:
            molecules.append(molecule)
            values.append(permittivity.value)
    return molecules, values
