import json

import numpy as np
import pytest

import solvbench
from solvbench import Entry, EntryError, score_predictions
from solvbench.leaderboard.paths import find_default_root
from solvdata import InvalidInputError


def test_comparison_finds_difference_and_worst_solute(
    invoke_cli, task, make_noisy_predictions, tmp_path
):
    table = make_noisy_predictions(task)
    worse_table = table.assign(dg=table["dg"] + np.where(table.index == 7, 30, 1))
    first, second = score_predictions(task, table), score_predictions(task, worse_table)
    paths = tmp_path / "a.json", tmp_path / "b.json"
    first.save(paths[0])
    second.save(paths[1])
    comparison = json.loads(invoke_cli("compare", *paths, "--json").stdout)
    difference, interval = comparison["difference"], comparison["interval"]
    assert difference == pytest.approx(first.scores.rmse - second.scores.rmse, abs=1e-5)
    assert interval["low"] < difference < interval["high"] < 0
    assert comparison["distinguishable"]
    assert comparison["solutes"][0]["name"] == task.get_test_rows()["solute"][7]
    assert f"{difference:+.3f}" in invoke_cli("compare", *paths).stdout


def test_equally_accurate_entries_are_indistinguishable(make_entry):
    assert not solvbench.compare(make_entry(seed=1), make_entry(seed=2)).distinguishable


def test_entries_on_different_tasks_are_rejected(make_entry):
    other = Entry.load(find_default_root() / "mnsol/random/mean.json")
    with pytest.raises(EntryError, match="on one task"):
        solvbench.compare(make_entry(), other)


def test_compare_accepts_board_names_and_lists(invoke_cli, make_entry, task):
    entry = make_entry(sigma=0.5)
    with_trees, with_mean = solvbench.compare(entry, ["descriptor-trees", "mean"])
    assert with_trees == solvbench.compare(entry, "descriptor-trees")
    expected = entry.scores.mue - solvbench.leaderboard(task.name).loc["mean", "mue"]
    assert with_mean.mue_difference == pytest.approx(expected, abs=1e-5)
    assert with_mean.mue_interval.low < expected < with_mean.mue_interval.high < 0
    stdout = invoke_cli(
        "compare", "mean", "hybrid", "additive", "--task", task.name, "--json"
    ).stdout
    assert [item["mue_distinguishable"] for item in json.loads(stdout)] == [True, False]
    with pytest.raises(InvalidInputError, match="Did you mean hybrid"):
        solvbench.compare(entry, "hybird")
