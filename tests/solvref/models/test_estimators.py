"""The common checks of every registered model and every featuriser."""

import os
import pickle
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from sklearn import config_context
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks

import solvbench
import solvdata
from solvdata.errors import InvalidInputError
from solvref import featurisers

MODELS = solvbench.list_registered_models()
EXPORTS = {name: getattr(featurisers, name) for name in featurisers.__all__}
BASE_CLASSES = (featurisers.Featuriser, featurisers.MoleculeFeaturiser, featurisers.Preloading)
FEATURISERS = sorted(
    name
    for name, export in EXPORTS.items()
    if isinstance(export, type)
    and issubclass(export, featurisers.Featuriser)
    and export not in BASE_CLASSES
)
FAST_PARAMETERS = {"epochs": 2, "restarts": 1, "repeats": 1, "max_iter": 10, "random_state": 1}
# scikit-learn's other checks fit on numeric arrays. The tests below repeat them on pairs.
SKLEARN_CHECKS = [
    estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
    estimator_checks.check_estimator_cloneable,
    estimator_checks.check_estimator_repr,
    estimator_checks.check_estimator_tags_renamed,
    estimator_checks.check_get_params_invariance,
    estimator_checks.check_mixin_order,
    estimator_checks.check_no_attributes_set_in_init,
    estimator_checks.check_parameters_default_constructible,
    estimator_checks.check_set_params,
    estimator_checks.check_valid_tag_types,
]


def mark_requirements(name):
    """Mark an estimator's tests as slow or skipped, according to what it depends on."""
    marks, key = [], name.lower()
    if key.startswith(("rism-cnn", "rism-net")):
        is_missing = not find_spec("scikeras")
        marks += [pytest.mark.slow, pytest.mark.skipif(is_missing, reason="needs the cnn extra")]
    if "surrogate" in key or key == "hybrid":
        is_missing = not find_spec("onnxruntime")
        marks += [pytest.mark.slow, pytest.mark.skipif(is_missing, reason="needs ONNX Runtime")]
    if "published" in key:
        is_missing = not os.environ.get("SOLVBENCH_MIRROR")
        marks.append(pytest.mark.skipif(is_missing, reason="needs SOLVBENCH_MIRROR"))
    return pytest.param(name, marks=marks)


@pytest.fixture(params=list(map(mark_requirements, [*MODELS, *FEATURISERS])))
def estimator_name(request):
    return request.param


@pytest.fixture
def estimator(estimator_name):
    is_model = estimator_name in MODELS
    instance = (solvbench.load_model(estimator_name) if is_model else EXPORTS[estimator_name])()
    names = instance.get_params().keys() & FAST_PARAMETERS.keys()
    return instance.set_params(**{name: FAST_PARAMETERS[name] for name in names})


@pytest.fixture
def training_data(estimator_name):
    """Pairs that have features, with synthetic labels and a shuffled index."""
    is_published = "published" in estimator_name.lower()
    pairs = solvdata.pairs("conn2024" if is_published else "mnsol").sample(60, random_state=0)
    if not is_published:
        pairs = pairs[solvdata.pcm(pairs, level="dsd")["status"] == "ok"]
    X = pairs[["solute", "solvent"]].head(40)
    if estimator_name == "crippen":
        X = X.assign(solvent="CCCCCCCCO", solvent2="O")
    if estimator_name == "rism3d-pc-plus":  # It would solve each organic solvent.
        X = X.assign(solvent="O")
    return X, -X["solute"].str.len() - X["solvent"].str.len() / 4


def compute_output(estimator, X):
    return estimator.predict(X) if is_regressor(estimator) else estimator.transform(X)


def test_estimator_passes_scikit_learn_checks(estimator):
    for check in SKLEARN_CHECKS:
        check(type(estimator).__name__, estimator)


