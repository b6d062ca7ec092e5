"""The coverage of `hybrid`'s intervals, and the accuracy of the pretrained predictor."""

import math
from collections.abc import Iterator
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

import solvbench
import solvdata
from solvbench.leaderboard.paths import find_default_root
from solvdata.cache import hash_source_files
from solvdata.constants import GAS_CONSTANT, ROOM_TEMPERATURE, WATER
from solvdata.datasets import catalog
from solvdata.schema import INPUT_COLUMNS
from solvref import prediction, surrogate, uncertainty
from solvref.models import hybrid
from solvref.models.hybrid.settings import tuned
from solvref.prediction.properties import compute_properties
from solvref.regenerate import retraining
from solvref.regenerate.entries.recipes import RECIPES
from solvref.shards import ShardCache, Workers
from solvref.studies.scores import TableRow, assign_size_groups, summarise_errors

FOLD_COUNT = 5
_MIN_SUBSET_SIZE = 30  # Smaller subsets are not reported.
# The upper limit of each range, in K.
_TEMPERATURE_RANGES = {
    "under 298 K": 297.6,
    "298 K": 298.7,
    "299 to 333 K": 333.7,
    "over 333 K": np.inf,
}


def score_entries() -> Iterator[TableRow]:
    """Score `hybrid`'s stored entries.

    Yields
    ------
    Row
        The errors and the coverage of the 90% intervals, for each task and each range of size.
    """
    for name in RECIPES["hybrid"].tasks:
        task_info = catalog.get_task_info(name)
        if catalog.get_dataset(task_info.dataset).restricted and not solvdata.is_available_locally(
            task_info.dataset
        ):
            continue
        rows = solvbench.Entry.load(find_default_root() / name / "hybrid.json").to_frame()
        rows["error"] = rows["predicted"] - rows["observed"]
        yield from (
            {"task": name, **row}
            for row in _score_subsets(rows, assign_size_groups(rows["solute"]))
        )


def score_mnsol() -> Iterator[TableRow]:
    """Score the pretrained predictor on MNSol, the only data set that it was not trained on.

    Yields
    ------
    Row
        The errors and the coverage for all rows, for known and new pairs, and by size.
    """
    measured = solvdata.load("mnsol")
    rows = prediction.predict(measured[["solute", "solvent"]].add_suffix("_smiles"))
    rows = rows.assign(error=rows["dg"] - measured["dg"]).dropna(subset="dg")
    novelty = rows["in_training"].map({True: "pairs that another set has", False: "new pairs"})
    yield from _score_subsets(rows, novelty, assign_size_groups(rows["solute_smiles"]))


def score_cross_validation(workers: Workers) -> Iterator[TableRow]:
    """Score the pretrained predictor's training procedure on held-out solutes.

    Parameters
    ----------
    workers : Workers
        Where the folds are computed.

    Yields
    ------
    Row
        The errors and the coverage of ΔG in kcal/mol and of log P, overall and in subsets.
    """
    rows = _cross_validate(workers)
    size, source = assign_size_groups(rows["solute"]), rows["source"]
    warning = rows["has_warning"].map({True: "warned", False: "not warned"})
    solvent = (rows["solvent"] == WATER).map({True: "in water", False: "in other solvents"})
    temperature = pd.cut(
        rows["temperature"], [0, *_TEMPERATURE_RANGES.values()], labels=list(_TEMPERATURE_RANGES)
    )
    from_gas, is_flexisol = rows["solvent2"].isna(), source == "flexisol"
    at_298 = rows["temperature"] == ROOM_TEMPERATURE
    for name, mask, groupings in [
        ("ΔG at 298 K", from_gas & ~is_flexisol & at_298, (size, solvent, warning, source)),
        ("ΔG at other temperatures", from_gas & ~at_298, (temperature, warning, source)),
        ("FlexiSol's ΔG", is_flexisol, ()),
        ("log P", ~from_gas, (size, warning, source)),
    ]:
        yield from ({"quantity": name, **row} for row in _score_subsets(rows[mask], *groupings))


def _score_subsets(rows: pd.DataFrame, *groupings: pd.Series) -> Iterator[TableRow]:
    """Score all `rows`, and then the subset with each value of each grouping."""
    subsets = [subset for grouping in groupings for subset in rows.groupby(grouping, observed=True)]
    for name, subset in [("all", rows), *subsets]:
        if len(subset) >= _MIN_SUBSET_SIZE:
            yield {"part": name, **summarise_errors(subset["error"], subset["sigma"])}


def _cross_validate(workers: Workers) -> pd.DataFrame:
    """Predict each measured row with a model that has no row of its solute, even an estimate."""
    rows = retraining.load_training_rows()
    groups = solvdata.identify(rows[["solute"]].assign(solvent=WATER))["solute_group"]
    splits = GroupKFold(FOLD_COUNT, shuffle=True, random_state=0).split(rows, groups=groups)
    is_measured = (rows["source"] != retraining.ABRAHAM_SOURCE).to_numpy()
    folds = {
        str(fold): (rows.iloc[train], rows.iloc[test[is_measured[test]]])
        for fold, (train, test) in enumerate(splits)
    }
    packages = (hybrid, prediction, surrogate, uncertainty)
    source_paths = [*(package.__path__[0] for package in packages), retraining.__file__, __file__]
    protocol = {
        "code": hash_source_files(*map(Path, source_paths)),
        "model": [surrogate.load_pretrained_surrogate().digest, tuned().to_json()],
        "rows": joblib.hash(pd.util.hash_pandas_object(rows).to_numpy()),
    }
    fold_errors = ShardCache("shipped", protocol).compute_tables(
        _compute_fold_errors, folds, workers
    )
    return pd.concat(fold_errors, ignore_index=True)


def _compute_fold_errors(fold: tuple[pd.DataFrame, pd.DataFrame]) -> pd.DataFrame:
    """Train and test. The error and sigma are in kcal/mol, or in log units for a transfer."""
    train_rows, test_rows = fold
    inputs = test_rows.filter(INPUT_COLUMNS)
    predictions = compute_properties(inputs, retraining.train_predictor(train_rows))
    log_p = -test_rows["dg"] / (GAS_CONSTANT * test_rows["temperature"] * math.log(10))
    return inputs.assign(
        source=test_rows["source"],
        error=(predictions["log_p"] - log_p).fillna(predictions["dg"] - test_rows["dg"]),
        sigma=predictions["log_p_sigma"].fillna(predictions["sigma"]),
        has_warning=predictions["warning"].notna(),
    )
