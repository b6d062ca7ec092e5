"""The predictions that FlexiSol's authors published with their measurements."""

import numpy as np
import pandas as pd

from solvdata.constants import KCAL_PER_LOG_UNIT
from solvdata.errors import build_unknown_name_error
from solvdata.schema import build_pair_ids

from . import sources, store
from .catalog import get_dataset
from .loader import fetch_source_files
from .readers import read_source

# For each data set: its value in the file's column "datapoint", and the factor to kcal/mol.
_DATAPOINT_TYPES = {"flexisol": ("gsolv", 1.0), "partition": ("pkab", -KCAL_PER_LOG_UNIT)}


def load_flexisol_predictions(dataset: str = "flexisol") -> pd.DataFrame:
    """Load the published predictions, averaged over each pair's source rows as the labels are.

    Parameters
    ----------
    dataset : {"flexisol", "partition"}
        The data set. In ``partition``, only the rows from FlexiSol have predictions.

    Returns
    -------
    DataFrame of shape (pair_count, method_count)
        ΔG in kcal/mol, indexed by ``pair_id``; NaN where a method failed.
    """
    if dataset not in _DATAPOINT_TYPES:
        raise build_unknown_name_error("data set of FlexiSol", dataset, _DATAPOINT_TYPES)
    datapoint_type, factor = _DATAPOINT_TYPES[dataset]
    source = read_source(dataset, fetch_source_files(dataset))
    names = source.filter(["FlexiSol Name", "solvent", "solvent2"]).dropna()
    table = pd.read_csv(sources.fetch_file(get_dataset("flexisol").other_files[0]))
    table = table[table["datapoint"] == datapoint_type]
    table = table.rename(columns={"name": "FlexiSol Name", "solvent1": "solvent"})
    values = table.set_index(list(names)).loc[pd.MultiIndex.from_frame(names), "alpb":"cosmors"]
    values = values.where(np.isfinite(values))  # One failure is written as infinity.
    rows = store.source_rows(dataset).loc[names.index]
    is_used = rows["outcome"] != store.SET_ASIDE
    predictions = (factor * values.set_axis(names.index))[is_used]
    return predictions.groupby(build_pair_ids(rows[is_used])).mean()
