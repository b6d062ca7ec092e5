from itertools import islice, product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares
from sklearn.preprocessing import scale

import solvdata
from solvdata.errors import InvalidInputError
from solvdata.features.continuum import COMPONENTS
from solvref.models.mlpcm import MlPcm, MlPcmPlain, MlPcmSurrogate, marquardt, protocol
from solvref.models.mlpcm.features import (
    FEATURE_NAMES,
    RATIO_NAMES,
    Preprocessor,
    build_feature_pipeline,
    select_by_mrmr,
)
from solvref.models.mlpcm.marquardt import TrainingSettings
from solvref.models.mlpcm.network import ACTIVATIONS, Network, NetworkInputs


@pytest.fixture
def freesolv():
    return solvdata.load("freesolv")


def compute_features(pairs, level="b3lyp"):
    return build_feature_pipeline(level).fit_transform(pairs)


def build_problem(activation, row_count=60):
    """Return a random network, and the inputs and labels of a small nonlinear regression."""
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=(row_count, 2)), np.ones(row_count)])
    inputs, y = NetworkInputs(x, x), np.sin(x[:, 0]) * x[:, 1] + rng.normal(0, 0.05, row_count)
    return Network.from_random_weights(3, activation, inputs, rng), inputs, y


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_levenberg_marquardt_reaches_the_same_minimum_as_scipy(activation):
    # Both start near the true weights, or they could converge to different local minima.
    network, inputs, _ = build_problem(activation)
    rng, settings = np.random.default_rng(1), TrainingSettings(decay=0.01)
    true_network = network.apply_step(3 * network.weights)
    y = true_network.predict(inputs) + rng.normal(0, 0.05, 60)
    initial_network = true_network.apply_step(rng.normal(0, 0.2, true_network.weights.size))

    def compute_residuals(weights):
        return np.append(Network(3, activation, weights).predict(inputs) - y, 0.1 * weights)

    *_, trained = islice(marquardt.iterate_steps(initial_network, inputs, y, settings), 1000)
    expected = least_squares(compute_residuals, initial_network.weights, method="lm", ftol=1e-14)
    loss = settings.compute_loss(y - trained.predict(inputs), trained.weights)
    assert loss == pytest.approx(2 * expected.cost, rel=1e-6)
    np.testing.assert_allclose(trained.weights, expected.x, atol=1e-3)


def test_primal_and_dual_solvers_give_the_same_step():
    network, inputs, y = build_problem("tanh")
    jacobian = network.compute_jacobian(inputs, np.linspace(0.5, 1, len(y)))
    solve_dual = marquardt.build_dual_solver(jacobian, y, network.weights, 0.3)
    solve_primal = marquardt.build_primal_solver(jacobian, y, network.weights, 0.3)
    np.testing.assert_allclose(solve_dual(0.1), solve_primal(0.1))


def test_early_stopping_returns_the_lowest_validation_error():
    network, inputs, y = build_problem("tanh")
    train, validation = np.arange(20), np.arange(20, 60)
    settings = TrainingSettings(n_iter_no_change=30, max_iter=30)
    _, mue = marquardt.train_network(network, inputs, y, train, validation, settings)
    steps = marquardt.iterate_steps(network, inputs.select_rows(train), y[train], settings)
    errors = [np.abs(step.predict(inputs) - y)[validation].mean() for step in islice(steps, 30)]
    assert mue == pytest.approx(min(errors))
    assert mue < errors[-1]


@pytest.mark.parametrize(("overfits", "lower", "upper"), [(False, 0.7, 1), (True, 0, 0)])
def test_post_validation_detects_overfitting(monkeypatch, overfits, lower, upper):
    network, inputs, y = build_problem("tanh", 400)

    def train_fake_network(network, inputs, y, training_indices, *_):
        errors = np.random.default_rng(0).normal(size=len(y))
        if overfits:
            errors[training_indices] = 0
        return SimpleNamespace(predict=lambda inputs: y + errors), 0.0

    monkeypatch.setattr(protocol, "train_network", train_fake_network)
    rng = np.random.default_rng(1)
    _, agreement = protocol.post_validate([network], inputs, y, 20, TrainingSettings(), rng)
    assert lower <= agreement <= upper


def test_mrmr_selects_a_weaker_feature_before_a_duplicate_and_never_a_constant():
    strong, weak = np.random.default_rng(0).normal(size=(2, 500))
    features = scale(np.column_stack([np.ones(500), strong, strong, weak]))
    assert select_by_mrmr(features, 2 * strong + weak, 4) == [1, 3, 2]


