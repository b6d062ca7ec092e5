from functools import cache

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union

import solvbench
import solvdata
from solvbench.evaluation import isolation
from solvdata import InvalidInputError, schema
from solvref.featurisers import (
    Descriptors,
    Featuriser,
    Fingerprints,
    MoleculeFeaturiser,
    PcmComponents,
    RismFreeEnergy,
    Sfed,
    SigmaProfile,
    SolventProperties,
    SurrogateEncoding,
    SurrogateFreeEnergy,
    rism,
)

X = pd.DataFrame({"solute": ["OCC", "c1ccccc1", "CCO"], "solvent": ["O", "O", "CO"]}, [7, 7, 2])


def transform_to_frame(featuriser, pairs=X):
    return featuriser.set_output(transform="pandas").transform(pairs)


def test_a_union_has_the_columns_of_each_featuriser_and_the_index():
    features = transform_to_frame(make_union(Sfed(), PcmComponents(), Descriptors()).fit(X))
    assert features.shape == (3, 160 + 16 + 2 * 205)
    assert features.index.equals(X.index)
    np.testing.assert_array_equal(features["sfed__sfed_60"], solvdata.rism(X)["sfed_60"])
    np.testing.assert_allclose(features["pcmcomponents__epsilon"], [78.4, 78.4, 32.6], atol=0.5)
    weights = features["descriptors__solute_MolWt"]
    np.testing.assert_allclose(weights, [46.07, 78.11, 46.07], atol=0.01)
    assert features["descriptors__solvent_HeavyAtomCount"].tolist() == [1, 1, 2]


def test_descriptors_are_selected_by_name_and_role():
    features = transform_to_frame(Descriptors("solvent", ["RingCount", "NumValenceElectrons"]))
    assert features.to_dict("list") == {
        "solvent_RingCount": [0, 0, 0],
        "solvent_NumValenceElectrons": [8, 8, 14],
    }


def test_fingerprints_count_atom_environments():
    # Benzene has six copies of one environment for each radius from 0 to 2.
    counts = Fingerprints("solute").transform(X)[1]
    bits = Fingerprints("solute", counts=False).transform(X)[1]
    assert counts[counts > 0].tolist() == [6, 6, 6]
    np.testing.assert_array_equal(bits, counts > 0)


def test_a_sigma_profile_sums_to_the_cavity_area():
    areas = transform_to_frame(SigmaProfile()).sum(axis=1)
    np.testing.assert_allclose(areas, transform_to_frame(PcmComponents())["area"], rtol=0.01)


def test_the_dot_product_of_the_surrogate_vectors_is_its_free_energy():
    solute_vectors, solvent_vectors = np.hsplit(SurrogateEncoding().transform(X), 2)
    dg = SurrogateFreeEnergy().transform(X)[:, 0]
    np.testing.assert_allclose(np.sum(solute_vectors * solvent_vectors, axis=1), dg)
    np.testing.assert_allclose(dg[:2], [-5.0, -0.9], atol=0.7)  # as measured


@pytest.mark.parametrize(
    ("featuriser", "role"),
    [
        (PcmComponents(), "solute"),
        (PcmComponents(), "solvent"),
        (SigmaProfile(), "solute"),
        (SolventProperties(), "solvent"),
        (Sfed(), "solute"),
        (RismFreeEnergy(), "solute"),
    ],
    ids=str,
)
def test_a_row_without_features_is_nan(featuriser, role):
    pairs = X.assign(**{role: [*X[role][:2], "C[Te]C"]})
    assert np.isnan(featuriser.transform(pairs)).mean(axis=1).tolist() == [0, 0, 1]


def test_masked_features_are_nan():
    class SoluteLength(Featuriser):
        names = ("length",)

        def compute(self, pairs):
            return np.ma.masked_greater(pairs[["solute"]].map(len).to_numpy(), 3)

    class AtomCount(MoleculeFeaturiser):
        names = ("atom_count",)

        def describe(self, molecule):
            return np.ma.masked_greater([molecule.GetNumAtoms()], 3)

    for featuriser in SoluteLength(), AtomCount("solute"):
        np.testing.assert_array_equal(featuriser.transform(X), [[3], [np.nan], [3]])


@pytest.mark.parametrize(
    ("featuriser", "pairs", "message"),
    [
        (Descriptors(descriptors=["TPSA", "Weight"]), X, "descriptor 'Weight'"),
        (Descriptors("solutes"), X, "role 'solutes'"),
        (Sfed("hncb"), X, "hncb"),
        (Sfed(), X.to_numpy(), "DataFrame"),
        (Sfed(), X[["solute"]], "column solvent"),
        (Sfed(), X.assign(solute=["C", "C", "C("]), "Row 2, solute"),
        (Sfed(), X.assign(Temperature=[298, None, 350]), "Row 2 has temperature=350 K"),
        (Sfed(), X.assign(temperature=["298", " ", "hot"]), "Row 2.*'hot'"),
    ],
)
def test_invalid_input_is_refused(featuriser, pairs, message):
    with pytest.raises(InvalidInputError, match=message):
        featuriser.transform(pairs)


