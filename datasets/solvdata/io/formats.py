"""Selecting the reader or the writer for a user's file."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from solvdata.errors import InvalidInputError
from solvdata.files import atomic
from solvdata.schema import PAIR_COLUMNS

from .content import decode_lines, read_content
from .header import HeaderSpec
from .sdf import parse_sdf, write_sdf
from .smi import parse_smi
from .tables import parse_table, write_table

_SDF_SUFFIXES = (".sdf", ".sd", ".mol")
_SMI_SUFFIXES = (".smi", ".smiles", ".cxsmiles")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_UNSUPPORTED_SUFFIXES = (
    *(".bz2", ".xz", ".zip", ".zst"),
    *(".json", ".mol2", ".ods", ".parquet", ".pdb", ".xls", ".xlsb", ".xyz"),
)
_ZIP_SIGNATURE = b"PK\x03\x04"


def read_pairs(path: Path, *, with_solvents: bool = True) -> pd.DataFrame:
    """Read a user's molecules from delimited text, a workbook, an SD file or a list of SMILES.

    Parameters
    ----------
    path : Path
        A file or a pipe, optionally in gzip format. Workbooks and SD files are recognised by their
        suffix or their content, and lists of SMILES by their suffix.
    with_solvents : bool
        Require a column of solvents in a table's header.

    Returns
    -------
    DataFrame
        The rows, indexed by line, row or record number. Cells are text, except that a workbook's
        keep their types. `write_answers` uses the index and ``attrs`` to preserve the input.

    Raises
    ------
    InvalidInputError
        If the file is malformed, has no molecules or exceeds a limit.
    """
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise InvalidInputError(
            f"The format {suffix} of {path} is not supported. Save it as CSV, .xlsx, .sdf or .smi."
        )
    spec = HeaderSpec(PAIR_COLUMNS if with_solvents else ("solute",), accept_aliases=True)
    content = read_content(path)
    if suffix in _WORKBOOK_SUFFIXES or content.startswith(_ZIP_SIGNATURE):
        from .workbooks import parse_workbook  # openpyxl is slow to import.

        table = parse_workbook(content, path, spec)
    elif suffix in _SDF_SUFFIXES or (not suffix and b"\nM  END" in content):
        table = parse_sdf(decode_lines(content, path), path)
    elif suffix in _SMI_SUFFIXES:
        table = parse_smi(decode_lines(content, path), path, spec)
    else:
        table = parse_table(decode_lines(content, path), path, spec)
    if table.empty:
        raise InvalidInputError(f"{path} has no molecules.")
    return table


def convert_to_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Convert a table to JSON-compatible records.

    Parameters
    ----------
    table : DataFrame
        The table.

    Returns
    -------
    list of dict
        Each row's cells by column name, without the missing ones. Dates and times become text.
    """
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return [
        {
            name: value if isinstance(value, str | int | float) else str(value)
            for name, value in row.items()
            if value is not None
        }
        for row in rows
    ]


def _write_json(table: pd.DataFrame, path: Path) -> None:
    with atomic(path) as temporary:
        temporary.write_text(
            json.dumps(convert_to_records(table), indent=1) + "\n", encoding="utf-8"
        )


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    from .workbooks import write_workbook  # openpyxl is slow to import.

    write_workbook(table, path)


_WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    ".csv": write_table,
    ".tsv": partial(write_table, delimiter="\t"),
    ".xlsx": _write_workbook,
    ".json": _write_json,
    ".sdf": write_sdf,
}
_KNOWN_SUFFIXES = (
    ".gz",
    *_SDF_SUFFIXES,
    *_SMI_SUFFIXES,
    *_WORKBOOK_SUFFIXES,
    *_UNSUPPORTED_SUFFIXES,
)


def check_output_format(path: Path) -> None:
    """Raise `InvalidInputError` if a suffix names a format that `write_answers` cannot write.

    Parameters
    ----------
    path : Path
        The output file.
    """
    suffix = path.suffix.lower()
    if suffix in _KNOWN_SUFFIXES and suffix not in _WRITERS:
        raise InvalidInputError(f"The output file must end in {', '.join(_WRITERS)}; got {path}.")


def write_answers(table: pd.DataFrame, path: Path) -> None:
    """Write a table atomically, in the format that the suffix names, or else as CSV.

    Parameters
    ----------
    table : DataFrame
        The table, with the index and ``attrs`` from `read_pairs` if it derives from a file.
    path : Path
        The output file.
    """
    check_output_format(path)
    _WRITERS.get(path.suffix.lower(), write_table)(table, path)
