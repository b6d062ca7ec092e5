import base64
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import solvbench
from solvbench import Entry, EntryError, score_predictions, verify
from solvbench.cli import app
from solvbench.entries.encryption import decrypt_bytes, derive_key
from solvbench.entries.entry import EntryRecord
from solvbench.leaderboard.boards import read_leaderboard
from solvbench.leaderboard.paths import find_default_root, list_entry_files
from solvbench.leaderboard.review import review_changes
from solvbench.scoring.runs import build_prediction_table
from solvbench.scoring.sealing import seal_bytes
from solvdata import LabelsUnavailableError

TASK = "mnsol/random"


@pytest.fixture
def table(make_noisy_predictions):
    table = make_noisy_predictions(solvbench.get_task(TASK)).round(4).assign(sigma=0.7531)
    table.loc[[3, 40], ["dg", "sigma"]] = np.nan
    return table


@pytest.fixture
def root(tmp_path):
    return tmp_path / "leaderboards"


def write_schema_1_entry(entry, path):
    """Write an entry unsealed, as schema 1 did."""
    data = entry.model_dump(exclude={"track", "uncertainty"})
    del data["model"]["designed_on"]
    folds = [fold.model_dump(exclude={"sigma"}) for fold in entry.predictions]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data | {"schema_version": 1, "predictions": folds}))
    return path


def test_stored_mnsol_entries_are_sealed():
    files = [
        file
        for directory in find_default_root().glob("mnsol/*")
        for file in list_entry_files(directory)
    ]
    assert files
    assert [file for file in files if b"pair_id" in file.read_bytes()] == []


def test_key_depends_only_on_task_hash_and_labels(task):
    ciphertext = seal_bytes(task, b"rows")
    # Stored entries can be decrypted only while this value is unchanged.
    assert ciphertext.hex() == "9cb3f781d97f8c8d5935e6b983d4e05a24792a9b"
    labels = task.get_labels()
    assert decrypt_bytes(derive_key(task.ref.hash, labels.to_numpy()), ciphertext) == b"rows"
    labels.loc[9, "dg"] += 0.01
    with pytest.raises(EntryError, match="sealed rows"):
        decrypt_bytes(derive_key(task.ref.hash, labels.to_numpy()), ciphertext)


@pytest.mark.labels
def test_plain_record_refuses_to_write_unsealed_rows(table, tmp_path):
    path = write_schema_1_entry(score_predictions(TASK, table), tmp_path / "old.json")
    with pytest.raises(ValueError, match="must be sealed"):
        EntryRecord.load(path).save(tmp_path / "new.json")
    assert not (tmp_path / "new.json").exists()


@pytest.mark.labels
def test_rows_are_readable_only_with_labels(table, tmp_path, monkeypatch):
    entry = score_predictions(TASK, table)
    entry.save(path := tmp_path / "entry.json")
    for text in path.read_text(), entry.model_dump_json(), repr(entry), entry._repr_html_():
        assert not any(word in text for word in ("pair_id", '"dg":', "0.7531", table["pair_id"][0]))
    pd.testing.assert_frame_equal(build_prediction_table(Entry.load(path)), table)
    assert verify([path], root=tmp_path / "none")[0].status == "passed"

    monkeypatch.delenv("SOLVBENCH_MIRROR")
    assert Entry.load(path).scores == entry.scores
    assert verify([path], root=tmp_path / "none")[0].status == "not verified"
    with pytest.raises(LabelsUnavailableError):
        Entry.load(path).to_frame()


@pytest.mark.labels
def test_ciphertext_is_deterministic_and_hides_abstentions(table):
    def compute_ciphertext(rows):
        return base64.b64decode(score_predictions(TASK, rows).seal_predictions().predictions.base64)

    original, imputed = compute_ciphertext(table), compute_ciphertext(table.fillna(1.0))
    assert compute_ciphertext(table[::-1]) == original
    assert len(imputed) == len(original)
    assert np.mean(np.frombuffer(original, "u1") == np.frombuffer(imputed, "u1")) < 0.01


@pytest.mark.labels
def test_modified_ciphertext_fails_verification(table, tmp_path):
    data = score_predictions(TASK, table).model_dump()
    text = data["predictions"]["base64"]
    data["predictions"]["base64"] = text[:100] + "AB"[text[100] == "A"] + text[101:]
    (tmp_path / "entry.json").write_text(json.dumps(data))
    [result] = verify([tmp_path / "entry.json"], root=tmp_path / "none")
    assert (result.status, "sealed rows were changed" in result.reason) == ("failed", True)


@pytest.mark.mnsol
@pytest.mark.slow
def test_run_prints_sealed_predictions():
    stdout = CliRunner().invoke(app, ["run", "additive", TASK, "--json"]).stdout
    assert json.loads(stdout)["predictions"].keys() == {"cipher", "base64"}


@pytest.mark.labels
def test_unsealed_entry_verifies_but_is_listed_only_after_sealing(table, root, tmp_path):
    entry = score_predictions(TASK, table.drop(columns="sigma"), name="mine")
    path = write_schema_1_entry(entry, root / TASK / "mine.json")
    results = verify(root=root, write=True)
    assert (results[0].status, "unsealed" in results[0].reason) == ("passed", True)
    assert read_leaderboard(TASK, root).standings == []
    shutil.copytree(root, tmp_path / "base")
    assert [failure.path for failure in review_changes(root, tmp_path / "base", results)] == [path]

    solvbench.submit(Entry.load(path), root=root)
    assert "pair_id" not in path.read_text()
    assert build_prediction_table(Entry.load(path)).equals(build_prediction_table(entry))
    assert solvbench.leaderboard(TASK, root=root).index.tolist() == ["mine"]


@pytest.mark.labels
def test_unsealed_entry_is_not_submitted_without_labels(table, root, tmp_path, monkeypatch):
    path = write_schema_1_entry(score_predictions(TASK, table), tmp_path / "old.json")
    monkeypatch.delenv("SOLVBENCH_MIRROR")
    with pytest.raises(LabelsUnavailableError):
        solvbench.submit(Entry.load(path), root=root)
    assert not root.exists()


@pytest.mark.labels
def test_unsealed_copy_of_labels_fails_verification(make_noisy_predictions, root, tmp_path):
    copy = score_predictions(TASK, make_noisy_predictions(solvbench.get_task(TASK), 0.01))
    [result] = verify([write_schema_1_entry(copy, tmp_path / "copy.json")], root=root)
    assert (result.status, "licence" in result.reason) == ("failed", True)