def test_a_column_transformer_can_pass_a_condition_through():
    transformer = make_column_transformer(
        (SolventProperties(), ["solute", "solvent"]), ("passthrough", ["temperature"])
    )
    features = transformer.fit_transform(X.assign(temperature=[300, 310, 320]))
    assert features[:, -1].tolist() == [300, 310, 320]


def test_a_featuriser_appends_the_training_conditions_and_refuses_others():
    rows = X.assign(solvent2=[None, "CCO", None], temperature=[None, None, 350])
    featuriser = Descriptors(descriptors=["HeavyAtomCount"])
    features = transform_to_frame(featuriser.fit(rows), rows)
    assert features.index.equals(X.index)
    assert features.iloc[:, 2:].to_dict("list") == {
        "solvent2": [0, 1, 0],
        "solvent2__solvent_HeavyAtomCount": [0, 3, 0],
        "temperature": [298.15, 298.15, 350],
    }
    with pytest.raises(InvalidInputError, match="solvent2=CCO, but Descriptors"):
        featuriser.fit(rows[2:]).transform(rows)
    assert featuriser.fit(X).transform(X).shape == (3, 2)


def test_a_new_condition_needs_only_its_record(monkeypatch):
    pressure = schema.NumericCondition(
        name="pressure", unit="MPa", default=0.1, key_template="-{}P"
    )
    monkeypatch.setitem(schema.CONDITIONS, "pressure", pressure)
    rows = X.assign(pressure=[None, 5, 10])
    with pytest.raises(InvalidInputError, match="pressure=5 MPa"):
        SolventProperties().transform(rows)
    features = transform_to_frame(SolventProperties().fit(rows), rows)
    assert features["pressure"].tolist() == [0.1, 5, 10]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("condition", "values"), [("temperature", [298.15, 350]), ("solvent2", [None, "CO"])]
)
def test_a_search_over_a_union_learns_a_condition(condition, values):
    alcohols = pd.DataFrame({"solute": ["C" * n + "O" for n in range(1, 9)], "solvent": "O"})
    rows = pd.concat(
        alcohols.assign(**{condition: value}, dg=3.0 * index) for index, value in enumerate(values)
    )
    trees = HistGradientBoostingRegressor(learning_rate=1, max_iter=1)
    pipeline = make_pipeline(make_union(Sfed(), PcmComponents(), Descriptors()), trees)
    grid = {"histgradientboostingregressor__min_samples_leaf": [1]}
    search = GridSearchCV(pipeline, grid, cv=solvbench.UnseenSolute(2), error_score="raise")
    assert solvbench.evaluate(search, solvbench.Task.from_frame(rows)).scores.rmse < 1e-3


@pytest.mark.skipif(not isolation.PLATFORM_FORKS, reason="only forked folds share memory")
@pytest.mark.slow
def test_folds_share_preloaded_features_and_later_calls_do_not(tmp_path):
    log_path = tmp_path / "log"

    class LoggingFeaturiser(MoleculeFeaturiser):
        names = ("atom_count",)

        def describe(self, molecule):
            with log_path.open("a") as log:
                print(Chem.MolToSmiles(molecule), file=log)
            return molecule.GetNumAtoms()

    solvbench.evaluate(make_pipeline(LoggingFeaturiser(), DummyRegressor()), "freesolv/random")
    molecules = log_path.read_text().split()
    assert len(molecules) == len(set(molecules)) > 600
    LoggingFeaturiser("solvent").transform(X[:1])
    assert log_path.read_text().split() == [*molecules, "O"]


def test_features_that_do_not_match_their_names_are_refused():
    class SmilesLengths(Featuriser):
        names = ("solute", "solvent", "both")

        def compute(self, pairs):
            return pairs.map(len)

    class AtomicNumbers(MoleculeFeaturiser):
        names = ("first",)

        def describe(self, molecule):
            return [atom.GetAtomicNum() for atom in molecule.GetAtoms()]

    with pytest.raises(InvalidInputError, match=r"shape \(3, 3\).* got \(3, 2\)"):
        SmilesLengths().transform(X)
    with pytest.raises(InvalidInputError, match="1 names, but describes CCO with 3"):
        AtomicNumbers().transform(X)


def test_a_new_pair_is_solved_once_for_all_of_its_rows(monkeypatch):
    solved_solutes = []

    def look_up_ethanol(pair, functional):
        solved_solutes.append(pair["solute"].item())
        return solvdata.rism(pair.assign(solute="CCO"), functional)

    monkeypatch.setattr(rism.molecular, "compute_features", look_up_ethanol)
    monkeypatch.setattr(rism, "_solve_pair", cache(rism._solve_pair.__wrapped__))
    pairs = pd.DataFrame({"solute": ["C" * 41, "C", "C" * 41], "solvent": "O"}, X.index)
    Sfed().preload(pairs.assign(temperature=350))
    features = Sfed().transform(pairs)
    assert solved_solutes == ["C" * 41]
    expected = Sfed().transform(pairs.assign(solute=["CCO", "C", "CCO"]))
    np.testing.assert_array_equal(features, expected)
