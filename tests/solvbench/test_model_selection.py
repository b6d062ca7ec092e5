"""Grid searches, splitters and learning curves, through the public interface."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import BayesianRidge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import solvbench
from solvdata import InvalidInputError


@pytest.mark.slow
def test_grid_search_infers_groups_and_its_sigma_is_stored(task):
    vectorizer = CountVectorizer(analyzer="char", lowercase=False)
    pipeline = make_pipeline(
        make_column_transformer((vectorizer, "solute"), sparse_threshold=0), BayesianRidge()
    )
    grid = {"bayesianridge__max_iter": [50, 100]}
    search = GridSearchCV(pipeline, grid, cv=solvbench.UnseenSolute(2))
    entry, fold = solvbench.evaluate(search, task), task.folds[0]
    model = search.fit(fold.train[["solute", "solvent"]], fold.train["dg"]).best_estimator_
    rows = entry.to_frame()
    expected = model.predict(fold.test[["solute", "solvent"]], return_std=True)
    np.testing.assert_allclose(
        rows.query("fold == 0")[["predicted", "sigma"]].T, expected, atol=1e-4
    )
    is_inside = (rows["predicted"] - rows["observed"]).abs() <= 1.645 * rows["sigma"]
    assert entry.uncertainty.inside_90 == round(is_inside.mean(), 6)
    assert solvbench.evaluate(DummyRegressor, task).uncertainty is None


@pytest.mark.parametrize("role", ["solute", "solvent"])
def test_splitter_groups_equivalent_smiles(role):
    equivalent_smiles = ["C[C@H](O)CC", "CC[C@H](C)O", "OC(C)CC"]
    X = pd.DataFrame(
        {"solute": "O", "solvent": "O", role: [*equivalent_smiles, "CO", "CCO", "CCCO"]}
    )
    splitter = {"solute": solvbench.UnseenSolute, "solvent": solvbench.UnseenSolvent}[role]
    assert sorted(test.tolist() for _, test in splitter(4).split(X)) == [[0, 1, 2], [3], [4], [5]]
    with pytest.raises(InvalidInputError, match="X has 4"):
        list(splitter(5).split(X))
    with pytest.raises(InvalidInputError, match="around the whole"):
        list(splitter(2).split(np.zeros((6, 2))))


@pytest.mark.slow
def test_learning_curve_uses_nested_training_sets_and_all_test_rows(task):
    class RowCounter(BaseEstimator):
        def fit(self, X, y):
            self.row_count_ = len(X)

        def predict(self, X):
            return np.full(len(X), self.row_count_)

    curve = solvbench.learning_curve(RowCounter, task, [0.25, 1])
    assert curve["rows"].tolist() == [129, 513.6]
    assert curve["bias"].diff()[1] == pytest.approx(513.6 - 129, abs=0.01)
    small, large = (task.subsample_solutes(share).folds[2] for share in (0.1, 0.5))
    assert set(small.train["solute"]) < set(large.train["solute"])
    assert small.test.equals(task.folds[2].test)
