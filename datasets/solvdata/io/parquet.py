"""Stored tables: checksummed Parquet files with their provenance as metadata."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from solvdata.errors import DamagedFileError
from solvdata.files import atomic

_METADATA_KEY = b"solvbench"


def write_parquet(
    frame: pd.DataFrame, path: Path, provenance: Mapping[str, Any] | None = None
) -> None:
    """Write a table atomically.

    Parameters
    ----------
    frame : DataFrame
        The table. Its index is not written.
    path : Path
        The output file.
    provenance : mapping, optional
        JSON-serialisable metadata that records how the table was generated.
    """
    table = pa.Table.from_pandas(frame, preserve_index=False)
    table = table.replace_schema_metadata(
        {_METADATA_KEY: json.dumps(provenance or {}, sort_keys=True)}
    )
    float_columns = [field.name for field in table.schema if pa.types.is_floating(field.type)]
    with atomic(path) as temporary:
        pq.write_table(
            table,
            temporary,
            compression="zstd",
            use_byte_stream_split=float_columns,
            use_dictionary=[name for name in table.column_names if name not in float_columns],
            write_page_checksum=True,
        )


def read_parquet(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    """Read a stored table, and verify its checksums.

    Parameters
    ----------
    path : Path
        The Parquet file.
    columns : list of str, optional
        The columns to read. By default, all.

    Returns
    -------
    DataFrame
        The table, with its provenance in ``attrs``.

    Raises
    ------
    DamagedFileError
        If the file is missing or corrupt.
    """
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            frame = file.read(columns, use_threads=False).to_pandas(use_threads=False)
            frame.attrs = json.loads((file.metadata.metadata or {}).get(_METADATA_KEY, "{}"))
    except (OSError, ValueError, pa.ArrowException) as error:
        raise DamagedFileError(
            f"{path} is missing or damaged ({error}). If it is part of solvbench, reinstall; "
            "if it is in your cache directory, delete it."
        ) from None
    return frame
