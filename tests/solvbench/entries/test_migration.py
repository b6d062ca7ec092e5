"""`released/` holds two entries and their board, as the release with schema 1 wrote them.

Its MNSol entries can't be committed, so scoring/test_sealing.py writes one in that format.
"""

import json
import os
import shutil
from pathlib import Path

import jsonschema
import pytest

import solvbench
import solvdata
from solvbench import Entry
from solvbench.entries.entry import build_json_schema
from solvbench.leaderboard.paths import find_default_root

RELEASED_ROOT = Path(__file__).parents[1] / "released"
TASK = "freesolv/random"


@pytest.mark.parametrize(("name", "track"), [("ml-pcm", "closed"), ("hybrid", "open")])
def test_schema_1_entry_migrates_without_loss(name, track, tmp_path):
    old = json.loads((RELEASED_ROOT / TASK / f"{name}.json").read_text())
    jsonschema.validate(old, build_json_schema())
    Entry.load(RELEASED_ROOT / TASK / f"{name}.json").save(tmp_path / "new.json")
    new = Entry.load(tmp_path / "new.json").model_dump()
    assert (old.pop("schema_version"), new["schema_version"], new["track"]) == (1, 3, track)

    *sources, note = old["model"]["outside_data"]
    assert new["model"] == old.pop("model") | {"outside_data": sources, "designed_on": note}
    assert new["predictions"] == [fold | {"sigma": None} for fold in old.pop("predictions")]
    assert {key: new[key] for key in old} == old


def test_schema_1_board_verifies_and_gains_tracks():
    assert [result.status for result in solvbench.verify(root=RELEASED_ROOT)] == ["passed"] * 3
    board = solvbench.leaderboard(TASK, root=RELEASED_ROOT)
    assert board[["track", "rank"]].to_numpy().tolist() == [["open", 1], ["closed", 1]]


@pytest.mark.mnsol
def test_previously_added_mnsol_file_opens_task_and_entries(home, monkeypatch):
    """That release's `data add` copied the user's file to `sources/` unchanged."""
    (home / "sources").mkdir()
    shutil.copy(Path(os.environ["SOLVBENCH_MIRROR"], "MNSol_alldata.txt"), home / "sources")
    monkeypatch.delenv("SOLVBENCH_MIRROR")
    assert len(solvdata.load("mnsol")) == 2527
    stored = find_default_root() / "mnsol/random/mean.json"
    assert solvbench.verify([stored])[0].status == "passed"


@pytest.mark.parametrize("task_name", [TASK, pytest.param("mnsol/random", marks=pytest.mark.mnsol)])
def test_schema_2_entry_becomes_one_run(task_name, make_noisy_predictions, tmp_path):
    """Schema 2 has the same fields, sealed or not, except for those that are removed here."""
    task = solvbench.get_task(task_name)
    table = make_noisy_predictions(task).assign(sigma=1.0)
    entry = solvbench.score_predictions(task, table, seed=7)
    old = entry.model_dump(exclude={"quantity", "runs", "run_sd"}) | {"schema_version": 2}
    jsonschema.validate(old, build_json_schema())
    (path := tmp_path / "old.json").write_text(json.dumps(old))
    assert Entry.load(path).model_dump() == entry.model_dump()
    assert solvbench.verify([path])[0].status == "passed"


def test_released_schema_2_entry_migrates_without_loss():
    old = json.loads((path := RELEASED_ROOT.with_name("schema-2") / "hybrid.json").read_text())
    new = Entry.load(path).model_dump()
    assert (old.pop("schema_version"), new["schema_version"], new["quantity"]) == (2, 3, "dg")
    assert {key: new[key] for key in old} == old
    assert new["runs"] == [{"seed": old["seed"], "scores": old["scores"]}]
    assert solvbench.verify([path])[0].status == "passed"
