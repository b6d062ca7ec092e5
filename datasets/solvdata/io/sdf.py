"""Reading and writing SD files.

RDKit parses each molblock. The records and their fields are split here, because RDKit's supplier
silently drops molecules and fields where a terminator or a blank line is missing.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import pandas as pd
from rdkit import Chem, rdBase

from solvdata.errors import InvalidInputError
from solvdata.files import atomic

from .columns import is_solute_smiles_column
from .header import check_cell_count

_RECORDS_KEY = "sdf_records"  # in DataFrame.attrs
_STRUCTURE_COLUMNS = ("name", "solute_smiles")  # derived from the molblock
_HEADER_LINE_COUNT = 3  # before a molblock's counts line

_TERMINATOR = re.compile(r"^\$\$\$\$(?:[ \t]*\n)?", re.MULTILINE)
_COUNTS_LINE = re.compile(r"[ \d]{6}[ \d]*[Vv][23]000\s*")
_MOLBLOCK_END = re.compile(r"^M  END[ \t]*\n?", re.MULTILINE)
# "> <name>", with an optional field number before the name, or "> DT12" without a name.
_FIELD_HEADER = re.compile(r">\s*(?:(?:(?:DT)?\d+\s+)?(?:\(.*?\)\s*)?<(?P<name>.*)>.*|DT\d+\s*)")


@dataclass(frozen=True, slots=True)
class _Record:
    molblock: str
    field_names: dict[str, str]  # by column name


class _RecordsByNumber(dict[int, _Record]):
    """Immutable in use, and shared: pandas deep-copies ``attrs`` in every operation."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


def parse_sdf(lines: Sequence[str], path: Path) -> pd.DataFrame:
    """Parse an SD file, or concatenated molfiles.

    Parameters
    ----------
    lines : sequence of str
        The lines of the file.
    path : Path
        The file's name, for error messages.

    Returns
    -------
    DataFrame
        One row of text per record, indexed by record number from 1: its title as ``name``, its
        structure as ``solute_smiles``, and its fields. An invalid structure keeps its row, with an
        invalid SMILES. ``attrs`` holds the molblocks for `write_sdf`.
    """
    rows, records = [], _RecordsByNumber()
    with rdBase.BlockLogs():
        for number, record_lines in enumerate(_split_records("".join(lines)), start=1):
            molblock, fields = _split_fields(record_lines)
            row = {"name": record_lines[0].strip(), "solute_smiles": _convert_molblock(molblock)}
            field_names = {}
            for field_number, (field_name, value) in enumerate(fields, start=1):
                column_name = field_name or f"field {field_number}"
                # The structure is the solute, whatever SMILES a field holds.
                while column_name in row or is_solute_smiles_column(column_name):
                    column_name += "_input"
                row[column_name] = value
                field_names[column_name] = field_name or column_name
            rows.append(row)
            records[number] = _Record(molblock, field_names)
    check_cell_count(len(rows), len(set().union(*rows)), path)
    table = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="record"), dtype=str).fillna("")
    table.attrs[_RECORDS_KEY] = records
    return table


def write_sdf(table: pd.DataFrame, path: Path) -> None:
    """Write one record per row, atomically, with the non-empty cells as fields.

    Parameters
    ----------
    table : DataFrame
        If it has the index and ``attrs`` of a table from `parse_sdf`, each row keeps its original
        molblock. Otherwise the structure is drawn from the column ``smiles``, and a row without
        one has no atoms.
    path : Path
        The output file.

    Raises
    ------
    InvalidInputError
        If the table has no structures.
    """
    records = table.attrs.get(_RECORDS_KEY)
    if records is None and "smiles" not in table:
        raise InvalidInputError(f"Writing {path} as SDF requires a column 'smiles'.")
    rows = table.astype(object).fillna("").to_dict("records")
    with atomic(path) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as file:
        for number, row in zip(table.index, rows, strict=True):
            if records is None:
                molblock = _draw_molblock(row["smiles"], str(row.get("name", row.get("Name", ""))))
                fields = {name: value for name, value in row.items() if value != ""}
            else:
                molblock = records[number].molblock
                fields = _restore_fields(row, records[number].field_names)
            file.write(molblock)
            file.writelines(_format_field(str(name), str(value)) for name, value in fields.items())
            file.write("$$$$\n")


