import numpy as np
import pandas as pd
import psutil
import pytest

import solvdata
from solvdata.io import parquet
from solvref.regenerate import rism_tables
from solvref.rism.molecular.liquids import MAX_FALLBACK_COMPRESSIBILITY
from solvref.rism.rism1d.attraction import MAX_LIQUID_COMPRESSIBILITY
from solvref.shards import Workers
from solvref.studies import agreement

PAIRS = pd.DataFrame({"solvent": ["O", "O", "CO", "CC#N"], "solute": ["C", "CO", "C", "CCO"]})


def write_and_read_pairs(output_directory, workers, advance=lambda: None):
    rism_tables.write_results(PAIRS, workers, advance, output_directory)
    table = parquet.read_parquet(output_directory / "pairs.parquet")
    return table.map(lambda cell: np.asarray(cell).tolist())


def check_pairs(pairs):
    return rism_tables.check_results(pairs, Workers(), lambda: None)


@pytest.mark.parametrize("dataset", rism_tables.TABULATED_DATASETS)
def test_stored_table_covers_each_dataset(dataset):
    pairs = rism_tables.list_measured_pairs([dataset])
    solved = solvdata.rism(pairs).query("status == 'ok'")
    assert solved.index.equals(pairs.index[~pairs["solute"].str.contains("Fe")])
    assert solved["residual"].max() < 1e-6
    assert np.isfinite(solved.drop(columns="status")).all(axis=None)


def test_every_stored_solvent_is_a_stable_liquid():
    solvents = parquet.read_parquet(rism_tables.TABLE_DIRECTORY / "solvents.parquet").set_index(
        "solvent"
    )
    pairs = rism_tables.list_measured_pairs(rism_tables.TABULATED_DATASETS)
    assert set(solvents.index) == set(pairs["solvent"])
    limits = np.where(
        solvents["attraction"] == -1,
        MAX_FALLBACK_COMPRESSIBILITY,
        1.25 * MAX_LIQUID_COMPRESSIBILITY,
    )
    assert solvents["compressibility"].between(0, limits).all()
    assert solvents.loc["O", "attraction"] == 1 > solvents.loc["CCCCCC", "attraction"]


def test_lookup_preserves_the_index_and_marks_missing_pairs():
    pairs = pd.DataFrame({"solute": ["OC", "C[Se]C", "C"], "solvent": "O"}, ["x", "y", "z"])
    features = solvdata.rism(pairs, "kh")
    assert features["status"].to_dict() == {"x": "ok", "y": "not-cached", "z": "ok"}
    assert features.loc["y", "free_energy":].isna().all()
    assert features.filter(like="sfed_").shape == (3, 160)
    assert list(solvdata.rism(pairs, "hncb")) == ["status", "residual", "free_energy"]


def test_check_accepts_the_stored_rows_and_detects_a_changed_free_energy(monkeypatch):
    assert check_pairs(PAIRS).max() < 1e-3
    look_up = solvdata.rism
    monkeypatch.setattr(solvdata, "rism", lambda *args: look_up(*args).assign(free_energy=0.0))
    assert check_pairs(PAIRS).min() > 1


def test_check_detects_a_changed_principal_component(monkeypatch):
    look_up = solvdata.rism_atoms
    monkeypatch.setattr(
        solvdata, "rism_atoms", lambda pairs: look_up(pairs).eval("pc_9 = pc_9 + 0.05")
    )
    assert check_pairs(PAIRS[:1]).min() > rism_tables.RESULT_TOLERANCE


@pytest.mark.slow
def test_results_do_not_depend_on_the_number_of_jobs(tmp_path, monkeypatch):
    expected = write_and_read_pairs(tmp_path, Workers(1))
    monkeypatch.setenv("SOLVBENCH_HOME", str(tmp_path / "other"))
    actual = write_and_read_pairs(tmp_path, Workers(2))
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


def test_interrupted_run_resumes(tmp_path, monkeypatch):
    def raise_interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_and_read_pairs(tmp_path, Workers(), raise_interrupt)
    assert not (tmp_path / "pairs.parquet").exists()
    batches, solve_batch = [], rism_tables._solve_batch
    monkeypatch.setattr(
        rism_tables, "_solve_batch", lambda batch: batches.append(batch) or solve_batch(batch)
    )
    assert (write_and_read_pairs(tmp_path, Workers())["status"] == "ok").sum() == 4
    assert len(batches) == 2


@pytest.mark.slow
def test_cluster_that_loses_a_worker_gives_the_same_results(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
    expected = write_and_read_pairs(tmp_path, Workers())
    monkeypatch.setenv("SOLVBENCH_HOME", str(tmp_path / "other"))
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        # The nanny's own `kill` needs its event loop, so the process is killed by its PID.
        processes_to_kill = [psutil.Process(cluster.workers[0].pid)]

        def kill_worker_once():
            if processes_to_kill:
                processes_to_kill.pop().kill()

        workers = Workers(scheduler=cluster.scheduler_address)
        actual = write_and_read_pairs(tmp_path, workers, kill_worker_once)
    assert not processes_to_kill
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


@pytest.mark.labels
def test_stored_sfeds_agree_with_the_published_ones():
    assert agreement.compare_with_published()["correlation"].median() > 0.99
