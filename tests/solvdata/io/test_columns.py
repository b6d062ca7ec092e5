import re

import pandas as pd
import pytest

from solvdata.errors import InvalidInputError
from solvdata.io.columns import ColumnLayout, standardise_rows
from solvdata.schema import DG

PAIR = pd.DataFrame({"solute": ["C"], "solvent": "O"})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, 323.15) for name in ["T", "TEMPERATURE ", "T/K", "T_K", "temp_in_kelvin", "Texp"]),
        *((name, 50) for name in ["T (°C)", "Temp (ºC)", "temperature_c", "exp_temp_degC"]),
        ("Temperature [°F]", 122),
    ],
)
def test_accepted_temperature_name_is_read_in_its_unit(name, value):
    rows = standardise_rows(PAIR.assign(**{name: value}))
    pd.testing.assert_frame_equal(rows, PAIR.assign(temperature=323.15))


@pytest.mark.parametrize(
    "name",
    [
        *["T_m (K)", "Tm", "Tb (K)", "Tc", "T_c (K)", "mp (°C)", "Flash point (°C)", "ΔT (K)"],
        *["boiling temperature", "Storage Temp", "Temp error (K)"],
        *["template", "t test", "t (h)", "Total C", "log(K)", "Ki (nM)", "S (J/K)"],
    ],
)
def test_other_column_is_passed_through(name):
    frame = PAIR.assign(**{name: 442})
    pd.testing.assert_frame_equal(standardise_rows(frame), frame)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, 353.15) for name in ["Tmeas (K)", "Tobs", "RxnTemp", "T1/K", "Bath (K)"]),
        *((name, 80) for name in ["Reaction T (°C)", "°C", "T_C", "bath_temp_c"]),
        ("Bath temperature, °F", 176),
    ],
)
def test_name_that_resembles_a_temperature_must_be_selected(name, value):
    frame = PAIR.assign(**{name: value})
    with pytest.raises(InvalidInputError, match=f"{re.escape(name)}.*temperature_column"):
        standardise_rows(frame)
    rows = standardise_rows(frame, temperature_column=name)
    pd.testing.assert_frame_equal(rows, PAIR.assign(temperature=353.15))


def test_selected_column_takes_precedence_over_an_accepted_name():
    rows = standardise_rows(PAIR.assign(T=300, bath=350), temperature_column="Bath")
    pd.testing.assert_frame_equal(rows, PAIR.assign(temperature=350.0))


def test_selected_column_must_exist():
    with pytest.raises(InvalidInputError, match="'bath'"):
        standardise_rows(PAIR, temperature_column="bath")


def test_several_temperature_columns_must_agree():
    frame = pd.concat([PAIR, PAIR]).assign(**{"T (K)": [323, None], "T (°C)": [50, 60]})
    assert standardise_rows(frame)["temperature"].tolist() == [323, 333.15]
    with pytest.raises(InvalidInputError, match="differ"):
        standardise_rows(frame.assign(**{"T (K)": 323}))


def test_standardisation_renames_molecules_and_labels_and_is_idempotent():
    frame = pd.DataFrame({"Solute": ["C"], "SOLVENT": "O", "dG (kcal/mol)": 2, "Solvent 2": "CO"})
    rows = standardise_rows(frame, DG)
    pd.testing.assert_frame_equal(rows, PAIR.assign(dg=2.0, solvent2="CO"))
    pd.testing.assert_frame_equal(standardise_rows(rows, DG), rows)


def test_label_in_another_unit_is_not_accepted():
    with pytest.raises(InvalidInputError, match="column dg"):
        standardise_rows(PAIR.assign(**{"dG (kJ/mol)": 8}), DG)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Set id", "Ligand SMILES", "Ligand Name", "solvent"], {"solute": 1}),
        (["parent_smiles", "Canonical SMILES", "solvent"], {"solute": 1}),
        (["solute", "solvent", "solvent_smiles"], {"solvent": 2}),
        (["SMILES", "solvent", "smiles", "dg"], {"solute": 0}),
    ],
)
def test_layout_finds_the_smiles_columns(names, expected):
    assert ColumnLayout.from_names(names).smiles_indices == expected


@pytest.mark.parametrize(
    "names",
    [
        ["Reactant SMILES", "Product SMILES", "solvent"],
        ["solute", "Ligand SMILES", "solvent"],
        ["Solvent A SMILES", "solvent"],
        ["SMILES", "structure", "solvent"],
    ],
)
def test_layout_rejects_an_ambiguous_or_missing_solute(names):
    with pytest.raises(InvalidInputError, match="solute"):
        ColumnLayout.from_names(names)


@pytest.mark.parametrize("name", ["molefrac2", "Mole fraction", "x2", "Solvent 2 fraction"])
def test_solvent2_with_a_composition_column_is_refused(name):
    frame = PAIR.assign(solvent2_smiles="CO", **{name: 0.3})
    with pytest.raises(InvalidInputError, match="suggests a mixture"):
        standardise_rows(frame)
    with pytest.raises(InvalidInputError, match="suggests a mixture"):
        ColumnLayout.from_names(list(frame.columns))


@pytest.mark.parametrize(
    "columns",
    [
        {"FractionCSP3": 0.3, "fraction unbound": 0.1},
        {"cosolvent": "CO", "cosolvent_fraction": 0.3},
        {"cosolvent_fraction": 0.0},
    ],
)
def test_solvent2_is_accepted_with_other_fraction_columns(columns):
    rows = standardise_rows(PAIR.assign(solvent2="CCCCCC", **columns))
    assert rows["solvent2"].tolist() == ["CCCCCC"]
