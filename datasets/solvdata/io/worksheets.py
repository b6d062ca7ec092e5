"""Loading the non-empty cells and the merged ranges of a workbook's sheets."""

import io
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import from_excel
from openpyxl.utils.escape import unescape

# openpyxl's public iterators pad every row to its last formatted cell, which may be column 16,384,
# and omit the merged ranges in read-only mode. Its parser yields only the cells that are stored.
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.worksheet.cell_range import CellRange

from solvdata.errors import InvalidInputError

MAX_EXPANDED_BYTES = 200_000_000  # of XML, which is several times as long as the cells' text

_STRICT_NAMESPACE = b"purl.oclc.org/ooxml"
_ESCAPED_CONTROL_CHARACTER = re.compile("_x00[01][0-9A-Fa-f]_")
_ZERO_PADDED_FORMAT = re.compile("00+")
_DEGREE_FORMAT = re.compile(r'[°º][\\" ]*([CF])')


@dataclass(frozen=True, slots=True)
class Worksheet:
    """The content of one sheet.

    Attributes
    ----------
    name : str
        The sheet's name.
    rows : dict of int to dict of int to object
        The non-empty values, by row number and column number, both from 1.
    merged_ranges : list of CellRange
        The merged ranges. Each has its value in its top left cell.
    uncalculated_cells : list of str
        The coordinates of the formulas that have no stored result.
    """

    name: str
    rows: dict[int, dict[int, object]]
    merged_ranges: list[CellRange]
    uncalculated_cells: list[str]


class _ValueParser(WorkSheetParser):
    """Also records the formulas without a result, which would be read as empty cells."""

    def __init__(self, source: Any, shared_strings: list[str]) -> None:
        super().__init__(source, shared_strings, data_only=True)
        self.uncalculated_cells: list[str] = []

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        # A formula whose result is empty text has the type "str".
        has_result = cell["value"] is not None or cell["data_type"] == "str"
        if not has_result and element.find(FORMULA_TAG) is not None:
            self.uncalculated_cells.append(element.get("r"))
        return cell


def load_worksheets(content: bytes, path: Path) -> list[Worksheet]:
    """Load every sheet of an .xlsx workbook.

    Parameters
    ----------
    content : bytes
        The workbook.
    path : Path
        The file's name, for error messages.

    Returns
    -------
    list of Worksheet
        The sheets, in order.

    Raises
    ------
    InvalidInputError
        If the workbook is damaged, encrypted, in Strict format or over `MAX_EXPANDED_BYTES`.
    """
    try:
        _check_archive(ZipFile(io.BytesIO(content)), path)
        # openpyxl warns of the styles and extensions that it would drop on saving.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            reader = ExcelReader(io.BytesIO(content), read_only=True, keep_links=False)
            reader.read()
            part_names = {sheet.name: part.target for sheet, part in reader.parser.find_sheets()}
            for name, part_name in part_names.items():
                if part_name not in reader.valid_files:  # which openpyxl would skip
                    raise KeyError(name)
            return [
                _load_worksheet(reader, sheet, part_names[sheet.title])
                for sheet in reader.wb.worksheets
            ]
    except InvalidInputError, MemoryError:
        raise
    except Exception as error:  # zipfile, zlib and openpyxl raise a dozen types for corrupt input.
        raise InvalidInputError(
            f"{path} is damaged, has a password, or is not an Excel workbook (.xlsx)."
        ) from error


def _check_archive(archive: ZipFile, path: Path) -> None:
    # zipfile never reads more from a member than the size that it declares.
    expanded_size = sum(member.file_size for member in archive.infolist())
    if expanded_size > MAX_EXPANDED_BYTES:
        raise InvalidInputError(
            f"A workbook may expand to {MAX_EXPANDED_BYTES / 1e6:g} MB at most; {path} expands "
            f"to {expanded_size / 1e6:.0f} MB."
        )
    if _STRICT_NAMESPACE in archive.read("_rels/.rels"):
        raise InvalidInputError(
            f"{path} is a Strict Open XML workbook. Save it as 'Excel Workbook (.xlsx)'."
        )


def _load_worksheet(reader: ExcelReader, sheet: Any, part_name: str) -> Worksheet:
    rows: dict[int, dict[int, object]] = {}
    with reader.archive.open(part_name) as source:
        parser = _ValueParser(source, reader.shared_strings)
        for row_number, cells in parser.parse():
            for cell in cells:
                if (value := _convert_cell(ReadOnlyCell(sheet, **cell))) != "":
                    rows.setdefault(row_number, {})[cell["column"]] = value
    merged_ranges = list(parser.merged_cells.mergeCell) if parser.merged_cells else []
    return Worksheet(sheet.title, rows, merged_ranges, parser.uncalculated_cells)


def _convert_cell(cell: ReadOnlyCell) -> object:
    """Return a cell's value, or its displayed text if the number format adds information."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPED_CONTROL_CHARACTER.sub(lambda match: unescape(match[0]), value).strip()
    if cell.data_type != "n" or not cell.has_style:
        return value
    if unit := _DEGREE_FORMAT.search(cell.number_format):
        return f"{value} °{unit[1]}"
    if isinstance(value, int) and _ZERO_PADDED_FORMAT.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if cell.is_date:
        with suppress(OverflowError, ValueError):  # The number is outside the range of dates.
            is_duration = is_timedelta_format(cell.number_format)
            return from_excel(value, cell.parent.parent.epoch, timedelta=is_duration)
    return value
