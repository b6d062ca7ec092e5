"""Entries of several runs on a board. Every check applies to each run."""

import json

import pytest

import solvbench
from solvbench import EntryError, score_predictions
from solvbench.leaderboard.boards import read_leaderboard
from solvbench.leaderboard.noise import describe_noise
from solvbench.leaderboard.verification import list_warnings

TASK = "freesolv/random"


@pytest.fixture
def make_repeated_entry(task, make_noisy_predictions):
    def make_entry(name, sigmas, seed=0):
        tables = [
            make_noisy_predictions(task, sigma, seed + index) for index, sigma in enumerate(sigmas)
        ]
        return score_predictions(task, tables, name=name, seed=seed)

    return make_entry


def test_variance_between_runs_makes_a_tie(make_repeated_entry, make_entry, root):
    leader = make_entry("leader", 1.0, seed=100)
    variable = make_repeated_entry("variable", [0.9, 1.4, 1.9])
    solvbench.submit([leader, variable, make_repeated_entry("stable", [1.4] * 3, seed=10)])
    board = solvbench.leaderboard(TASK)
    assert board["tied_with_best"].to_dict() == {"leader": True, "variable": True, "stable": False}
    assert board.loc["variable", ["run_count", "rmse_sd"]].tolist() == [3, variable.run_sd.rmse]
    standings = read_leaderboard(TASK).standings
    assert [row.model for row in standings if "one run" in row.notes] == ["leader"]
    comparison = solvbench.compare("variable", "leader", task=TASK)
    assert not comparison.distinguishable
    assert "leader has one run" in str(comparison)
    assert "one run" not in str(solvbench.compare("variable", "stable", task=TASK))


def test_compare_command_prints_sd_and_run_count(invoke_cli, make_repeated_entry, make_entry, root):
    repeated, single = make_repeated_entry("repeated", [1, 2, 3]), make_entry("single", seed=100)
    solvbench.submit([repeated, single])
    stdout = invoke_cli("compare", "repeated", "single", "--task", TASK).stdout
    score_table = stdout.split("\n\n")[1]
    rows = {cells[0]: cells[1:] for cells in map(str.split, score_table.splitlines())}
    assert rows["repeated"][:3] == [
        f"{repeated.scores.rmse:.3f}",
        "±",
        f"{repeated.run_sd.rmse:.3f}",
    ]
    assert (rows["repeated"][-1], rows["single"][-1]) == ("3", "1")
    assert "±" not in rows["single"]


def test_board_cannot_claim_more_runs(make_entry, root):
    solvbench.submit(make_entry())
    data = json.loads((path := root / TASK / "board.json").read_text())
    data["entries"][0]["run_count"] = 3
    path.write_text(json.dumps(data))
    assert "run_count" in solvbench.verify()[-1].reason


def test_leak_in_one_run_removes_the_rank(make_repeated_entry):
    entry = make_repeated_entry("mine", [2, 2, 0.01])
    assert "close to the labels (run 2)" in list_warnings(entry)[0]
    assert solvbench.leaderboard(TASK, entry).loc["mine", "implausible"]


def test_copy_or_wrong_unit_in_one_run_is_refused(task, make_noisy_predictions, root):
    original, first, second = (make_noisy_predictions(task, seed=seed) for seed in range(3))
    solvbench.submit(score_predictions(task, [first, original], name="original"))
    with pytest.raises(EntryError, match="copy"):
        solvbench.submit(score_predictions(task, [second, original]))
    with pytest.raises(EntryError, match=r"Run 1: .* J/mol"):
        solvbench.submit(score_predictions(task, [second, second.assign(dg=second["dg"] * 4184)]))


def test_every_run_must_be_reproduced(make_repeated_entry, root):
    solvbench.submit(stored := make_repeated_entry("mine", [1, 1, 1]))
    with pytest.raises(EntryError, match="has 3 runs, and the new one 1"):
        solvbench.reproduce(stored, make_repeated_entry("mine", [1]))
    with pytest.raises(EntryError, match="the new run 1 has"):
        solvbench.reproduce(stored, make_repeated_entry("mine", [1, 1.2, 0.8]))
    solvbench.reproduce(stored, make_repeated_entry("mine", [1, 1.01, 0.99]))
    assert solvbench.leaderboard(TASK).loc["mine", "reproduced"]


@pytest.mark.slow
def test_reproduce_command_repeats_every_run(invoke_cli, task, root):
    solvbench.submit(solvbench.evaluate("mean", task, seeds=[3, 8]))
    invoke_cli("reproduce", root / TASK / "mean.json", "mean")
    assert solvbench.leaderboard(TASK).loc["mean", "reproduced"]


def test_board_says_when_the_leader_is_under_the_noise(invoke_cli, make_entry, root):
    solvbench.submit(make_entry("coarse", 1.0))
    text = describe_noise(TASK, read_leaderboard(TASK).standings)
    assert text.endswith("about 0.3 kcal/mol.")
    solvbench.submit(make_entry("fine", 0.25, seed=1))
    assert solvbench.leaderboard(TASK)["below_noise"].to_dict() == {"fine": True, "coarse": False}
    stdout = " ".join(invoke_cli("leaderboard", TASK).stdout.split())
    assert "fine (closed track) is already under it" in stdout
