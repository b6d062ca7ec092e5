import numpy as np
import pandas as pd
import pytest

import solvref
from solvdata.errors import InvalidInputError
from solvdata.schema import CONDITIONS, NumericCondition


def predict_dg(solute, solvent="water", **arguments):
    return solvref.predict(solute, solvent, **arguments)["dg"].item()


def test_empty_table_gives_an_empty_result():
    predictions = solvref.predict(pd.DataFrame(columns=["solute", "solvent"]))
    assert predictions.empty
    assert {"temperature", "dg", "error"} <= set(predictions)


def test_dict_is_a_table():
    predictions = solvref.predict({"solute": ["CCO"], "solvent": ["water"]})
    pd.testing.assert_frame_equal(predictions, solvref.predict("CCO", "water"))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (["CCO"], "one column solvent"),
        ({"solute": ["CC"], "solvent": ["methanol"], "SMILES": ["CO"]}, "holds the solvent"),
        ({"solute": ["CO"], "solvent": ["O"], "gas SMILES": ["[C-]#[O+]"]}, "or in gas SMILES"),
        ({"smiles": ["C"], "isomeric_smiles": ["CC"], "solvent": ["O"]}, "one column solute"),
    ],
)
def test_missing_or_ambiguous_column_is_rejected(table, message):
    with pytest.raises(InvalidInputError, match=message):
        solvref.predict(table)


@pytest.mark.parametrize(
    "table",
    [
        {"Solute": ["CO", "ethanol"], "SMILES": ["[C-]#[O+]", "CCO"], "Solvent": "water"},
        {"Solute": ["CO", "ethanol"], "Structure": ["[C-]#[O+]", "CCO"], "Solvent": "water"},
        {"Solvent": ["water", "O"], "Canonical SMILES": ["[C-]#[O+]", "CCO"]},
        {"smiles": ["[C-]#[O+]", "CCO"], "solvent": ["aq", "water"], "Solvent SMILES": ["O", ""]},
    ],
)
@pytest.mark.slow
def test_smiles_column_takes_precedence(table):
    assert solvref.predict(table)["dg"].tolist() == [predict_dg("[C-]#[O+]"), predict_dg("CCO")]


def test_solute_name_does_not_replace_a_missing_smiles():
    table = {"solute": ["CO", "ethanol"], "smiles": ["", "CCO"], "solvent": "water"}
    assert solvref.predict(table)["dg"].notna().tolist() == [False, True]


@pytest.mark.parametrize("parent", [False, True])
@pytest.mark.parametrize("abbreviation", ["PCP", "CBN", "BBP", " CCCP ", "NO", "COS"])
def test_solute_abbreviation_is_rejected(abbreviation, parent):
    row = solvref.predict(abbreviation, "water", parent=parent).iloc[0]
    assert np.isnan(row["dg"])
    assert "abbreviation" in row["error"]


def test_short_smiles_is_accepted_if_it_is_unambiguous():
    solutes = ["CO", "NC", "OO", "CCN", "BrBr", "[PH2][CH2][PH2]"]
    assert solvref.predict(solutes, "water")["error"].isna().all()
    assert predict_dg({"SMILES": ["PCP"]}) == predict_dg("[PH2][CH2][PH2]")


@pytest.mark.parametrize(
    ("column_name", "output_name"),
    [("Solvent", "Solvent"), ("solvent", "solvent_input"), ("solvent_smiles", "solvent_smiles")],
)
def test_solvent_argument_overrides_a_column(caplog, column_name, output_name):
    table = {"SMILES": ["CCO", "CCO"], column_name: ["DMSO Solution", "CCCCCC"]}
    predictions = solvref.predict(table, "water")
    assert predictions["dg"].tolist() == [predict_dg("CCO")] * 2
    assert predictions["solvent"].tolist() == ["water"] * 2
    assert predictions[output_name].tolist() == table[column_name]
    assert repr(column_name) in caplog.text


def test_solvent2_argument_overrides_a_column():
    table = {"solute": ["CCO"], "solvent": "octanol", "Solvent 2": "hexane"}
    log_p = solvref.predict(table, solvent2="water")["log_p"].item()
    assert log_p == solvref.predict("CCO", "octanol", "water")["log_p"].item()


