import pandas as pd
import pytest

import solvbench
from solvref.featurisers import MoleculeFeaturiser
from solvref.models import DescriptorTrees


@pytest.mark.slow
def test_trees_explain_most_of_the_variance_of_unseen_hydration_energies():
    fold = solvbench.get_task("freesolv/random").folds[0]
    train, test = fold.train[:150], fold.train[150:200]
    model = DescriptorTrees(max_iter=60, random_state=0).fit(train, train["dg"])
    assert solvbench.score(test["dg"], model.predict(test[["solute", "solvent"]])).r2 > 0.6


def test_trees_train_on_a_single_pair():
    rows = pd.DataFrame({"solute": ["CCO", "CCO"], "solvent": "O"})
    assert DescriptorTrees(max_iter=2).fit(rows, [-4, -6]).predict(rows).tolist() == [-5, -5]


def test_preloaded_descriptors_are_not_recomputed(monkeypatch):
    rows = pd.DataFrame({"solute": ["CCO", "CCC"], "solvent": "O"})
    DescriptorTrees().preload(rows)
    monkeypatch.setattr(
        MoleculeFeaturiser, "_describe_smiles", lambda *_: pytest.fail("recomputed")
    )
    assert DescriptorTrees(max_iter=2).fit(rows[:1], [-5]).predict(rows[1:]).tolist() == [-5]


def test_trees_learn_the_temperature_and_transfers_in_both_directions():
    rows = pd.DataFrame(
        [("CO", None, 298), ("CO", None, 350), ("O", "OC", 298), ("CO", "O", 298), ("O", "O", 298)],
        columns=["solvent", "solvent2", "temperature"],
    ).assign(solute="C")
    model = DescriptorTrees(max_iter=20, learning_rate=0.5, min_samples_leaf=1, max_features=1.0)
    model.fit(rows[:3], [1, 2, 5])
    assert model.predict(rows) == pytest.approx([1, 2, 5, -5, 0], abs=1e-3)
