"""Reading .smi files: one SMILES on each line, with optional further cells."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from rdkit import Chem, rdBase

from .columns import is_solute_smiles_column
from .header import HeaderSpec, check_cell_count
from .tables import parse_table

_DEFAULT_HEADER = ("SMILES", "name")
# A CXSMILES extension belongs to the cell before it, and may contain any delimiter.
_LEADING_CELL = re.compile(r"(\S+(?: \|[^|]*\|)?)\s*(.*)")
# The locants of a name such as N,N-dimethylformamide are not a SMILES followed by a comma.
_LEADING_SMILES = re.compile(r'(?![NOPS],[NOPS]\W)"?([^\s,;"]+(?: \|[^|]*\|)?)"?[\s,;]*(.*)')


def parse_smi(lines: Sequence[str], path: Path, spec: HeaderSpec) -> pd.DataFrame:
    """Parse a list of SMILES, whose cells are separated by spaces, tabs, commas or semicolons.

    Parameters
    ----------
    lines : sequence of str
        The lines of the file. Those that start with ``#`` are comments, or the header.
    path : Path
        The file's name, for error messages.
    spec : HeaderSpec
        The columns that a header with commas or semicolons must have.

    Returns
    -------
    DataFrame
        Text cells, indexed by line number from 1. Without a header, the columns are ``SMILES``
        and, if any line has more text, ``name``.
    """
    data_lines = {
        number: line.strip(" \n")
        for number, line in enumerate(lines, start=1)
        if line.strip() and not line.lstrip().startswith("#")
    }
    header_number, header = _find_header(lines[: min(data_lines, default=0)])
    data_lines.pop(header_number, None)
    if len(header) > 1 and (delimiter := _find_delimiter(lines[header_number - 1])):
        table_lines = [data_lines.get(number, "") for number in range(1, len(lines) + 1)]
        table_lines[header_number - 1] = delimiter.join(f'"{name}"' for name in header)
        return parse_table(table_lines, path, spec)

    if len(header) > 1:
        check_cell_count(len(data_lines), len(header), path)
        rows = [_split_row(line, len(header)) for line in data_lines.values()]
    else:
        header = [*header, *_DEFAULT_HEADER[len(header) :]]
        rows = [_split_name(line) for line in data_lines.values()]
    column_names = spec.name_columns(dict(enumerate(header, start=1)), path)
    table = pd.DataFrame(rows, pd.Index(list(data_lines), name="line"), column_names, dtype=str)
    return table.loc[:, (table != "").any() | (table.columns != "name")]


def _find_delimiter(header_line: str) -> str | None:
    """Return the comma or semicolon that separates a header's cells, or None for whitespace."""
    if "\t" in header_line:
        return None
    return next((delimiter for delimiter in ";," if delimiter in header_line), None)


def _find_header(leading_lines: Sequence[str]) -> tuple[int, list[str]]:
    """Return the line number and cells of the last header among the lines, or (0, [])."""
    for number, line in reversed(list(enumerate(leading_lines, start=1))):
        text = line.lstrip("# ").rstrip()
        if delimiter := _find_delimiter(text):
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        else:
            cells = text.split("\t" if "\t" in text else None)
        cells = [cell.strip().strip('"') for cell in cells]
        # A comment may mention SMILES anywhere, and so may the name of a molecule.
        if any(map(is_solute_smiles_column, cells[:1] if line.lstrip().startswith("#") else cells)):
            with rdBase.BlockLogs():
                if not cells[0] or Chem.MolFromSmiles(cells[0]) is None:
                    return number, cells
    return 0, []


def _split_name(line: str) -> list[str]:
    """Split a line into its SMILES and the remaining text."""
    if line.startswith("\t") or not (match := _LEADING_SMILES.fullmatch(line)):
        return ["", line.strip()]
    name = match[2].strip()
    is_quoted = name.count('"') == 2 and name[0] == name[-1] == '"'
    return [match[1], name[1:-1] if is_quoted else name]


def _split_row(line: str, cell_count: int) -> list[str]:
    """Split a line at tabs, or else at spaces. The last cell takes the remaining text."""
    if "\t" in line:
        cells = [cell.strip() for cell in line.split("\t", cell_count - 1)]
    else:
        cells = []
        while len(cells) < cell_count - 1 and (match := _LEADING_CELL.fullmatch(line)):
            cells.append(match[1])
            line = match[2]
        cells.append(line)
    return cells + [""] * (cell_count - len(cells))
