"""Detection of the labels that another data set contradicts."""

from collections.abc import Mapping

import pandas as pd

from solvdata.datasets.catalog import DatasetRecord

_MAX_DIFFERENCE_IN_NOISES = 3


def is_reference_dataset(record: DatasetRecord) -> bool:
    """Test whether the labels of `record` may contradict those of other data sets.

    Computed labels may not. Nor may restricted labels, because the flags would disclose them.
    """
    return bool(record.noise) and not record.restricted


def find_contradicted_pairs(
    name: str, labels: Mapping[str, pd.Series], records: Mapping[str, DatasetRecord]
) -> set[str]:
    """Find the rows that differ from another data set's by over three times the larger noise.

    Either label may be the wrong one, so each data set flags its row. Only data sets of the same
    quantity are compared.

    Parameters
    ----------
    name : str
        The data set to check.
    labels : mapping of str to Series
        Each data set's labels, indexed by ``pair_id``.
    records : mapping of str to DatasetRecord
        Each data set's record.

    Returns
    -------
    set of str
        The ``pair_id`` of each contradicted row.
    """
    record = records[name]
    pair_ids: set[str] = set()
    if not record.noise:
        return pair_ids
    for other_name, other_labels in labels.items():
        other = records[other_name]
        if other_name != name and other.quantity == record.quantity and is_reference_dataset(other):
            threshold = _MAX_DIFFERENCE_IN_NOISES * max(record.noise, other.noise or 0.0)
            differences = (labels[name] - other_labels).abs()
            pair_ids.update(differences.index[differences > threshold])
    return pair_ids
