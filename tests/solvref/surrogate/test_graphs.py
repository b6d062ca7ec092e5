import numpy as np
import pytest
from rdkit import Chem

from solvref.surrogate import load_pretrained_surrogate
from solvref.surrogate.auxiliary_features import (
    IS_ELEMENT_FEATURE,
    STEREO_FEATURES,
    compute_auxiliary_features,
)
from solvref.surrogate.graphs import build_graphs, find_unsupported_elements


def test_relations_encode_bond_orders_and_distances():
    [relations] = build_graphs([Chem.MolFromSmiles("C=CCCCCCCc1ccccc1")]).relations
    assert relations[0, :10].tolist() == [0, 3, 4, 5, 6, 7, 8, 9, 0, 0]
    assert (relations[1, 2], relations[8, 9]) == (1, 2)


@pytest.mark.parametrize(
    ("smiles", "expected"),
    [
        (r"C/C=C\C", {"cis": 1}),
        (r"Cl/C=C/Cl", {"trans": 1, "polar trans": 1}),
        (r"OC(=O)/C=C\C(=O)O", {"cis": 1, "polar cis": 1}),
        ("C[C@H]1CCCC[C@H]1C", {"ring cis": 1}),  # (1R,2S), the meso form
        ("C[C@@H]1CCCC[C@H]1C", {"ring trans": 1}),
        ("C[C@H](N)[C@H](C)O", {}),
    ],
)
def test_stereo_features_do_not_depend_on_the_atom_order(smiles, expected):
    for variant in Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(smiles), 8, randomSeed=1):
        counts = zip(STEREO_FEATURES, compute_auxiliary_features(variant), strict=False)
        assert {name: count for name, count in counts if count} == expected


@pytest.mark.parametrize("smiles", ["[Ne]", "[Sn](C)(C)(C)C", "c1cc[se]c1", "[Os]", "C[SiH3]"])
def test_unsupported_element_is_counted_and_encoded(smiles):
    assert len(find_unsupported_elements(smiles)) == 1
    assert compute_auxiliary_features(smiles)[IS_ELEMENT_FEATURE].sum() == 1
    assert np.isfinite(load_pretrained_surrogate().encode([smiles]).features).all()
