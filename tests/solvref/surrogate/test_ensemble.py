import pickle

import numpy as np
import pandas as pd
import pytest

import solvdata
from solvref.featurisers import SurrogateEncoding
from solvref.surrogate import load_pretrained_surrogate


def copy_surrogate():
    return pickle.loads(pickle.dumps(load_pretrained_surrogate()))


def test_encoding_depends_on_neither_the_batch_nor_the_atom_order():
    surrogate = copy_surrogate()
    expected = load_pretrained_surrogate().encode(["Oc1ccccc1C(=O)N"])
    encoding = surrogate.encode(["C", "NC(=O)c1ccccc1O", "C" * 10, "[Xe]"]).take([1])
    for array, expected_array in zip(encoding, expected, strict=True):
        np.testing.assert_allclose(array, expected_array, atol=1e-4)
    assert surrogate.digest == load_pretrained_surrogate().digest


@pytest.mark.slow
@pytest.mark.labels
def test_surrogate_reproduces_cosmo_rs():
    rows = solvdata.load("combisolv-qm-subset").sample(500, random_state=0)
    surrogate = load_pretrained_surrogate()
    solutes, solvents = (surrogate.encode(rows[role].tolist()) for role in ("solute", "solvent"))
    dg = np.sum(solutes.solute_vectors * surrogate.compute_solvent_vectors(solvents), axis=1)
    assert np.abs(dg - rows["dg"]).mean() < 0.15


def test_preloaded_molecules_are_not_encoded_again(monkeypatch):
    surrogate = copy_surrogate()
    pairs = pd.DataFrame({"solute": ["OCC", "CCN"], "solvent": ["O", "CO"]})
    featuriser = SurrogateEncoding(surrogate)
    expected = featuriser.transform(pairs[1:])
    featuriser.preload(pairs)
    monkeypatch.setattr(surrogate, "_run_networks", None)
    np.testing.assert_allclose(featuriser.transform(pairs[1:]), expected, atol=1e-5)
