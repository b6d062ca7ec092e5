import json
from importlib import resources

import jsonschema
import numpy as np
import pandas as pd
import pytest

from solvbench import Entry, EntryError, get_task, score, score_predictions
from solvbench.entries.entry import build_json_schema


def drop_descriptions(schema):
    if not isinstance(schema, dict):
        return schema
    return {
        key: drop_descriptions(value)
        for key, value in schema.items()
        if not (key == "description" and isinstance(value, str))
    }


def test_scores_are_independent_of_row_order(task, make_noisy_predictions):
    table = make_noisy_predictions(task).round(4)
    table.loc[:9, "dg"] = np.nan
    entry = score_predictions(task, table.sample(frac=1, random_state=0))
    observed = task.get_test_rows()["dg"]
    imputed = table["dg"].fillna(task.folds[0].train["dg"].mean())
    fold_rmses = np.sqrt(((imputed - observed) ** 2).groupby(table["fold"]).mean())
    assert entry.coverage == 632 / 642
    assert entry.scores.rmse == round(score(observed, imputed).rmse, 6)
    assert entry.covered_scores.rmse == round(score(observed[10:], imputed[10:]).rmse, 6)
    assert entry.fold_mean.rmse == round(fold_rmses.mean(), 6)
    assert entry.fold_sd.rmse == round(fold_rmses.std(), 6)
    assert [(solvent.name, solvent.rows) for solvent in entry.solvents] == [("O", 642)]


def test_entry_round_trips_and_matches_published_schema(task, make_noisy_predictions, tmp_path):
    entry = score_predictions(
        task, make_noisy_predictions(task), description="ΔG", link="https://example.org"
    )
    entry.save(tmp_path / "entry.json")
    assert Entry.load(tmp_path / "entry.json") == entry
    published = resources.files("solvbench.leaderboards") / "entry.schema.json"
    schema = json.loads(published.read_text())
    assert drop_descriptions(schema) == drop_descriptions(build_json_schema())
    jsonschema.validate(json.loads((tmp_path / "entry.json").read_text()), schema)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda rows: rows[5:], r"5 missing: fold 0 'm.*, \.\.\."),
        (lambda rows: pd.concat([rows, rows[:1]]), "1 repeated: fold 0"),
        (lambda rows: rows.replace({rows["pair_id"][0]: "other"}), "1 missing.*1 extra.*'other'"),
        (lambda rows: rows.assign(fold=rows["fold"] + 1), "count from 0"),
        (lambda rows: rows.assign(fold=0.5), "whole number"),
        (lambda rows: rows.assign(dg=-np.inf), "infinite"),
        (lambda rows: rows.drop(columns="fold"), "missing: fold"),
    ],
)
def test_invalid_rows_are_named_in_error(task, make_noisy_predictions, corrupt, message):
    with pytest.raises(EntryError, match=message):
        score_predictions(task, corrupt(make_noisy_predictions(task)))


@pytest.mark.labels
def test_restricted_entry_reveals_no_label(make_noisy_predictions, tmp_path):
    task = get_task("mnsol/random")
    table = make_noisy_predictions(task)
    table.loc[1:, "dg"] = np.nan
    entry = score_predictions(task, table)
    assert entry.solvents
    entry.save(tmp_path / "entry.json")
    stored = Entry.load(tmp_path / "entry.json")
    assert (stored.solvents, stored.covered_scores) == (None, None)
    assert stored.scores.bias == round(stored.scores.bias, 3)