def _split_records(text: str) -> Iterator[list[str]]:
    """Yield each record's lines. A record ends at ``$$$$``, or where another molblock starts."""
    for chunk in _TERMINATOR.split(_MOLBLOCK_END.sub("M  END\n", text)):
        if not chunk.strip():
            continue
        lines = chunk.split("\n")
        starts = [
            index - _HEADER_LINE_COUNT
            for index, line in enumerate(lines)
            if _COUNTS_LINE.fullmatch(line) and not _is_field_value(lines, index)
        ]
        # Text before the first molblock is a record too, which is reported as unreadable.
        if not starts or any(map(str.strip, lines[: max(starts[0], 0)])):
            starts.insert(0, 0)
        for start, end in pairwise([*starts, len(lines)]):
            # A negative start means that blank header lines were stripped.
            yield [""] * -min(start, 0) + lines[max(start, 0) : end]


def _is_field_value(lines: Sequence[str], counts_index: int) -> bool:
    """Test whether a molblock directly follows a field's header, and so is its value."""
    index = counts_index - _HEADER_LINE_COUNT - 1
    return index >= 0 and bool(_FIELD_HEADER.fullmatch(lines[index]))


def _split_fields(lines: Sequence[str]) -> tuple[str, list[tuple[str, str]]]:
    """Split a record into its molblock and the (name, value) of each field."""
    headers = {
        index: match["name"] or ""
        for index, line in enumerate(lines)
        if index > _HEADER_LINE_COUNT and (match := _FIELD_HEADER.fullmatch(line))
    }
    boundaries = [*headers, len(lines)]
    fields = [
        (headers[start].strip(), "\n".join(map(str.rstrip, lines[start + 1 : end])).strip())
        for start, end in pairwise(boundaries)
    ]
    return "\n".join(lines[: boundaries[0]]).rstrip() + "\n", fields


def _convert_molblock(molblock: str) -> str:
    """Return the SMILES, or a placeholder that names why there is none."""
    if molblock.count("\nM  END") > 1:  # molblocks whose counts lines have no version
        return "<several-molecules-without-$$$$>"
    # An unsanitised structure gives an invalid SMILES, for which the caller reports the cause.
    molecule = Chem.MolFromMolBlock(molblock) or Chem.MolFromMolBlock(molblock, sanitize=False)
    if molecule is None:
        return "<unreadable-record>"
    if any(group.GetProp("TYPE") == "SRU" for group in Chem.GetMolSubstanceGroups(molecule)):
        return "<polymer>"
    return str(Chem.MolToSmiles(molecule))


def _draw_molblock(smiles: str, title: str) -> str:
    molecule = Chem.MolFromSmiles(smiles)
    molecule.SetProp("_Name", _escape_line(" ".join(title.split())) if title.strip() else "")
    return str(Chem.MolToMolBlock(molecule))


def _restore_fields(row: Mapping[str, object], field_names: Mapping[str, str]) -> dict[str, object]:
    """Select a row's fields, with their original names where no other field has those."""
    fields = {
        name: value
        for name, value in row.items()
        if name in field_names or (value != "" and name not in _STRUCTURE_COLUMNS)
    }
    restored: dict[str, object] = {}
    for name, value in fields.items():
        original_name = field_names.get(name, name)
        is_taken = original_name in fields or original_name in restored
        restored[name if is_taken else original_name] = value
    return restored


def _format_field(name: str, value: str) -> str:
    lines = [f">  <{' '.join(name.splitlines())}>", *map(_escape_line, value.splitlines())]
    return "\n".join(lines) + "\n\n"


def _escape_line(line: str) -> str:
    """Indent a line that would end a field or a record."""
    is_syntax = not line or line.startswith("$$$$") or _FIELD_HEADER.fullmatch(line)
    return f" {line}" if is_syntax else line
