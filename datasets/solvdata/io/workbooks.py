"""Reading a table from an Excel workbook, and writing one."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from solvdata.errors import InvalidInputError
from solvdata.files import atomic

from .content import MAX_BYTES, MAX_LINES
from .header import (
    MAX_PREAMBLE_ROWS,
    HeaderSpec,
    MissingHeaderError,
    check_cell_count,
    drop_blank_columns,
    join_header_rows,
)
from .worksheets import Worksheet, load_worksheets

# Excel's limits.
MAX_CELL_LENGTH = 32_767
MAX_COLUMNS = 16_384

_TYPED_CELLS_KEY = "typed_cells"  # in DataFrame.attrs
# Excludes identifiers such as 007 and 12E4, and more digits than a float holds.
_NUMBER = re.compile(
    r"[+-]?(?![0.]*+(\.?\d){18})(0|[1-9]\d{0,14})(\.\d+([eE][+-]?\d{1,2})?|[eE][+-]\d{1,2})?",
    re.ASCII,
)
_IDENTIFIER_COLUMN = re.compile(
    r"((?<=[a-z])I[Dd]|(?i:(?<![a-z])(ids?|no|lot|entry|names?|code)"
    r"|molid|identifier|compound|cpd|example|batch|sample))\W*$"
)


def parse_workbook(content: bytes, path: Path, spec: HeaderSpec) -> pd.DataFrame:
    """Parse the one sheet of a workbook that has the required columns.

    Parameters
    ----------
    content : bytes
        The .xlsx file.
    path : Path
        The file's name, for error messages.
    spec : HeaderSpec
        The required columns.

    Returns
    -------
    DataFrame
        The cells, with their own types and ``""`` where empty, indexed by row number from 1. A
        merged cell's value is in each row that it covers.

    Raises
    ------
    InvalidInputError
        If the workbook is unreadable or exceeds a limit, if no sheet or several have the columns,
        or if a formula has no stored result.
    """
    tables, header_errors = {}, []
    for sheet in load_worksheets(content, path):
        try:
            tables[sheet.name] = _build_table(sheet, path, spec)
        except MissingHeaderError as error:
            header_errors.append(error)
    if len(tables) > 1:
        raise InvalidInputError(
            f"{path} must have molecules on one sheet; it has them on the sheets "
            f"{', '.join(tables)}."
        )
    if not tables:
        raise header_errors[0] if header_errors else InvalidInputError(f"{path} has no sheets.")
    (table,) = tables.values()
    table.attrs[_TYPED_CELLS_KEY] = True
    return table


def write_workbook(table: pd.DataFrame, path: Path) -> None:
    """Write a table as a workbook of one sheet, atomically. No text becomes a formula.

    Parameters
    ----------
    table : DataFrame
        If it has the ``attrs`` of a table from `parse_workbook`, each cell keeps its type.
        Otherwise text that is a number becomes one, unless it is an identifier.
    path : Path
        The output file.

    Raises
    ------
    InvalidInputError
        If the table's shape or a cell's length exceeds Excel's limits.
    """
    rows = [list(map(str, table.columns)), *table.astype(object).fillna("").to_numpy().tolist()]
    _check_excel_limits(rows)
    infer_numbers = not table.attrs.get(_TYPED_CELLS_KEY)
    identifier_flags = [bool(_IDENTIFIER_COLUMN.search(name)) for name in rows[0]]
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("answers")
    sheet.freeze_panes = "A2"

    def create_cell(value: object, is_identifier: bool) -> object:
        if not isinstance(value, str):
            return value
        # As identifiers, 1.1 and 1.10 differ.
        if infer_numbers and _NUMBER.fullmatch(value) and (value.isdecimal() or not is_identifier):
            return _create_number_cell(sheet, value)
        return _create_text_cell(sheet, value) if value else None

    sheet.append([_create_text_cell(sheet, name) for name in rows[0]])
    for row in rows[1:]:
        sheet.append(list(map(create_cell, row, identifier_flags, strict=True)))
    with atomic(path) as temporary:
        workbook.save(temporary)


def _build_table(sheet: Worksheet, path: Path, spec: HeaderSpec) -> pd.DataFrame:
    """Build a table from the rows and columns that have a value."""
    row_numbers = sorted(sheet.rows)
    column_numbers = sorted(set().union(*sheet.rows.values()))

    def get_cells(row_number: int) -> list[object]:
        return [sheet.rows[row_number].get(number, "") for number in column_numbers]

    check_cell_count(len(row_numbers), len(column_numbers), path)
    _fill_merged_ranges(sheet, row_numbers, column_numbers)
    header_start = spec.find_header(
        (
            # A merged title is one cell, however many columns it covers.
            (number, list(dict.fromkeys(map(str, get_cells(number)))))
            for number in row_numbers[: MAX_PREAMBLE_ROWS + 1]
        ),
        path,
    )
    if sheet.uncalculated_cells:
        raise InvalidInputError(
            f"{path}: the formula in {sheet.uncalculated_cells[0]} has never been calculated. "
            "Open the workbook in a spreadsheet program, and save it."
        )
    _check_text_length(sheet, path)

    # The header extends over the rows that its merged cells cover.
    header_end = max(
        (merged.max_row for merged in sheet.merged_ranges if merged.min_row == header_start),
        default=header_start,
    )
    header_rows = list(map(get_cells, _select_range(row_numbers, header_start, header_end)))
    header = join_header_rows(header_rows)
    if header_end + 1 in sheet.rows and spec.is_unit_row(header, get_cells(header_end + 1)):
        header_end += 1
        header_rows.append(get_cells(header_end))
        header = join_header_rows(header_rows)
    rows = {
        number: cells
        for number in row_numbers
        if number > header_end and (cells := get_cells(number)) not in header_rows
    }
    column_names = spec.name_columns(dict(zip(column_numbers, header, strict=True)), path)
    index = pd.Index(list(rows), name="row", dtype="int64")
    return drop_blank_columns(pd.DataFrame(list(rows.values()), index, column_names, dtype=object))


def _select_range(sorted_numbers: Sequence[int], first: int, last: int) -> Sequence[int]:
    return sorted_numbers[bisect_left(sorted_numbers, first) : bisect_right(sorted_numbers, last)]


def _fill_merged_ranges(
    sheet: Worksheet, row_numbers: Sequence[int], column_numbers: Sequence[int]
) -> None:
    """Copy each merged cell's value to the given rows and columns that it covers, in place."""
    for merged in sheet.merged_ranges:
        if (value := sheet.rows.get(merged.min_row, {}).get(merged.min_col)) is None:
            continue
        cells = dict.fromkeys(_select_range(column_numbers, merged.min_col, merged.max_col), value)
        for row_number in _select_range(row_numbers, merged.min_row, merged.max_row):
            sheet.rows[row_number].update(cells)


