import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import solvbench
from solvbench import EntryError, score_predictions
from solvbench.leaderboard.paths import get_installed_root
from solvbench.leaderboard.standings import build_suite_standings
from solvbench.leaderboard.suite_boards import rank_stored_models, read_current_statistics
from solvbench.leaderboard.suite_leaders import describe_suite_verdicts, find_leader_changes
from solvbench.scoring.suite_bootstrap import compute_ratio_interval, resample_log_rmse
from solvbench.tasks import suites
from solvbench.tasks import task as task_module

TASK_NAMES = ("freesolv/random", "flexisol/external")


@pytest.fixture
def make_model(make_noisy_predictions, monkeypatch):
    """Define the suite `small`, and return a function that makes a model's entries on it."""
    monkeypatch.setitem(suites.SUITES, "small", suites.Suite("small", "", TASK_NAMES))

    def make_entries(name, sigmas, seed):
        tasks = map(solvbench.get_task, TASK_NAMES)
        return {
            task.name: score_predictions(task, make_noisy_predictions(task, sigma, seed), name=name)
            for task, sigma in zip(tasks, sigmas, strict=True)
        }

    return make_entries


@pytest.fixture
def stored_models(make_model, root):
    """`second` loses one task and wins the other, so it ties with `first` on the suite."""
    sigmas = {"first": [1, 3], "second": [1.5, 2.4], "poor": [2, 5]}
    models = {name: make_model(name, sigmas[name], seed) for seed, name in enumerate(sigmas)}
    solvbench.submit([entry for entries in models.values() for entry in entries.values()])
    return models


@pytest.mark.labels
@pytest.mark.slow
class TestSmallSuite:
    def test_stored_board_needs_no_labels(self, stored_models, monkeypatch):
        monkeypatch.setattr(task_module, "list_missing_datasets", lambda name: [name])
        board = solvbench.leaderboard("small")
        assert board["tied_with_best"].to_dict() == {"first": True, "second": True, "poor": False}
        assert board["score"].between(board["score_low"], board["score_high"], "neither").all()
        rows = build_suite_standings("small")
        assert find_leader_changes(rows) == [("closed", "freesolv/random", "second")]
        [verdict] = describe_suite_verdicts(rows)
        assert "lead over second is not significant" in verdict
        assert "On flexisol/external it is significantly behind second." in verdict
        assert "Without freesolv/random, second would lead." in verdict

    def test_comparison_agrees_with_the_board(self, stored_models, invoke_cli, tmp_path):
        row = build_suite_standings("small")[1]
        comparison = solvbench.compare("second", stored_models["first"], task="small")
        assert comparison.interval.model_dump() == pytest.approx(
            row.ratio_to_best.model_dump(), 1e-5
        )
        assert comparison.first.score == pytest.approx(row.score, 1e-5)
        assert comparison.to_frame()["outcome"].to_dict() == row.outcomes
        assert (comparison.losses, comparison.wins) == ([TASK_NAMES[0]], [TASK_NAMES[1]])
        assert comparison.decisive_tasks == ["freesolv/random"]
        assert not comparison.distinguishable
        for index, entry in enumerate(stored_models["poor"].values()):
            entry.save(tmp_path / "mine" / f"{index}.json")
        stdout = invoke_cli("compare", "first", "mine", "--task", "small").stdout
        assert "The first, first, is better." in stdout
        assert "wins 2, ties 0 and loses 0" in stdout

    def test_comparison_prints_sd_over_runs(
        self, stored_models, make_noisy_predictions, invoke_cli
    ):
        entries = [
            score_predictions(
                task,
                [make_noisy_predictions(task, sigma, 10 + sigma) for sigma in (1, 2)],
                name="repeated",
            )
            for task in map(solvbench.get_task, TASK_NAMES)
        ]
        solvbench.submit(entries)
        stdout = invoke_cli("compare", "first", "repeated", "--task", "small").stdout
        for entry in entries:
            assert f"{entry.scores.rmse:.3f} ± {entry.run_sd.rmse:.3f}" in stdout

    def test_unsubmitted_leader_is_compared_with_stored_models(self, stored_models, make_model):
        board = solvbench.leaderboard("small", make_model("first", [0.6, 1.5], 9))
        assert board.index[board["tied_with_best"]].tolist() == ["first"]
        assert board.loc["first (stored)", "score_low"] > board.loc["first", "score_high"]

    def test_edited_or_outdated_board_fails(self, stored_models, make_model, root, invoke_cli):
        path = root / "small" / "board.json"
        original = path.read_text()
        data = json.loads(original)
        data["entries"][1]["tied_with_best"] = False
        shutil.copytree(root, "base")
        path.write_text(json.dumps(data))
        assert "tied_with_best" in invoke_cli("verify", "--base", "base", exit_code=1).stdout
        solvbench.submit(make_model("best", [0.6, 1.5], 9).values())
        invoke_cli("verify", "--base", "base")
        expected = solvbench.leaderboard("small")
        path.write_text(original)
        assert solvbench.verify([path])[0].status == "failed"
        assert solvbench.leaderboard("small").equals(expected)
        path.unlink()  # as under a directory that an earlier release wrote
        assert {result.status for result in solvbench.verify()} == {"passed"}

    def test_incomplete_or_mixed_model_is_refused(self, make_model):
        first, second = make_model("first", [1, 3], 0), make_model("second", [1, 3], 1)
        name = TASK_NAMES[0]
        for source, message in [
            ({name: first[name]}, "no entry on flexisol/external"),
            (first | {name: second[name]}, "of first, second"),
            (first[name], "single entry"),
        ]:
            with pytest.raises(EntryError, match=message):
                solvbench.compare(source, second, task="small")
        with pytest.raises(EntryError, match="compared on a suite"):
            solvbench.compare(first, second)


@pytest.mark.parametrize("first_sigmas", [[1], [1, 1.3, 1.6]])
def test_repeating_a_task_adds_no_evidence(task, make_noisy_predictions, first_sigmas):
    """A molecule is drawn once for all tasks, and a seed's effect is shared by them."""
    entries = [
        score_predictions(task, [make_noisy_predictions(task, s, seed) for s in sigmas], seed=0)
        for seed, sigmas in enumerate([first_sigmas, [2]])
    ]
    single, repeated = (
        compute_ratio_interval(*(resample_log_rmse(tasks, [item] * len(tasks)) for item in entries))
        for tasks in ([task], [task, replace(task), replace(task)])
    )
    assert repeated.model_dump() == pytest.approx(single.model_dump())
    assert single.low < np.mean(first_sigmas) / 2 < single.high


@pytest.mark.parametrize("suite_name", suites.SUITES)
def test_installed_board_has_every_ranked_model(suite_name):
    rows = rank_stored_models(suite_name, get_installed_root())
    statistics = read_current_statistics(suite_name, rows, get_installed_root())
    assert list(statistics) == [row.model for row in rows if row.rank]
