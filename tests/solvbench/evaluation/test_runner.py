from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import BayesianRidge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from solvbench import EntryError, ModelError, evaluate
from solvbench.evaluation import estimators
from solvdata.cache import hash_json


class StubModel(BaseEstimator):
    """Predicts `function(X)`, or else its seed."""

    def __init__(self, function=None, random_state=None):
        self.function = function
        self.random_state = random_state

    def fit(self, X, y):
        self.is_fitted_ = True
        return self

    def predict(self, X):
        return self.function(X) if self.function else np.full(len(X), self.random_state)


def list_fold_predictions(entry):
    return entry.to_frame().groupby("fold")["predicted"].first().tolist()


@pytest.mark.slow
def test_each_fold_gets_an_unfitted_model_and_no_test_label(task, tmp_path):
    class RecordingModel(BaseEstimator):
        def fit(self, X, y):
            assert not hasattr(self, "train_")
            self.train_ = X

        def predict(self, X):
            index = len(list(tmp_path.glob("*.pickle")))
            pd.to_pickle((self.train_, X), tmp_path / f"{index}.pickle")
            return np.zeros(len(X))

    model = RecordingModel()
    evaluate(model, task)
    assert not hasattr(model, "train_")
    recorded_inputs = map(pd.read_pickle, sorted(tmp_path.glob("*.pickle")))
    for (train, test), fold in zip(recorded_inputs, task.folds, strict=True):
        assert list(train) == list(test) == ["solute", "solvent"]
        assert test.index.tolist() == list(range(len(test)))
        assert not set(train["solute"]) & set(test["solute"])
        assert list(fold.test) == ["pair_id", "solute", "solvent"]
        assert fold.test["pair_id"].is_monotonic_increasing


@pytest.mark.slow
def test_the_seed_fills_only_unset_random_states(two_fold_task):
    class PlainModel:
        def __init__(self, random_state=None):
            self.random_state = random_state

        def fit(self, X, y):
            pass

        def predict(self, X):
            return [self.random_state] * len(X)

    models = make_pipeline(StubModel()), StubModel(random_state=3), PlainModel
    entries = (evaluate(model, two_fold_task, seed=7) for model in models)
    assert list(map(list_fold_predictions, entries)) == [[7, 7], [3, 3], [7, 7]]


def test_the_seed_reaches_the_splitter_and_candidates_of_a_search():
    splitter, candidate = KFold(shuffle=True), StubModel()
    search = GridSearchCV(make_pipeline(StubModel()), {"stubmodel": [candidate]}, cv=splitter)
    template = estimators.build_template(search, 7)
    assert template.cv.random_state == template.param_grid["stubmodel"][0].random_state == 7
    assert splitter.random_state is candidate.random_state is None


@pytest.mark.parametrize(
    "reindex",
    [
        lambda dg, X: dg.sort_values(),
        lambda dg, X: dg[::-1].to_frame(),
        lambda dg, X: dg.groupby(X["solute"]).mean(),
        lambda dg, X: dg.set_axis(X["solvent"]),
    ],
)
@pytest.mark.slow
def test_a_series_is_aligned_by_its_index(task, reindex):
    rows = evaluate(StubModel(lambda X: reindex(X["solute"].str.len(), X)), task).to_frame()
    assert (rows["predicted"] == rows["solute"].str.len()).all()


@pytest.mark.parametrize("ignore_index", [False, True])
@pytest.mark.slow
def test_sorting_the_inputs_in_place_is_an_error(task, ignore_index):
    def sort_and_predict(X):
        X.sort_values("solute", inplace=True, ignore_index=ignore_index)
        return X["solute"].str.len().to_numpy()

    with pytest.raises(ModelError, match="reordered the rows of X"):
        evaluate(StubModel(sort_and_predict), task)


@pytest.mark.slow
def test_changing_input_columns_in_place_is_allowed(task):
    def replace_columns(X):
        del X["solvent"]
        X["solute"] = X["solute"].str.len()
        return X["solute"].to_numpy()

    rows = evaluate(StubModel(replace_columns), task).to_frame()
    assert (rows["predicted"] == rows["solute"].str.len()).all()


@pytest.mark.slow
def test_masked_predictions_are_abstentions(task):
    model = StubModel(lambda X: np.ma.masked_greater(X["solute"].str.len().to_numpy(), 10))
    rows = evaluate(model, task).to_frame()
    lengths = rows["solute"].str.len()
    np.testing.assert_array_equal(rows["predicted"], lengths.where(lengths <= 10))


