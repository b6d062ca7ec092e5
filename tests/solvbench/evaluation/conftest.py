import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

import solvbench


class FunctionModel(BaseEstimator):
    """Predicts, for every row, what `function` returned during the fit."""

    def __init__(self, function):
        self.function = function

    def fit(self, X, y):
        self.value_ = self.function()

    def predict(self, X):
        return np.full(len(X), self.value_)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    directory = tmp_path / "project"
    directory.mkdir()
    monkeypatch.chdir(directory)
    return directory


@pytest.fixture
def two_fold_task():
    rows = pd.DataFrame({"solute": ["C", "CN", "CF"], "solvent": "O", "dg": [2.0, -4.0, 0.0]})
    return solvbench.Task.from_frame(rows, split="unseen-element")


@pytest.fixture
def call_in_folds(two_fold_task):
    """Return a function that calls its argument in two folds, and lists the two results."""

    def call_function(function, **options):
        entry = solvbench.evaluate(FunctionModel(function), two_fold_task, **options)
        return entry.to_frame()["predicted"].tolist()

    return call_function
