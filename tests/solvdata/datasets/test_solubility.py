"""The solubility data sets: their conversion to one definition, their noise and their solvents."""

import numpy as np
import pandas as pd
import pytest

import solvdata
from solvdata.datasets import catalog
from solvdata.datasets.conversion import convert_source_values
from solvdata.datasets.curation.rows import curate_rows
from solvdata.datasets.flags import Flag
from solvdata.datasets.readers import aqsoldb, mixsol, read_source
from solvdata.schema import LOG_S

COPY_TOLERANCE = 0.02  # log units


def compute_independent_rms(differences):
    return np.sqrt(np.mean(differences[differences.abs() > COPY_TOLERANCE] ** 2))


def match_sc3_rows(name):
    """Join each row to SC³'s row at the nearest temperature, within 1 K."""
    rows, sc3 = solvdata.load(name), solvdata.load("sc3")
    rows = rows.assign(temperature=rows.get("temperature", 298.15))
    overlap = pd.merge_asof(
        rows.sort_values("temperature"),
        sc3.sort_values("temperature"),
        on="temperature",
        by=["solute", "solvent"],
        suffixes=("", "_sc3"),
        tolerance=1.0,
        direction="nearest",
    ).dropna(subset="log_s_sc3")
    return overlap.assign(difference=overlap["log_s"] - overlap["log_s_sc3"])


def test_conversion_gives_moles_per_litre_of_solvent():
    # Half a mole of solute for each half mole of solvent; no conversion; and an impossible x = 2.
    rows = pd.DataFrame({"limiting_molarity": [20, np.nan, 5]})
    labels = convert_source_values(rows, pd.Series(1.0, rows.index))
    np.testing.assert_allclose(labels, [np.log10(20), 1, np.nan])


def test_mixture_molarity_has_additive_volumes():
    rows = pd.DataFrame({"cosolvent_fraction": [0, 0.5, 1], "temperature": 298.15})
    molarities = mixsol.compute_solvent_molarities(rows.assign(solvent="O", cosolvent="CCO"))
    np.testing.assert_allclose(molarities, [55.34, 26.06, 17.04], atol=0.01)


def test_mcgowan_volume_matches_the_published_value_for_benzene():
    assert aqsoldb.compute_mcgowan_volume("c1ccccc1") == pytest.approx(71.64)
    assert np.isnan(aqsoldb.compute_mcgowan_volume("C[Hg]C"))


def test_curation_merges_both_spellings_of_a_mixture_with_limits_in_log_units():
    structures = pd.DataFrame(
        {
            "solute": ["C", "C", "N", "N", "S"],
            "solvent": ["O", "OCC", "O", "O", "O"],
            "cosolvent": ["CCO", "O", "CO", "CO", "CO"],
            "cosolvent_fraction": [0.3, 0.7, 0.1, 0.1, 0.1],
            "limiting_molarity": 30.0,
        }
    )
    rows = curate_rows(structures, pd.Series([-3, -3.45, -3, -5.1, 2]), {}, LOG_S)
    assert rows["outcome"].tolist() == ["kept", "merged", *["set-aside"] * 3]
    assert rows.loc[0, "flags"] == Flag.DISCORDANT_SOLUBILITIES
    assert rows.loc[[2, 4], "reason"].tolist() == [
        "its repeats differ by more than 2 log units",
        "more concentrated than the pure solute",
    ]


@pytest.mark.parametrize("name", ["sc3", "leeds", "aqsoldb", "mixsol"])
def test_every_solvent_has_a_name_and_a_density(name):
    solvents = solvdata.pairs(name).filter(["solvent", "cosolvent"]).stack().dropna().unique()
    assert solvdata.solvent_properties(solvents)[["name", "density"]].notna().all(axis=None)


@pytest.mark.labels
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "row_count", "max_error", "max_concentrated_error"),
    [("leeds", 174, 0.01, 0.01), ("aqsoldb", 196, 0.11, 0.15)],
)
def test_converted_values_agree_with_sc3(name, row_count, max_error, max_concentrated_error):
    overlap = match_sc3_rows(name)
    errors = overlap["difference"].abs()
    assert len(overlap) == row_count
    assert abs(overlap["difference"].median()) < 0.005
    assert errors.median() < max_error
    # The definitions differ only in concentrated solutions.
    assert errors[overlap["log_s_sc3"] > 0].median() < max_concentrated_error
    noise = compute_independent_rms(errors)
    assert catalog.get_dataset(name).noise == pytest.approx(noise, abs=0.005)


