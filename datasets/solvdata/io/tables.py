"""Reading and writing delimited text: cells separated by commas, semicolons or tabs."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from solvdata.errors import InvalidInputError
from solvdata.files import atomic

from .content import MAX_BYTES, decode_lines, read_content
from .header import (
    MAX_PREAMBLE_ROWS,
    HeaderSpec,
    check_cell_count,
    drop_blank_columns,
    join_header_rows,
)

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = "\t;,"  # in order of how rarely they occur inside a column name
_MAX_HEADER_LINES = 20  # Quoted column names may contain line breaks.
_MISSING_VALUES = {"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_TO_ASCII = str.maketrans("−－＋．０１２３４５６７８９", "--+.0123456789")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# A spreadsheet evaluates a cell that starts with one of these, unless an apostrophe precedes it.
_FORMULA_PREFIX = r"[=+\-@\t\r]"
# A signed number is not a formula, and an apostrophe would convert it to text.
_SIGNED_NUMBER = r"[+-][\d.,' ]*\d[.,]?([eE][+-]?\d+)?%?\Z"
_FORMULA_START = re.compile(f"^(?={_FORMULA_PREFIX})(?!{_SIGNED_NUMBER})", re.ASCII)
_FORMULA_ESCAPE = re.compile(f"^'(?={_FORMULA_PREFIX})")


def read_table(
    path: str | Path,
    *,
    text_columns: Sequence[str],
    numeric_columns: Sequence[str],
    optional_numeric_columns: Sequence[str] = (),
) -> pd.DataFrame:
    """Read a table of delimited text from a file, a gzip file or a pipe.

    Parameters
    ----------
    path : str or Path
        The file.
    text_columns, numeric_columns : sequence of str
        The required text and numeric columns, in any letter case and order.
    optional_numeric_columns : sequence of str
        Columns that are parsed as numbers if they are present.

    Returns
    -------
    DataFrame
        The rows, indexed by line number from 1. An empty number is NaN. Other columns are text.

    Raises
    ------
    InvalidInputError
        If the file is malformed, lacks a required column or exceeds a limit.
    """
    path = Path(path)
    lines = decode_lines(read_content(path), path)
    spec = HeaderSpec([*text_columns, *numeric_columns], optional_numeric_columns)
    return parse_table(
        lines, path, spec, numeric_columns=[*numeric_columns, *optional_numeric_columns]
    )


def parse_table(
    lines: Sequence[str], path: Path, spec: HeaderSpec, numeric_columns: Sequence[str] = ()
) -> pd.DataFrame:
    """Parse delimited text, skipping a preamble, empty rows and repeated headers.

    Parameters
    ----------
    lines : sequence of str
        The lines of the file.
    path : Path
        The file's name, for error messages.
    spec : HeaderSpec
        The required columns.
    numeric_columns : sequence of str
        Columns that are parsed as numbers if they are present.

    Returns
    -------
    DataFrame
        As for `read_table`.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    header_index, delimiter = spec.find_header(_iterate_header_candidates(lines), path)
    records = _iterate_records(lines, header_index, delimiter, path)
    _, header = next(records)
    column_count = len(header)
    check_cell_count(len(lines), column_count, path)
    min_cell_count = 1 + max(spec.locate_columns(header).values(), default=0)

    rows: dict[int, list[str]] = {}
    header_rows = [header]
    for line_number, cells in records:
        if not any(cells) or cells in header_rows:
            continue
        if not rows and len(cells) <= column_count and spec.is_unit_row(header, cells):
            header_rows.append(cells)
            continue
        if len(cells) < min_cell_count or any(cells[column_count:]):
            message = (
                f"{path}, line {line_number}: expected {column_count} cells as in the header, "
                f"got {len(cells)}: {delimiter.join(cells)[:80]!r}."
            )
            if delimiter == "," and len(cells) > column_count:
                message += (
                    " If its cells hold commas, as 1,4-dioxane and decimal commas do, quote them "
                    "or separate them with semicolons."
                )
            raise InvalidInputError(message)
        rows[line_number] = (cells + [""] * column_count)[:column_count]

    column_names = spec.name_columns(dict(enumerate(join_header_rows(header_rows), start=1)), path)
    index = pd.Index(list(rows), name="line", dtype="int64")
    table = drop_blank_columns(pd.DataFrame(list(rows.values()), index, column_names, dtype=str))
    for name in numeric_columns:
        if name in table:
            table[name] = pd.Series(_parse_numbers(table[name], delimiter, path), index, "float64")
    return table


