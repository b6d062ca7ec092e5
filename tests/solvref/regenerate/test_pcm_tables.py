import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("pyscf", reason="needs the qm extra")

import solvdata
from solvdata.errors import InvalidInputError
from solvdata.features import continuum, pcm
from solvdata.io import parquet
from solvref.pcm import calculation, components
from solvref.pcm.engine import scf
from solvref.regenerate.pcm import check, jobs, tables
from solvref.shards import Workers

PAIRS = pd.DataFrame({"solute": ["[H][H]", "O", "CCO"], "solvent": "O"})


@pytest.fixture
def fill_table(tmp_path, monkeypatch):
    """Return a function that adds solutes to an empty table, and then looks up `PAIRS`."""
    monkeypatch.setattr(continuum, "get_table_path", lambda level: tmp_path / f"{level}.parquet")

    def add_solutes(*solutes, advance=lambda: None, **options):
        run = tables.TierRun(1, tables.RunOptions(solutes=set(solutes), **options))
        run.run_jobs(Workers(), advance)
        pcm._load_table.cache_clear()
        return solvdata.pcm(PAIRS)

    yield add_solutes
    pcm._load_table.cache_clear()


def compute_max_difference(sample):
    [difference] = check.compute_differences(sample, Workers(), lambda: None).values()
    return difference


@pytest.mark.slow
def test_interrupted_run_resumes_and_matches_direct_calculations(fill_table, monkeypatch):
    def raise_interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fill_table("O", "[H][H]", advance=raise_interrupt)
    computed_solutes, run_job = [], jobs.run_job
    monkeypatch.setattr(
        jobs, "run_job", lambda job: computed_solutes.append(job.smiles) or run_job(job)
    )
    features = fill_table("O", "[H][H]")
    assert computed_solutes == ["O"]  # the smaller H₂ finished before the interruption
    assert features["status"].tolist() == ["ok", "ok", "pending"]
    assert list(features)[:16] == [*continuum.COMPONENTS, "epsilon"]
    assert features.iloc[2, :15].isna().all()
    for model in continuum.MODELS:
        interpolated = components("O", "octanol", model)
        expected = components("O", "octanol", model, recompute=True).components
        assert interpolated.stored
        assert interpolated.components == pytest.approx(expected, abs=check.TOLERANCE)
    assert compute_max_difference(check.sample_solutes([1], 1)) < check.TOLERANCE


@pytest.mark.slow
def test_redo_recomputes_matching_rows_after_a_code_change(fill_table, monkeypatch):
    old_areas = fill_table("O", "[H][H]")["area"]
    monkeypatch.setattr(calculation, "UFF_RADII", 2 * calculation.UFF_RADII)
    monkeypatch.setattr(calculation, "hash_source_files", lambda *paths: "edited")
    after_smd_redo = fill_table("O", "[H][H]", redo_pattern="O", redo_fields=["smd"])
    assert after_smd_redo["area"].equals(old_areas)
    new_areas = fill_table("O", "[H][H]", redo_pattern="O")["area"]
    assert new_areas[0] == old_areas[0]
    assert new_areas[1] > 3 * old_areas[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tier", "smiles"), [(1, "N"), (1, "CBr"), (1, "CI"), (2, "[N]=O"), (2, "[He]"), (3, "O")]
)
def test_stored_tables_are_reproduced(tier, smiles):
    if tier == 3:
        pytest.importorskip("dftd3", reason="needs the qm extra on Python 3.14")
    assert compute_max_difference(check.sample_solutes([tier], 1, {smiles})) < check.TOLERANCE


@pytest.mark.parametrize(
    ("column", "error"), [("sigma", 0.05), ("cross", 0.05), ("kinetic_gas", 0.05), ("area", np.nan)]
)
def test_check_detects_a_wrong_stored_value(column, error):
    [(level, rows)] = check.sample_solutes([1], 1, {"N"}).values()
    rows = rows.query("field == 'cpcm'")
    corrupted = check.StoredSolute(level, rows.assign(**{column: rows[column] + error}))
    assert not compute_max_difference({"N": corrupted}) <= check.TOLERANCE


def test_check_samples_only_solutes_within_the_memory_limit():
    selection = {"O", "C" * 16}
    assert len(check.sample_solutes([1], 2, selection, np.inf)) == 2
    assert list(check.sample_solutes([1], 2, selection, 3e9, worker_count=2)) == ["O (b3lyp)"]
    with pytest.raises(InvalidInputError, match=r"1\.0 GB"):
        check.sample_solutes([1], 2, selection, 1e9)


def test_failed_scf_is_stored_without_values(fill_table, monkeypatch):
    monkeypatch.setattr(scf, "_ATTEMPTS", ((1, 0.0),))
    row = fill_table("O").iloc[1]
    assert row["status"] == "failed"
    assert np.isnan(row["free_energy"])


def test_solutes_beyond_the_budget_are_marked_too_large(fill_table, monkeypatch):
    monkeypatch.setitem(tables.TIERS, 1, replace(tables.TIERS[1], core_hours=1e-9))
    assert fill_table("O", "[H][H]")["status"].tolist() == ["ok", "too-large", "too-large"]


@pytest.mark.parametrize("level", continuum.LEVELS)
def test_stored_tables_have_the_current_protocol(level):
    table = parquet.read_parquet(continuum.get_table_path(level))
    assert table.attrs["protocol"] == json.loads(json.dumps(tables.build_protocol(level)))
