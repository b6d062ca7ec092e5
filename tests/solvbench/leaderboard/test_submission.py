import json
import shutil

import numpy as np
import pytest

import solvbench
from solvbench import Entry, EntryError, score_predictions
from solvbench.leaderboard.paths import find_default_root
from solvbench.leaderboard.review import find_unchanged_tasks, review_changes


def test_submitted_file_is_listed_on_board(invoke_cli, make_entry, root):
    make_entry().save("mine.json")
    invoke_cli("submit", "mine.json", "--name", "net", "--outside-data", "QM9")
    invoke_cli("verify")
    [row] = json.loads(invoke_cli("leaderboard", "freesolv/random", "--json").stdout)
    assert (row["model"], row["rank"], row["outside_data"]) == ("net", 1, ["QM9"])
    assert "Open track" in invoke_cli("leaderboard", "freesolv/random").stdout


@pytest.mark.parametrize("name", ["../up", "a/b", "board", ".hidden", "nul"])
def test_invalid_file_name_is_rejected(invoke_cli, make_entry, root, name):
    make_entry().save("mine.json")
    with pytest.raises(EntryError, match="name"):
        invoke_cli("submit", "mine.json", "--name", name)
    assert list(root.iterdir()) == []


def test_existing_entry_is_overwritten_only_with_replace(make_entry, root):
    solvbench.submit(make_entry())
    path = root / "freesolv/random/mine.json"
    original_bytes = path.read_bytes()
    for name in ("mine", "MINE"):
        with pytest.raises(EntryError, match="overwrite"):
            solvbench.submit(make_entry(name, seed=1))
    assert path.read_bytes() == original_bytes
    solvbench.submit(make_entry(seed=1), replace=True)
    assert path.read_bytes() != original_bytes


@pytest.mark.parametrize("name", ["mine", "MINE"])
def test_name_conflict_outside_root_is_only_a_warning(make_entry, root, name):
    solvbench.submit(make_entry())
    other = make_entry(name, seed=1, description="Another model.")
    other.save("other.json")
    [result] = solvbench.verify(["other.json"])
    assert result.status == "passed"
    assert "leaderboards/freesolv/random/mine.json, has this name" in result.reason
    with pytest.raises(EntryError, match="overwrite"):
        solvbench.submit(other)


def test_entry_with_edited_scores_is_rejected(make_entry, root):
    entry = make_entry()
    edited = entry.model_copy(update={"scores": entry.scores.model_copy(update={"rmse": 0.5})})
    with pytest.raises(EntryError, match="changed scores"):
        solvbench.submit(edited)
    assert list(root.iterdir()) == []


@pytest.mark.parametrize(("factor", "unit"), [(4.184, "kJ/mol"), (1 / 627.509, "hartree")])
def test_wrong_unit_is_rejected_by_submit_and_by_review(
    task, make_noisy_predictions, root, factor, unit
):
    table = make_noisy_predictions(task)
    entry = score_predictions(task, table.assign(dg=table["dg"] * factor))
    with pytest.raises(EntryError, match=unit):
        solvbench.submit(entry)
    assert list(root.iterdir()) == []

    base = shutil.copytree(root, root.with_name("base"))
    entry.save(root / task.name / "model.json")
    [failure] = review_changes(root, base, solvbench.verify(write=True))
    assert (failure.status, unit in failure.reason) == ("failed", True)


def test_inconclusive_unit_error_is_logged(task, make_noisy_predictions, root, caplog):
    table = make_noisy_predictions(task, sigma=3)
    result, _ = solvbench.submit(score_predictions(task, table.assign(dg=table["dg"] * 4.184)))
    assert result.status == "passed"
    assert "kJ/mol" in caplog.text


@pytest.mark.parametrize(
    "perturb",
    [
        lambda dg: dg,
        lambda dg: dg.round(1),
        lambda dg: dg + 0.2,
        lambda dg: dg + np.random.default_rng(5).normal(0, 0.05, len(dg)),
        lambda dg: dg.mask(dg.index % 4 == 0, dg + 1).mask(dg.index == 1),
    ],
)
def test_copy_is_rejected_by_submit_and_by_review(
    task, make_noisy_predictions, make_entry, root, perturb
):
    solvbench.submit(make_entry("first"))
    base = shutil.copytree(root, root.with_name("base"))
    table = make_noisy_predictions(task)
    copy = score_predictions(task, table.assign(dg=perturb(table["dg"])), name="copy")
    with pytest.raises(EntryError, match="a copy, or nearly, of those of first"):
        solvbench.submit(copy)
    copy.save(root / task.name / "copy.json")
    [failure] = review_changes(root, base, solvbench.verify(write=True))
    assert (failure.path.name, "a copy" in failure.reason) == ("copy.json", True)


@pytest.mark.labels
@pytest.mark.parametrize(
    ("task_name", "model_names"),
    [
        pytest.param("mnsol/unseen-element", ["cpcm-0.5", "iefpcm"], marks=pytest.mark.mnsol),
        pytest.param("mnsol/holdout", ["ml-pcm", "ml-pcm-dsd"], marks=pytest.mark.mnsol),
        ("flexisol/external", ["mean", "additive"]),
    ],
)
def test_most_similar_reference_entries_are_not_copies(tmp_path, task_name, model_names):
    paths = [find_default_root() / task_name / f"{name}.json" for name in model_names]
    results = solvbench.submit(map(Entry.load, paths), root=tmp_path)
    assert [result.status for result in results] == ["passed", "passed", "written"]


@pytest.mark.parametrize(("is_same_model", "failure_count"), [(True, 0), (False, 1)])
def test_review_rejects_name_of_another_tasks_model(
    make_entry, tmp_path, is_same_model, failure_count
):
    stored_path = find_default_root() / "conn2024/resampled/mean.json"
    root, base = tmp_path / "leaderboards", tmp_path / "base"
    for directory in (root, base):
        (directory / "conn2024/resampled").mkdir(parents=True)
        shutil.copy(stored_path, directory / "conn2024/resampled")
    model = Entry.load(stored_path).model if is_same_model else make_entry("mean").model
    results = solvbench.submit(make_entry().model_copy(update={"model": model}), root=root)
    assert len(list(review_changes(root, base, results))) == failure_count


def test_review_allows_adding_but_not_replacing_an_entry(invoke_cli, make_entry, root):
    solvbench.submit(make_entry("first"))
    shutil.copytree(root, "base")
    solvbench.submit(make_entry("second", seed=1))
    invoke_cli("verify", "--base", "base")
    solvbench.submit(make_entry("first", seed=2), replace=True)
    stdout = invoke_cli("verify", "--base", "base", exit_code=1).stdout
    assert "overwrites an existing entry" in stdout


def test_review_verifies_only_changed_tasks(invoke_cli, make_entry, root):
    solvbench.submit(make_entry("first"))
    invalid_path = root / "conn2024/resampled/invalid.json"
    invalid_path.parent.mkdir(parents=True)
    invalid_path.write_text("{")
    base = shutil.copytree(root, root.with_name("base"))
    assert find_unchanged_tasks(root, base) == set()  # as on a push, which verifies everything

    solvbench.submit(make_entry("second", seed=1))
    result = invoke_cli("verify", "--base", "base")
    assert result.stdout.count("passed") == 3
    assert "not checked again: 1" in result.stderr
    invalid_path.write_text("[")
    assert find_unchanged_tasks(root, base) == set()
    invalid_path.unlink()
    assert find_unchanged_tasks(root, base) == set()
