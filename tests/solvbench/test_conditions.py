"""A temperature or a second solvent passes through evaluation, scoring, boards and the site."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from typer.testing import CliRunner

import solvbench
import solvdata
from solvbench import Task
from solvbench.cli import app
from solvbench.leaderboard import leakage_checks
from solvbench.scoring.export import export_folds
from solvbench.scoring.predictions import read_predictions
from solvbench.scoring.unit_checks import describe_unit_error
from solvbench.site.croissant import build_croissant_files
from solvdata.datasets import catalog
from solvdata.datasets.flags import SUSPECT_VALUE_FLAGS, Flag, has_flag


class ExactModel(BaseEstimator):
    """Computes the labels of `conditional_task` from the conditions, in reverse order."""

    def fit(self, X, y):
        return self

    def predict(self, X):
        dg = X["solute"].str.len() + X["temperature"] / 100 - 5 * X["solvent2"].notna()
        return dg.set_axis(pd.MultiIndex.from_frame(X))[::-1]


@pytest.fixture
def conditional_task():
    conditions = [(298.15, None), (350.0, None), (298.15, "OC")]
    rows = [("C" * count, "O", *values) for count in range(1, 11) for values in conditions]
    X = pd.DataFrame(rows, columns=["solute", "solvent", "temperature", "solvent2"])
    return Task.from_frame(X.assign(dg=ExactModel().predict(X).to_numpy()[::-1]))


@pytest.mark.parametrize(("factor", "diagnosis"), [(-1.36425, "like log P"), (-1, "wrong sign")])
def test_log_p_is_distinguished_from_a_wrong_sign(conditional_task, factor, diagnosis):
    predicted = conditional_task.scoring_arrays.observed / factor
    assert diagnosis in describe_unit_error(conditional_task, predicted)


@pytest.mark.slow
def test_conditions_reach_the_model_and_every_table(conditional_task, tmp_path):
    entry = solvbench.evaluate(ExactModel(), conditional_task)
    assert entry.scores.rmse == entry.intervals.rmse.high == 0
    assert list(entry.to_frame())[2:6] == ["solute", "solvent", "solvent2", "temperature"]
    assert solvbench.learning_curve(ExactModel(), conditional_task, [0.5])["rows"].tolist() == [12]

    export_folds(conditional_task, tmp_path)
    rows = pd.concat(
        pd.read_csv(tmp_path / f"fold-{index}/test.csv").assign(fold=index) for index in range(5)
    )
    rows["dg"] = rows["solute"].str.len() + rows["temperature"] / 100  # without solvent2
    rows.to_csv(tmp_path / "predictions.csv")
    predictions = read_predictions(tmp_path / "predictions.csv")
    gas_entry = solvbench.score_predictions(conditional_task, predictions)
    assert solvbench.compare(gas_entry, entry).mue_difference == pytest.approx(5 / 3)


@pytest.mark.slow
def test_an_entry_states_the_conditions_that_its_model_ignores(conditional_task, task):
    description = solvbench.evaluate("additive", conditional_task).model.description
    assert description.endswith(". It ignores the column temperature.")
    assert "ignores" not in solvbench.evaluate("mean", task).model.description


@pytest.mark.labels
def test_a_row_with_only_an_estimated_volume_counts_as_unflagged():
    task = solvbench.get_task("brouwer/hotter")
    rows = task.get_test_rows()
    is_estimated = rows["flags"] == Flag.ESTIMATED_VOLUME
    is_suspect = has_flag(rows["flags"], Flag.DISCORDANT_REPEATS, *SUSPECT_VALUE_FLAGS)
    predictions = rows.assign(dg=rows["dg"] + is_estimated + 100 * is_suspect)
    scores = solvbench.score_predictions(task, predictions).unflagged_scores()
    assert scores.mue == pytest.approx(is_estimated.sum() / (~is_suspect).sum(), abs=1e-3)


def test_only_the_board_of_partition_ratios_has_log_units():
    def print_board(*arguments):
        return CliRunner().invoke(app, ["leaderboard", *arguments]).stdout

    board = solvbench.leaderboard("partition/external")
    np.testing.assert_allclose(board[["rmse", "mue"]], board[["rmse_log", "mue_log"]] * 1.36425)
    # Two tracks, and FlexiSol's reported scores.
    assert print_board("partition/external").count("RMSE (log P)") == 3
    records = json.loads(print_board("partition/external", "--json"))
    assert records[0]["rmse_log"] == board["rmse_log"].iloc[0]
    assert "log" not in print_board("koa/external", "--format", "csv")


def test_two_models_that_depend_only_on_a_condition_are_not_copies(task):
    observed = np.arange(10.0)
    arrays = replace(task.scoring_arrays, fold_indices=np.zeros(10, int), observed=observed)
    task = SimpleNamespace(scoring_arrays=arrays, quantity=task.quantity)
    first, second = np.array([[4.0] * 8 + [1, 1]]), np.array([[5.0] * 8 + [9, 9]])
    assert not leakage_checks.is_copy(task, first, second)
    assert leakage_checks.is_copy(task, observed[None] ** 2 + 1, observed[None] ** 2)


def test_croissant_lists_the_conditions_and_the_training_rows_of_a_pooled_task():
    files = build_croissant_files(catalog.get_dataset("partition"))
    assert files["pairs.csv"].startswith("pair_id,solute,solvent,solvent2,flags\n")
    training_row_count = (~solvdata.load_folds("partition/external")["test"]).sum()
    assert files["external.csv"].count(",False,") == training_row_count
    assert "every other pair" not in files["croissant.json"]