def test_permittivity_is_selected_although_uncorrelated_with_the_labels():
    features = np.random.default_rng(0).normal(size=(500, len(FEATURE_NAMES)))
    y = features[:, :15].sum(axis=1) + features[:, 15] ** 2
    indices = Preprocessor.from_training_rows(features, y, 8).selected_indices
    selected_names = {FEATURE_NAMES[index] for index in indices}
    assert len(selected_names & set(COMPONENTS)) == 7
    assert "epsilon" in selected_names


def test_ratios_depend_more_on_the_solute_than_on_the_solvent():
    pairs = product(["CCO", "c1ccccc1", "CCBr"], ["O", "CCCCCC"])
    features = compute_features(pd.DataFrame(pairs, columns=["solute", "solvent"]))
    ratios = features[RATIO_NAMES].to_numpy().reshape(3, 2, -1)
    assert (np.ptp(ratios, axis=1) < np.ptp(ratios[:, 0], axis=0) / 2).all()


def test_added_features_distinguish_hydrogen_bonding_and_solvents():
    pairs = {"solute": ["OCC", "COC", "CCC"], "solvent": ["O", "c1ccccc1", "C(C)CCCC"]}
    features = compute_features(pd.DataFrame(pairs, index=[7, 7, 2]), "dsd")
    assert (features["donors"] > 0.02).tolist() == [True, False, False]
    assert (features["acceptors"] > 0.02).tolist() == [True, True, False]
    np.testing.assert_allclose(features["refractive_index"], [1.333, 1.50, 1.375], atol=0.01)
    assert features["number_density"].is_monotonic_decreasing


def test_plain_model_uses_only_the_papers_features(freesolv):
    model = MlPcmPlain(2, restarts=1, repeats=1, random_state=0).fit(freesolv, freesolv["dg"])
    features = compute_features(freesolv)
    features[features.columns.difference([*COMPONENTS, "epsilon"])] = 99
    expected = model.predict(freesolv)
    np.testing.assert_allclose(model.ensemble_.predict(features), expected, atol=1e-5)


def test_model_searches_learns_and_abstains_without_components(freesolv):
    rows = freesolv[solvdata.pcm(freesolv)["status"] == "ok"]
    train, test = rows[::2], rows[1::2]
    model = MlPcm((2, 5), ACTIVATIONS, restarts=2, repeats=2, random_state=0)
    errors = model.fit(train, train["dg"]).predict(test) - test["dg"]
    ensemble = model.ensemble_
    assert len(ensemble.search_) == 8
    mues = ensemble.search_.groupby(["width", "activation"])["mue"].mean()
    assert mues[ensemble.width_, ensemble.activation_] == mues.min() < mues.max()
    assert ensemble.reliable_ == (ensemble.agreement_ == 1)
    assert np.abs(errors).mean() < np.abs(test["dg"] - train["dg"].mean()).mean() / 2
    assert np.isnan(model.predict(test.assign(solute="C[Se]C"))).all()
    with pytest.raises(InvalidInputError, match=r"Only 0 of .* stored PCM components"):
        model.fit(train.assign(solute="C[Se]C"), train["dg"])


@pytest.mark.slow
def test_surrogate_feature_lowers_the_error(freesolv):
    pytest.importorskip("onnxruntime")
    train, test = freesolv[::2], freesolv[1::2]
    mues = {}
    for model_class in (MlPcm, MlPcmSurrogate):
        model = model_class(3, restarts=2, repeats=2, random_state=np.random.RandomState(0))
        mues[model_class] = (model.fit(train, train["dg"]).predict(test) - test["dg"]).abs().mean()
    assert model.ensemble_.features_[-1] == "cosmo_rs"
    assert mues[MlPcmSurrogate] < 0.7 * mues[MlPcm]


@pytest.mark.parametrize(
    ("name", "value"),
    [("width", 2.5), ("restarts", 0), ("repeats", 0), ("huber", 0), ("decay", -1)],
)
def test_invalid_parameter_is_reported_with_its_value(freesolv, name, value):
    with pytest.raises(InvalidInputError, match=f"{name} must be .* got {value}"):
        MlPcm(**{name: value}).fit(freesolv, freesolv["dg"])


def test_missing_label_is_rejected(freesolv):
    with pytest.raises(InvalidInputError, match="1 of the 642 training labels"):
        MlPcm().fit(freesolv, [np.nan, *freesolv["dg"][1:]])