def _check_text_length(sheet: Worksheet, path: Path) -> None:
    """Limit the cells' text, which shared strings can make far longer than the XML."""
    length = sum(
        len(value)
        for row in sheet.rows.values()
        for value in row.values()
        if isinstance(value, str)
    )
    if length > MAX_BYTES:
        raise InvalidInputError(
            f"A sheet may have {MAX_BYTES:,} characters at most; {path} has {length:,}."
        )


def _check_excel_limits(rows: Sequence[Sequence[object]]) -> None:
    if len(rows) > MAX_LINES or len(rows[0]) > MAX_COLUMNS:
        raise InvalidInputError(
            f"A sheet holds {MAX_LINES:,} rows and {MAX_COLUMNS:,} columns at most; the table has "
            f"{len(rows):,} and {len(rows[0]):,}. Write a .csv file."
        )
    for row_number, row in enumerate(rows, start=1):
        for name, value in zip(rows[0], row, strict=True):
            if isinstance(value, str) and (length := len(_escape_text(value))) > MAX_CELL_LENGTH:
                raise InvalidInputError(
                    f"An Excel cell holds {MAX_CELL_LENGTH:,} characters at most; {name!r:.40} "
                    f"has {length:,} in row {row_number}. Write a .csv file."
                )


def _escape_text(text: str) -> str:
    """Escape the control characters that XML forbids, as Excel does."""
    return str(ILLEGAL_CHARACTERS_RE.sub(lambda match: f"_x{ord(match[0]):04X}_", text))


def _create_text_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, _escape_text(text))
    cell.data_type = "s"
    return cell


def _create_number_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, float(text))
    if match := re.search(r"\.(\d*0)$", text):  # Trailing zeros stay visible.
        cell.number_format = "0." + "0" * len(match[1])
    return cell
