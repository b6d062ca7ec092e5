import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import solvdata
from solvdata.datasets import catalog, store
from solvdata.datasets.flags import Flag, has_flag
from solvdata.io import parquet

SOURCE_ROW_COUNTS = {
    "freesolv": 642,
    "combisolv": 8780,
    "mnsol": 3037,
    "conn2024": 1634,
    "solvatum": 5952,
    "flexisol": 530,
    "combisolv-qm": 1_000_000,
    "combisolv-qm-subset": 290_000,
    "cosmors-mixtures": 299_584,
    "sc3": 86_643,
    "leeds": 1611,
    "aqsoldb": 9982,
    "mixsol": 226_483,
    "brouwer": 20_870,
    "brown": 15_770,
    "koa": 13_264,
    "partition": 327,
    "physprop": 13_530,
}
CONDITIONS = {
    "brouwer": ["temperature"],
    "koa": ["temperature"],
    "partition": ["solvent2"],
    "physprop": ["solvent2"],
    "sc3": ["temperature"],
    "leeds": ["temperature"],
    "mixsol": ["temperature", "cosolvent", "cosolvent_fraction"],
    "cosmors-mixtures": ["temperature", "cosolvent", "cosolvent_fraction"],
}
NAMES = [
    pytest.param(name, marks=[] if name == "freesolv" else [pytest.mark.labels, pytest.mark.slow])
    for name in SOURCE_ROW_COUNTS
]


def get_label(data, solute, solvent):
    return data.set_index(["solute", "solvent"]).at[(solute, solvent), "dg"]


@pytest.fixture
def mirror(monkeypatch):
    """Return the mirror's directory, and hide it from the loader."""
    directory = Path(os.environ["SOLVBENCH_MIRROR"])
    monkeypatch.delenv("SOLVBENCH_MIRROR")
    return directory


@pytest.mark.parametrize("name", NAMES)
def test_dataset_has_one_finite_label_per_pair(name):
    data, label = solvdata.load(name), catalog.get_dataset(name).quantity.name
    key = ["solute", "solvent", *CONDITIONS.get(name, [])]
    assert list(data.columns) == ["pair_id", *key, label, "flags"]
    assert len(data) == catalog.get_dataset(name).rows
    assert data["pair_id"].is_unique
    assert not data.duplicated(key).any()
    assert data[label].between(*catalog.get_dataset(name).quantity.limits).all()
    assert solvdata.is_available_locally(name)


@pytest.mark.parametrize("name", catalog.DATASETS)
@pytest.mark.slow
def test_every_source_row_has_an_outcome(name):
    rows = solvdata.source_rows(name)
    is_kept = rows["outcome"] == "kept"
    assert len(rows) == SOURCE_ROW_COUNTS[name]
    assert is_kept.sum() == catalog.get_dataset(name).rows
    assert rows.loc[~is_kept, "outcome"].isin(["merged", "set-aside"]).all()
    assert ((rows["reason"] == "") == is_kept).all()
    card = solvdata.card(name)
    for part in ("**Source:**", "**Terms:**", "**Citation:**", f"| total | {len(rows)} |"):
        assert part in card


def test_freesolv_needs_no_files(monkeypatch, home):
    monkeypatch.delenv("SOLVBENCH_MIRROR", raising=False)
    assert get_label(solvdata.load("freesolv"), "CS(=O)(=O)Cl", "O") == -4.87
    assert not any(home.iterdir())


@pytest.mark.labels
@pytest.mark.parametrize(
    ("name", "min_overlap", "rmse"),
    [
        ("freesolv", 500, 0.1),
        ("mnsol", 900, 0.15),
        ("conn2024", 1634, 0.01),
        ("solvatum", 3800, 0.1),
        ("flexisol", 50, 1.0),
        ("brouwer", 1300, 0.1),
        ("brown", 5500, 0.1),
        ("koa", 130, 0.2),
    ],
)
@pytest.mark.slow
def test_sources_agree_where_they_overlap(name, min_overlap, rmse):
    """A wrong structure, sign, unit or row order in any reader would show here."""
    overlap = solvdata.load(name).merge(solvdata.load("combisolv"), on="pair_id")
    assert len(overlap) >= min_overlap
    assert np.sqrt(np.mean((overlap["dg_x"] - overlap["dg_y"]) ** 2)) < rmse


def compute_rms(values):
    return np.sqrt(np.mean(values**2))


@pytest.mark.labels
@pytest.mark.parametrize(("name", "min_overlap"), [("physprop", 150), ("partition", 5)])
def test_a_transfer_is_the_difference_of_two_solvation_free_energies(name, min_overlap):
    dg = solvdata.load("combisolv").set_index(["solute", "solvent"])["dg"]
    data = solvdata.load(name)
    into, out_of = (
        dg.reindex(zip(data["solute"], data[role], strict=True)).to_numpy()
        for role in ("solvent", "solvent2")
    )
    errors = (data["dg"] - (into - out_of)).dropna()
    assert len(errors) >= min_overlap
    assert compute_rms(errors) < 0.5


