import numpy as np
import pandas as pd
import pytest
from rdkit import Chem, DataStructs
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

import solvbench
from solvbench import Task, score_predictions
from solvbench.scoring.subgroups import RESTRICTED_MIN_PAIRS, SIMILARITY_BINS, assign_subgroups


def test_similarity_is_to_the_training_solutes_of_the_rows_own_fold(task):
    generator = GetMorganGenerator(radius=2, fpSize=2048)
    fingerprints = {
        smiles: generator.GetFingerprint(Chem.MolFromSmiles(smiles))
        for smiles in task.get_inputs()["solute"]
    }
    expected = []
    for fold in task.folds:
        training = [fingerprints[smiles] for smiles in fold.train["solute"]]
        for smiles in fold.test["solute"]:
            nearest = max(DataStructs.BulkTanimotoSimilarity(fingerprints[smiles], training))
            expected.append([name for name, low in SIMILARITY_BINS.items() if nearest >= low][-1])
    assert assign_subgroups(task)["similarity"].tolist() == expected


def test_size_seen_solute_and_water():
    rows = pd.DataFrame(
        [
            ("CCCCO", "O", None, None, 0, "1 to 5 heavy atoms", "unseen", "water"),
            ("CCCCCO", "CCCCCCCCO", "O", None, 0, "6 to 10 heavy atoms", "unseen", "water"),
            ("C[C@H](O)CC", "CO", None, "O", 0.3, "1 to 5 heavy atoms", "seen", "aqueous mixture"),
            ("C[C@@H](O)CC", "CCCCCC", None, None, 0, "1 to 5 heavy atoms", "seen", "not water"),
            ("C" * 11, "CC#N", None, None, 0, "11 to 20 heavy atoms", "unseen", "not water"),
            ("C" * 31, "CC(C)=O", None, None, 0, "over 30 heavy atoms", "unseen", "not water"),
        ],
        columns="solute solvent solvent2 cosolvent cosolvent_fraction size seen water".split(),
    ).assign(dg=np.arange(6.0))
    task = Task.from_frame(rows, split="unseen-solvent")
    labels = assign_subgroups(task).iloc[task.scoring_arrays.observed.argsort()]
    assert labels[["size", "solute", "solvent"]].to_numpy().tolist() == (
        rows[["size", "seen", "water"]].to_numpy().tolist()
    )


def test_subgroups_partition_the_rows_and_average_the_runs(task, make_noisy_predictions):
    tables = [make_noisy_predictions(task, sigma, sigma) for sigma in (1, 2)]
    entry = score_predictions(task, tables)
    table = entry.score_subgroups()
    totals = table.groupby("grouping")[["row_count", "squared_error_fraction"]].sum()
    np.testing.assert_allclose(totals, [[len(tables[0]), 1]] * 4)
    by_label = table.set_index("subgroup")
    assert by_label.loc["water", ["rmse", "rmse_low", "rmse_sd", "bias"]].tolist() == pytest.approx(
        [entry.scores.rmse, entry.intervals.rmse.low, entry.run_sd.rmse, entry.scores.bias],
        abs=1e-6,
    )
    is_distant = np.tile(assign_subgroups(task)["similarity"] == "under 0.4", 2)
    rows = entry.to_frame()[is_distant]
    run_mses = ((rows["predicted"] - rows["observed"]) ** 2).groupby(rows["run"]).mean()
    assert by_label.loc["under 0.4", "rmse"] == pytest.approx(np.sqrt(run_mses).mean())


@pytest.mark.mnsol
def test_restricted_subgroups_reveal_no_label(make_noisy_predictions):
    task = solvbench.get_task("mnsol/unseen-solute")
    table = score_predictions(task, make_noisy_predictions(task)).score_subgroups()
    is_small = table["row_count"] < RESTRICTED_MIN_PAIRS
    scores = table.loc[:, "rmse":]
    assert is_small.any()
    assert scores[is_small].isna().all(axis=None)
    assert scores.loc[~is_small, "rmse"].notna().all()
    assert scores["bias"].isna().all()
    assert scores.equals(scores.round(2))
