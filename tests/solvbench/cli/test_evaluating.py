import json
import os
import shutil
import threading

import pandas as pd
import pytest
from typer.testing import CliRunner

from solvbench import Entry, EntryError, evaluate, leaderboard, plot_leaderboard, score_predictions
from solvbench.cli import app
from solvbench.tasks.suites import SUITES, Suite
from solvdata import InvalidInputError
from solvdata.schema import LOG_S

TASK = "freesolv/random"
MODEL_SOURCE = """
import os
from pathlib import Path

FIT_LOG = Path(__file__).with_name("fits")

class Model:
    def fit(self, X, y):
        if Path("crash").exists() and FIT_LOG.exists() and FIT_LOG.stat().st_size >= 2:
            raise RuntimeError("out of memory")
        with FIT_LOG.open("a") as log:
            log.write("x")
        print("output from Python")
        os.write(1, b"output from C")

    def predict(self, X):
        import helper
        return [helper.VALUE] * len(X)
"""


def invoke_app(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def read_json_output(*arguments):
    result = invoke_app(*arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture
def model_spec(tmp_path):
    (tmp_path / "mine.py").write_text(MODEL_SOURCE)
    (tmp_path / "helper.py").write_text("VALUE = -4.0")
    return "mine.py:Model"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "helper_source", "fit_count", "expected_value"),
    [
        (["--resume"], "VALUE = -4.0", 5, -4),
        (["--resume"], "VALUE = -3", 2 + 5, -3),
        ([], "VALUE = -4.0", 2 + 5, -4),
    ],
)
def test_a_run_resumes_on_request_unless_its_code_changed(
    run_command, model_spec, tmp_path, options, helper_source, fit_count, expected_value
):
    (tmp_path / "crash").touch()
    failed_run = run_command("run", model_spec, TASK)
    assert failed_run.returncode == 1
    for fragment in "fold 2", "Traceback", "mine.py", "out of memory", "--resume":
        assert fragment in failed_run.stderr

    (tmp_path / "crash").unlink()
    (tmp_path / "helper.py").write_text(helper_source)
    second_run = run_command("run", model_spec, TASK, "--json", *options)
    assert len((tmp_path / "fits").read_text()) == fit_count
    assert ("Reusing 2 of 5 folds" in second_run.stderr) == (fit_count == 5)
    folds = json.loads(second_run.stdout)["predictions"]
    assert {dg for fold in folds for dg in fold["dg"]} == {expected_value}


@pytest.mark.slow
def test_a_model_file_runs_in_several_processes(run_command, model_spec, tmp_path):
    result = run_command("run", model_spec, TASK, "--jobs", 2, "--json", "--out", "new/entry.json")
    entry = Entry.load(tmp_path / "new/entry.json")
    assert json.loads(result.stdout) == entry.model_dump()
    assert (entry.model.name, entry.coverage) == ("mine", 1)


@pytest.mark.slow
def test_export_and_score_agree_with_evaluate(tmp_path):
    read_json_output("export", TASK, tmp_path, "--json")
    tables = []
    for index in range(5):
        train = pd.read_csv(tmp_path / f"fold-{index}/train.csv")
        test = pd.read_csv(tmp_path / f"fold-{index}/test.csv")
        assert "dg" not in test
        tables.append(test.assign(fold=index, dg=train["dg"].mean()))
    pd.concat(tables).to_csv(tmp_path / "mine.csv", sep=";", decimal=",")
    entry = read_json_output("score", TASK, tmp_path / "mine.csv", "--json")
    assert entry["scores"] == evaluate("mean", TASK).scores.model_dump()


@pytest.fixture
def suite(monkeypatch, tmp_path):
    monkeypatch.setitem(SUITES, "small", Suite("small", "", (TASK, "flexisol/external")))
    monkeypatch.chdir(tmp_path)
    return SUITES["small"]


def write_mean_predictions(task_directory, label="dg"):
    tables = [
        pd.read_csv(directory / "test.csv").assign(
            fold=int(directory.name.removeprefix("fold-")),
            **{label: pd.read_csv(directory / "train.csv")[label].mean()},
        )
        for directory in task_directory.glob("fold-*")
    ]
    pd.concat(tables).to_csv(task_directory / "predictions.csv", index=False)


@pytest.mark.labels
@pytest.mark.slow
def test_a_suite_is_scored_from_its_export_only_when_complete(suite, tmp_path):
    invoke_app("export", suite.name, "folds")
    first, second = (tmp_path / "folds" / name for name in suite.tasks)
    arguments = "score", suite.name, "folds", "--name", "mine", "--out", "entries"
    write_mean_predictions(first)
    with pytest.raises(InvalidInputError, match="missing: folds/flexisol/external"):
        invoke_app(*arguments)
    (second / "predictions.csv").write_text("fold,pair_id,dg\n0,unknown,1")
    with pytest.raises(EntryError, match=r"external/predictions\.csv"):
        invoke_app(*arguments)
    assert not list(tmp_path.glob("entries/*"))

    write_mean_predictions(second)
    with pytest.raises(InvalidInputError, match="--cpu-seconds"):
        invoke_app(*arguments, "--cpu-seconds", 1)
    result = read_json_output(*arguments, "--json")
    assert result["score"] == pytest.approx(leaderboard(suite.name).loc["mean", "score"])
    assert result["score_low"] < result["score"] < result["score_high"]
    assert {Entry.load(path).task.name for path in tmp_path.glob("entries/*")} == set(suite.tasks)


