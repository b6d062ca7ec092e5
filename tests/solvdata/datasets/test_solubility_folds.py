"""The solubility tasks. test_folds.py checks that their held-out molecules are not trained on."""

import pandas as pd
import pytest

import solvdata
from solvdata.datasets import catalog
from solvdata.schema import INPUT_COLUMNS, LOG_S


def load_train_test_rows(task):
    datasets = catalog.get_task_info(task).datasets
    pairs = pd.concat(solvdata.pairs(name).assign(dataset=name) for name in datasets)
    folds = solvdata.load_folds(task)
    rows = folds.merge(pairs, on=["pair_id", "dataset"], validate="one_to_one")
    assert len(rows) == len(folds)
    return rows[~rows["test"]], rows[rows["test"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "query", "row_counts"),
    [
        ("sc3/unseen-solute", "subset == 'train'", (60_360, 6331)),
        ("leeds/external", "dataset == 'sc3'", (71_400, 1608)),
        ("mixsol/unseen-solute", "dataset in ('sc3', 'mixsol')", (165_567, 21_549)),
    ],
)
def test_task_trains_on_all_eligible_rows_of_other_solutes(task, query, row_counts):
    train, test = load_train_test_rows(task)
    task_info = catalog.get_task_info(task)
    pool = pd.concat(solvdata.pairs(name).assign(dataset=name) for name in task_info.datasets)
    eligible = pool[~pool["solute_group"].isin(test["solute_group"].unique())].query(query)
    assert train["pair_id"].tolist() == sorted(eligible["pair_id"].tolist())
    assert (len(train), len(test), task_info.quantity) == (*row_counts, LOG_S)


def test_unseen_solvent_task_trains_on_the_published_training_split():
    train, test = load_train_test_rows("sc3/unseen-solvent")
    assert len(train) == (solvdata.pairs("sc3")["subset"] == "train").sum()
    assert (set(train["subset"]), train["solvent"].nunique()) == ({"train"}, 25)
    assert test["solvent"].nunique() == 161


@pytest.mark.slow
def test_one_measurement_is_the_only_training_row_of_its_solute():
    train, test = load_train_test_rows("sc3/one-measurement")
    base_train, bronze = load_train_test_rows("sc3/unseen-solute")
    is_given = train["solute_group"].isin(test["solute_group"])
    given_rows = train[is_given].set_index("solute")
    assert train["pair_id"][~is_given].tolist() == base_train["pair_id"].tolist()
    assert len(given_rows) == test["solute_group"].nunique() == 103
    for solute, rows in bronze.groupby("solute"):
        tested_ids, counts = (
            test["pair_id"][test["solute"] == solute],
            rows["solvent"].value_counts(),
        )
        if len(counts) == 1:
            assert tested_ids.empty
            continue
        solvent, temperature = given_rows.loc[solute, ["solvent", "temperature"]]
        assert solvent == "CCO" if "CCO" in counts else counts[solvent] == counts.max()
        distances = (rows["temperature"][rows["solvent"] == solvent] - 298.15).abs()
        assert abs(temperature - 298.15) == pytest.approx(distances.min())
        assert tested_ids.tolist() == rows["pair_id"][rows["solvent"] != solvent].tolist()


@pytest.mark.slow
def test_mixture_task_tests_all_mixtures_of_a_fifth_of_the_solutes():
    _, test = load_train_test_rows("mixsol/unseen-solute")
    mixtures = solvdata.pairs("mixsol")
    assert mixtures["solute_group"].isin(test["solute_group"].unique()).sum() == len(test)
    solute_share = test["solute_group"].nunique() / mixtures["solute_group"].nunique()
    assert solute_share == pytest.approx(0.2, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mixsol", "cosmors-mixtures"])
def test_stored_mixtures_keep_their_keys_when_their_components_are_swapped(name):
    mixtures = solvdata.pairs(name).dropna(subset="cosolvent")
    swapped = mixtures.filter(INPUT_COLUMNS).assign(
        solvent=mixtures["cosolvent"],
        cosolvent=mixtures["solvent"],
        cosolvent_fraction=1 - mixtures["cosolvent_fraction"],
    )
    assert solvdata.identify(swapped)["pair_id"].tolist() == mixtures["pair_id"].tolist()
