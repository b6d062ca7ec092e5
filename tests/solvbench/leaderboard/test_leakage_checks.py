import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

import solvbench
from solvbench import score_predictions
from solvbench.leaderboard.boards import read_leaderboard
from solvbench.leaderboard.leakage_checks import compute_fold_contrasts
from solvbench.leaderboard.verification import list_warnings, verify_entry


def scale_errors(task, table, is_scaled, factor):
    observed = task.get_test_rows()["dg"]
    errors = table["dg"] - observed
    return table.assign(dg=observed + errors.mask(is_scaled, factor * errors))


@pytest.mark.parametrize("outlier_error", [0, 15])
def test_errors_below_noise_get_no_rank(
    make_entry, task, make_noisy_predictions, root, outlier_error
):
    table = make_noisy_predictions(task, 0.01)
    table.loc[7, "dg"] += outlier_error
    result, _ = solvbench.submit(score_predictions(task, table, name="copy"))
    assert "implausibly close" in result.reason
    solvbench.submit(make_entry("honest"))
    assert [
        (row.model, row.rank, row.implausible) for row in read_leaderboard(task.name).standings
    ] == [
        ("honest", 1, False),
        ("copy", None, True),
    ]


def test_errors_below_noise_on_one_fold_get_no_rank(task, make_noisy_predictions, root):
    table = make_noisy_predictions(task).mask(
        task.get_test_rows()["fold"] == 3, make_noisy_predictions(task, 0.01)
    )
    table.loc[table["fold"].eq(3).idxmax(), "dg"] = np.nan
    result, _ = solvbench.submit(score_predictions(task, table))
    assert "implausibly close" in result.reason
    assert read_leaderboard(task.name).standings[0].rank is None


@pytest.mark.slow
@pytest.mark.parametrize(("reuses_first_model", "rank"), [(True, None), (False, 1)])
def test_forest_gets_no_rank_if_folds_reuse_its_checkpoint(task, root, reuses_first_model, rank):
    model = make_pipeline(
        CountVectorizer(analyzer="char", ngram_range=(1, 3), lowercase=False),
        RandomForestRegressor(20, max_features=0.3, random_state=0),
    )
    tables = []
    for fold in task.folds:
        if fold.index == 0 or not reuses_first_model:
            model.fit(fold.train["solute"], fold.train["dg"])
        tables.append(fold.test.assign(fold=fold.index, dg=model.predict(fold.test["solute"])))
    solvbench.submit(score_predictions(task, pd.concat(tables)))
    [standing] = read_leaderboard(task.name).standings
    assert (standing.rank, standing.implausible) == (rank, reuses_first_model)


@pytest.mark.parametrize("leaked_folds", [[1, 2, 3, 4], [2, 3, 4], [3, 4], [4], [0, 1, 2, 4]])
def test_leak_into_any_number_of_folds_is_implausible(task, make_noisy_predictions, leaked_folds):
    table = make_noisy_predictions(task, 1.5)
    entry = score_predictions(
        task, scale_errors(task, table, table["fold"].isin(leaked_folds), 0.35)
    )
    assert verify_entry(entry).implausible
    [warning] = list_warnings(entry)
    assert "checkpoint" in warning


@pytest.mark.labels
@pytest.mark.parametrize(
    "task_name", ["conn2024/resampled", "combisolv/unseen-solute", "combisolv/unseen-solvent"]
)
def test_leak_is_detected_on_overlapping_and_grouped_folds(make_noisy_predictions, task_name):
    task = solvbench.get_task(task_name)
    table = make_noisy_predictions(task)
    assert not verify_entry(score_predictions(task, table)).implausible
    is_trained_on = table["pair_id"].isin(task.folds[0].train["pair_id"])
    entry = score_predictions(task, scale_errors(task, table, is_trained_on, 0.4))
    assert verify_entry(entry).implausible


@pytest.mark.labels
def test_folds_that_differ_by_design_are_not_compared(make_noisy_predictions):
    task = solvbench.get_task("combisolv/unseen-element")
    table = make_noisy_predictions(task)
    entry = score_predictions(task, scale_errors(task, table, table["fold"] == 0, 3))
    assert not verify_entry(entry).implausible


def test_outliers_in_one_fold_are_plausible(task, make_noisy_predictions):
    table = make_noisy_predictions(task)
    entry = score_predictions(task, scale_errors(task, table, table.index < 5, 100))
    assert not verify_entry(entry).implausible


def test_fold_contrast_estimates_error_ratio(task, make_noisy_predictions):
    table = make_noisy_predictions(task)
    predicted = scale_errors(task, table, table["fold"] == 2, 2)["dg"].to_numpy()
    assert compute_fold_contrasts(task, predicted)[2].error_ratio == pytest.approx(2, rel=0.2)
    assert compute_fold_contrasts(task, np.full(len(table), np.nan)) == []