@pytest.mark.labels
def test_two_sources_agree_away_from_room_temperature():
    """Activity coefficients and octanol–air ratios reach ΔG by different formulas."""
    overlap = solvdata.load("brouwer").merge(solvdata.load("koa"), on="pair_id")
    high_temperature_rows = overlap[overlap["temperature_x"] > 310]
    assert len(high_temperature_rows) >= 5
    assert compute_rms(high_temperature_rows["dg_x"] - high_temperature_rows["dg_y"]) < 0.1


@pytest.mark.labels
def test_labels_with_estimated_volumes_agree_with_combisolv():
    overlap = solvdata.load("brouwer").merge(solvdata.load("combisolv"), on="pair_id")
    estimated = overlap[has_flag(overlap["flags_x"], Flag.ESTIMATED_VOLUME)]
    assert len(estimated) > 400
    assert compute_rms(estimated["dg_x"] - estimated["dg_y"]) < 0.06


def compute_independent_differences(overlap):
    """Return the differences between two labels, except for copies of one measurement."""
    differences = overlap["dg_x"] - overlap["dg_y"]
    return differences[differences.abs() > 0.02]


@pytest.mark.labels
@pytest.mark.parametrize("name", ["brouwer", "brown", "koa", "physprop"])
@pytest.mark.slow
def test_noise_matches_the_repeats_within_a_dataset(name):
    values = solvdata.load_measurements(name).reset_index()
    differences = compute_independent_differences(
        values.merge(values, on="pair_id").query("index_x < index_y")
    )
    assert catalog.get_dataset(name).noise == pytest.approx(compute_rms(differences), abs=0.01)


@pytest.mark.labels
@pytest.mark.parametrize(
    ("name", "other", "tolerance"),
    [("partition", "physprop", 0.05), ("flexisol", "koa", 0.25), ("flexisol", "mnsol", 0.25)],
)
def test_noise_matches_the_overlap_with_another_dataset(name, other, tolerance):
    differences = compute_independent_differences(
        solvdata.load(name).merge(solvdata.load(other), on="pair_id")
    )
    assert catalog.get_dataset(name).noise == pytest.approx(compute_rms(differences), abs=tolerance)