@pytest.mark.parametrize("estimator_name", list(map(mark_requirements, MODELS)), indirect=True)
def test_model_is_a_described_regressor_that_requires_fitting(estimator, training_data):
    X, y = training_data
    assert is_regressor(estimator)
    assert estimator.description
    with pytest.raises(NotFittedError):
        estimator.predict(X)
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        estimator.fit(X, y[1:])


@pytest.mark.slow
def test_output_is_invariant_to_cloning_pickling_and_subsetting(estimator, training_data):
    X, y = training_data
    X_original, parameters = X.copy(), estimator.get_params()
    assert estimator.fit(X[:30], y[:30]) is estimator
    expected = compute_output(estimator, X)
    assert len(expected) == len(X)
    assert np.isfinite(expected).all()
    assert compute_output(estimator, X[:0]).shape == expected[:0].shape
    unpickled = pickle.loads(pickle.dumps(estimator))
    np.testing.assert_array_equal(compute_output(unpickled, X), expected)
    with config_context(transform_output="pandas"):
        clone_output = compute_output(clone(estimator).fit(X[:30], y[:30]), X)
    np.testing.assert_array_equal(clone_output, expected)
    if not is_regressor(estimator):
        assert clone_output.index.equals(X.index)
        assert list(clone_output.columns) == list(estimator.get_feature_names_out())
        assert clone_output.columns.is_unique
    # Networks use single precision, where a row's index in its batch changes the rounding.
    indices = [*range(39, 0, -3), 39]
    subset_output = compute_output(estimator, X.iloc[indices])
    np.testing.assert_allclose(subset_output, expected[indices], atol=1e-5)
    pd.testing.assert_frame_equal(X, X_original)
    assert estimator.get_params() == parameters


def write_noncanonical_smiles(smiles):
    """Write the Kekulé form, with explicit hydrogens, atom maps and the atoms in reverse."""
    mol = Chem.AddHs(Chem.MolFromSmiles(smiles))
    for atom in mol.GetAtoms():
        atom.SetAtomMapNum(atom.GetIdx() + 1)
    mol = Chem.RenumberAtoms(mol, list(reversed(range(mol.GetNumAtoms()))))
    return f" {Chem.MolToSmiles(mol, kekuleSmiles=True, canonical=False)} "


def test_output_is_invariant_to_the_form_of_the_smiles(estimator, training_data):
    X, y = training_data
    sulfolane = pd.DataFrame({"solute": ["O=S1(=O)CCCC1"], "solvent": "O"})
    canonical = pd.concat([X, sulfolane], ignore_index=True)
    noncanonical = canonical.map(write_noncanonical_smiles, na_action="ignore")
    noncanonical.loc[len(X), "solute"] = "C1CC[S+2](C1)([O-])[O-]"
    estimator.fit(canonical, [*y, -8.6])
    expected = compute_output(estimator, canonical)
    np.testing.assert_array_equal(compute_output(estimator, noncanonical), expected)


@pytest.mark.slow
def test_unsupported_condition_is_rejected(estimator, training_data):
    X, y = training_data
    X = X[["solute", "solvent"]]
    estimator.fit(X, y)
    accepted_names = (*getattr(estimator, "uses", ()), *getattr(estimator, "ignores", ()))
    X_default = X.assign(temperature=298.15, solvent2=None)
    expected = compute_output(estimator, X)
    np.testing.assert_array_equal(compute_output(estimator, X_default), expected)
    for name, value in {"temperature": 333.0, "solvent2": "O"}.items():
        if name in accepted_names:
            continue
        X_invalid = X_default.copy()
        X_invalid.loc[X.index[3], name] = value
        pattern = rf"Row {X.index[3]}\b.*{name}.*{type(estimator).__name__}"
        with pytest.raises(InvalidInputError, match=pattern):
            compute_output(estimator, X_invalid)
        if is_regressor(estimator):
            with pytest.raises(InvalidInputError, match=pattern):
                estimator.fit(X_invalid, y)
