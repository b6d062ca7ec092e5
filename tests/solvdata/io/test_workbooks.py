"""Excel workbooks."""

import datetime
import json
import re
import warnings
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pandas as pd
import pytest

from solvdata import InvalidInputError
from solvdata.io import workbooks, worksheets
from solvdata.io.formats import read_pairs, write_answers

HEADER = ["solute", "solvent", "T"]
ROWS = [HEADER, ["CCO", "water", 300]]
RECORDS = [{"solute": "CCO", "solvent": "water", "T": 300}]
SHEET_PART = "xl/worksheets/sheet1.xml"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.xlsx"


def save_workbook(path, rows=ROWS, merged_ranges=(), number_formats=None):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    for cell_range in merged_ranges:
        workbook.active.merge_cells(cell_range)
    for coordinate, number_format in (number_formats or {}).items():
        workbook.active[coordinate].number_format = number_format
    workbook.save(path)


def edit_part(path, part_name, pattern, replacement):
    with ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts[part_name], count = re.subn(pattern, replacement, parts[part_name])
    assert count
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


def test_merged_cell_fills_its_rows(path):
    rows = [["Our SMILES"], HEADER, ["C", "water", 353], ["CC"], [], ["CCC", "THF"]]
    save_workbook(path, rows, ["A1:C1", "B3:B5", "C3:C6"])
    assert read_pairs(path).to_dict("split") == {
        "index": [3, 4, 6],
        "columns": HEADER,
        "data": [["C", "water", 353], ["CC", "water", 353], ["CCC", "THF", 353]],
    }


@pytest.mark.parametrize("merged_ranges", [[], ["A1:A2", "B1:B2"]])
def test_unit_row_joins_header(path, merged_ranges):
    save_workbook(path, [HEADER, [None, None, "(°C)"], ["C", "water", 200]], merged_ranges)
    assert read_pairs(path).to_dict("records") == [
        {"solute": "C", "solvent": "water", "T (°C)": 200}
    ]


def test_title_with_line_break_is_skipped(path):
    save_workbook(path, [[None, 'Supplier\n"plate" list'], [], *ROWS])
    assert read_pairs(path).to_dict("index") == {4: RECORDS[0]}


def test_formatted_empty_cell_is_ignored(path):
    save_workbook(path)
    stray_row = '<row r="1048576"><c r="XFD1048576" s="0"/></row></sheetData>'
    edit_part(path, SHEET_PART, "</sheetData>", stray_row)
    assert read_pairs(path).to_dict("records") == RECORDS


def test_missing_default_style_gives_no_warning(path):
    save_workbook(path)
    edit_part(path, "xl/styles.xml", "<cellStyles.*</cellStyles>", "")
    with warnings.catch_warnings(action="error"):
        assert read_pairs(path).to_dict("records") == RECORDS


def test_number_format_supplies_unit_and_leading_zeros(path):
    rows = [[*HEADER, "id"], ["C", "water", 200, 42]]
    save_workbook(path, rows, number_formats={"C2": '0 "°C"', "D2": "00000"})
    assert read_pairs(path).loc[2, ["T", "id"]].tolist() == ["200 °C", "00042"]


def test_cell_types_survive_round_trip(path, tmp_path):
    cells = ["C", "water", 1.5, "1.10", "12", True, datetime.datetime(2026, 3, 1, 12)]
    save_workbook(path, [["solute", "solvent", *"abcde"], cells])
    for name in ("b.xlsx", "b.json"):
        write_answers(read_pairs(path), tmp_path / name)
    assert list(list(openpyxl.load_workbook(tmp_path / "b.xlsx").active.values)[1]) == cells
    (record,) = json.loads((tmp_path / "b.json").read_text())
    assert list(record.values()) == [*cells[:-1], "2026-03-01 12:00:00"]


@pytest.mark.parametrize(
    ("part_name", "pattern", "replacement", "message"),
    [
        (SHEET_PART, "</sheetData>.*", "", "damaged"),
        (SHEET_PART, "<v>300</v>", "<v>x</v>", "damaged"),
        ("xl/_rels/workbook.xml.rels", "sheet1", "absent", "damaged"),
        ("_rels/.rels", "schemas.openxmlformats.org/(?=office)", "purl.oclc.org/ooxml/", "Strict"),
        (SHEET_PART, "<v>300</v>", "<f>273+27</f>", "C2 has never been calculated"),
    ],
)
def test_unusable_workbook_raises(path, part_name, pattern, replacement, message):
    save_workbook(path)
    edit_part(path, part_name, pattern, replacement)
    with pytest.raises(InvalidInputError, match=message):
        read_pairs(path)


def test_limit_applies_to_expanded_size(path, monkeypatch):
    save_workbook(path, [HEADER, *[["C", "water", "x" * 30_000]] * 5])
    assert path.stat().st_size < 100_000
    monkeypatch.setattr(workbooks, "MAX_BYTES", 100_000)
    with pytest.raises(InvalidInputError, match="characters at most"):
        read_pairs(path)
    monkeypatch.setattr(worksheets, "MAX_EXPANDED_BYTES", 40_000)
    with pytest.raises(InvalidInputError, match="may expand to"):
        read_pairs(path)


def test_molecules_on_two_sheets_raise(path):
    save_workbook(path)
    workbook = openpyxl.load_workbook(path)
    workbook.copy_worksheet(workbook.active)
    workbook.save(path)
    with pytest.raises(InvalidInputError, match="on one sheet"):
        read_pairs(path)


def test_text_becomes_number_only_if_lossless(path):
    cells = ["-5.10", "=1+1", "007", "12E4", "0.12345678901234567890", "0.0012345678901234567"]
    write_answers(pd.DataFrame([cells], columns=[*"abcdef"]), path)
    _, row = openpyxl.load_workbook(path).active.rows
    assert [cell.value for cell in row] == [-5.1, *cells[1:5], pytest.approx(float(cells[5]))]
    assert (row[0].number_format, row[1].data_type) == ("0.00", "s")


def test_identifier_columns_stay_text(path):
    identifiers = ["Compound", "No.", "MOLID", "batch_id", "Sample ID"]
    numbers = ["Sample mass", "solid", "amino"]
    write_answers(pd.DataFrame(dict.fromkeys(identifiers + numbers, ("1.10", "12"))), path)
    _, decimals, integers = openpyxl.load_workbook(path).active.values
    assert decimals == (*["1.10"] * len(identifiers), *[1.1] * len(numbers))
    assert set(integers) == {12}


def test_cell_is_written_in_full_or_not_at_all(path):
    notes = ["a\x0bb", "x" * workbooks.MAX_CELL_LENGTH]
    table = pd.DataFrame({"solute": "C", "solvent": "O", "note": notes})
    write_answers(table, path)
    with pytest.raises(InvalidInputError, match="32,768 in row 3"):
        write_answers(table.assign(note=table["note"] + "x"), path)
    assert read_pairs(path)["note"].tolist() == notes