@pytest.mark.labels
@pytest.mark.slow
def test_loading_needs_no_thermo():
    code = "import sys, solvdata; solvdata.load('brouwer'); sys.exit('thermo' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_catalog_imports_neither_numpy_nor_rdkit():
    code = (
        "import sys, solvdata.datasets.catalog, solvdata.io.columns\n"
        "sys.exit(bool({'numpy', 'rdkit'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_brown_imidic_acids_are_converted_to_amides():
    solvents = set(solvdata.pairs("brown")["solvent"])
    assert {"NC=O", "CNC=O", "CNC(C)=O"} <= solvents
    assert not any("=N" in smiles or "N=" in smiles for smiles in solvents)


@pytest.mark.labels
def test_repeats_are_averaged():
    source = pd.read_csv(solvdata.fetch_source_files("flexisol")[0]).query("Solvent == 'octanol'")
    hexitols = source[source["SMILES"] == "C(C(C(C(C(CO)O)O)O)O)O"].iloc[:, 4]
    assert len(hexitols) == 3
    label = get_label(solvdata.load("flexisol"), "OCC(O)C(O)C(O)C(O)CO", "CCCCCCCCO")
    assert label == pytest.approx(hexitols.mean())


@pytest.mark.parametrize(("name", "count"), [("combisolv", 9), ("mnsol", 5)])
def test_suspect_values_are_flagged(name, count):
    assert (
        has_flag(solvdata.pairs(name)["flags"], Flag.HOMOLOGUE_OUTLIER, Flag.SOLVENT_OUTLIER).sum()
        == count
    )


def test_misread_structures_are_flagged():
    pairs = solvdata.pairs("combisolv")
    misread_solutes = pairs.loc[has_flag(pairs["flags"], Flag.MISREAD_NAME), "solute"]
    assert misread_solutes.nunique() == 3
    assert pairs["solute"].isin(misread_solutes).sum() == len(misread_solutes)


def test_missing_mnsol_error_names_its_source(monkeypatch):
    monkeypatch.delenv("SOLVBENCH_MIRROR", raising=False)
    assert not solvdata.is_available_locally("mnsol")
    with pytest.raises(solvdata.LabelsUnavailableError, match=r"3eks-j059.*data add mnsol"):
        solvdata.load("mnsol")


@pytest.mark.mnsol
@pytest.mark.slow
def test_mnsol_can_be_added_as_a_spreadsheet_saves_it(mirror, tmp_path):
    solvdata.add_source_file("mnsol", mirror / "MNSol_alldata.txt")
    expected = solvdata.load("mnsol")
    table = pd.read_csv(mirror / "MNSol_alldata.txt", sep="\t").sort_values("SoluteName")
    saved = tmp_path / "mnsol.csv"
    table.to_csv(saved, sep=";", decimal=",", index=False, encoding="utf-8-sig")
    assert solvdata.add_source_file("mnsol", saved).read_bytes() == saved.read_bytes()
    pd.testing.assert_frame_equal(solvdata.load("mnsol"), expected)


@pytest.mark.mnsol
def test_modified_mnsol_is_rejected_and_not_cached(mirror, tmp_path):
    table = pd.read_csv(mirror / "MNSol_alldata.txt", sep="\t")
    table.loc[0, "DeltaGsolv"] += 0.01
    for changed, cause in [(table, "its values differ"), (table[1:], "3036 rows, not 3037")]:
        changed.to_csv(tmp_path / "mnsol.txt", sep="\t", index=False)
        with pytest.raises(solvdata.InvalidInputError, match=cause):
            solvdata.add_source_file("mnsol", tmp_path / "mnsol.txt")
    assert not solvdata.is_available_locally("mnsol")


@pytest.mark.labels
def test_downloadable_file_can_be_added_manually(mirror):
    with pytest.raises(solvdata.InvalidInputError, match="wrong checksum"):
        solvdata.add_source_file("combisolv", mirror / "QM_10w_eval.csv")
    assert not solvdata.is_available_locally("combisolv")
    solvdata.add_source_file("combisolv", mirror / "CombiSolv-Exp-8780.csv")
    assert solvdata.is_available_locally("combisolv")
    assert len(solvdata.load("combisolv")) == 8780


def test_unknown_name_error_suggests_the_closest_name():
    with pytest.raises(solvdata.InvalidInputError, match="Did you mean combisolv"):
        solvdata.load("CombiSolve")


@pytest.mark.labels
def test_modified_cached_labels_are_parsed_again(home):
    first = solvdata.load("flexisol")
    (cache_path,) = home.glob("labels/*/*")
    pd.testing.assert_frame_equal(solvdata.load("flexisol"), first)
    cached = parquet.read_parquet(cache_path)
    for changes in [
        {"dg": 0.0},
        {"source_row": cached["source_row"].to_numpy()[::-1]},
        {"source_row": 10**6},
        {"other": 0},
    ]:
        parquet.write_parquet(cached.assign(**changes), cache_path)
        pd.testing.assert_frame_equal(solvdata.load("flexisol"), first)
        pd.testing.assert_frame_equal(parquet.read_parquet(cache_path), cached)


@pytest.mark.labels
@pytest.mark.slow
def test_pretraining_subset_is_unchanged_and_part_of_the_million():
    subset = solvdata.load("combisolv-qm-subset")
    # The stored networks were trained on these keys and values, in this order.
    assert store.hash_table(subset[["pair_id", "dg"]]).startswith("0dc3e9f7b07786d0d6071fe5")
    overlap = subset.merge(solvdata.load("combisolv-qm"), on="pair_id")
    assert len(overlap) == len(subset)
    np.testing.assert_allclose(overlap["dg_x"], overlap["dg_y"], rtol=0, atol=0.0051)


def test_brouwer_temperature_outliers_are_flagged():
    pairs = solvdata.pairs("brouwer").set_index(["solute", "solvent", "temperature"])["flags"]
    outliers = pairs[has_flag(pairs, Flag.TEMPERATURE_OUTLIER)]
    eicosane = "C" * 20
    expected = [(s, eicosane, 347.25) for s in ("ClCCCl", "CC(Cl)Cl")]
    assert {*expected, ("ClCCl", "Cc1ccccc1", 293.15)} <= set(outliers.index)
    assert pairs["ClCCl", "Cc1ccccc1", 303.15] == pairs["ClCCCl", eicosane, 326.35] == ""
    assert len(outliers) < 25
    decimal = pairs[has_flag(pairs, Flag.WRONG_LOG_BASE)].reset_index()
    assert set(decimal["temperature"]) == {289.15}
    assert ((decimal["solvent"] == "O").sum(), (decimal["solute"] == "O").sum()) == (7, 6)


def test_lipophilic_nucleoside_diphosphate_is_flagged():
    pairs = solvdata.pairs("partition")
    cdp = solvdata.canonical("NC1=NC(=O)N(C=C1)[C@@H]1O[C@H](COP(O)(=O)OP(O)(O)=O)[C@@H](O)[C@H]1O")
    flags = pairs.loc[pairs["solute"] == cdp, "flags"]
    assert has_flag(flags, Flag.LIPOPHILIC_DIPHOSPHATE).tolist() == [True]


def test_brown_set_aside_reasons():
    reasons = solvdata.source_rows("brown").query("outcome == 'set-aside'")["reason"]
    assert reasons.value_counts().to_dict() == {
        "against water, which repeats the rows in air": 7358,
        "against water only, so it gives no value from the gas": 145,
        "nitrous oxide, drawn with five bonds to N": 26,
    }
