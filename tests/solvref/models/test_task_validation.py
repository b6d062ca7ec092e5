"""A model refuses a task that it cannot represent, before any fold runs."""

import pandas as pd
import pytest
from sklearn.ensemble import VotingRegressor

import solvbench
from solvbench.evaluation import runner
from solvdata.errors import InvalidInputError
from solvref.models import Hybrid, Mean, Smd, Transfers

GENERAL_MODELS = {"mean", "additive", "descriptor-trees", "group-contribution", "fingerprint-ridge"}
DG_MODELS = sorted(set(solvbench.list_registered_models()) - GENERAL_MODELS)
PAIRS = pd.DataFrame({"solute": ["C" * count for count in range(1, 7)], "solvent": "O"})


@pytest.fixture(scope="module")
def solubility_task():
    return solvbench.Task.from_frame(PAIRS.assign(log_s=-1.0), quantity="log_s")


@pytest.fixture(scope="module")
def mixture_task():
    return solvbench.Task.from_frame(PAIRS.assign(dg=1.0, cosolvent="CO", cosolvent_fraction=0.2))


@pytest.fixture
def forbid_folds(monkeypatch):
    monkeypatch.setattr(runner, "run_folds", lambda _: pytest.fail("a fold was started"))


@pytest.mark.usefixtures("forbid_folds")
@pytest.mark.parametrize(
    "model", [*DG_MODELS, Transfers(Smd()), VotingRegressor([("a", Mean()), ("b", Smd())])], ids=str
)
def test_model_of_dg_in_pure_solvents_refuses(model, solubility_task, mixture_task):
    with pytest.raises(InvalidInputError, match=r"only dg.*custom/unseen-solute are log_s"):
        solvbench.evaluate(model, solubility_task)
    with pytest.raises(InvalidInputError, match=r"only pure solvents.*cosolvent"):
        solvbench.evaluate(model, mixture_task)


@pytest.mark.usefixtures("forbid_folds")
def test_every_task_of_a_suite_is_validated_first(monkeypatch, mixture_task):
    pure_task = solvbench.Task.from_frame(PAIRS.assign(dg=1.0))
    monkeypatch.setattr(
        runner, "get_task", lambda name: mixture_task if name == "mnsol/holdout" else pure_task
    )
    with pytest.raises(InvalidInputError, match="only pure solvents"):
        solvbench.evaluate_suite("smd", "papers")


@pytest.mark.slow
def test_wrapper_with_its_own_validation_decides_for_its_components(solubility_task):
    class Wrapper(Mean):
        def __init__(self, estimator=None):
            self.estimator = estimator

    assert solvbench.evaluate(Wrapper(Smd()), solubility_task).scores.rmse == 0


@pytest.mark.parametrize("model_class", [Smd, Hybrid])
def test_fit_rejects_labels_that_are_named_after_another_quantity(model_class):
    with pytest.raises(InvalidInputError, match="labels of y are log_s"):
        model_class().fit(PAIRS, pd.Series(-1.0, PAIRS.index, name="log_s"))