@pytest.mark.slow
def test_an_abstention_scores_as_the_training_mean(task):
    entry = evaluate(StubModel(lambda X: np.full(len(X), np.nan)), task)
    assert (entry.coverage, entry.covered_scores) == (0, None)
    expected = evaluate(DummyRegressor, task).scores.model_dump()
    assert entry.scores.model_dump() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "wrap", [FrozenEstimator, lambda model: make_pipeline(FrozenEstimator(model))]
)
@pytest.mark.slow
def test_a_frozen_pipeline_keeps_its_sigma(task, wrap):
    train = task.folds[0].train
    lengths = FunctionTransformer(lambda X: X[["solute"]].map(len))
    pipeline = make_pipeline(lengths, BayesianRidge()).fit(
        train[["solute", "solvent"]], train["dg"]
    )
    rows = evaluate(wrap(pipeline), task).to_frame()
    expected = pipeline.predict(rows[["solute", "solvent"]], return_std=True)[1]
    np.testing.assert_allclose(rows["sigma"], expected, atol=1e-4)


@pytest.mark.slow
def test_checkpoints_are_reused_only_on_request_and_only_if_intact(task, home, caplog):
    failing_solute = task.folds[3].test["solute"][0]
    value_path = home / "value"

    def predict_value(X):
        value = float(value_path.read_text())
        assert value > 1 or X["solute"][0] != failing_solute
        return np.full(len(X), value)

    def evaluate_value(value, **options):
        value_path.write_text(str(value))
        return list_fold_predictions(evaluate(StubModel(predict_value), task, **options))

    for options, expected in ({}, [2] * 5), ({"resume": True}, [1, 2, 2, 2, 2]):
        caplog.clear()
        with pytest.raises(ModelError, match="fold 3"):
            evaluate_value(1)
        assert "--resume" in caplog.text
        for index in (1, 2):
            [path] = home.glob(f"checkpoints/*/{hash_json(index)}.fold")
            path.write_bytes(path.read_bytes()[:-1])
        assert evaluate_value(2, **options) == expected
        assert not list((home / "checkpoints").iterdir())


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda X: 1 / 0, r"(?s)fold 0:.*Traceback.*ZeroDivisionError"),
        (lambda X: np.zeros((len(X), 2)), r"fold 0.*shape.*, 2\)"),
        (lambda X: 0.0, "shape"),
        (lambda X: X["solute"], "must return numbers"),
        (lambda X: np.full(len(X), 1j), "must return numbers"),
        (lambda X: np.full(len(X), np.inf), r"returned inf for \S+ in O"),
    ],
)
@pytest.mark.slow
def test_invalid_output_raises_a_model_error(task, function, message):
    with pytest.raises(ModelError, match=message):
        evaluate(StubModel(function), task)


@pytest.mark.parametrize(
    "declaration",
    [
        ["A", "B"],
        {"B", "A"},
        frozenset("BA"),
        {"A": "labels", "B": "structures"},
        np.array(["A", "B"]),
        pd.Series(["A", "B"]),
        (Path("A"), ["B"]),
        iter("AB"),
        property(lambda self: {"A", "B"}),
    ],
    ids=lambda declaration: type(declaration).__name__,
)
@pytest.mark.slow
def test_outside_data_may_be_any_collection(two_fold_task, declaration):
    class PretrainedModel(StubModel):
        outside_data = declaration

    entry = evaluate(PretrainedModel, two_fold_task, outside_data={"C"})
    assert (entry.track, entry.model.outside_data) == ("open", ["A", "B", "C"])


@pytest.mark.parametrize("declaration", [True, 3, b"QM9", [1], print])
def test_outside_data_that_is_not_text_is_refused(two_fold_task, declaration):
    model = StubModel()
    model.outside_data = declaration
    with pytest.raises(ModelError, match="outside_data must be"):
        evaluate(model, two_fold_task)


@pytest.mark.slow
def test_a_step_of_a_pipeline_declares_for_the_pipeline(two_fold_task):
    class TunedModel(StubModel):
        designed_on = "Fold 0."

    class PretrainedModel(TunedModel):
        outside_data = "QM9"

    entries = [
        evaluate(make_pipeline(cls()), two_fold_task) for cls in (TunedModel, PretrainedModel)
    ]
    assert [(entry.track, entry.model.designed_on) for entry in entries] == [
        ("closed", "Fold 0."),
        ("open", "Fold 0."),
    ]


@pytest.mark.parametrize("name", ["../up", "Board", "two words"])
def test_an_invalid_name_is_refused_before_any_fit(task, name):
    with pytest.raises(EntryError, match="name"):
        evaluate(StubModel(lambda X: 1 / 0), task, name=name)
