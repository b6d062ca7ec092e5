import numpy as np
import pandas as pd
import pytest

import solvdata
import solvref
from solvref.models.hybrid.settings import tuned
from solvref.prediction.pretrained import MODEL_PATH, PretrainedPredictor, load_pretrained_predictor
from solvref.regenerate import retraining
from solvref.surrogate.molecule_keys import get_molecule_keys, strip_stereocentres


def test_model_has_the_tuned_settings():
    assert load_pretrained_predictor().posterior.settings == tuned()


@pytest.mark.slow
def test_model_has_no_pair_that_only_mnsol_has():
    def load_pair_keys(name):
        pairs = solvdata.pairs(name)[["solute", "solvent"]].apply(get_molecule_keys)
        return pairs.assign(solute=pairs["solute"].map(strip_stereocentres))

    allowed_pairs = pd.concat(map(load_pair_keys, retraining.DATASET_NAMES)).drop_duplicates()
    pairs = load_pair_keys("mnsol").merge(allowed_pairs, how="left", indicator=True)
    pairs = pairs[(pairs["_merge"] == "left_only") & ~pairs["solute"].str.contains(r"[@/]")]
    pairs = pairs[pairs["solute"] != pairs["solvent"]]  # Vapour pressures give these.
    assert len(pairs) > 500
    assert not load_pretrained_predictor().domain.is_measured(pairs).any()


@pytest.mark.slow
def test_retrained_model_has_the_stored_format_and_survives_saving(tmp_path):
    rows = solvdata.load("freesolv")[:150].assign(source="freesolv")
    rows.loc[rows.index[-10:], "source"] = retraining.ABRAHAM_SOURCE
    predictor = retraining.train_predictor(rows)
    predictor.save(tmp_path / "model.npz", ["freesolv"])
    with np.load(tmp_path / "model.npz") as saved, np.load(MODEL_PATH) as stored:
        assert set(saved) == set(stored)
        assert saved["solutes features"].dtype == stored["solutes features"].dtype
    loaded_predictor = PretrainedPredictor.load(tmp_path / "model.npz")
    predictions = solvref.predict(rows, predictor=loaded_predictor)
    pd.testing.assert_frame_equal(predictions, solvref.predict(rows, predictor=predictor))
    is_valid = predictions["error"].isna()
    assert is_valid.mean() > 0.9
    assert (predictions["in_training"] == (rows["source"] == "freesolv"))[is_valid].all()
    assert np.abs(predictions["dg"] - rows["dg"]).mean() < 0.3