@pytest.mark.labels
@pytest.mark.slow
def test_converted_ends_of_mixture_series_agree_with_sc3():
    source = read_source("mixsol", solvdata.fetch_source_files("mixsol"))
    ends = source.query("component_count == 1 and source != 'BiggerSolDB'").dropna(subset="log_s")
    ends["limiting_molarity"] = mixsol.compute_solvent_molarities(ends)
    ends["log_s"] = convert_source_values(ends, ends["log_s"])
    key = ["pair_id", "source"]
    ends = solvdata.identify(ends).drop_duplicates(key)
    overlap = ends.merge(solvdata.load_measurements("sc3"), on=key, suffixes=("", "_sc3"))
    errors = (overlap["log_s"] - overlap["log_s_sc3"]).abs()
    assert len(overlap) > 8000
    assert (errors < COPY_TOLERANCE).mean() > 0.97
    assert errors[overlap["log_s_sc3"] > 0.5].median() < 0.002
    series_errors = errors.groupby([overlap["source"], overlap["solvent"]]).median()
    assert set(series_errors.index[series_errors > 0.5]) == set(mixsol.CONFLICTING_SERIES)


@pytest.mark.labels
@pytest.mark.slow
def test_mixture_labels_are_converted_with_the_molarity_of_the_stored_composition():
    source = read_source("mixsol", solvdata.fetch_source_files("mixsol"))
    rows = (
        solvdata.source_rows("mixsol")
        .dropna(subset="limiting_molarity")
        .sample(2000, random_state=0)
    )
    smiles = solvdata.molecules().set_index("molecule_id")["smiles"]
    rows = rows.assign(
        **{role: rows[f"{role}_id"].map(smiles) for role in ("solvent", "cosolvent")}
    )
    molarities = mixsol.compute_solvent_molarities(rows)
    np.testing.assert_allclose(rows["limiting_molarity"], molarities, atol=1e-3)
    mole_fractions = 10 ** source["log_s"][rows.index] / molarities
    expected = np.log10(mole_fractions / (1 - mole_fractions) * molarities)
    labels = solvdata.load_measurements("mixsol")["log_s"][rows.index]
    np.testing.assert_allclose(labels, expected, atol=1e-3)


@pytest.mark.labels
@pytest.mark.slow
@pytest.mark.parametrize("name", ["sc3", "mixsol"])
def test_noise_matches_the_repeats_in_different_papers(name):
    measurements = solvdata.load_measurements(name).dropna(subset="source")
    assert measurements["source"].str.startswith("10.").mean() > 0.99
    repeats = measurements[measurements["pair_id"].duplicated(keep=False)]
    overlap = repeats.merge(repeats, on="pair_id").query("source_x < source_y")
    noise = compute_independent_rms(overlap["log_s_x"] - overlap["log_s_y"])
    assert catalog.get_dataset(name).noise == pytest.approx(noise, abs=0.005)


@pytest.mark.labels
@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "subset", "tolerance"),
    [("sc3/unseen-solute", "bronze", 1e-6), ("sc3/unseen-solvent", "ood", 0.004)],
)
def test_test_rows_are_those_that_sc3_publishes(task, subset, tolerance):
    source = read_source("sc3", solvdata.fetch_source_files("sc3"))
    published = solvdata.identify(source[source["subset"] == subset])
    assert set(published["pair_id"]) == set(solvdata.load_folds(task).query("test")["pair_id"])
    labels = solvdata.load("sc3").set_index("pair_id")["log_s"][published["pair_id"]]
    np.testing.assert_allclose(labels, published["log_s"], rtol=0, atol=tolerance)


@pytest.mark.labels
def test_noise_of_the_bronze_tasks_matches_the_differences_between_papers():
    bronze = pd.read_csv(solvdata.fetch_source_files("sc3")[-1])
    differences = bronze.groupby(["Solute_Canon", "Solvent_Canon"])["pair_MAE"].first()
    expected = pytest.approx(np.sqrt(np.mean(differences**2)), abs=0.005)
    assert catalog.get_task_info("sc3/unseen-solute").noise == expected
    assert catalog.get_task_info("sc3/one-measurement").noise == expected
    assert catalog.get_task_info("sc3/unseen-solvent").noise == catalog.get_dataset("sc3").noise
