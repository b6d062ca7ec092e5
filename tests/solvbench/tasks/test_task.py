import os

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

import solvbench
import solvdata
from solvbench import Task, evaluate
from solvdata import InvalidInputError, schema
from solvdata.datasets import catalog

ALKANES = pd.DataFrame(
    {"solute": ["C" * count for count in range(1, 11)], "solvent": "O", "dg": np.arange(10.0)}
)


@pytest.fixture
def measurements():
    """Twenty pairs, of which methanol in water is measured twice."""
    rows = [("C" * n + "O", solvent, -float(n)) for n in range(1, 11) for solvent in ("O", "CO")]
    return pd.DataFrame([*rows, ("OC", "O", -3.0)], columns=["solute", "solvent", "dg"])


def test_from_frame_averages_repeats_and_separates_solutes(measurements):
    task = Task.from_frame(measurements, split="unseen-solute")
    labels = task.get_test_rows().set_index(["solute", "solvent"])["dg"]
    assert (len(labels), labels["CO", "O"]) == (20, -2)
    assert all(not set(fold.train["solute"]) & set(fold.test["solute"]) for fold in task.folds)


@pytest.mark.skipif(os.linesep != "\n", reason="the hash covers CSV text, with its line endings")
def test_the_hash_depends_on_the_labels_and_not_on_their_order(measurements):
    ref = Task.from_frame(measurements).ref
    # Saved entries refer to the hash, so it must not change between releases.
    assert ref.hash == "8b56dc731653deaa262f36844817d882f64be47e7750fc6c2e41af52a730c834"
    assert Task.from_frame(measurements[::-1]).ref == ref
    assert Task.from_frame(measurements.assign(dg=measurements["dg"] + 1)).ref != ref


def test_a_missing_label_is_refused(measurements):
    measurements.loc[4, "dg"] = np.nan
    with pytest.raises(InvalidInputError, match="Row 4: dg"):
        Task.from_frame(measurements)


@pytest.mark.parametrize(("usual", "other"), [(0.1, 0.9), ("urea", "NaCl"), (None, 1), ([1], [2])])
def test_repeats_that_differ_in_an_unknown_column_are_refused(measurements, usual, other):
    with pytest.raises(InvalidInputError, match=r"Rows 0 and 20 .* 'additive'"):
        Task.from_frame(measurements.assign(additive=[usual] * 20 + [other]))


def test_an_unknown_column_is_allowed_if_repeats_agree_in_it(measurements):
    annotated = measurements.assign(name=[*range(20), 0], note=None)
    assert Task.from_frame(annotated).ref == Task.from_frame(measurements).ref


def test_repeats_are_averaged_up_to_3_kcal_per_mol_apart(measurements):
    measurements.loc[20, "dg"] = -4.0
    assert -2.5 in Task.from_frame(measurements).get_labels()["dg"].tolist()
    measurements.loc[20, "dg"] = -4.1
    with pytest.raises(InvalidInputError, match=r"Rows 20 and 0 .* -4\.1 and -1\b"):
        Task.from_frame(measurements)


def test_a_solvent_abbreviation_is_never_parsed_as_smiles():
    assert set(Task.from_frame(ALKANES.assign(solvent="CB")).get_inputs()["solvent"]) == {
        "Clc1ccccc1"
    }
    with pytest.raises(InvalidInputError, match="Row 0, solvent: 'PBS'"):
        Task.from_frame(ALKANES.assign(solvent="PBS"))


@pytest.mark.slow
def test_entries_on_a_custom_task_can_be_compared(measurements, tmp_path):
    mean_entry = evaluate("mean", Task.from_frame(measurements))
    zero_model = DummyRegressor(strategy="constant", constant=0)
    evaluate(zero_model, Task.from_frame(measurements)).save(tmp_path / "zero.json")
    assert solvbench.compare(mean_entry, tmp_path / "zero.json").difference < -1
    with pytest.raises(solvbench.EntryError):
        solvbench.compare(mean_entry, evaluate("mean", Task.from_frame(measurements, seed=1)))


@pytest.mark.parametrize(
    ("column_name", "default", "other", "condition"),
    [
        ("temperature", 298.15, 333, "temperature"),
        ("TEMPERATURE ", None, "333", "temperature"),
        ("T (K)", 298, 299, "temperature"),
        ("T (°C)", 25, 60, "temperature"),
        ("temp_in_kelvin", " ", 333, "temperature"),
        ("Solvent2", "", "CO", "solvent2"),
        ("SOLVENT 2", None, "CO", "solvent2"),
    ],
)
def test_only_rows_with_the_same_conditions_are_averaged(column_name, default, other, condition):
    expected_ref = Task.from_frame(ALKANES).ref
    assert Task.from_frame(ALKANES.assign(**{column_name: default})).ref == expected_ref
    rows = pd.concat([ALKANES, ALKANES[:1].assign(dg=1.0), ALKANES[:1].assign(dg=7.0)])
    rows = rows.rename(columns=str.upper).assign(**{column_name: [default] * 11 + [other]})
    task = Task.from_frame(rows)
    assert task.folds[0].input_columns == ["solute", "solvent", condition]
    methane = task.get_test_rows().query("solute == 'C'")
    assert sorted(methane["dg"]) == [0.5, 7]
    assert methane["fold"].nunique() == 1


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"Temperature": 25}, "Row 0.*150 K"),
        ({"Tmeas (K)": 310}, "temperature_column"),
        ({"T": 298.15, "temperature": 310}, "temperature"),
        ({"solvent2": "watr"}, "Row 0, solvent2: 'watr'"),
    ],
)
def test_an_ambiguous_condition_is_refused(columns, message):
    with pytest.raises(InvalidInputError, match=message):
        Task.from_frame(ALKANES.assign(**columns))


