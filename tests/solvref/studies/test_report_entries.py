import numpy as np
import pytest

import solvbench
from solvref.studies.report import entries

TASK = "freesolv/random"


@pytest.mark.parametrize("offsets", [[0.5], [0.5, 1.0, 3.0]])
def test_mean_predictions_average_runs_and_omit_abstentions(offsets, monkeypatch):
    rows = solvbench.get_task(TASK).get_test_rows()
    abstained_solute = rows["solute"].iloc[0]
    labels = rows["dg"].mask(rows["solute"] == abstained_solute)
    tables = [rows[["fold", "pair_id"]].assign(dg=labels + offset) for offset in offsets]
    entry = solvbench.score_predictions(TASK, tables, name="shifted")
    monkeypatch.setattr(entries, "load_entry", lambda *_: entry)

    pairs = entries.load_mean_predictions(TASK, "shifted")

    assert sorted(pairs["solute"]) == sorted(set(rows["solute"]) - {abstained_solute})
    np.testing.assert_allclose(pairs["predicted"] - pairs["dg"], np.mean(offsets), atol=1e-4)
