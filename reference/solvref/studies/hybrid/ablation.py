"""The contribution of each stage of `hybrid`, of physical features, and of the pretraining data."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_union

import solvbench
import solvdata
from solvdata.cache import Cache, hash_source_files
from solvref import surrogate
from solvref.featurisers import (
    Descriptors,
    PcmComponents,
    RismAtoms,
    SigmaProfile,
    SurrogateFreeEnergy,
)
from solvref.models import DescriptorTrees, Hybrid
from solvref.regenerate import pretraining, tuning
from solvref.shards import Workers
from solvref.studies.scores import TableRow, summarise_errors
from solvref.surrogate import Surrogate, load_pretrained_surrogate
from solvref.surrogate.training import FreeEnergyMatrix, fit_solvent_vectors

_TASK_NAMES = ("combisolv/unseen-solute", "combisolv/unseen-solvent", "combisolv/unseen-element")


def score_components() -> Iterator[TableRow]:
    """Cross-validate variants of the model by solute, on CombiSolv's development rows.

    `descriptor-trees` gets each kind of physical feature as further inputs. For `hybrid`, other
    trees learn its errors from those features, and their prediction is subtracted.

    Yields
    ------
    Row
        The errors of each variant, in kcal/mol.
    """
    rows = tuning.load_development_rows().query("source == 'combisolv'").reset_index(drop=True)
    rows, labels = rows[["solute", "solvent", "dg"]], rows["dg"]
    predictions = {
        "surrogate alone": SurrogateFreeEnergy().transform(rows)[:, 0],
        "descriptor-trees": _predict_out_of_fold(DescriptorTrees(random_state=0), rows),
        "hybrid, Gaussian noise": _predict_out_of_fold(Hybrid(reweightings=0), rows),
        "hybrid": _predict_out_of_fold(Hybrid(), rows),
    }
    errors = pd.DataFrame(predictions).sub(labels, axis=0)
    for name in errors:
        yield {"model": name, **summarise_errors(errors[name])}

    folds, descriptors = tuning.split_inner_folds(rows), Descriptors().transform(rows)
    trees = HistGradientBoostingRegressor(**DescriptorTrees(random_state=0).get_params())
    error_model = clone(trees).set_params(
        loss="absolute_error", learning_rate=0.03, max_iter=100, min_samples_leaf=20
    )
    physical_features = {  # NaN for a pair without a stored result
        "RISM": RismAtoms(by_element=True).transform(rows),
        "PCM": make_union(PcmComponents(), SigmaProfile()).fit_transform(rows),
    }
    for name, features in physical_features.items():
        dg = cross_val_predict(trees, np.hstack([descriptors, features]), labels, cv=folds)
        yield {"model": f"descriptor-trees + {name}", **summarise_errors(dg - labels)}
        inputs = np.column_stack([features, predictions["hybrid"]])
        corrections = cross_val_predict(error_model, inputs, errors["hybrid"], cv=folds)
        yield {"model": f"hybrid + {name}", **summarise_errors(errors["hybrid"] - corrections)}


def score_pretraining_overlap() -> Iterator[TableRow]:
    """Score fold 0 of three tasks, with and without its held-out molecules in the pretraining data.

    Each variant has one network instead of the ensemble.

    Yields
    ------
    Row
        The errors of each task and variant, in kcal/mol.
    """
    pretraining_rows = solvdata.load("combisolv-qm-subset")
    matrix = FreeEnergyMatrix.from_rows(pretraining_rows)
    with_overlap = pretraining.build_surrogate(
        matrix, fit_solvent_vectors(matrix), load_pretrained_surrogate().networks[:1]
    )
    for name in _TASK_NAMES:
        is_held_out = pretraining.find_held_out_rows(pretraining_rows, name, 0)
        without_overlap = _get_or_train_network(pretraining_rows[~is_held_out])
        task = solvbench.get_task(name)
        train_rows, test_rows = task.folds[0].train, task.get_test_rows().query("fold == 0")
        for variant, networks in (("left in", with_overlap), ("removed", without_overlap)):
            model = Hybrid(networks=networks).fit(train_rows, train_rows["dg"])
            errors = model.predict(test_rows) - test_rows["dg"]
            yield {"task": name, "held-out molecules": variant, **summarise_errors(errors)}


def _predict_out_of_fold(model: BaseEstimator, rows: pd.DataFrame) -> pd.Series:
    return pd.concat(
        pd.Series(fitted_model.predict(validation_rows), validation_rows.index)
        for fitted_model, validation_rows in tuning.fit_inner_folds(model, rows)
    ).sort_index()


def _get_or_train_network(rows: pd.DataFrame) -> Surrogate:
    """Load one network from the cache, or train it on `rows` of CombiSolv-QM."""
    protocol = {"code": hash_source_files(Path(surrogate.__path__[0]), Path(pretraining.__file__))}
    cache = Cache(
        "surrogates", protocol, ".npz", Surrogate.load, partial(Surrogate.save, metadata={})
    )
    key = joblib.hash(pd.util.hash_pandas_object(rows[["solute", "solvent", "dg"]]).to_numpy())
    train = partial(pretraining.train_surrogate, rows, Workers(), network_count=1)
    return cache.get_or_compute(key, train)
