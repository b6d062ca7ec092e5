"""Finding a table's header and naming its columns, for delimited text and workbooks alike."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from solvdata.errors import InvalidInputError

from .columns import get_molecule_role, is_solute_smiles_column, normalise_column_name

MAX_PREAMBLE_ROWS = 50
MAX_CELLS = 50_000_000  # Short rows are padded, so the file's size does not bound the cell count.

_TEMPERATURE_UNIT = re.compile(r"[(\[]?([°º] ?[CF]|[℃℉K])[)\]]?")
_UNNAMED_COLUMN = re.compile(r"column \d+")


class MissingHeaderError(InvalidInputError):
    """No row near the top of a table names all the required columns."""


@dataclass(frozen=True, slots=True)
class HeaderSpec:
    """The columns that a header must have.

    Attributes
    ----------
    required : sequence of str
        The required columns. Letter case, spaces and punctuation are ignored.
    optional : sequence of str
        Columns that are renamed to this spelling if they are present.
    accept_aliases : bool
        Accept a name such as ``SMILES`` or ``Solvent name`` for the required column of that
        molecule. Such a column keeps its name.
    """

    required: Sequence[str]
    optional: Sequence[str] = ()
    accept_aliases: bool = False

    def locate_columns(self, header: Sequence[str]) -> dict[str, int]:
        """Locate the required columns that a header has.

        Parameters
        ----------
        header : sequence of str
            The cells of a row.

        Returns
        -------
        dict of str to int
            The index of the cell that best matches each required column.
        """
        indices = {}
        for name in self.required:
            key = normalise_column_name(name)
            matches = [
                index
                for index, cell in enumerate(header)
                if normalise_column_name(cell) == key
                or (self.accept_aliases and get_molecule_role(cell) == name)
            ]
            if matches:
                indices[name] = min(matches, key=lambda index: _is_loose_match(header[index]))
        return indices

    def find_header[Key](self, candidates: Iterable[tuple[Key, Sequence[str]]], path: Path) -> Key:
        """Find the first row that has every required column.

        A title may mention SMILES too. So a row with standard column names takes precedence, and
        then a row with several cells.

        Parameters
        ----------
        candidates : iterable of (key, sequence of str)
            The first rows of the table, each with a key that identifies it.
        path : Path
            The file's name, for error messages.

        Returns
        -------
        key
            The header's key.

        Raises
        ------
        MissingHeaderError
            If no row has every required column.
        """
        fewest_missing, matches = list(self.required), []
        for key, cells in candidates:
            indices = self.locate_columns(cells)
            if missing := [name for name in self.required if name not in indices]:
                fewest_missing = min(fewest_missing, missing, key=len)
                continue
            is_loose = any(_is_loose_match(cells[index]) for index in indices.values())
            is_single_cell = sum(map(bool, cells)) == 1
            if not (is_loose or is_single_cell):
                return key
            matches.append(((is_loose, is_single_cell), key))
        if not matches:
            raise MissingHeaderError(
                f"{path} needs a header with the columns {', '.join(self.required)}; "
                f"missing: {', '.join(fewest_missing)}."
            )
        return min(matches, key=lambda match: match[0])[1]

    def is_unit_row(self, header: Sequence[str], cells: Sequence[object]) -> bool:
        """Test whether the row below a header of molecules gives a temperature's unit.

        Parameters
        ----------
        header : sequence of str
            The header's cells.
        cells : sequence
            The next row's cells.

        Returns
        -------
        bool
            True if the row has no molecule, and a cell such as ``°C``.
        """
        molecule_indices = self.locate_columns(header).values()
        return (
            self.accept_aliases
            and all(cell == "" for index, cell in enumerate(cells) if index in molecule_indices)
            and any(_TEMPERATURE_UNIT.fullmatch(str(cell)) for cell in cells)
        )

    def name_columns(self, header: Mapping[int, str], path: Path) -> list[str]:
        """Give each column a unique name.

        Parameters
        ----------
        header : mapping of int to str
            The header's cells, by column number from 1.
        path : Path
            The file's name, for error messages.

        Returns
        -------
        list of str
            The names. An empty one becomes ``column 3``, and a repeated one ``name (column 3)``.

        Raises
        ------
        InvalidInputError
            If a required or optional column is repeated.
        """
        spellings = {normalise_column_name(name): name for name in (*self.required, *self.optional)}
        names: dict[str, None] = {}
        for number, cell in header.items():
            name = spellings.get(normalise_column_name(cell), cell or f"column {number}")
            if name in names and name in spellings.values():
                raise InvalidInputError(
                    f"{path} has two columns named {name}. Remove or rename one."
                )
            names[f"{name} (column {number})" if name in names else name] = None
        return list(names)


def join_header_rows(rows: Sequence[Sequence[object]]) -> list[str]:
    """Join a header that spans several rows, such as names with their units below them.

    Parameters
    ----------
    rows : sequence of sequence
        The rows' cells, with ``""`` where empty.

    Returns
    -------
    list of str
        The distinct texts of each column, separated by spaces.
    """
    return [
        " ".join(dict.fromkeys(filter(None, map(str, cells))))
        for cells in zip_longest(*rows, fillvalue="")
    ]


def check_cell_count(row_count: int, column_count: int, path: Path) -> None:
    """Raise `InvalidInputError` if a table has more than `MAX_CELLS` cells.

    Parameters
    ----------
    row_count, column_count : int
        The table's shape.
    path : Path
        The file's name, for the error message.
    """
    if row_count * column_count > MAX_CELLS:
        raise InvalidInputError(
            f"A table may have {MAX_CELLS:,} cells at most; {path} has {row_count:,} rows "
            f"and {column_count:,} columns."
        )


def drop_blank_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the columns that have neither a name nor a value.

    Parameters
    ----------
    table : DataFrame
        A table with the names from `HeaderSpec.name_columns`, and ``""`` in empty cells.

    Returns
    -------
    DataFrame
        The other columns.
    """
    unnamed = filter(_UNNAMED_COLUMN.fullmatch, table.columns)
    return table.drop(columns=[name for name in unnamed if (table[name] == "").all()])


def _is_loose_match(cell: str) -> bool:
    """Test whether a cell stands for the solute only because it contains the word SMILES."""
    return (
        "smiles" in normalise_column_name(cell)
        and get_molecule_role(cell) == "solute"
        and not is_solute_smiles_column(cell)
    )