def test_runs_are_scored_from_several_files_or_a_run_column(task, make_noisy_predictions, tmp_path):
    runs = {run: make_noisy_predictions(task, seed=run) for run in (2, 10)}
    paths = [tmp_path / f"{run}.csv" for run in runs]
    for table, path in zip(runs.values(), paths, strict=True):
        table.to_csv(path, index=False)
    pd.concat(runs, names=["run", "row"]).to_csv(tmp_path / "all.csv")
    expected = score_predictions(task, list(runs.values()), seed=[2, 10]).model_dump()["runs"]
    for files in paths, [tmp_path / "all.csv"]:
        entry = read_json_output("score", TASK, *files, "--seed", 2, "--seed", 10, "--json")
        assert entry["runs"] == expected
    with pytest.raises(InvalidInputError, match="once"):
        invoke_app("score", TASK, paths[0], paths[0])


@pytest.mark.slow
def test_repeated_runs_and_subgroups_are_shown(tmp_path):
    invoke_app("run", "mean", TASK, "--seeds", 2, "--seed", 7, "--out", tmp_path / "entry.json")
    assert [run.seed for run in Entry.load(tmp_path / "entry.json").runs] == [7, 8]
    output = invoke_app("show", tmp_path / "entry.json").stdout
    for fragment in "± 0.000", "mean of 2 runs", "Noise", "6 to 10 heavy atoms":
        assert fragment in output


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_predictions_with_sigma_are_read_from_a_pipe(task, make_noisy_predictions, tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    content = make_noisy_predictions(task).assign(sigma=1.0).to_csv(index=False)
    threading.Thread(target=path.write_text, args=[content], daemon=True).start()
    entry = read_json_output("score", TASK, path, "--json")
    assert entry["uncertainty"]["inside_90"] == pytest.approx(0.9, abs=0.03)


@pytest.mark.labels
@pytest.mark.slow
def test_solubility_is_exported_scored_and_shown_in_its_unit(tmp_path):
    task_name, entry_path = "leeds/external", tmp_path / "entry.json"
    invoke_app("export", task_name, tmp_path)
    write_mean_predictions(tmp_path, "log_s")
    outputs = [
        invoke_app("score", task_name, tmp_path, "--out", entry_path).stdout,
        invoke_app("show", entry_path, "--format", "markdown").stdout,
        invoke_app("leaderboard", task_name, entry_path, "--format", "latex").stdout,
        Entry.load(entry_path).plot().axes[0].get_xlabel(),
        plot_leaderboard(task_name, Entry.load(entry_path)).axes[0].get_xlabel(),
    ]
    assert [(LOG_S.unit in text, "kcal" in text) for text in outputs] == [(True, False)] * 5


def test_an_unwritable_output_is_refused_before_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr("solvbench.evaluation.runner.Evaluator", None)
    (tmp_path / "file").touch()
    for output_path in tmp_path / "file/entry.json", tmp_path:
        with pytest.raises(InvalidInputError):
            invoke_app("run", "mean", TASK, "--out", output_path)


@pytest.mark.slow
def test_an_entry_is_saved_elsewhere_if_the_output_fails_after_the_run(tmp_path, monkeypatch):
    output_path = tmp_path / "directory/entry.json"
    monkeypatch.setattr(
        "solvbench.cli.evaluating.check_writable", lambda *_: output_path.parent.touch()
    )
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(InvalidInputError) as raised:
        invoke_app("run", "mean", TASK, "--out", output_path)
    fallback_path = str(raised.value).split()[-1].rstrip(".")
    assert Entry.load(fallback_path).model.name == "mean"


def test_the_output_never_overwrites_an_input(
    task, make_noisy_predictions, model_spec, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    make_noisy_predictions(task).to_csv("mine.csv")
    commands = {"mine.csv": ("score", TASK, "mine.csv"), "mine.py": ("run", model_spec, TASK)}
    for file_name, arguments in commands.items():
        original_content = (tmp_path / file_name).read_bytes()
        with pytest.raises(InvalidInputError, match="overwrite"):
            invoke_app(*arguments, "--out", tmp_path / file_name)
        assert (tmp_path / file_name).read_bytes() == original_content


def test_export_removes_stale_folds_but_no_file_of_the_user(tmp_path):
    invoke_app("export", TASK, tmp_path)
    shutil.copytree(tmp_path / "fold-0", tmp_path / "fold-5")
    (tmp_path / "fold-5/weights").touch()
    with pytest.raises(InvalidInputError, match="weights"):
        invoke_app("export", TASK, tmp_path)
    (tmp_path / "fold-5/weights").unlink()
    invoke_app("export", TASK, tmp_path)
    expected_names = [f"fold-{index}" for index in range(5)]
    assert sorted(path.name for path in tmp_path.iterdir()) == expected_names
