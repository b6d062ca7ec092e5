import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

import solvbench
import solvdata
from solvbench.leaderboard.paths import find_default_root
from solvdata.errors import DamagedFileError, InvalidInputError
from solvdata.io.columns import standardise_rows
from solvdata.schema import INPUT_COLUMNS
from solvref.models.hybrid import Hybrid, Posterior, calibration, doubt, fitting, process
from solvref.models.hybrid.covariance import covariance
from solvref.models.hybrid.rows import Rows, spelt
from solvref.models.hybrid.settings import tuned
from solvref.regenerate import tuning
from solvref.regenerate.entries.recipes import DG_TASKS
from solvref.surrogate import Surrogate, load_pretrained_surrogate


def encode_table(table):
    return Rows.of(spelt(table), load_pretrained_surrogate())


def predict_surrogate(rows):
    return rows.imitated().mean(axis=1)


def get_noise_variances(rows):
    return process.FIRST_NOISE * process.noise_scales(rows, tuned())


def predict_exactly(train, test):
    """Return the posterior mean of the Gaussian process, from a dense solve."""
    train_rows, test_rows = encode_table(train), encode_table(test)
    matrix = covariance(train_rows, train_rows, tuned()) + np.diag(get_noise_variances(train_rows))
    alpha = np.linalg.solve(matrix, train["dg"] - predict_surrogate(train_rows))
    return predict_surrogate(test_rows) + covariance(test_rows, train_rows, tuned()) @ alpha


@pytest.fixture(scope="module")
def table():
    """Rows of all three noise kinds, with labels sampled from the Gaussian process's prior."""
    row_counts = {"combisolv": 500, "brouwer": 300, "physprop": 200}
    samples = [solvdata.pairs(name).sample(n, random_state=0) for name, n in row_counts.items()]
    inputs = pd.concat(samples).sample(frac=1, random_state=0, ignore_index=True)
    inputs = standardise_rows(inputs.filter(INPUT_COLUMNS))
    rows = encode_table(inputs)
    factor = process.factorise(covariance(rows, rows, tuned()), get_noise_variances(rows))
    residuals = factor @ np.random.default_rng(0).normal(size=len(rows))
    return inputs.assign(dg=predict_surrogate(rows) + residuals)


@pytest.mark.slow
def test_covariance_is_symmetric_and_positive_semidefinite(table):
    rows = encode_table(table)
    matrix = covariance(rows, rows, tuned())
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-6)
    assert np.linalg.eigvalsh(matrix).min() > -1e-6


@pytest.mark.slow
def test_gaussian_noise_gives_the_exact_posterior_mean(table):
    train, test = table[:800], table[700:]
    dg = Hybrid(reweightings=0).fit(train, train["dg"]).predict(test)
    np.testing.assert_allclose(dg, predict_exactly(train, test), atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("block_size", "max_error_ratio"), [(300, 0.01), (100, 0.5)])
def test_block_solver_approximates_the_exact_mean(table, monkeypatch, block_size, max_error_ratio):
    train, test = table[:800], table[800:]
    monkeypatch.setattr(process, "EXACT_ROWS", 500)
    monkeypatch.setattr(process, "BLOCK_ROWS", block_size)
    expected = predict_exactly(train, test)
    with_blocks = Hybrid(reweightings=0).fit(train, train["dg"]).predict(test)
    without_blocks = predict_exactly(train[process.spread_thinly(encode_table(train), 500)], test)
    error, baseline_error = (np.abs(dg - expected).mean() for dg in (with_blocks, without_blocks))
    assert error < max_error_ratio * baseline_error


