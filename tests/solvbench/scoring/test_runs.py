import json

import jsonschema
import numpy as np
import pandas as pd
import pytest

import solvbench
from solvbench import Entry, EntryError, Task, score_predictions
from solvbench.entries.entry import build_json_schema
from solvbench.entries.records import MAX_FILE_BYTES
from solvbench.leaderboard.verification import verify_entry
from solvbench.scoring.runs import build_prediction_table


@pytest.fixture
def tables(task, make_noisy_predictions):
    return [make_noisy_predictions(task, sigma, seed) for seed, sigma in enumerate([1, 1.2, 1.7])]


def test_scores_are_the_means_of_the_runs_scores(task, tables):
    tables = [table.assign(sigma=0.5 + index) for index, table in enumerate(tables)]
    tables[1].loc[:9, "dg"] = np.nan
    entry = score_predictions(task, tables, seed=5)
    singles = [score_predictions(task, table) for table in tables]
    assert [(run.seed, run.scores) for run in entry.runs] == [
        (5 + index, single.scores) for index, single in enumerate(singles)
    ]
    for get_value in [
        lambda item: item.scores.rmse,
        lambda item: item.scores.r2,
        lambda item: item.coverage,
        lambda item: item.covered_scores.mue,
        lambda item: item.uncertainty.crps,
        lambda item: item.folds[2].scores.rmse,
        lambda item: item.solvents[0].scores.sdep,
        lambda item: item.unflagged_scores().rmse,
    ]:
        assert get_value(entry) == pytest.approx(np.mean(list(map(get_value, singles))), abs=2e-6)
    rmses = [single.scores.rmse for single in singles]
    assert entry.run_sd.rmse == pytest.approx(np.std(rmses, ddof=1), abs=2e-6)
    assert entry.intervals.rmse.low < min(rmses) < max(rmses) < entry.intervals.rmse.high
    assert f"± {entry.run_sd.rmse:.3f} kcal/mol" in str(entry)
    assert "mean of 3 runs" in str(entry)
    assert "one run" in str(singles[0])
    assert singles[0].run_sd is None


@pytest.mark.parametrize(
    "task_name", ["freesolv/random", pytest.param("mnsol/random", marks=pytest.mark.mnsol)]
)
def test_every_run_survives_saving(task_name, make_noisy_predictions, tmp_path):
    task = solvbench.get_task(task_name)
    tables = [make_noisy_predictions(task, seed=seed).round(4) for seed in range(2)]
    tables = [table.assign(sigma=1.0 + index) for index, table in enumerate(tables)]
    tables[1].loc[3, ["dg", "sigma"]] = np.nan
    entry = score_predictions(task, tables, seed=[7, 3])
    entry.save(path := tmp_path / "entry.json")
    jsonschema.validate(json.loads(path.read_text()), build_json_schema())
    assert path.read_text().count(tables[0]["pair_id"][0]) == (0 if task.ref.restricted else 1)
    assert solvbench.verify([path])[0].status == "passed"
    rows = Entry.load(path).to_frame()
    assert rows["run"].tolist() == [0] * len(tables[0]) + [1] * len(tables[0])
    np.testing.assert_array_equal(rows[["predicted", "sigma"]], pd.concat(tables)[["dg", "sigma"]])
    shuffled_table = build_prediction_table(Entry.load(path)).sample(frac=1, random_state=0)
    assert score_predictions(task, shuffled_table, seed=[7, 3]) == entry


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data["predictions"][-1]["dg"].__setitem__(0, 9.0), "changed scores"),
        (lambda data: data["predictions"][-1]["dg"].pop(), "missing or extra rows"),
        (lambda data: data["predictions"].pop(), "run 2: The rows are not"),
        (lambda data: data["runs"].pop(), "run must be less than 2"),
        (lambda data: data["runs"].append(data["runs"][0] | {"seed": 9}), "run 3: The rows"),
        (lambda data: data["runs"][1].update(seed=0), "different seeds"),
        (lambda data: data["run_sd"].update(rmse=0.0), "run_sd.rmse"),
        (lambda data: data.update(quantity="log_s"), "predictions in log_s"),
    ],
)
def test_edited_run_is_refused(task, tables, change, message):
    data = score_predictions(task, tables, seed=0).model_dump()
    change(data)
    with pytest.raises(EntryError, match=message):
        verify_entry(Entry.parse_data(data))


def test_invalid_runs_are_refused(task, tables):
    for predictions, seed, message in [
        ([], None, "1 to 100 runs; got 0"),
        ([tables[0], tables[1][1:]], None, "run 1: .* 1 missing"),
        ([tables[0].assign(sigma=1.0), tables[1]], None, "run 1 has none"),
        (tables, [1, 2], "each of the 3 runs"),
        (["a.csv"], None, "DataFrames"),
    ]:
        with pytest.raises(EntryError, match=message):
            score_predictions(task, predictions, seed=seed)


def test_run_column_without_repeated_rows_is_one_run(task, tables):
    assert score_predictions(task, tables[0].assign(run=tables[0]["fold"])).run_count == 1


def test_saved_entry_has_the_unit_of_its_quantity(tmp_path):
    solutes = ["C" * length + "O" for length in range(1, 21)]
    rows = pd.DataFrame({"solute": solutes, "solvent": "O", "log_s": np.linspace(1, -6, 20)})
    task = Task.from_frame(rows, quantity="log_s")
    score_predictions(task, task.get_test_rows().assign(log_s=-2.0)).save(tmp_path / "entry.json")
    entry = Entry.load(tmp_path / "entry.json")
    assert entry.quantity == "log_s"
    assert task.quantity.unit in str(entry)
    assert set(entry.model_dump()["predictions"][0]) == {"fold", "pair_id", "log_s", "sigma"}


@pytest.mark.slow
@pytest.mark.labels
def test_three_runs_on_the_mixtures_fit_verify_and_compare(tmp_path):
    task = solvbench.get_task("mixsol/unseen-solute")
    rows, rng = task.get_test_rows(), np.random.default_rng(0)
    assert len(rows) > 20_000

    def make_entry(name, sigma):
        errors = rng.normal(0, sigma, (3, len(rows)))
        tables = [rows.assign(log_s=rows["log_s"] + run, sigma=abs(run)) for run in errors]
        return score_predictions(task, tables, name=name)

    entry = make_entry("good", 0.6)
    results = solvbench.submit([entry, make_entry("poor", 0.9)], root=tmp_path)
    assert [result.status for result in results] == ["passed", "passed", "written"]
    assert results[0].path.stat().st_size < MAX_FILE_BYTES / 4
    board = solvbench.leaderboard(task.name, root=tmp_path)
    assert board["tied_with_best"].to_dict() == {"good": True, "poor": False}
    comparison = solvbench.compare(entry, results[1].path)
    assert (comparison.quantity, comparison.distinguishable) == ("log_s", True)
    subgroups = entry.score_subgroups().query("grouping == 'solvent'")
    assert subgroups["subgroup"].tolist() == ["aqueous mixture", "not water"]
    with pytest.raises(EntryError, match="natural logarithms"):
        solvbench.submit(
            score_predictions(task, rows.assign(log_s=(rows["log_s"] + 0.4) * np.log(10))),
            root=tmp_path,
        )
