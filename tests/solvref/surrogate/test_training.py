import numpy as np
import pandas as pd
import pytest

import solvdata
from solvdata.datasets import catalog
from solvref.surrogate import Surrogate, load_pretrained_surrogate

pytestmark = pytest.mark.slow  # Importing TensorFlow takes seconds.


@pytest.fixture
def training():
    pytest.importorskip("tf2onnx", reason="needs the cnn extra")
    from solvref.surrogate import training

    return training


def test_solvent_vectors_span_a_low_rank_matrix(training):
    rng = np.random.default_rng(0)
    dg = rng.normal(size=(300, 4)) @ rng.normal(size=(4, 40))
    weights = (rng.random(dg.shape) < 0.7).astype(float)
    matrix = training.FreeEnergyMatrix(range(300), range(40), dg * weights, weights)
    vectors = training.fit_solvent_vectors(matrix)
    np.testing.assert_allclose(dg @ vectors @ vectors.T / 40, dg, atol=0.1)


def test_network_trained_in_packed_blocks_predicts_single_molecules(training):
    solutes = solvdata.pairs("freesolv")["solute"]
    oxygen_counts = solutes.str.count("[Oo]").to_numpy(np.float32)[:, None]
    matrix = training.FreeEnergyMatrix(solutes, ["O"], oxygen_counts, np.ones_like(oxygen_counts))
    solvent_vectors = np.eye(1, training.RANK, dtype=np.float32)
    network = training.train_network(matrix, solvent_vectors, seed=0, epoch_count=25)
    predicted = Surrogate([network], {})._run_networks(list(solutes)).solute_vectors[:, :1]
    assert np.abs(predicted - oxygen_counts).mean() < 0.1 * oxygen_counts.std()


@pytest.mark.usefixtures("training")
def test_held_out_molecules_are_found_as_solute_and_as_solvent():
    from solvref.regenerate.pretraining import find_held_out_rows

    rows = pd.DataFrame({"solute": ["CC#N", "CCO", "CCO"], "solvent": ["O", "CC#N", "O"]})
    assert catalog.get_task_info("combisolv/unseen-element").fold_names[0] == "N"
    assert find_held_out_rows(rows, "combisolv/unseen-element", 0).tolist() == [True, True, False]


@pytest.mark.usefixtures("training")
def test_ablation_trains_one_network_per_table(monkeypatch):
    from solvref.studies.hybrid import ablation

    row_counts = []

    def train_surrogate(rows, workers, network_count):
        row_counts.append(len(rows))
        return load_pretrained_surrogate()

    monkeypatch.setattr(ablation.pretraining, "train_surrogate", train_surrogate)
    rows = solvdata.load("freesolv")
    surrogates = [ablation._get_or_train_network(table) for table in (rows, rows[:9], rows)]
    assert row_counts == [642, 9]
    assert surrogates[2].digest == load_pretrained_surrogate().digest