@pytest.mark.slow
def test_held_out_errors_equal_those_of_a_fit_without_the_group(table):
    table = table.iloc[np.argsort(encode_table(table).solute, kind="stable")]
    rows, y = tuning.encode_rows(table)
    exact = process.Exact(rows, y, process.noise_scales(rows, tuned()), tuned(), reweightings=0)
    held_out_sets = calibration.held_out(rows, y, exact.inverse(), np.zeros(len(y), int), tuned())
    [held_out] = [candidate for candidate in held_out_sets if candidate.name == "larger"]
    test = table.iloc[held_out.places]
    train = table.drop(test.index)
    np.testing.assert_allclose(
        held_out.errors, test["dg"] - predict_exactly(train, test), atol=1e-4
    )
    # The uncertainty features agree too, although the posterior computes them differently.
    posterior = Hybrid(reweightings=0).fit(train, train["dg"]).posterior_
    test_rows = encode_table(test)
    is_ordinary = ~test_rows.solutes.encoding.auxiliary_features.any(axis=1)[test_rows.solute]
    sigma = posterior.answer(spelt(test))["sigma"]
    variance = doubt.variances(held_out.signs, posterior.doubt).sum(axis=0)
    np.testing.assert_allclose(sigma[is_ordinary], np.sqrt(variance[is_ordinary]), 1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("label_noise", [0.0, 1.0])
def test_intervals_adapt_to_the_label_noise(table, label_noise):
    y = table["dg"] + np.random.default_rng(1).normal(0, label_noise, len(table))
    dg, sigma = Hybrid().fit(table[:700], y[:700]).predict(table[700:], return_std=True)
    assert 0.85 <= np.mean(np.abs(dg - y[700:]) <= 1.645 * sigma) <= 0.95


@pytest.mark.slow
def test_transfer_is_a_difference_and_slope_is_a_derivative(table):
    posterior = Hybrid().fit(table, table["dg"]).posterior_
    conditions = [("CO", None, 319), ("CO", None, 321), ("CO", None, 320), ("O", None, 320)]
    rows = pd.DataFrame(
        [*conditions, ("CO", "O", 320)], columns=["solvent", "solvent2", "temperature"]
    )
    predictions = posterior.answer(spelt(rows.assign(solute="CCN")))
    at_319, at_321, in_methanol, in_water, transfer = predictions["dg"]
    assert transfer == pytest.approx(in_methanol - in_water)
    assert predictions["slope"][2] == pytest.approx((at_321 - at_319) / 2, rel=1e-4)


def test_model_trained_at_one_temperature_rejects_another():
    rows = solvdata.load("freesolv")[:30]
    with pytest.raises(InvalidInputError, match=r"trained at 298\.15 K alone"):
        Hybrid().fit(rows, rows["dg"]).predict(rows.assign(temperature=350))


@pytest.mark.parametrize(
    ("solute", "reference_solute"),
    [("[Xe]", "CC"), ("C[Si](C)(C)C", "CC(C)(C)C"), (r"C/C=C\C", "C/C=C/C")],
)
def test_auxiliary_features_separate_solutes_with_equal_encodings(solute, reference_solute):
    solutes, solvents = [solute, reference_solute], "O CO CCCCCC c1ccccc1 ClC(Cl)Cl CC#N".split()
    rows = pd.DataFrame({"solute": np.repeat(solutes, 6), "solvent": solvents * 2})
    y = predict_surrogate(encode_table(rows)) + np.repeat([0.5, 0], 6)
    dg = Hybrid().fit(rows, y).predict(pd.DataFrame({"solute": solutes, "solvent": "CCO"}))
    assert dg[0] - dg[1] == pytest.approx(0.5, abs=0.15)


def test_element_without_data_widens_the_interval():
    rows = solvdata.load("freesolv")[:200]
    test = pd.DataFrame({"solute": ["[Xe]", "CC", "CCO"], "solvent": ["O", "O", "C[Si](C)(C)C"]})
    _, (xenon, ethane, in_silane) = Hybrid().fit(rows, rows["dg"]).predict(test, return_std=True)
    assert xenon > max(1, 2 * ethane)
    assert in_silane > 1


@pytest.mark.slow
def test_novel_solute_or_solvent_widens_the_interval():
    rows = solvdata.pairs("combisolv").sample(1200, random_state=0)
    rows = rows[~(rows["solute"] + rows["solvent"]).str.contains("F")]
    y = predict_surrogate(encode_table(rows)) + np.random.default_rng(0).normal(0, 0.1, len(rows))
    common, fluorous, octanol = "CC(C)O", "OC(C(F)(F)F)C(F)(F)F", "CCCCCCCCO"
    test = pd.DataFrame(
        {"solute": [common, fluorous, common], "solvent": [octanol, octanol, fluorous]}
    )
    _, (baseline, novel_solute, novel_solvent) = (
        Hybrid().fit(rows, y).predict(test, return_std=True)
    )
    assert min(novel_solute, novel_solvent) > 1.5 * baseline


@pytest.mark.slow
def test_reweighting_resists_an_outlier():
    rows = solvdata.load("freesolv")
    is_hexane = rows["solute"] == "CCCCCC"
    y, test = rows["dg"] + 5 * is_hexane, rows[is_hexane]
    gaussian_error, robust_error = (
        (Hybrid(reweightings).fit(rows, y).predict(test) - test["dg"]).item()
        for reweightings in (0, 2)
    )
    assert abs(robust_error) < gaussian_error / 3


def test_estimated_label_has_less_weight():
    rows = solvdata.load("freesolv")[:100]
    is_estimated = np.arange(len(rows)) == 50
    y, test = rows["dg"] + 1 * is_estimated, rows[is_estimated]
    as_measured, as_estimated = (
        Hybrid(reweightings=0).fit(rows, y, sources).predict(test).item()
        for sources in (None, -1 * is_estimated)
    )
    assert as_estimated < as_measured - 0.05


@pytest.mark.slow
def test_tuning_increases_the_likelihood(table):
    rows, y = tuning.encode_rows(table[:400])

    def compute_log_likelihood(settings):
        matrix = covariance(rows, rows, settings) + np.diag(process.noise_scales(rows, settings))
        return multivariate_normal.logpdf(y, cov=matrix)

    initial = tuning.build_initial_settings(rows)
    after_5, after_10 = (tuning.maximise_likelihood(rows, y, initial, count) for count in (5, 10))
    assert compute_log_likelihood(after_5) > compute_log_likelihood(initial) + 10
    true_matrix = covariance(rows, rows, tuned()) + np.diag(get_noise_variances(rows))
    assert compute_log_likelihood(after_10) > multivariate_normal.logpdf(y, cov=true_matrix) - 10


@pytest.mark.slow
@pytest.mark.labels
def test_development_rows_are_not_tested_in_fold_0_or_an_external_task():
    pair_ids = set(tuning.load_development_rows()["pair_id"])
    external_tasks = [name for name in DG_TASKS if name.endswith("/external")]
    for name in [*external_tasks, "combisolv/unseen-solute", "brouwer/unseen-solute"]:
        assert pair_ids.isdisjoint(solvdata.load_folds(name).query("fold == 0 and test")["pair_id"])


@pytest.mark.slow
def test_saved_model_is_identical_and_needs_its_surrogate(table, tmp_path):
    posterior, test = Hybrid().fit(table[:200], table["dg"][:200]).posterior_, spelt(table[150:250])
    posterior.save(path := tmp_path / "model.npz", {})
    surrogate = load_pretrained_surrogate()
    loaded_posterior, _ = Posterior.load(path, surrogate)
    pd.testing.assert_frame_equal(loaded_posterior.answer(test), posterior.answer(test))
    with pytest.raises(DamagedFileError, match="fitted with other networks"):
        Posterior.load(path, Surrogate(surrogate.networks[:1], surrogate.parameters))


@pytest.mark.slow
def test_stored_entry_is_reproduced():
    stored_entry = solvbench.Entry.load(find_default_root() / "freesolv/random/hybrid.json")
    entry = solvbench.evaluate("hybrid", "freesolv/random")
    assert entry.scores.rmse == pytest.approx(stored_entry.scores.rmse, abs=1e-3)


def test_too_many_solvents_are_rejected(monkeypatch):
    monkeypatch.setattr(fitting, "MOST_LIQUIDS", 1)
    rows = pd.DataFrame({"solute": "CC", "solvent": ["O", "CO"]})
    with pytest.raises(InvalidInputError, match="1 solvents at most"):
        Hybrid().fit(rows, [1.8, -0.5])
