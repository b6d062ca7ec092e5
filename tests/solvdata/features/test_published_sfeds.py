import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import solvdata

pytestmark = pytest.mark.labels


@pytest.mark.parametrize("functional", ["hnc", "kh", "gf"])
def test_sfeds_match_the_source_rows_and_omit_the_label(functional):
    source = pd.read_csv(Path(os.environ["SOLVBENCH_MIRROR"]) / "common_solvents_dataset.csv.gz")
    rows = source.sample(60, random_state=0)
    pairs = pd.DataFrame({"solute": rows["solute_smiles"], "solvent": rows["solvent_smiles"]})
    sfeds = solvdata.load_published_sfeds(pairs, functional)
    assert sfeds.columns.tolist() == [*(f"sfed_{j}" for j in range(1, 161)), "status"]
    assert sfeds.index.equals(pairs.index)
    assert (sfeds["status"] == "ok").all()
    np.testing.assert_array_equal(sfeds.filter(like="sfed"), rows.filter(like=f"{functional}_w"))


def test_unpublished_pair_has_a_status_and_no_values():
    pairs = pd.DataFrame({"solute": "BrCC", "solvent": ["O", "C(Cl)CCl", "O"]}, index=[7, 7, 2])
    sfeds = solvdata.load_published_sfeds(pairs)
    assert sfeds.pop("status").tolist() == ["not-published", "ok", "not-published"]
    assert sfeds.notna().sum(axis=1).tolist() == [0, 160, 0]


def test_hncb_has_no_sfed():
    with pytest.raises(solvdata.InvalidInputError, match="Unknown functional 'hncb'"):
        solvdata.load_published_sfeds(solvdata.pairs("conn2024"), "hncb")
