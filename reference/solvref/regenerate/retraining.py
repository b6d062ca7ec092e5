"""Training of the pretrained model that `predict` uses."""

import numpy as np
import pandas as pd

import solvdata
from solvdata.constants import ROOM_TEMPERATURE, WATER
from solvdata.datasets.flags import SUSPECT_VALUE_FLAGS, Flag, has_flag
from solvdata.schema import INPUT_COLUMNS, PAIR_COLUMNS
from solvref.models.hybrid import Hybrid
from solvref.prediction.pretrained import (
    MODEL_PATH,
    PretrainedPredictor,
    load_pretrained_predictor,
)
from solvref.surrogate.graphs import SUPPORTED_ELEMENTS
from solvref.surrogate.molecule_keys import get_molecule_keys, strip_stereocentres
from solvref.uncertainty import ApplicabilityDomain

# Never MNSol, whose licence forbids derived works. A repeated row gets the first data set's label.
DATASET_NAMES = (
    "combisolv",
    "freesolv",
    "brown",
    "solvatum",
    "brouwer",
    "koa",
    "flexisol",
    "partition",
    "physprop",
)
PURE_LIQUID_SOURCE = "pure liquids"
ABRAHAM_SOURCE = "abraham"
_HEXADECANE = "C" * 16
_SUFFICIENT_ROW_COUNT = 10  # A solute with so many gas-phase rows gets no estimated ones.


def load_training_rows() -> pd.DataFrame:
    """Load the measured rows, and add those estimated from Abraham's descriptors.

    Returns
    -------
    DataFrame
        The columns of `solvdata.load`, and each row's ``source``.
    """
    tables = {name: solvdata.load(name) for name in DATASET_NAMES}
    tables[PURE_LIQUID_SOURCE] = solvdata.pure_liquids()
    measured_rows = pd.concat(rows.assign(source=name) for name, rows in tables.items())
    # A suspect row would give a false ∂ΔG/∂T, and so would the series of a contradicted row.
    flags = measured_rows["flags"]
    series_keys = pd.MultiIndex.from_frame(measured_rows[["source", *PAIR_COLUMNS]])
    is_suspect = series_keys.isin(series_keys[has_flag(flags, Flag.CONTRADICTED)])
    is_suspect |= np.asarray(has_flag(flags, *SUSPECT_VALUE_FLAGS))
    is_room_temperature = measured_rows["temperature"].fillna(ROOM_TEMPERATURE) == ROOM_TEMPERATURE
    measured_rows = measured_rows[is_room_temperature | ~is_suspect].drop_duplicates("pair_id")
    rows = pd.concat([measured_rows, _build_abraham_rows(measured_rows)], ignore_index=True)
    return rows.fillna({"temperature": ROOM_TEMPERATURE})


def train_predictor(rows: pd.DataFrame) -> PretrainedPredictor:
    """Fit `Hybrid`, and summarise its training table.

    Parameters
    ----------
    rows : DataFrame
        Any subset of `load_training_rows`.

    Returns
    -------
    PretrainedPredictor
    """
    X = rows.filter(INPUT_COLUMNS)
    X = X.assign(solute=get_molecule_keys(X["solute"]).map(strip_stereocentres))
    sources = pd.Index([*DATASET_NAMES, PURE_LIQUID_SOURCE]).get_indexer(rows["source"])
    model = Hybrid(half_precision=True).fit(X, rows["dg"], sources)
    domain = ApplicabilityDomain.from_rows(X, sources >= 0, SUPPORTED_ELEMENTS)
    return PretrainedPredictor(model.posterior_, domain)


def regenerate_predictor() -> None:
    """Train on all of `load_training_rows`, and replace the package's model."""
    source_names = [*DATASET_NAMES, PURE_LIQUID_SOURCE, ABRAHAM_SOURCE]
    train_predictor(load_training_rows()).save(MODEL_PATH, source_names)
    load_pretrained_predictor.cache_clear()


def _build_abraham_rows(measured_rows: pd.DataFrame) -> pd.DataFrame:
    """Estimate each of Abraham's solutes in hexadecane, in water and in one random solvent."""
    gas_rows = measured_rows[measured_rows["solvent2"].isna()]
    row_counts = gas_rows["solute"].value_counts()
    estimates = solvdata.abraham()
    estimates = estimates[
        ~estimates.index.isin(row_counts.index[row_counts >= _SUFFICIENT_ROW_COUNT])
    ]
    other_solvents = estimates.columns.drop([_HEXADECANE, WATER])
    random_solvents = np.random.default_rng(0).choice(other_solvents, len(estimates))
    rows = pd.concat(
        pd.DataFrame({"solute": estimates.index, "solvent": solvent})
        for solvent in (_HEXADECANE, WATER, random_solvents)
    )
    rows = rows.join(estimates.stack().rename("dg"), on=list(PAIR_COLUMNS))
    pairs, measured_pairs = (
        pd.MultiIndex.from_frame(table[list(PAIR_COLUMNS)]) for table in (rows, gas_rows)
    )
    return rows[~pairs.isin(measured_pairs)].assign(source=ABRAHAM_SOURCE)
