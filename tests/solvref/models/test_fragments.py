import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

from solvdata.errors import ConvergenceError, InvalidInputError
from solvref.models import FingerprintRidge, GroupContribution
from solvref.models.fragments import counts, solver

SOLVENT_SLOPES = {"O": 0.2, "CO": -0.5, "CCCCCC": -0.8}


def build_alcohol_rows(carbon_counts):
    """Rows whose label is linear in the chain's length, with a slope for each solvent."""
    rows = [
        ("C" * count + "O", solvent, -3 + slope * count)
        for count in carbon_counts
        for solvent, slope in SOLVENT_SLOPES.items()
    ]
    return pd.DataFrame(rows, columns=["solute", "solvent", "label"])


ROWS = build_alcohol_rows(range(3, 15))


@pytest.fixture(params=[GroupContribution, FingerprintRidge])
def model(request):
    return request.param()


def test_groups_of_acetic_acid():
    assert counts.count_groups("CC(=O)O") == {
        "*": 4,
        "C": 2,
        "O": 2,
        **dict.fromkeys(["CH3D1", "CH0D3", "OH0D1", "OH1D1"], 1),
        **dict.fromkeys(["CH3D1(-CO)", "CH0D3(-C,-O,=O)", "OH0D1(=CO)", "OH1D1(-CO)"], 1),
    }


def test_model_extrapolates_to_a_longer_chain_in_each_solvent(model):
    test = build_alcohol_rows([30])
    predicted = model.fit(ROWS, ROWS["label"]).predict(test)
    assert predicted == pytest.approx(test["label"], abs=0.3)


def test_penalty_is_larger_for_labels_that_the_fragments_do_not_explain(model):
    alternating_labels = ROWS["solute"].str.len() % 2 - 0.5
    noise_alpha = model.fit(ROWS, alternating_labels).alpha_
    assert noise_alpha >= 100 * model.fit(ROWS, ROWS["label"]).alpha_


def test_one_measurement_shifts_a_solute_in_the_other_solvents(model):
    rows = build_alcohol_rows([*range(3, 9), *range(10, 15), 9])
    train, test = rows[:-2].copy(), rows[-2:]
    train.loc[train.index[-1], "label"] += 2
    shifts = model.fit(train, train["label"]).predict(test) - test["label"]
    assert shifts.between(0.5, 2).all()


def test_slope_in_inverse_temperature_is_extrapolated(model):
    rows = pd.concat(ROWS.assign(temperature=value) for value in (260, 298.15, 340, 400))
    labels, is_train = (
        rows["label"] - 2 * (298.15 / rows["temperature"] - 1),
        rows["temperature"] < 400,
    )
    predicted = model.fit(rows[is_train], labels[is_train]).predict(rows[~is_train])
    assert predicted == pytest.approx(labels[~is_train], abs=0.03)


def test_transfer_is_the_difference_of_two_predictions(model):
    transfers = ROWS[ROWS["solvent"] == "CO"].assign(solvent2="O")
    train = pd.concat([ROWS, transfers.assign(label=-0.7 * np.arange(3, 15))])
    model.fit(train, train["label"])
    in_methanol, in_water = (model.predict(ROWS[ROWS["solvent"] == s]) for s in ("CO", "O"))
    assert model.predict(transfers) == pytest.approx(in_methanol - in_water)
    assert model.predict(transfers) == pytest.approx(train["label"][-12:], abs=0.1)
    assert not model.predict(transfers.assign(solvent2="OC")).any()


@pytest.mark.slow
def test_mixture_has_an_excess_term_and_is_symmetric_and_continuous(model):
    in_water = ROWS[ROWS["solvent"] == "O"]
    in_methanol = ROWS[ROWS["solvent"] == "CO"]

    def predict_mixture(fraction):
        return model.predict(in_water.assign(cosolvent="CO", cosolvent_fraction=fraction))

    ideal_labels = (in_water["label"].to_numpy() + in_methanol["label"].to_numpy()) / 2
    mixtures = in_water.assign(cosolvent="CO", cosolvent_fraction=1 / 3, label=ideal_labels + 1)
    train = pd.concat([ROWS, mixtures])
    model.fit(train, train["label"])
    assert predict_mixture(1 / 3) == pytest.approx(mixtures["label"], abs=0.1)
    swapped = in_methanol.assign(cosolvent="O", cosolvent_fraction=0.75)
    np.testing.assert_array_equal(model.predict(swapped), predict_mixture(0.25))
    assert predict_mixture(0.499999) == pytest.approx(predict_mixture(0.500001), abs=1e-3)
    assert predict_mixture(1e-6) == pytest.approx(model.predict(in_water), abs=1e-3)
    assert predict_mixture(1 - 1e-6) == pytest.approx(model.predict(in_methanol), abs=1e-3)


@pytest.mark.parametrize(
    "condition",
    [{"temperature": 330}, {"solvent2": "CCO"}, {"cosolvent": "CCO", "cosolvent_fraction": 0.2}],
)
def test_condition_that_no_training_row_had_is_rejected(condition):
    model = GroupContribution(alphas=[1]).fit(ROWS, ROWS["label"])
    with pytest.raises(InvalidInputError, match=f"{next(iter(condition))}.*Train it on such rows"):
        model.predict(ROWS.assign(**condition))


def test_single_solute_gets_the_middle_alpha():
    assert GroupContribution([1, 3, 2]).fit(ROWS[:3], ROWS["label"][:3]).alpha_ == 2


@pytest.mark.parametrize("alphas", [[], [1, 0], [np.nan]])
def test_invalid_alphas_are_rejected(alphas):
    with pytest.raises(InvalidInputError, match="alphas"):
        GroupContribution(alphas).fit(ROWS, ROWS["label"])


@pytest.fixture
def ridge_problem(monkeypatch):
    monkeypatch.setattr(solver, "_PRECONDITIONER_RANK", 10)
    rng = np.random.default_rng(0)
    features, *weights = (
        sparse.random_array(shape, density=0.3, rng=rng, format="csr")
        for shape in [(20, 30), (50, 20), (50, 20)]
    )
    return solver.RowFeatures(features, weights), rng.normal(size=50)


def test_solver_agrees_with_scikit_learn(ridge_problem):
    matrix, labels = ridge_problem
    dense = np.hstack([(weights @ matrix.features).toarray() for weights in matrix.weights])
    expected = Ridge(0.3, fit_intercept=False).fit(dense, labels).coef_
    np.testing.assert_allclose(solver.solve_ridge(matrix, labels, 0.3, 1e-10), expected, atol=1e-7)


def test_unconverged_solve_raises(ridge_problem, monkeypatch):
    monkeypatch.setattr(solver, "_MAX_ITERATIONS", 2)
    with pytest.raises(ConvergenceError, match="2 iterations"):
        solver.solve_ridge(*ridge_problem, 0.3, 1e-10)