def write_table(frame: pd.DataFrame, path: str | Path, delimiter: str = ",") -> None:
    """Write delimited UTF-8 text atomically, escaping cells that a spreadsheet would evaluate.

    Parameters
    ----------
    frame : DataFrame
        The table. Its index is not written.
    path : str or Path
        The output file.
    delimiter : str
        The character between cells.
    """
    escaped = frame.rename(columns=_escape_formula)
    for name in escaped.columns:
        if escaped[name].dtype.kind not in "biufc" and _contains_formula(escaped[name]):
            escaped[name] = escaped[name].map(_escape_formula)
    with atomic(path) as temporary:
        escaped.to_csv(temporary, sep=delimiter, index=False, lineterminator="\n")


def _escape_formula(cell: object) -> object:
    return _FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell


def _contains_formula(column: pd.Series) -> bool:
    """Test each distinct cell once, which is faster than escaping every cell."""
    return any(map(_FORMULA_START.match, set(map(str, column.tolist()))))


def _split_cells(lines: Iterable[str], delimiter: str, *, strict: bool) -> Reader:
    stripped_lines = (line.rstrip(" \n") + "\n" for line in lines)
    return csv.reader(stripped_lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _iterate_header_candidates(
    lines: Sequence[str],
) -> Iterator[tuple[tuple[int, str], list[str]]]:
    """Yield ((line index, delimiter), cells) for each of the first lines and each delimiter."""
    for index in range(min(len(lines), MAX_PREAMBLE_ROWS + 1)):
        for delimiter in _DELIMITERS:
            reader = _split_cells(lines[index : index + _MAX_HEADER_LINES], delimiter, strict=False)
            cells = [cell.strip() for cell in next(reader)]
            # A line that this delimiter does not split is tried last, as comma-separated.
            if len(cells) > 1 or delimiter == ",":
                yield (index, delimiter), cells


def _iterate_records(
    lines: Sequence[str], start_index: int, delimiter: str, path: Path
) -> Iterator[tuple[int, list[str]]]:
    """Yield each record's first line number, counted from 1, and its cells."""
    reader = _split_cells(lines[start_index:], delimiter, strict=True)
    line_number = start_index + 1
    try:
        for cells in reader:
            cells = list(map(str.strip, cells))
            if "'" in "".join(cells):
                cells = [_FORMULA_ESCAPE.sub("", cell) for cell in cells]
            yield line_number, cells
            line_number = start_index + reader.line_num + 1
    except csv.Error as error:
        raise InvalidInputError(
            f"{path}, line {line_number}: {error}. Check for an unclosed quotation mark."
        ) from None


def _parse_numbers(column: pd.Series, delimiter: str, path: Path) -> dict[int, float]:
    """Parse numbers with a decimal point or a decimal comma, by line number."""

    def build_error(line_number: int, reason: str) -> InvalidInputError:
        cell = column[line_number][:40]
        return InvalidInputError(
            f"{path}, line {line_number}: {column.name} is {cell!r}, {reason}."
        )

    values, comma_cells, point_cells = {}, {}, {}
    for line_number, raw_cell in column.items():
        cell = raw_cell.translate(_TO_ASCII)
        if cell.casefold() in _MISSING_VALUES:
            continue
        if not _NUMBER.fullmatch(cell) or math.isinf(value := float(cell.replace(",", "."))):
            raise build_error(line_number, "but must be a finite number, such as -4.25, or empty")
        values[line_number] = value
        if "," in cell:
            comma_cells[line_number] = cell
        elif "." in cell:
            point_cells[line_number] = cell

    if comma_cells and point_cells:
        raise build_error(
            min(comma_cells),
            f"but line {min(point_cells)} has a decimal point. Use one decimal mark throughout",
        )
    # Spreadsheets write semicolons in locales whose decimal mark is the comma.
    if comma_cells and delimiter != ";" and all(map(_THOUSANDS.fullmatch, comma_cells.values())):
        raise build_error(
            min(comma_cells), "whose comma may mark decimals or thousands. Use a point"
        )
    return values
