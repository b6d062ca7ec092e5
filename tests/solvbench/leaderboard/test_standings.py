import io
import json

import numpy as np
import pandas as pd
import pytest

import solvbench
from solvbench import Entry, EntryError
from solvbench.leaderboard.paths import find_default_root, get_installed_root
from solvbench.tasks import suites

TASK = "freesolv/random"


def test_each_track_has_separate_ranks_and_ties(invoke_cli, make_entry, root):
    models = [("a", 0.5, "QM9"), ("b", 0.8, "QM9"), ("c_1", 1.0, ""), ("d", 1.0, ""), ("e", 99, "")]
    solvbench.submit(
        make_entry(name, sigma, seed, outside_data=source)
        for seed, (name, sigma, source) in enumerate(models)
    )

    def print_board(*options):
        return invoke_cli("leaderboard", TASK, *options).stdout

    rows = json.loads(print_board("--json"))
    assert [(row["track"], row["rank"], row["tied_with_best"]) for row in rows] == [
        ("open", 1, True),
        ("open", 2, False),
        ("closed", 1, True),
        ("closed", 2, True),
        ("closed", 3, False),
    ]
    assert " e " in print_board().partition("Far off")[2]
    table = pd.read_csv(io.StringIO(print_board("--format", "csv")), index_col=0)
    assert table["rmse"].tolist() == solvbench.leaderboard(TASK)["rmse"].tolist()
    assert r"c\_1" in print_board("--format", "latex")
    assert " e |" in print_board("--format", "markdown").partition("Far off")[2]

    board = solvbench.leaderboard(TASK, make_entry("mine", 0.7, 9))
    assert board["rank"].tolist() == [1, 1, 2, 2, 3, 4]
    assert board["tied_with_best"].notna().tolist() == (board["track"] == "open").tolist()


@pytest.mark.parametrize(
    "arguments",
    [
        ["leaderboard", TASK],
        ["leaderboard", TASK, "--json"],
        ["show"],
        ["show", "--json"],
        ["show", "--format", "latex"],
        ["plot", "--out", "plot.png"],
    ],
)
def test_edited_scores_are_never_shown(invoke_cli, make_entry, root, arguments):
    entry = make_entry()
    scores = entry.scores.model_copy(update={"rmse": 0.5})
    entry.model_copy(update={"scores": scores}).save("edited.json")
    with pytest.raises(EntryError, match=r"changed scores: scores\.rmse is 0\.5"):
        invoke_cli(*arguments, "edited.json")


def test_show_reports_that_scores_without_labels_are_unverified(invoke_cli, monkeypatch):
    monkeypatch.delenv("SOLVBENCH_MIRROR", raising=False)
    path = find_default_root() / "mnsol/random/mean.json"
    result = invoke_cli("show", path)
    assert f"RMSE {Entry.load(path).scores.rmse:.3f}" in result.stdout
    assert "not verified" in result.stderr


def test_two_unsubmitted_entries_with_one_name_are_rejected(make_entry):
    with pytest.raises(EntryError, match="named mine"):
        solvbench.leaderboard(TASK, [make_entry(seed=1), make_entry(seed=2)])


def test_stored_entry_is_listed_beside_different_entry_of_its_name(make_entry):
    stored_board, entry = solvbench.leaderboard(TASK), make_entry("mean")
    board = solvbench.leaderboard(TASK, entry)
    assert len(board) == len(stored_board) + 1
    assert board.loc["mean", "rmse"] == entry.scores.rmse
    assert board.loc["mean (stored)", "rmse"] == stored_board.loc["mean", "rmse"]

    stored_entry = Entry.load(find_default_root() / TASK / "mean.json")
    pd.testing.assert_frame_equal(solvbench.leaderboard(TASK, stored_entry), stored_board)


def test_suite_row_never_mixes_two_models_of_one_name(make_entry, monkeypatch):
    monkeypatch.setitem(suites.SUITES, "two", suites.Suite("two", "", (TASK, "koa/external")))
    scores = solvbench.leaderboard("two", make_entry("mean"))["score"]
    assert np.isnan(scores["mean"])
    assert scores["mean (stored)"] == solvbench.leaderboard("two").loc["mean", "score"]


def test_reported_scores_are_shown_but_not_ranked(invoke_cli):
    assert "COSMO-RS" in invoke_cli("leaderboard", "flexisol/external").stdout
    assert 'COSMO-RS"' not in invoke_cli("leaderboard", "flexisol/external", "--json").stdout


@pytest.mark.parametrize("suite_name", ["core", "papers"])
def test_suite_score_is_geometric_mean_of_rmse_ratios(suite_name):
    board = solvbench.leaderboard(suite_name)
    rmse = board[list(suites.get_task_names(suite_name))]
    expected = np.exp(np.log(rmse / rmse.loc["descriptor-trees"]).mean(axis=1, skipna=False))
    np.testing.assert_allclose(board["score"], expected)
    assert board["rank"].isna().equals(expected.isna())
    assert board.loc["descriptor-trees", "score"] == pytest.approx(1)
    assert sorted(board.query("rank == 1")["track"]) == sorted(set(board.dropna()["track"]))


@pytest.mark.slow
def test_run_scores_suite_against_installed_baseline(invoke_cli, root, monkeypatch):
    monkeypatch.setitem(suites.SUITES, "small", suites.Suite("small", "", (TASK,)))
    entries = solvbench.evaluate_suite("mean", "small", name="mine")
    baseline = solvbench.leaderboard(TASK, root=get_installed_root()).loc["descriptor-trees"]
    expected = pytest.approx(entries[TASK].scores.rmse / baseline["rmse"])
    assert solvbench.leaderboard("small", entries).loc["mine", "score"] == expected
    assert json.loads(invoke_cli("run", "mean", "small", "--json").stdout)["score"] == expected
    assert "mean scores 3." in invoke_cli("run", "mean", "small", "--out", "mine").stdout
    assert Entry.load("mine/freesolv-random.json").scores == entries[TASK].scores