@pytest.mark.parametrize(
    ("column_name", "cells", "expected_kelvin"),
    [
        ("temperature", ["298.15", "350"], 350),
        ("T/K", ["", "273.15"], 273.15),
        ("temperature_c", [25.0, -5], 268.15),
        ("Temperature (ºC)", ["25", "77"], 350.15),
        ("exp_temp", ["25 oC", "350"], 350),
    ],
)
@pytest.mark.slow
def test_temperature_column_is_used_and_shown(column_name, cells, expected_kelvin):
    predictions = solvref.predict({"solute": "CC", "solvent": "O", column_name: cells})
    expected_dg = [predict_dg("CC"), predict_dg("CC", temperature=expected_kelvin)]
    assert predictions["temperature"].tolist() == [298.15, expected_kelvin]
    assert predictions["dg"].tolist() == expected_dg
    assert expected_dg[0] != expected_dg[1]
    assert predictions.iloc[:, 2].tolist() == cells


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"Temp (°C)": ["25", "298"]}, "not at 571.15 K"),
        ({"T": ["25 °C", "25"]}, "If it is in °C"),
        ({"TEMP": ["", "hot"]}, "not a temperature"),
        ({"T/K": ["298.15", "350"], "T/°C": ["25", "25"]}, "another column has another value"),
    ],
)
def test_invalid_temperature_fails_only_its_row(columns, message):
    valid, invalid = solvref.predict({"solute": "CC", "solvent": "O", **columns}).itertuples()
    assert valid.dg == predict_dg("CC")
    assert np.isnan(invalid.dg)
    assert message in invalid.error
    assert invalid.temperature != 298.15


@pytest.mark.parametrize("column_name", ["Tc", "Tb", "boiling temperature", "T_m (K)", "mp (°C)"])
def test_property_column_is_not_a_temperature(column_name):
    row = solvref.predict({"solute": ["CC"], "solvent": "O", column_name: 184}).iloc[0]
    assert (row["temperature"], row["dg"]) == (298.15, predict_dg("CC"))


def test_unrecognised_temperature_column_needs_a_decision():
    table = {"solute": ["CCO"], "solvent": "water", "Tmeas (°C)": 80}
    with pytest.raises(InvalidInputError, match="Tmeas"):
        solvref.predict(table)
    row = solvref.predict(table, temperature_column="Tmeas (°C)").iloc[0]
    assert (row["temperature"], row["dg"]) == (353.15, predict_dg("CCO", temperature=353.15))
    assert solvref.predict(table, temperature=300)["temperature"].item() == 300


@pytest.mark.parametrize(("column_name", "temperature_column"), [("T", None), ("bath", "bath")])
def test_temperature_argument_conflicts_with_a_column(column_name, temperature_column):
    table = {"solute": ["C"], "solvent": ["O"], column_name: [300]}
    with pytest.raises(InvalidInputError, match="conflicts with the column"):
        solvref.predict(table, temperature=320, temperature_column=temperature_column)


def test_unsupported_condition_is_rejected_unless_it_has_the_default(monkeypatch):
    pressure = NumericCondition(name="pressure", unit="MPa", default=0.1, key_template="-{}MPa")
    monkeypatch.setitem(CONDITIONS, "pressure", pressure)
    assert predict_dg({"solute": ["C"], "pressure": 0.1}) == predict_dg("C")
    [row] = solvref.predict({"solute": ["C"], "pressure": 50}, "water").itertuples()
    assert row.error == "pressure: predict supports only 0.1 MPa; got 50."
    assert np.isnan(row.dg)


@pytest.mark.parametrize("column_name", ["cosolvent", "Co-solvent name", "cosolvent_smiles"])
def test_only_the_rows_with_a_mixture_are_rejected(column_name):
    rows = [(None, None), ("CO", 0), (" ", 0), ("CO", 0.3), ("CO", None), (None, 0.3), ("CO", 1)]
    table = pd.DataFrame(rows, columns=[column_name, "cosolvent_fraction"]).assign(solute="CCO")
    predictions = solvref.predict(table, "water")
    assert predictions["dg"][:3].tolist() == pytest.approx([predict_dg("CCO")] * 3)
    assert predictions["dg"][3:].isna().all()
    assert predictions["error"][3:].str.contains("only a pure solvent").all()
    without_fractions = solvref.predict(table.drop(columns="cosolvent_fraction"), "water")
    assert without_fractions["error"].notna().equals(table[column_name] == "CO")


@pytest.mark.parametrize("name", ["N,N-dimethylformamide", "N,N dimethylformamide", "N,N–DMF"])
def test_name_split_at_a_comma_is_rejected(name):
    rows = [["CCO", *name.split(",")], ["CCO", "O", "S-enantiomer"]]
    table = pd.DataFrame(rows, columns=["solute", "solvent", "note"])
    split_row, valid_row = solvref.predict(table).itertuples()
    assert f"a comma has split {name!r}" in split_row.error
    assert np.isnan(split_row.dg)
    assert valid_row.dg == predict_dg("CCO")
