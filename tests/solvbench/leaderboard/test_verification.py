import json
import shutil

import numpy as np
import pytest

import solvdata
from solvbench import score_predictions, verify
from solvbench.entries import records
from solvbench.leaderboard.boards import read_leaderboard
from solvbench.leaderboard.paths import get_installed_root
from solvbench.leaderboard.verification import determine_exit_code
from solvdata.datasets import catalog


@pytest.fixture
def save_entry(task, root):
    def save_entry(name, table):
        path = root / task.name / f"{name}.json"
        score_predictions(task, table, name=name).save(path)
        return path

    return save_entry


def edit_json(path, change):
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data))


def edit_first_fold(change):
    return lambda entry: [change(entry["predictions"][0][name]) for name in ("pair_id", "dg")]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda entry: entry["scores"].update(rmse=entry["scores"]["rmse"] - 1e-5),
            "changed scores: scores",
        ),
        (lambda entry: entry["intervals"]["mue"].update(high=0.1), "intervals.mue.high"),
        (lambda entry: entry["folds"][2]["scores"].update(bias=0.5), "folds[2].scores.bias"),
        (lambda entry: entry.update(coverage=0.5), "coverage"),
        (lambda entry: entry["task"].update(hash="0" * 64), "wrong task hash"),
        (lambda entry: entry["task"].update(restricted=True), "wrong task"),
        (lambda entry: entry.update(schema_version=4), "unknown schema version 4"),
        (lambda entry: entry["runs"][0]["scores"].update(mue=0.5), "runs[0].scores.mue"),
        (lambda entry: entry.update(run_sd=entry["scores"]), "run_sd"),
        (lambda entry: entry.update(quantity="pka"), "quantity"),
        (lambda entry: entry.update(track="open"), "track must be"),
        (lambda entry: entry.update(uncertainty={"inside_90": 0.9, "crps": 0.1}), "uncertainty"),
        (lambda entry: entry.update(surprise=1), "surprise"),
        (lambda entry: entry["model"].update(name="other"), "misplaced"),
        (lambda entry: entry["model"].update(link="ftp://example.org"), "model.link"),
        (lambda entry: entry["predictions"][0]["dg"].__setitem__(0, np.inf), "infinite"),
        (edit_first_fold(list.pop), "1 missing"),
        (edit_first_fold(lambda column: column.append(column[0])), "1 repeated"),
        (
            lambda entry: entry["predictions"].append({"fold": 9, "pair_id": ["x"], "dg": [0]}),
            "1 extra",
        ),
    ],
)
def test_edited_entry_fails_with_cause(
    task, make_noisy_predictions, save_entry, root, change, cause
):
    path = save_entry("mine", make_noisy_predictions(task))
    edit_json(path, change)
    result = verify([path], root=root)[0]
    assert result.status == "failed"
    assert cause in result.reason


def test_stored_rows_may_be_in_any_order(task, make_noisy_predictions, save_entry, root):
    def reverse_rows(entry):
        entry["predictions"].reverse()
        edit_first_fold(list.reverse)(entry)

    edit_json(path := save_entry("mine", make_noisy_predictions(task)), reverse_rows)
    assert verify([path], root=root)[0].status == "passed"
    edit_json(path, lambda entry: entry["predictions"][0]["pair_id"].reverse())
    assert "changed scores" in verify([path], root=root)[0].reason


def test_unreadable_file_fails(task, make_noisy_predictions, save_entry, root, monkeypatch):
    path = save_entry("mine", make_noisy_predictions(task))
    path.write_text(path.read_text()[:500])
    assert "not valid JSON" in verify([path], root=root)[0].reason
    monkeypatch.setattr(records, "MAX_FILE_BYTES", 499)
    assert "size limit" in verify([path], root=root)[0].reason


def test_board_ranks_entries_and_detects_changes(task, make_noisy_predictions, save_entry, root):
    save_entry("a", make_noisy_predictions(task, 1, seed=1))
    save_entry("b", make_noisy_predictions(task, 1, seed=2))
    poor_path = save_entry("poor", make_noisy_predictions(task, 2))
    save_entry(
        "abstaining",
        make_noisy_predictions(task, 0.5).assign(dg=lambda rows: rows["dg"].mask(rows.index < 7)),
    )
    assert "board is missing" in verify(root=root)[-1].reason
    assert (
        determine_exit_code(verify(root=root, write=True))
        == determine_exit_code(verify(root=root))
        == 0
    )

    standings = read_leaderboard(task.name, root).standings
    assert [row.model for row in standings[2:]] == ["poor", "abstaining"]
    assert [row.rank for row in standings] == [1, 2, 3, None]
    assert [row.tied_with_best for row in standings] == [True, True, False, None]

    leader_path = save_entry(standings[0].model, make_noisy_predictions(task, 3))
    poor_path.write_bytes(poor_path.read_bytes().replace(b"\n", b"\r\n"))
    board = read_leaderboard(task.name, root)
    assert board.unverified_paths == [leader_path]
    assert [(row.rank, row.tied_with_best) for row in board.standings[:2]] == [(1, None), (2, None)]
    assert "out of date" in verify(root=root)[-1].reason


def test_only_structure_is_checked_without_labels(root, monkeypatch):
    monkeypatch.delenv("SOLVBENCH_MIRROR", raising=False)
    task_directory = root / "mnsol/random"
    shutil.copytree(get_installed_root() / "mnsol/random", task_directory)
    original_bytes = (task_directory / "board.json").read_bytes()
    results = verify(root=root, write=True)
    assert ({result.status for result in results}, determine_exit_code(results)) == (
        {"not verified"},
        3,
    )
    assert (task_directory / "board.json").read_bytes() == original_bytes

    edit_json(
        task_directory / "board.json", lambda board: board["entries"][0]["scores"].update(rmse=0.1)
    )
    edit_json(task_directory / "mean.json", lambda entry: entry["scores"].update(rmse=1.23456))
    failed = {result.path.name for result in verify(root=root) if result.status == "failed"}
    assert failed == {"board.json", "mean.json"}


@pytest.mark.parametrize("name", catalog.TASKS)
def test_every_board_lists_baselines(name):
    model_names = {standing.model for standing in read_leaderboard(name).standings}
    assert model_names >= {"mean", "additive", "descriptor-trees"}


@pytest.mark.labels
@pytest.mark.slow
def test_stored_entries_and_boards_pass_without_warnings():
    for result in verify():
        if result.path.parts[-3] == "mnsol" and not solvdata.is_available_locally("mnsol"):
            assert result.status == "not verified", result
        else:
            assert (result.status, result.reason) == ("passed", ""), result
