"""Readers of the stored source rows and folds. These tables contain no labels."""

import hashlib
from functools import cache

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from solvdata.errors import DamagedFileError
from solvdata.identity.molecule_table import molecules
from solvdata.io import parquet
from solvdata.schema import CONDITIONS, INPUT_COLUMNS, MOLECULE_COLUMNS, build_pair_ids
from solvdata.stored_tables import TABLES_DIRECTORY

from . import catalog

# The values of a source row's ``outcome``.
KEPT, MERGED, SET_ASIDE = "kept", "merged", "set-aside"


def hash_table(table: pd.DataFrame) -> str:
    """Hash a table's content, independently of the versions of Parquet and pandas.

    The tasks' hashes depend on the serialisation: unquoted CSV, with 6 decimals for floats.

    Parameters
    ----------
    table : DataFrame
        The table. Its index is ignored.

    Returns
    -------
    str
        The SHA-256, in hexadecimal.
    """
    cells = [_format_cells(column) for _, column in table.items()]
    digest = hashlib.sha256(f"{','.join(table.columns)}\n".encode())
    if len(table):
        lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0]
        digest.update(text.as_buffer())
        digest.update(b"\n")
    return digest.hexdigest()


def _format_cells(column: pd.Series) -> pa.Array:
    values = pa.array(column)
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if pa.types.is_boolean(values.type):
        return pc.if_else(values, "True", "False")
    if pa.types.is_floating(values.type):
        distinct = values.dictionary_encode()
        texts = list(map("{:.6f}".format, distinct.dictionary.to_pylist()))
        return pa.array(texts, pa.string()).take(distinct.indices)
    return values.cast(pa.string())


def source_rows(name: str) -> pd.DataFrame:
    """Load the outcome of curation for each row of a data set's source, in the source's order.

    Parameters
    ----------
    name : str
        The data set, such as ``"mnsol"``.

    Returns
    -------
    DataFrame
        ``solute_id``, ``solvent_id``, ``outcome`` (``kept``, ``merged`` into an earlier row, or
        ``set-aside``), ``reason`` and ``flags``. Some data sets also have conditions, such as
        ``cosolvent_id`` or ``temperature`` (K), the source's own split in ``subset``, or the
        parameters of `solvdata.datasets.conversion.convert_source_values`.
    """
    return parquet.read_parquet(
        TABLES_DIRECTORY / "rows" / f"{catalog.get_dataset(name).name}.parquet"
    )


def join_molecules(rows: pd.DataFrame, molecule_table: pd.DataFrame) -> pd.DataFrame:
    """Replace the molecule identifiers of the retained source rows by SMILES and groups.

    Parameters
    ----------
    rows : DataFrame
        As `source_rows` returns.
    molecule_table : DataFrame
        ``molecule_id``, ``smiles`` and ``group``.

    Returns
    -------
    DataFrame
        As `pairs` returns.
    """
    table = decode_rows(rows[rows["outcome"] == KEPT], molecule_table)
    return table.sort_values("pair_id", ignore_index=True)


def decode_rows(rows: pd.DataFrame, molecule_table: pd.DataFrame) -> pd.DataFrame:
    """Add keys to source rows, and replace their molecule identifiers, in the rows' order.

    Parameters
    ----------
    rows : DataFrame
        Rows of `source_rows` that are not set aside.
    molecule_table : DataFrame
        ``molecule_id``, ``smiles``, and ``group`` if the result is to have groups.

    Returns
    -------
    DataFrame
        The columns of `pairs`, indexed from 0.
    """
    # Arrow looks up strings much faster than pandas does.
    molecule_ids = pa.array(molecule_table["molecule_id"])
    rows = rows.reset_index(drop=True)
    columns = {"pair_id": build_pair_ids(rows)}
    columns |= {name: rows[name] for name in (*CONDITIONS, "subset", "flags") if name in rows}
    for role in MOLECULE_COLUMNS:
        if f"{role}_id" in rows:
            indices = pc.index_in(pa.array(rows[f"{role}_id"]), molecule_ids)
            for source, target in [("smiles", role), ("group", f"{role}_group")]:
                if source in molecule_table:
                    columns[target] = pa.array(molecule_table[source]).take(indices).to_pandas()
    order = ["pair_id", *INPUT_COLUMNS, "subset", "flags"]
    order += [f"{role}_group" for role in MOLECULE_COLUMNS]
    return pd.DataFrame({name: columns[name] for name in order if name in columns})


def pairs(name: str) -> pd.DataFrame:
    """Load a data set without its labels, which needs no source file.

    Parameters
    ----------
    name : str
        The data set, such as ``"mnsol"``.

    Returns
    -------
    DataFrame
        ``pair_id``, ``solute``, ``solvent``, the data set's conditions, any ``subset``,
        ``flags``, and a ``<role>_group`` for each molecule column; sorted by ``pair_id``.
    """
    return _load_pairs(name).copy()


@cache
def _load_pairs(name: str) -> pd.DataFrame:
    return join_molecules(source_rows(name), molecules(["molecule_id", "smiles", "group"]))


def load_folds(task_name: str) -> pd.DataFrame:
    """Load a task's stored folds, and verify their hash.

    Parameters
    ----------
    task_name : str
        The task, such as ``"freesolv/random"``.

    Returns
    -------
    DataFrame
        ``fold`` (from 0), ``pair_id`` and ``test`` (False for a training row). A task that trains
        on several data sets, or on part of one, also has ``dataset``: the source of the label.

    Raises
    ------
    DamagedFileError
        If the file is corrupt or was changed.
    """
    task_info = catalog.get_task_info(task_name)
    path = TABLES_DIRECTORY / "folds" / f"{task_info.name}.parquet"
    table = parquet.read_parquet(path)
    if hash_table(table) != task_info.folds_hash:
        raise DamagedFileError(f"{path} doesn't match the task's hash. Reinstall solvbench.")
    return table