def test_the_temperature_column_can_be_named():
    task = Task.from_frame(ALKANES.assign(**{"Bath (°C)": 60}), temperature_column="Bath (°C)")
    assert set(task.get_inputs()["temperature"]) == {333.15}


def test_a_new_quantity_and_condition_need_only_their_records(monkeypatch):
    log_s = schema.Quantity(name="log_s", symbol="S", unit="log", limits=(0, 9), default_noise=0.1)
    pressure = schema.NumericCondition(
        name="pressure", unit="MPa", default=0.1, key_template="-{}P"
    )
    monkeypatch.setitem(schema.QUANTITIES, "log_s", log_s)
    monkeypatch.setitem(schema.CONDITIONS, "pressure", pressure)
    rows = pd.concat([ALKANES, ALKANES.assign(pressure=5)]).rename(columns={"dg": "log_s"})
    task = Task.from_frame(rows, quantity="log_s")
    assert (task.quantity, task.conditions) == (log_s, ("pressure",))
    assert list(task.folds[0].train) == ["pair_id", "solute", "solvent", "pressure", "log_s"]
    assert sorted(task.scoring_arrays.observed) == sorted(rows["log_s"])


def test_a_test_solvent_is_in_neither_solvent_column_of_the_training_rows():
    liquids = ["O", "CO", "CCO", "CCCO", "CC#N", "ClCCl"]
    rows = pd.DataFrame(
        [
            ("C", first, second, 0.0)
            for first in liquids
            for second in [None, *liquids]
            if first != second
        ],
        columns=["solute", "solvent", "solvent2", "dg"],
    )
    splits = [(fold.train, fold.test) for fold in Task.from_frame(rows, "unseen-solvent").folds]
    assert sum(len(test) for _, test in splits) == len(rows)
    indices = solvbench.UnseenSolvent(3).split(rows)
    splits += [(rows.iloc[train], rows.iloc[test]) for train, test in indices]
    for train, test in splits:
        assert len(train) == (len(liquids) - test["solvent"].nunique()) ** 2
        assert not train[["solvent", "solvent2"]].isin(set(test["solvent"])).any(axis=None)
    rows_with_water = rows[(rows["solvent"] == "O") | (rows["solvent2"] == "O")]
    with pytest.raises(InvalidInputError, match="Split by solute"):
        Task.from_frame(rows_with_water, "unseen-solvent")


@pytest.mark.labels
def test_an_external_task_trains_on_combisolv():
    [fold] = solvbench.get_task("flexisol/external").folds
    combisolv = solvbench.get_task("combisolv/random").get_test_rows()
    assert set(fold.train["pair_id"]) == set(combisolv["pair_id"])
    assert not set(fold.test["pair_id"]) & set(fold.train["pair_id"])


@pytest.mark.labels
@pytest.mark.slow
@pytest.mark.parametrize("name", ["brouwer/hotter", "partition/external", "brown/external"])
def test_each_row_of_a_stored_task_has_the_label_and_conditions_of_its_data_set(name):
    info, task = catalog.get_task_info(name), solvbench.get_task(name)
    [fold] = task.folds
    assert task.quantity is schema.DG
    assert fold.input_columns == ["solute", "solvent", *info.conditions]
    assert solvdata.identify(fold.train[fold.input_columns])["pair_id"].equals(
        fold.train["pair_id"]
    )
    labels = {
        dataset: solvdata.load(dataset).set_index("pair_id")["dg"] for dataset in info.datasets
    }
    test_rows = task.get_test_rows()
    assert test_rows["dg"].equals(test_rows["pair_id"].map(labels[info.dataset]))
    # If several data sets have a training row, the first of them gives its label.
    sources = [
        dataset for dataset in info.datasets if dataset in ("combisolv", *info.more_datasets)
    ]
    expected = pd.concat(labels[dataset] for dataset in sources).groupby(level=0).first()
    assert fold.train["dg"].equals(fold.train["pair_id"].map(expected))


def test_labels_of_another_quantity_need_the_argument():
    rows = ALKANES.drop(columns="dg").assign(LogS=-1.0)
    with pytest.raises(InvalidInputError, match="Pass quantity='log_s'"):
        Task.from_frame(rows)
    assert Task.from_frame(rows, quantity="log_s").folds[0].train.columns[-1] == "log_s"


def test_from_frame_averages_both_spellings_of_a_mixture():
    first = ALKANES.assign(solvent="water", cosolvent="ethanol", cosolvent_fraction=0.7, dg=1.0)
    second = ALKANES.assign(solvent="OCC", cosolvent="O", cosolvent_fraction=0.3, dg=2.0)
    rows = Task.from_frame(pd.concat([first, second], ignore_index=True)).get_test_rows()
    values = rows[["solvent", "cosolvent", "cosolvent_fraction", "dg"]].to_numpy().tolist()
    assert values == [["CCO", "O", 0.3, 1.5]] * len(ALKANES)


def test_a_held_out_solvent_is_held_out_as_a_cosolvent():
    solvents = ["C" * count + "O" for count in range(10)]
    rows = pd.DataFrame({"solvent": solvents, "cosolvent": np.roll(solvents, 1), "log_s": -1.0})
    rows = rows.assign(solute="Oc1ccccc1", cosolvent_fraction=0.2)
    task = Task.from_frame(rows, "unseen-solvent", quantity="log_s")
    splits = [(fold.train, fold.test) for fold in task.folds]
    splits += [(rows.iloc[a], rows.iloc[b]) for a, b in solvbench.UnseenSolvent().split(rows)]
    for train, test in splits:
        assert len(train) >= 6
        assert set(test["solvent"]).isdisjoint([*train["solvent"], *train["cosolvent"]])
