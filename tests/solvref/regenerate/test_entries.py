import json
import shutil
from pathlib import Path

import pytest
import sklearn
from typer.testing import CliRunner

import solvbench
from solvbench.leaderboard.paths import build_entry_path
from solvbench.scoring.runs import build_prediction_table
from solvdata.errors import InvalidInputError, MissingDependencyError
from solvref.cli import app
from solvref.regenerate.entries import chemprop, recipes
from solvref.regenerate.entries.comparison import compare_entries
from solvref.regenerate.entries.recipes import EntryKey
from solvref.regenerate.entries.regeneration import compute_entries
from solvref.shards import Workers

STORED_ROOT = Path(__file__).parents[3] / "leaderboards"
TASK = "freesolv/random"


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A `leaderboards` directory in the working directory, with a copy of one board."""
    shutil.copytree(STORED_ROOT / TASK, tmp_path / "leaderboards" / TASK)
    shutil.copy(STORED_ROOT / "entry.schema.json", tmp_path / "leaderboards")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "leaderboards"


def regenerate_entries(*arguments):
    command = ["regenerate", "entries", "--task", TASK, *arguments]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def shift_one_prediction(path, offset):
    predictions = build_prediction_table(solvbench.Entry.load(path))
    predictions.loc[3, "dg"] += offset
    solvbench.score_predictions(TASK, predictions, name=path.stem).save(path)


def test_every_reference_entry_is_stored():
    keys = recipes.select_entries()
    assert [
        key for key in keys if not build_entry_path(STORED_ROOT, key.task, key.model).is_file()
    ] == []


@pytest.mark.labels
@pytest.mark.slow
def test_encrypted_entry_is_reproduced():
    key = EntryKey("additive", "mnsol/random")
    [recomputed] = compute_entries([key], STORED_ROOT, Workers())
    stored = solvbench.Entry.load(build_entry_path(STORED_ROOT, key.task, key.model))
    assert compare_entries(stored, recomputed).within_tolerance


@pytest.mark.slow
def test_check_reproduces_stored_entries(root):
    result = regenerate_entries("--check", "--json", "--model", "mean", "--model", "additive")
    assert result.exit_code == 0
    assert [(row["model"], row["within_tolerance"]) for row in json.loads(result.stdout)] == [
        ("mean", True),
        ("additive", True),
    ]


@pytest.mark.slow
def test_check_names_only_the_versions_that_differ(root):
    path = root / TASK / "mean.json"
    shift_one_prediction(path, 0.01)
    entry = solvbench.Entry.load(path)
    entry.model_copy(update={"software": entry.software | {"scikit-learn": "0.1"}}).save(path)
    result = regenerate_entries("--check", "--json", "--model", "mean")
    [difference] = json.loads(result.stdout)
    assert f"scikit-learn 0.1 -> {sklearn.__version__}" in difference["version_differences"]
    assert "numpy" not in difference["version_differences"]
    assert difference["version_differences"] in result.stderr
    assert "constraints.txt" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("offset", [0.01, float("nan")])
def test_changed_prediction_fails_the_check_until_regenerated(root, offset):
    path = root / TASK / "mean.json"
    shift_one_prediction(path, offset)
    assert regenerate_entries("--check", "--model", "mean").exit_code == 1
    assert regenerate_entries("--model", "mean").exit_code == 0
    assert regenerate_entries("--check", "--model", "mean").exit_code == 0
    assert {verdict.status for verdict in solvbench.verify([path], root=root)} == {"passed"}
    assert solvbench.leaderboard(TASK).loc["mean", "reproduced"]


@pytest.mark.parametrize(
    ("resume", "expected_models"), [(True, ["additive"]), (False, ["mean", "additive"])]
)
def test_interrupted_run_is_resumed_only_on_request(monkeypatch, resume, expected_models):
    evaluated_models = []

    def load_stored_entry(model, task, name, **options):
        evaluated_models.append(name)
        return solvbench.Entry.load(build_entry_path(STORED_ROOT, task, name))

    monkeypatch.setattr(solvbench, "evaluate", load_stored_entry)
    keys = [EntryKey("mean", TASK), EntryKey("additive", TASK)]
    next(compute_entries(keys, STORED_ROOT, Workers()))
    evaluated_models.clear()
    assert len(list(compute_entries(keys, STORED_ROOT, Workers(), resume=resume))) == 2
    assert evaluated_models == expected_models


def test_finished_run_deletes_its_chemprop_networks(monkeypatch):
    directory_existed = []

    def create_work_directory(model_name, task, interpreter, checkout, work_directory, jobs):
        directory_existed.append(work_directory.exists())
        work_directory.mkdir(parents=True, exist_ok=True)
        return solvbench.Entry.load(STORED_ROOT / "combisolv/unseen-solute/chemprop.json")

    monkeypatch.setattr(chemprop, "evaluate_chemprop", create_work_directory)
    for _ in range(2):
        list(compute_entries([EntryKey("chemprop", TASK)], STORED_ROOT, Workers(), Path("python")))
    assert directory_existed == [False, False]


@pytest.mark.parametrize("model", recipes.CHEMPROP_MODELS)
def test_chemprop_requires_its_interpreter(model):
    with pytest.raises(MissingDependencyError, match="--chemprop-python"):
        next(compute_entries([EntryKey(model, "flexisol/external")], STORED_ROOT, Workers()))


@pytest.mark.parametrize(
    ("models", "is_selected"), [((), False), (("chemprop",), True)], ids=["default", "by name"]
)
def test_chemprop_is_skipped_unless_requested_by_name(models, is_selected):
    task = "flexisol/external"
    keys = recipes.select_available_entries(models, [task], has_chemprop=False, sample_size=None)
    assert (EntryKey("chemprop", task) in keys) == is_selected


@pytest.mark.parametrize(
    ("model", "message"), [("aditive", "Did you mean additive"), ("chemprop", "no reference entry")]
)
def test_selection_without_a_reference_entry_raises(model, message):
    with pytest.raises(InvalidInputError, match=message):
        recipes.select_entries([model], [TASK])
