"""Loading of a data set: the labels of its source files, joined to the stored pairs."""

import os
from pathlib import Path

import pandas as pd

from solvdata.cache import Cache
from solvdata.errors import DamagedFileError, InvalidInputError
from solvdata.identity.molecule_table import molecules
from solvdata.io import parquet
from solvdata.schema import INPUT_COLUMNS, build_pair_ids

from . import sources, store
from .catalog import Dataset, get_dataset
from .conversion import convert_source_values
from .readers import read_source


def average_labels(rows: pd.DataFrame, source_values: pd.Series) -> pd.DataFrame:
    """Average the values of the source rows that share a key.

    Parameters
    ----------
    rows : DataFrame
        As `solvdata.source_rows` returns. Rows that are set aside are skipped.
    source_values : Series of shape (row_count,)
        The value of each source row, in a column that is named after its quantity.

    Returns
    -------
    DataFrame
        ``pair_id`` and the label with 6 decimals, sorted by ``pair_id``.
    """
    is_used = rows["outcome"] != store.SET_ASIDE
    values = convert_source_values(rows, source_values)[is_used]
    means = values.groupby(build_pair_ids(rows[is_used])).mean()
    # Adding zero converts -0.0 to 0.0; the two would hash differently.
    return (means.round(6) + 0.0).rename(source_values.name).reset_index()


def _read_verified_source(dataset: Dataset, paths: list[Path]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows of the files `paths`, and the result of `average_labels` for them."""
    rows, source = store.source_rows(dataset.name), read_source(dataset.name, paths)
    if len(source) != len(rows):
        mismatch = f"it has {len(source)} rows, not {len(rows)}"
    else:
        labels = average_labels(rows, source[dataset.quantity.name])
        if store.hash_table(labels) == dataset.labels_hash:
            return source, labels
        mismatch = "its values differ"
    raise InvalidInputError(
        f"{paths[0]} is not {dataset.title} as published: {mismatch}. "
        f"`solvbench data card {dataset.name}` says where to get it."
    )


def _index_labels(dataset: Dataset, paths: list[Path]) -> pd.DataFrame:
    """Return the labels in the order of ``pair_id``, each with its retained ``source_row``."""
    _, labels = _read_verified_source(dataset, paths)
    rows = store.source_rows(dataset.name)
    pair_ids = build_pair_ids(rows[rows["outcome"] == store.KEPT])
    return labels.drop(columns="pair_id").assign(source_row=pair_ids.sort_values().index)


def _join_labels(dataset: Dataset, indexed_labels: pd.DataFrame) -> pd.DataFrame:
    """Build the result of `load` from that of `_index_labels`, and verify its hash."""
    label, rows = dataset.quantity.name, store.source_rows(dataset.name)
    if set(indexed_labels) == {label, "source_row"}:
        rows = rows.drop(columns=["outcome", "reason"]).reindex(indexed_labels["source_row"])
        table = store.decode_rows(rows, molecules(["molecule_id", "smiles"]))
        table[label] = indexed_labels[label]
        if store.hash_table(table[["pair_id", label]]) == dataset.labels_hash:
            return table.filter(["pair_id", *INPUT_COLUMNS, label, "flags"])
    raise DamagedFileError(f"The labels of {dataset.name} don't match their hash.")


def fetch_source_files(name: str) -> list[Path]:
    """Return the paths of the source files of the data set `name`, downloading any missing."""
    return sources.fetch_record_files(get_dataset(name))


def load(name: str) -> pd.DataFrame:
    """Load a curated data set, and download its source files on first use.

    Parameters
    ----------
    name : str
        The data set, such as ``"freesolv"``. ``solvbench data`` lists them.

    Returns
    -------
    DataFrame
        ``pair_id``, ``solute``, ``solvent``, the data set's conditions (such as ``temperature`` in
        K), the label (such as ``dg`` in kcal/mol) and ``flags``; sorted by ``pair_id``.

    Raises
    ------
    LabelsUnavailableError
        If a source file is neither available locally nor downloadable.

    Examples
    --------
    >>> load("freesolv").columns.tolist()
    ['pair_id', 'solute', 'solvent', 'dg', 'flags']
    """
    dataset = get_dataset(name)
    paths = sources.fetch_record_files(dataset)  # verifies the checksums, also if labels are cached
    if dataset.restricted or not dataset.files[0].url:
        return _join_labels(dataset, _index_labels(dataset, paths))

    def read_cached_table(path: Path) -> pd.DataFrame:
        return _join_labels(dataset, parquet.read_parquet(path))

    cache = Cache(
        "labels", {"index": "source_row"}, ".parquet", read_cached_table, parquet.write_parquet
    )
    if (table := cache.get(dataset.labels_hash)) is not None:
        return table
    cache.put(dataset.labels_hash, indexed_labels := _index_labels(dataset, paths))
    return _join_labels(dataset, indexed_labels)


def load_measurements(name: str) -> pd.DataFrame:
    """Load a data set's single values, before those with the same key are averaged.

    Parameters
    ----------
    name : str
        The data set, such as ``"sc3"``.

    Returns
    -------
    DataFrame
        ``pair_id``, the label (converted as in `load`), and ``source``: the DOI or the compilation
        that the source file names, or NaN. It has the index of `solvdata.source_rows`, without the
        rows that are set aside.
    """
    dataset = get_dataset(name)
    source, _ = _read_verified_source(dataset, sources.fetch_record_files(dataset))
    rows = store.source_rows(name)
    rows = rows[rows["outcome"] != store.SET_ASIDE]
    source = source.reindex(rows.index, columns=[dataset.quantity.name, "source"])
    labels = convert_source_values(rows, source[dataset.quantity.name])
    return pd.concat([build_pair_ids(rows), labels, source["source"]], axis=1)


def _identify_source_file(dataset: Dataset, path: Path) -> str:
    """Return the name of the source file of which `path` is a copy."""
    if dataset.restricted:
        # Its values are verified instead of its bytes, because spreadsheets re-encode it.
        _read_verified_source(dataset, [path])
        return dataset.files[0].name
    files_by_checksum = {file.sha256: file for file in dataset.files}
    if (checksum := sources.compute_checksum(path)) not in files_by_checksum:
        urls = " or ".join(str(file.url) for file in dataset.files)
        raise InvalidInputError(f"{path} has the wrong checksum ({checksum}) for a copy of {urls}.")
    return files_by_checksum[checksum].name


def add_source_file(name: str, file: str | os.PathLike[str]) -> Path:
    """Verify the user's copy of a source file, and copy it into the cache.

    Parameters
    ----------
    name : str
        The data set, such as ``"mnsol"``.
    file : path-like
        The user's copy.

    Returns
    -------
    Path
        The copy in the cache.

    Raises
    ------
    InvalidInputError
        If `file` is not one of the data set's source files as published.
    """
    dataset, path = get_dataset(name), Path(file)
    if not (dataset.restricted or dataset.files[0].url):
        raise InvalidInputError(f"{dataset.title} ships with solvbench, so it needs no file.")
    if not path.is_file():
        raise InvalidInputError(f"{path} is not a file.")
    return sources.copy_to_cache(path, _identify_source_file(dataset, path))
